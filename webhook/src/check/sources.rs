//! Finding and reading the files to check.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use super::error::Error;

/// A file of usual manifests takes about 16 times its size in memory while it is judged.
const MAX_MIB: u64 = 16;

pub(crate) struct Source {
    pub name: String,
    pub bytes: Vec<u8>,
}

pub(crate) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub(crate) fn is_manifest(path: &Path) -> bool {
    path.extension().is_some_and(|it| ["yaml", "yml", "json"].iter().any(|known| it == *known))
}

pub(crate) fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

pub(crate) fn check_size(name: &str, bytes: u64) -> Result<(), Error> {
    if bytes > MAX_MIB << 20 {
        return Err(Error::TooLarge { file: name.to_owned(), max_mib: MAX_MIB });
    }
    Ok(())
}

/// These paths, with each folder replaced by the manifests in it.
pub(crate) fn find(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for path in paths {
        if !is_stdin(path) && path.is_dir() {
            files.extend(find(&manifests_in(path).map_err(|error| Error::Read(path.clone(), error))?)?);
        } else {
            files.push(path.clone());
        }
    }
    Ok(files)
}

pub(crate) fn read(files: &[PathBuf]) -> Result<Vec<Source>, Error> {
    files.iter().map(|file| read_one(file)).collect()
}

fn read_one(path: &Path) -> Result<Source, Error> {
    let unreadable = |error| Error::Read(path.to_owned(), error);
    let (name, input): (String, Box<dyn Read>) = match is_stdin(path) {
        true => ("<stdin>".to_owned(), Box::new(io::stdin())),
        false => (path.display().to_string(), Box::new(File::open(path).map_err(unreadable)?)),
    };
    let mut bytes = Vec::new();
    let size = input.take((MAX_MIB << 20) + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    check_size(&name, size as u64)?;
    Ok(Source { name, bytes })
}

/// A folder's manifests and subfolders, by name. A link to a folder is left out, as it could form a loop.
fn manifests_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        let is_subfolder = entry.file_type()?.is_dir() && !is_hidden(&entry.file_name());
        if is_subfolder || (is_manifest(&path) && !path.is_dir()) {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}
