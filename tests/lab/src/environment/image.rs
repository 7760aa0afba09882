//! Container images, made without Docker: an archive of one layer, a configuration and a manifest.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tar::{Builder, EntryType, Header};

use super::binaries::Binaries;
use crate::command::{Run, command, on_path};

/// Brokers' certificates from a public CA are checked against these.
const SYSTEM_ROOTS: &str = "/etc/ssl/certs/ca-certificates.crt";
const NOBODY: &str = "65532:65532";

pub async fn write_weir(binaries: &Binaries, archive: &Path) -> Result<()> {
    let mut layer = Layer::of(&[&binaries.webhook, &binaries.controller]).await?;
    if let Ok(roots) = fs::read(SYSTEM_ROOTS) {
        layer.add(Path::new(SYSTEM_ROOTS), &roots)?;
    }
    layer.write(archive, "localhost/weir:dev", json!({"Cmd": ["weir-controller"], "User": NOBODY}))
}

pub async fn write_example(binaries: &Binaries, archive: &Path) -> Result<()> {
    let layer = Layer::of(&[&binaries.producer, &binaries.consumer]).await?;
    layer.write(archive, "localhost/weir-example:dev", json!({"Cmd": ["example-consumer"], "User": NOBODY}))
}

pub async fn write_busybox(archive: &Path, tag: &str, program: &[&str]) -> Result<()> {
    let busybox = on_path("busybox").context("busybox is not installed")?;
    let mut layer = Layer::of(&[&busybox]).await?;
    for applet in command(busybox, ["--list"]).run().await?.lines().filter(|applet| *applet != "busybox") {
        layer.0.append_link(&mut header(EntryType::Symlink, 0, 0o777), format!("bin/{applet}"), "busybox")?;
    }
    layer.0.append_data(&mut header(EntryType::Directory, 0, 0o1777), "tmp", &[][..])?;
    layer.write(archive, tag, json!({"Cmd": program}))
}

struct Layer(Builder<Vec<u8>>);

impl Layer {
    /// These programs in `/bin`, with the libraries that they load.
    async fn of(programs: &[&PathBuf]) -> Result<Self> {
        let (mut layer, mut libraries) = (Self(Builder::new(Vec::new())), BTreeSet::new());
        let scratch = tempfile::tempdir()?;
        for program in programs {
            // Without their symbols, debug builds take a third of the time to pack and to unpack.
            let stripped = scratch.path().join("stripped");
            command("strip", ["-o"]).arg(&stripped).arg(program).run().await?;
            layer.add(
                &Path::new("/bin").join(program.file_name().unwrap_or_default()),
                &fs::read(stripped)?,
            )?;
            let listed = command("ldd", [program]).attempt("").await?.stdout;
            libraries
                .extend(listed.split_whitespace().filter(|word| word.starts_with('/')).map(PathBuf::from));
        }
        for library in libraries {
            layer.add(&library, &fs::read(&library)?)?;
        }
        Ok(layer)
    }

    fn add(&mut self, path: &Path, contents: &[u8]) -> Result<()> {
        Ok(self.0.append_data(
            &mut header(EntryType::Regular, contents.len(), 0o755),
            path.strip_prefix("/")?,
            contents,
        )?)
    }

    fn write(self, archive: &Path, tag: &str, mut settings: Value) -> Result<()> {
        let layer = self.0.into_inner()?;
        settings["Env"] = json!(["PATH=/bin"]);
        let config = json!({
            "architecture": if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" },
            "os": "linux",
            "config": settings,
            "rootfs": {"type": "layers", "diff_ids": [format!("sha256:{:x}", Sha256::digest(&layer))]},
        });
        let manifest = json!([{"Config": "config.json", "RepoTags": [tag], "Layers": ["layer.tar"]}]);
        let mut builder = Builder::new(
            File::create(archive).with_context(|| format!("cannot write {}", archive.display()))?,
        );
        for (name, contents) in [
            ("layer.tar", layer),
            ("config.json", config.to_string().into()),
            ("manifest.json", manifest.to_string().into()),
        ] {
            builder.append_data(
                &mut header(EntryType::Regular, contents.len(), 0o644),
                name,
                contents.as_slice(),
            )?;
        }
        Ok(builder.finish()?)
    }
}

fn header(kind: EntryType, size: usize, mode: u32) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_size(size as u64);
    header.set_mode(mode);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    header
}
