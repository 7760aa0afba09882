//! Tar archives that depend on nothing but their contents, so that the same files give the same digest.

use std::{io::Write, path::Path};

use anyhow::Result;
use flate2::{Compression, write::GzEncoder};
use sha2::{Digest, Sha256};
use tar::{Builder, EntryType, Header};

pub struct Archive(Builder<Vec<u8>>);

impl Default for Archive {
    fn default() -> Self {
        Self(Builder::new(Vec::new()))
    }
}

impl Archive {
    pub fn add_file(&mut self, path: impl AsRef<Path>, contents: &[u8]) -> Result<()> {
        Ok(self.0.append_data(&mut header(EntryType::Regular, contents.len(), 0o644), path, contents)?)
    }

    pub fn add_program(&mut self, path: impl AsRef<Path>, contents: &[u8]) -> Result<()> {
        Ok(self.0.append_data(&mut header(EntryType::Regular, contents.len(), 0o755), path, contents)?)
    }

    pub fn add_link(&mut self, path: impl AsRef<Path>, target: &str) -> Result<()> {
        Ok(self.0.append_link(&mut header(EntryType::Symlink, 0, 0o777), path, target)?)
    }

    pub fn add_folder(&mut self, path: impl AsRef<Path>, mode: u32) -> Result<()> {
        Ok(self.0.append_data(&mut header(EntryType::Directory, 0, mode), path, std::io::empty())?)
    }

    pub fn into_tar(self) -> Result<Vec<u8>> {
        Ok(self.0.into_inner()?)
    }

    pub fn into_tar_gz(self) -> Result<Vec<u8>> {
        gzip(&self.into_tar()?, Compression::best())
    }
}

pub fn gzip(bytes: &[u8], compression: Compression) -> Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), compression);
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?)
}

pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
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
