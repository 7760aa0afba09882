//! Why a check could not be made at all.

use std::{io, path::PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {0}: {1}")]
    Read(PathBuf, io::Error),
    #[error("cannot use {file} as previous manifests: line {line}: {message}")]
    Against { file: String, line: usize, message: String },
    #[error("standard input can be read only once: give - in one place")]
    StdinTwice,
    #[error("cannot write the report: {0}")]
    Write(#[from] io::Error),
}
