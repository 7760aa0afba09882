//! Weir's image: its three programs, the libraries that they load, and the public CAs. It has no shell.

use std::fs;

use anyhow::{Context, Result};
use flate2::Compression;
use serde_json::json;
use weir_lab::{
    environment::{image::SYSTEM_ROOTS, tools},
    oci::{self, Image, NON_ROOT},
};
use weir_shared::crd::VERSION;

use crate::{
    build::{Build, Toolchain},
    licences::Notices,
};

/// Mozilla's list of public CAs. This machine's own list may hold private ones, which no user should trust.
pub(crate) struct Roots {
    pem: Vec<u8>,
    pub version: String,
}

impl Roots {
    const PACKAGE: &str = "ca-certificates";

    pub(crate) async fn fetch() -> Result<Self> {
        let prefix = tools::environment(&[Self::PACKAGE]).await?;
        // Each package has a record there, named `package-version-build.json`.
        let version = fs::read_dir(prefix.join("conda-meta"))?.flatten().find_map(|record| {
            let name = record.file_name().into_string().ok()?;
            Some(name.strip_prefix(Self::PACKAGE)?.split('-').nth(1)?.to_owned())
        });
        let version = version.with_context(|| format!("{} lacks {}", prefix.display(), Self::PACKAGE))?;
        Ok(Self { pem: fs::read(prefix.join("ssl/cacert.pem"))?, version })
    }
}

pub(crate) fn make(builds: &[Build], roots: &Roots, notices: &Notices) -> Result<Image> {
    let mut layers = Vec::new();
    for build in builds {
        let Toolchain { platform, runtime, .. } = &build.toolchain;
        let mut layer = oci::layer_of(
            &build.programs(&["weir-controller", "weir-sidecar", "weir-webhook"])?,
            &runtime.folder,
        )?;
        runtime.add_records_to(&mut layer)?;
        layer.add_file(SYSTEM_ROOTS, &roots.pem)?;
        notices.add_to(&mut layer, "licenses")?;
        layers.push((*platform, layer));
    }
    let labels = json!({
        "org.opencontainers.image.title": "Weir",
        "org.opencontainers.image.version": VERSION,
        "org.opencontainers.image.licenses": env!("CARGO_PKG_LICENSE"),
    });
    Image::new(
        layers,
        &json!({"Cmd": ["weir-controller"], "User": NON_ROOT, "Labels": labels}),
        Compression::best(),
    )
}
