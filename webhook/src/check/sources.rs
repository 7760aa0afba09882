//! Finding and reading the files to check.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use super::error::Error;

pub struct Source {
    pub name: String,
    pub bytes: Vec<u8>,
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn read(paths: &[PathBuf]) -> Result<Vec<Source>, Error> {
    let mut sources = Vec::new();
    paths.iter().try_for_each(|path| collect(path, &mut sources))?;
    Ok(sources)
}

fn collect(path: &Path, sources: &mut Vec<Source>) -> Result<(), Error> {
    let unreadable = |error| Error::Read(path.to_owned(), error);
    if is_stdin(path) {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).map_err(unreadable)?;
        sources.push(Source { name: "<stdin>".to_owned(), bytes });
    } else if path.is_dir() {
        manifests_in(path).map_err(unreadable)?.iter().try_for_each(|path| collect(path, sources))?;
    } else {
        sources.push(Source { name: path.display().to_string(), bytes: fs::read(path).map_err(unreadable)? });
    }
    Ok(())
}

/// A folder's manifests and subfolders, by name. A link to a folder is left out, as it could form a loop.
fn manifests_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        let is_manifest =
            path.extension().is_some_and(|it| ["yaml", "yml", "json"].iter().any(|known| it == *known));
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if (entry.file_type()?.is_dir() && !is_hidden) || (is_manifest && !path.is_dir()) {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}
