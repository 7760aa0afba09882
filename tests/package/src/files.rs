//! The files of a release. They are kept in memory until all are made, so that a failed build writes none.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use walkdir::WalkDir;
use weir_lab::{archive::sha256, checkout};

#[derive(Default)]
pub(crate) struct Files(BTreeMap<String, Vec<u8>>);

impl Files {
    pub(crate) fn add(&mut self, name: impl Into<String>, contents: impl Into<Vec<u8>>) {
        self.0.insert(name.into(), contents.into());
    }

    pub(crate) fn write_with_checksums(mut self, folder: &Path) -> Result<Vec<PathBuf>> {
        let lines = self.0.iter().map(|(name, contents)| format!("{}  {name}\n", sha256(contents)));
        self.add("SHA256SUMS", String::from_iter(lines));
        let mut written = Vec::new();
        for (name, contents) in self.0 {
            let path = folder.join(&name);
            fs::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))?;
            if name.ends_with(".sh") {
                fs::set_permissions(&path, fs::Permissions::from_mode(0o755))?;
            }
            written.push(path);
        }
        Ok(written)
    }
}

/// A file of the checkout.
pub(crate) fn read(path: impl AsRef<Path>) -> Result<String> {
    let path = checkout().join(path);
    fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
}

/// Each file under a folder of the checkout, by its path from there.
pub(crate) fn read_folder(folder: &str) -> Result<BTreeMap<PathBuf, String>> {
    let root = checkout().join(folder);
    let mut files = BTreeMap::new();
    for entry in WalkDir::new(&root) {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.insert(entry.path().strip_prefix(&root)?.to_owned(), read(entry.path())?);
        }
    }
    Ok(files)
}
