//! The previous manifests, from a git revision.

use std::{
    ffi::OsStr,
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use super::{
    error::Error,
    sources::{self, Source},
};

pub(crate) struct Revision {
    name: String,
    /// Unlike the name, this cannot be taken for a flag.
    id: String,
}

impl Revision {
    /// A path that exists is never taken for a revision.
    pub(crate) fn named(name: &Path) -> Result<Option<Self>, Error> {
        if sources::is_stdin(name) || name.exists() {
            return Ok(None);
        }
        let name = name.display().to_string();
        let id = match git(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ]) {
            Ok(id) => id,
            // Before a repository's first commit, there are no previous manifests.
            Err(_) if name == "HEAD" && git(&["symbolic-ref", "HEAD"]).is_ok() => {
                git(&["hash-object", "-t", "tree", "--stdin"])?
            }
            Err(_) => return Err(Error::NoRevision(name)),
        };
        Ok(Some(Self { name, id: String::from_utf8_lossy(&id).trim().to_owned() }))
    }

    /// What the files under `paths` held then, and the manifests that have gone from their folders since. An object may
    /// have moved out of one of those. A file that is too large goes to `on_skip`.
    pub(crate) fn sources(
        &self,
        paths: &[PathBuf],
        files: &[PathBuf],
        mut on_skip: impl FnMut(Error),
    ) -> Result<Vec<Source>, Error> {
        if paths.iter().any(|path| sources::is_stdin(path)) {
            return Err(Error::RevisionOfStdin(self.name.clone()));
        }
        let top = git(&["rev-parse", "--show-toplevel"])?;
        let top = Path::new(OsStr::from_bytes(top.trim_ascii_end()));
        let (paths, files) = (within(top, paths)?, within(top, files)?);
        let is_beside = |old: &Path| {
            paths.iter().any(|path| match top.join(path).is_dir() {
                true => old.strip_prefix(path).is_ok_and(|rest| !rest.iter().any(sources::is_hidden)),
                false => old.parent() == path.parent(),
            })
        };

        let mut found = Vec::new();
        let listing = git(&["ls-tree", "-r", "-z", "--long", "--full-tree", &self.id])?;
        for Entry { id, size, path } in listing.split(|byte| *byte == 0).filter_map(Entry::parse) {
            let has_gone = sources::is_manifest(path) && is_beside(path) && !top.join(path).exists();
            if has_gone || files.iter().any(|file| file == path) {
                let name = format!("{}:{}", self.name, path.display());
                match sources::check_size(&name, size) {
                    Ok(()) => found.push(Source { name, bytes: git(&["cat-file", "blob", id])? }),
                    Err(error) => on_skip(error),
                }
            }
        }
        Ok(found)
    }
}

/// A file in the listing of a tree.
struct Entry<'a> {
    id: &'a str,
    size: u64,
    path: &'a Path,
}

impl<'a> Entry<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        let tab = line.iter().position(|byte| *byte == b'\t')?;
        let [_mode, "blob", id, size] =
            Vec::from_iter(str::from_utf8(&line[..tab]).ok()?.split_whitespace())[..]
        else {
            return None;
        };
        Some(Self { id, size: size.parse().ok()?, path: Path::new(OsStr::from_bytes(&line[tab + 1..])) })
    }
}

/// The paths as git names them: from the top of the repository, with links followed.
fn within(top: &Path, paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let relative = |path: &PathBuf| {
        let whole = fs::canonicalize(path).map_err(|error| Error::Read(path.clone(), error))?;
        whole.strip_prefix(top).map(Path::to_owned).map_err(|_| Error::OutsideRepository(path.clone()))
    };
    paths.iter().map(relative).collect()
}

fn git(arguments: &[&str]) -> Result<Vec<u8>, Error> {
    let output = Command::new("git").args(arguments).stdin(Stdio::null()).output();
    match output.map_err(|error| Error::Git(error.to_string()))? {
        output if output.status.success() => Ok(output.stdout),
        output => Err(Error::Git(String::from_utf8_lossy(&output.stderr).trim().replace('\n', " "))),
    }
}
