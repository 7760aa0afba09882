//! Tar archives that depend on nothing but their contents, so that the same files give the same digest.

use std::{
    collections::BTreeSet,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::Result;
use flate2::{Compression, write::GzEncoder};
use sha2::{Digest, Sha256};
use tar::{Builder, EntryType, Header};

pub struct Archive {
    builder: Builder<Vec<u8>>,
    folders: BTreeSet<PathBuf>,
}

impl Default for Archive {
    fn default() -> Self {
        Self { builder: Builder::new(Vec::new()), folders: BTreeSet::new() }
    }
}

impl Archive {
    pub fn add_file(&mut self, path: impl AsRef<Path>, contents: &[u8]) -> Result<()> {
        self.add(path.as_ref(), header(EntryType::Regular, contents.len(), 0o644), contents)
    }

    pub fn add_program(&mut self, path: impl AsRef<Path>, contents: &[u8]) -> Result<()> {
        self.add(path.as_ref(), header(EntryType::Regular, contents.len(), 0o755), contents)
    }

    pub fn add_link(&mut self, path: impl AsRef<Path>, target: &str) -> Result<()> {
        let mut link = header(EntryType::Symlink, 0, 0o777);
        link.set_link_name(target)?;
        self.add(path.as_ref(), link, &[])
    }

    pub fn add_folder(&mut self, path: impl AsRef<Path>, mode: u32) -> Result<()> {
        self.folders.insert(path.as_ref().to_owned());
        self.add(path.as_ref(), header(EntryType::Directory, 0, mode), &[])
    }

    /// Each folder gets an entry. skopeo gives a folder that has none to root, which fails for any other user.
    fn add(&mut self, path: &Path, mut header: Header, contents: &[u8]) -> Result<()> {
        if let Some(parent) = path.parent()
            && parent != Path::new("")
            && !self.folders.contains(parent)
        {
            self.add_folder(parent, 0o755)?;
        }
        Ok(self.builder.append_data(&mut header, path, contents)?)
    }

    pub fn into_tar(self) -> Result<Vec<u8>> {
        Ok(self.builder.into_inner()?)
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
