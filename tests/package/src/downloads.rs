//! The programs that run on a user's own machine, and the manifest by which krew installs the plugin.

use anyhow::Result;
use reqwest::Url;
use serde_json::{Value, json};
use weir_lab::archive::{Archive, sha256};
use weir_shared::crd::VERSION;

use crate::{build::Build, files::Files, licences::Notices};

pub(crate) fn parse_folder(text: &str) -> Result<Url, String> {
    let url = Url::parse(&format!("{}/", text.trim_end_matches('/'))).ok();
    url.filter(|url| ["https", "http"].contains(&url.scheme()))
        .filter(|url| url.query().is_none() && url.fragment().is_none())
        .ok_or_else(|| "write the URL of a folder, such as https://example.com/weir/v1".to_owned())
}

pub(crate) fn add(
    files: &mut Files,
    builds: &[Build],
    notices: &Notices,
    folder: Option<&Url>,
) -> Result<()> {
    let mut platforms = Vec::new();
    for build in builds {
        let architecture = build.toolchain.platform.architecture();
        let name_of = |program: &str| format!("{program}-{VERSION}-linux-{architecture}.tar.gz");
        files.add(name_of("weir-webhook"), archive(build, &["weir-webhook"], notices)?);

        let name = name_of("kubectl-weir");
        let plugin = archive(build, &["kubectl-weir", "kubectl_complete-weir"], notices)?;
        platforms.push(json!({
            "selector": {"matchLabels": {"os": "linux", "arch": architecture}},
            "uri": format!("{}{name}", folder.map_or("", Url::as_str)),
            "sha256": sha256(&plugin),
            "bin": "kubectl-weir",
        }));
        files.add(name, plugin);
    }
    files.add("weir.krew.yaml", serde_saphyr::to_string(&krew_manifest(&platforms))?);
    Ok(())
}

fn archive(build: &Build, programs: &[&str], notices: &Notices) -> Result<Vec<u8>> {
    let mut archive = Archive::default();
    for (name, program) in build.programs(programs)? {
        archive.add_program(name, &program)?;
    }
    notices.add_to(&mut archive, "")?;
    archive.into_tar_gz()
}

fn krew_manifest(platforms: &[Value]) -> Value {
    // krew links one program for each plugin, and removes the folder of a version that it replaces.
    let root = "\"${KREW_ROOT:-$HOME/.krew}\"";
    let caveats = format!(
        "To complete `kubectl weir`, run this after each install or upgrade:\n  \
         ln -sf {root}/store/weir/v{VERSION}/kubectl_complete-weir {root}/bin/\n"
    );
    json!({
        "apiVersion": "krew.googlecontainertools.github.com/v1alpha2",
        "kind": "Plugin",
        "metadata": {"name": "weir"},
        "spec": {
            "version": format!("v{VERSION}"),
            "shortDescription": "Inspect and steer RabbitMQ super stream consumers",
            "description": "Shows how Weir's consumers are doing, suspends them, moves their offsets and steers their releases.",
            "caveats": caveats,
            "platforms": platforms,
        },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_files_name_can_be_appended_to_the_download_url() {
        for text in ["https://example.com/weir/v1", "https://example.com/weir/v1/"] {
            assert_eq!(parse_folder(text).unwrap().as_str(), "https://example.com/weir/v1/");
        }
        for text in
            ["example.com/weir", "ftp://example.com", "https://example.com/?a=b", "https://example.com/#a"]
        {
            assert!(parse_folder(text).unwrap_err().contains("URL of a folder"), "{text}");
        }
    }
}
