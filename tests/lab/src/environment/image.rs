//! The images that the lab's node has.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use flate2::Compression;
use serde_json::{Value, json};

use super::binaries::Binaries;
use crate::{
    archive::Archive,
    command::{Run, command, on_path},
    oci::{self, Image, NON_ROOT},
    platform::Platform,
};

/// Brokers' certificates from a public CA are checked against these.
pub const SYSTEM_ROOTS: &str = "etc/ssl/certs/ca-certificates.crt";

/// Writes `localhost/weir` under this tag.
pub async fn write_weir(programs: &[&Path], tag: &str, archive: &Path) -> Result<()> {
    let mut layer = layer_of(programs).await?;
    if let Ok(roots) = fs::read(Path::new("/").join(SYSTEM_ROOTS)) {
        layer.add_file(SYSTEM_ROOTS, &roots)?;
    }
    write(layer, archive, "weir", tag, &json!({"Cmd": ["weir-controller"], "User": NON_ROOT}))
}

pub async fn write_example(binaries: &Binaries, archive: &Path) -> Result<()> {
    let layer = layer_of(&[&binaries.producer, &binaries.consumer, &binaries.handler]).await?;
    write(layer, archive, "weir-example", "dev", &json!({"Cmd": ["example-consumer"], "User": NON_ROOT}))
}

/// Writes `localhost/<name>:<tag>`, which runs this program.
pub async fn write_program(program: &Path, name: &str, tag: &str, archive: &Path) -> Result<()> {
    let file_name = program.file_name().and_then(|it| it.to_str());
    write(layer_of(&[program]).await?, archive, name, tag, &json!({"Cmd": [file_name], "User": NON_ROOT}))
}

pub async fn write_busybox(archive: &Path, name: &str, program: &[&str]) -> Result<()> {
    let busybox = on_path("busybox").context("busybox is not installed")?;
    let mut layer = layer_of(&[&busybox]).await?;
    for applet in command(busybox, ["--list"]).run().await?.lines().filter(|applet| *applet != "busybox") {
        layer.add_link(format!("bin/{applet}"), "busybox")?;
    }
    layer.add_folder("tmp", 0o1777)?;
    write(layer, archive, name, "dev", &json!({"Cmd": program}))
}

async fn layer_of(files: &[&Path]) -> Result<Archive> {
    let scratch = tempfile::tempdir()?;
    let mut programs = Vec::new();
    for file in files {
        // Without their symbols, debug builds take a third of the time to pack and to unpack.
        let stripped = scratch.path().join("stripped");
        command("strip", ["-o"]).arg(&stripped).arg(file).run().await?;
        let name = file.file_name().and_then(|name| name.to_str()).context("a program has no name")?;
        programs.push((name, fs::read(stripped)?));
    }
    let c_library = command("cc", ["-print-file-name=libc.so.6"]).run().await?;
    oci::layer_of(&programs, &Path::new(c_library.trim_end()).with_file_name(""))
}

fn write(layer: Archive, archive: &Path, name: &str, tag: &str, settings: &Value) -> Result<()> {
    let repository = format!("localhost/{name}");
    let image = Image::new(vec![(Platform::HOST, layer)], settings, Compression::none())?;
    fs::write(archive, image.into_archive(&format!("{repository}:{tag}"), &repository, tag)?)
        .with_context(|| format!("cannot write {}", archive.display()))
}
