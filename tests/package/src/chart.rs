//! The Helm chart, pinned to the image.

use std::path::Path;

use anyhow::{Result, ensure};
use weir_lab::archive::Archive;

use crate::{files::read_folder, repository::Repository};

pub(crate) fn archive(repository: &Repository, tag: &str) -> Result<Vec<u8>> {
    let mut files = read_folder("manifests/chart")?;
    // These are edited as text, so that `helm show values` keeps its comments.
    for (file, key, placeholder, value) in [
        ("values.yaml", "repository", "localhost/weir", repository.to_string()),
        ("Chart.yaml", "weir.dev/image-tag", "dev", tag.to_owned()),
    ] {
        let text = files.entry(file.into()).or_default();
        let line = format!(" {key}: {placeholder}\n");
        ensure!(text.contains(&line), "the chart's {file} lacks `{}`", line.trim());
        *text = text.replace(&line, &format!(" {key}: \"{value}\"\n"));
    }
    let mut archive = Archive::default();
    for (path, text) in files {
        archive.add_file(Path::new("weir").join(path), text.as_bytes())?;
    }
    archive.into_tar_gz()
}
