//! The image's C libraries. They come from this machine's Debian packages, which get security updates for every
//! architecture. A cross-compiler's own copies do not.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, ensure};
use weir_lab::{
    archive::Archive,
    command::{Run, command, on_path},
    platform::Platform,
};

const GLIBC: &str = "libc6";
const PACKAGES: [(&str, &str); 2] =
    [(GLIBC, "LGPL-2.1-or-later"), ("libgcc-s1", "GPL-3.0-or-later WITH GCC-exception-3.1")];
/// An older one resolves names through libraries that it loads later, and the image would lack those.
const OLDEST_GLIBC: &str = "2.34";
/// Those of the two packages, and of the list of CAs.
const LICENCE_TEXTS: [&str; 3] = ["LGPL-2.1", "GPL-3", "MPL-2.0"];

pub(crate) struct Runtime {
    pub folder: PathBuf,
    pub packages: Vec<Package>,
    /// Such as `debian` or `ubuntu`.
    pub distribution: String,
}

pub(crate) struct Package {
    pub name: &'static str,
    pub licence: &'static str,
    pub version: String,
    /// Its entry in dpkg's database.
    status: String,
}

impl Runtime {
    pub(crate) async fn find(platform: Platform) -> Result<Self> {
        ensure!(
            on_path("dpkg-query").is_some(),
            "a release is made on Debian or Ubuntu, whose C libraries go into the image; elsewhere, use the Dockerfile"
        );
        let architecture = platform.architecture();
        let mut packages = Vec::new();
        for (name, licence) in PACKAGES {
            let wanted = format!("{name}:{architecture}");
            let status = command("dpkg-query", ["--status", &wanted]).attempt("").await?.stdout;
            let version = status.lines().find_map(|line| line.strip_prefix("Version: ")).with_context(|| {
                format!("the image needs {wanted}: run `dpkg --add-architecture {architecture}`, and install it")
            })?;
            if name == GLIBC {
                let compared =
                    command("dpkg", ["--compare-versions", version, "ge", OLDEST_GLIBC]).run().await;
                ensure!(
                    compared.is_ok(),
                    "{wanted} is of version {version}, and the image needs {OLDEST_GLIBC} or later"
                );
            }
            packages.push(Package { name, licence, version: version.to_owned(), status });
        }
        let distribution = command("sh", ["-c", ". /etc/os-release && printf %s \"$ID\""]).run().await?;
        Ok(Self { folder: PathBuf::from("/lib").join(platform.gnu_triple()), packages, distribution })
    }

    /// Adds the licences, and what a scanner reads to tell which fixes the libraries have. That also names their source.
    pub(crate) fn add_records_to(&self, layer: &mut Archive) -> Result<()> {
        let mut copied = vec!["etc/os-release".to_owned()];
        copied.extend(LICENCE_TEXTS.map(|name| format!("usr/share/common-licenses/{name}")));
        for Package { name, status, .. } in &self.packages {
            layer.add_file(format!("var/lib/dpkg/status.d/{name}"), status.as_bytes())?;
            copied.push(format!("usr/share/doc/{name}/copyright"));
        }
        for path in copied {
            layer.add_file(
                &path,
                &fs::read(format!("/{path}")).with_context(|| format!("cannot read /{path}"))?,
            )?;
        }
        Ok(())
    }
}
