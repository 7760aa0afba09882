//! The licences that must go with a copy of the programs.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use anyhow::Result;
use cargo_metadata::Package;
use walkdir::WalkDir;
use weir_lab::archive::Archive;

use crate::{build::Build, files::read};

pub(crate) struct Notices {
    own: String,
    third_party: String,
}

impl Notices {
    pub(crate) fn add_to(&self, archive: &mut Archive, folder: impl AsRef<Path>) -> Result<()> {
        archive.add_file(folder.as_ref().join("LICENSE"), self.own.as_bytes())?;
        archive.add_file(folder.as_ref().join("THIRD-PARTY-NOTICES"), self.third_party.as_bytes())
    }
}

/// Many crates share a text word for word, so each text stands once, under the names of all that have it.
pub(crate) fn notices(builds: &[Build]) -> Result<Notices> {
    let mut holders: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    let packages = builds.iter().flat_map(|build| &build.crates).map(|linked| &linked.package);
    for package in packages.filter(|package| package.source.is_some()) {
        let licence = package.license.as_deref().unwrap_or_default();
        let mut texts = licence_files(package)?;
        if texts.is_empty() {
            texts.push("The crates above name their licence, and include no text of it.\n".to_owned());
        }
        for text in texts {
            holders
                .entry(text)
                .or_default()
                .insert(format!("{} {} ({licence})\n", package.name, package.version));
        }
    }
    let rule = "-".repeat(80);
    let sections =
        holders.into_iter().map(|(text, names)| format!("{rule}\n{}\n{text}\n", String::from_iter(names)));
    Ok(Notices { own: read("LICENSE")?, third_party: sections.collect() })
}

/// A crate that bundles a C library keeps that library's licence one folder down.
fn licence_files(package: &Package) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in WalkDir::new(package.manifest_path.with_file_name("")).max_depth(2).sort_by_file_name() {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_uppercase();
        let is_licence =
            ["LICEN", "COPY", "NOTICE"].iter().any(|start| name.starts_with(start)) && !name.ends_with(".RS");
        if entry.path().is_file() && is_licence {
            texts.push(String::from_utf8_lossy(&fs::read(entry.path())?).into_owned());
        }
    }
    Ok(texts)
}
