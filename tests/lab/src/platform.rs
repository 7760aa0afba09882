//! The processors that an image can be made for, and the C library that programs for each are linked with.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use goblin::elf::Elf;

use crate::command::{Run, command};

/// Where an image holds its shared libraries.
pub(crate) const LIBRARY_FOLDER: &str = "/lib";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Platform {
    #[value(name = "x86_64-unknown-linux-gnu", alias = "amd64")]
    Amd64,
    #[value(name = "aarch64-unknown-linux-gnu", alias = "arm64")]
    Arm64,
}

impl Platform {
    pub const HOST: Self = if cfg!(target_arch = "aarch64") { Self::Arm64 } else { Self::Amd64 };

    /// Rust's name for it.
    pub fn target(self) -> &'static str {
        match self {
            Self::Amd64 => "x86_64-unknown-linux-gnu",
            Self::Arm64 => "aarch64-unknown-linux-gnu",
        }
    }

    /// The name that images and krew use.
    pub fn architecture(self) -> &'static str {
        match self {
            Self::Amd64 => "amd64",
            Self::Arm64 => "arm64",
        }
    }

    pub fn c_compiler(self) -> &'static str {
        match self {
            _ if self == Self::HOST => "cc",
            Self::Amd64 => "x86_64-linux-gnu-gcc",
            Self::Arm64 => "aarch64-linux-gnu-gcc",
        }
    }

    /// The loader and the shared libraries that these programs need, each under its path in an image.
    ///
    /// The compiler knows where they are. `ldd` would not, for another processor's programs.
    pub async fn libraries(self, programs: &[(&str, Vec<u8>)]) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
        let mut wanted = Vec::new();
        for (_, program) in programs {
            wanted.extend(needs(program)?);
        }
        let mut libraries = BTreeMap::new();
        while let Some(path) = wanted.pop() {
            if libraries.contains_key(&path) {
                continue;
            }
            let name = path.file_name().unwrap_or_default().display();
            let found = command(self.c_compiler(), [format!("-print-file-name={name}")]).run().await?;
            let library = fs::read(found.trim_end())
                .with_context(|| format!("{} finds no {name}", self.c_compiler()))?;
            wanted.extend(needs(&library)?);
            libraries.insert(path, library);
        }
        Ok(libraries)
    }
}

fn needs(file: &[u8]) -> Result<Vec<PathBuf>> {
    let elf = Elf::parse(file)?;
    let libraries = elf.libraries.iter().map(|name| Path::new(LIBRARY_FOLDER).join(name));
    Ok(libraries.chain(elf.interpreter.map(PathBuf::from)).collect())
}
