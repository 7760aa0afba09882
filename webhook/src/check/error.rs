//! Why a check could not be made at all.

use std::{io, path::PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {0}: {1}")]
    Read(PathBuf, io::Error),
    #[error("cannot use {file} as previous manifests: line {line}: {message}")]
    Against { file: String, line: usize, message: String },
    #[error("{file} is larger than {max_mib} MiB: split it, or leave out what is not Weir's")]
    TooLarge { file: String, max_mib: u64 },
    #[error("cannot read {0}: it is no path, and git knows no such revision here")]
    NoRevision(String),
    #[error(
        "standard input has no version in {0}: give files, or render that revision into a file for --against"
    )]
    RevisionOfStdin(String),
    #[error("{0} is outside this git repository, so it has no previous version")]
    OutsideRepository(PathBuf),
    #[error("cannot read the revision: git: {0}")]
    Git(String),
    #[error("standard input can be read only once: give - in one place")]
    StdinTwice,
    #[error("cannot write the report: {0}")]
    Write(#[from] io::Error),
}
