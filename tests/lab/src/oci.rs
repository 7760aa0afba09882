//! Container images, made without Docker: an OCI archive, with one layer for each platform.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use flate2::Compression;
use goblin::elf::Elf;
use serde_json::{Value, json};

use crate::{
    api::{merged, text},
    archive::{Archive, gzip, sha256},
    platform::Platform,
};

/// The user and group `nonroot` of distroless images.
pub const NON_ROOT: &str = "65532:65532";
const LIBRARY_FOLDER: &str = "/lib";

const CONFIG: &str = "application/vnd.oci.image.config.v1+json";
const INDEX: &str = "application/vnd.oci.image.index.v1+json";
const LAYER: &str = "application/vnd.oci.image.layer.v1.tar+gzip";
const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";

/// A layer with these programs in `/bin`, and with the loader and the shared libraries that they need from `folder`.
pub fn layer_of(programs: &[(&str, Vec<u8>)], folder: &Path) -> Result<Archive> {
    let mut layer = Archive::default();
    let mut wanted = Vec::new();
    for (name, program) in programs {
        layer.add_program(format!("bin/{name}"), program)?;
        wanted.extend(needs(program)?);
    }
    let mut added = BTreeSet::new();
    while let Some(path) = wanted.pop() {
        if added.insert(path.clone()) {
            let file = folder.join(path.file_name().unwrap_or_default());
            let library = fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
            layer.add_program(path.strip_prefix("/")?, &library)?;
            wanted.extend(needs(&library)?);
        }
    }
    Ok(layer)
}

/// By their paths in the image. `ldd` could not tell this of another processor's program.
fn needs(file: &[u8]) -> Result<Vec<PathBuf>> {
    let elf = Elf::parse(file)?;
    let libraries = elf.libraries.iter().map(|name| Path::new(LIBRARY_FOLDER).join(name));
    Ok(libraries.chain(elf.interpreter.map(PathBuf::from)).collect())
}

pub struct Image {
    blobs: Blobs,
    /// The descriptor that leads to all others.
    root: Value,
    /// What Docker's older store reads in place of the index. It holds a single platform.
    for_docker: Value,
}

impl Image {
    /// `settings` are those of a container, such as `Cmd` and `User`.
    pub fn new(layers: Vec<(Platform, Archive)>, settings: &Value, compression: Compression) -> Result<Self> {
        let variables = json!({"Env": ["PATH=/bin", format!("LD_LIBRARY_PATH={LIBRARY_FOLDER}")]});
        let mut blobs = Blobs::default();
        let mut manifests = Vec::new();
        let mut for_docker = Value::Null;
        for (platform, layer) in layers {
            let tar = layer.into_tar()?;
            let runs_on = json!({"os": "linux", "architecture": platform.architecture()});
            let config = json!({
                "config": merged(variables.clone(), settings),
                "rootfs": {"type": "layers", "diff_ids": [format!("sha256:{}", sha256(&tar))]},
            });
            let config = blobs.add(CONFIG, merged(config, &runs_on).to_string());
            let layer = blobs.add(LAYER, gzip(&tar, compression)?);
            if for_docker.is_null() {
                for_docker = json!({"Config": path_of(&config), "Layers": [path_of(&layer)]});
            }
            let manifest =
                json!({"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": [layer]});
            manifests.push(merged(blobs.add(MANIFEST, manifest.to_string()), &json!({"platform": runs_on})));
        }
        let root = match &manifests[..] {
            // Scanners such as syft read no archive that holds a list of platforms.
            [only] => only.clone(),
            _ => blobs.add(INDEX, index_of(&manifests)),
        };
        Ok(Self { blobs, root, for_docker })
    }

    /// Such as `sha256:...`. It covers every platform.
    pub fn digest(&self) -> &str {
        text(&self.root, "/digest")
    }

    /// containerd imports the archive under `name`. Other tools know the image as `repository:tag`.
    pub fn into_archive(self, name: &str, repository: &str, tag: &str) -> Result<Vec<u8>> {
        let names = json!({"io.containerd.image.name": name, "org.opencontainers.image.ref.name": tag});
        let index = index_of(&[merged(self.root, &json!({"annotations": names}))]);
        let for_docker = merged(self.for_docker, &json!({"RepoTags": [format!("{repository}:{tag}")]}));
        let mut archive = Archive::default();
        archive.add_file("oci-layout", json!({"imageLayoutVersion": "1.0.0"}).to_string().as_bytes())?;
        archive.add_file("index.json", index.as_bytes())?;
        archive.add_file("manifest.json", json!([for_docker]).to_string().as_bytes())?;
        for (path, blob) in &self.blobs.0 {
            archive.add_file(path, blob)?;
        }
        archive.into_tar()
    }
}

#[derive(Default)]
struct Blobs(BTreeMap<String, Vec<u8>>);

impl Blobs {
    /// Returns the blob's descriptor.
    fn add(&mut self, media_type: &str, blob: impl Into<Vec<u8>>) -> Value {
        let blob = blob.into();
        let digest = format!("sha256:{}", sha256(&blob));
        let descriptor = json!({"mediaType": media_type, "digest": digest, "size": blob.len()});
        self.0.insert(path_of(&descriptor), blob);
        descriptor
    }
}

fn path_of(descriptor: &Value) -> String {
    format!("blobs/{}", text(descriptor, "/digest").replace(':', "/"))
}

fn index_of(manifests: &[Value]) -> String {
    json!({"schemaVersion": 2, "mediaType": INDEX, "manifests": manifests}).to_string()
}
