//! The name of an image, without its tag.

use std::{fmt, str::FromStr};

use oci_spec::distribution::Reference;
use weir_shared::crd::VERSION;

#[derive(Clone, Debug)]
pub(crate) struct Repository {
    as_given: String,
    in_full: String,
}

impl Repository {
    /// With the registry that a short name implies, as a node stores it.
    pub(crate) fn in_full(&self) -> &str {
        &self.in_full
    }
}

impl FromStr for Repository {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let reference: Reference = format!("{text}:{VERSION}").parse().map_err(|_| {
            format!(
                "write a name in lower case such as example.com/team/weir, with no scheme and no tag: \
                 the tag will be {VERSION}"
            )
        })?;
        let in_full = format!("{}/{}", reference.registry(), reference.repository());
        Ok(Self { as_given: text.to_owned(), in_full })
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.as_given)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_has_no_tag_and_nothing_that_yaml_or_a_shell_would_read() {
        for name in ["example.com/weir", "localhost/weir", "example.com:5000/a_b/c-d/weir"] {
            assert_eq!(name.parse::<Repository>().unwrap().in_full(), name);
        }
        assert!("team/weir".parse::<Repository>().unwrap().in_full().ends_with(".io/team/weir"));
        let digest = format!("example.com/weir@sha256:{}", "0".repeat(64));
        for name in [
            "",
            "example.com/weir:1",
            "example.com/Weir",
            "example.com/weir/",
            "https://example.com/weir",
            "example.com/a b",
            "example.com/weir\n",
            "example.com/$(id)",
            &digest,
        ] {
            assert!(name.parse::<Repository>().unwrap_err().contains("no tag"), "{name}");
        }
    }
}
