//! The software bill of materials: all that the image and the archives hold, as CycloneDX.

use std::collections::{BTreeMap, BTreeSet};

use cargo_metadata::Package;
use serde_json::{Value, json};
use weir_shared::crd::VERSION;

use crate::{build::Build, debian, image::Roots};

const ROOT: &str = "weir";

pub(crate) fn cyclonedx(builds: &[Build], roots: &Roots) -> Value {
    let mut components = BTreeMap::new();
    let mut dependencies: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for Build { toolchain, crates, .. } in builds {
        let generic =
            |name, version, licence| (name, version, licence, format!("pkg:generic/{name}@{version}"));
        let mut others = vec![
            generic("rust-std", &toolchain.rust, "MIT OR Apache-2.0"),
            generic("ca-certificates", &roots.version, "MPL-2.0"),
        ];
        for debian::Package { name, version, licence, .. } in &toolchain.runtime.packages {
            let distribution = &toolchain.runtime.distribution;
            let architecture = toolchain.platform.architecture();
            let id = format!("pkg:deb/{distribution}/{name}@{}?arch={architecture}", in_url(version));
            others.push((name, version, licence, id));
        }
        for (name, version, licence, id) in others {
            components.insert(id.clone(), component("library", name, version, licence, &id));
            dependencies.entry(ROOT.to_owned()).or_default().insert(id);
        }
        for linked in crates {
            let package = &linked.package;
            let id = package_url(package);
            let is_program = package.source.is_none() && package.targets.iter().any(|target| target.is_bin());
            if is_program {
                dependencies.entry(ROOT.to_owned()).or_default().insert(id.clone());
            }
            let kind = if is_program { "application" } else { "library" };
            // Older crates write a slash for OR.
            let licence = package.license.as_deref().unwrap_or_default().replace('/', " OR ");
            components.insert(
                id.clone(),
                component(kind, &package.name, &package.version.to_string(), &licence, &id),
            );
            let used = crates.iter().filter(|other| linked.dependencies.contains(&other.package.id));
            dependencies.entry(id).or_default().extend(used.map(|other| package_url(&other.package)));
        }
    }
    json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.5",
        "version": 1,
        "metadata": {"component": {"type": "application", "bom-ref": ROOT, "name": ROOT, "version": VERSION}},
        "components": Vec::from_iter(components.into_values()),
        "dependencies": Vec::from_iter(dependencies.iter().map(|(id, used)| json!({"ref": id, "dependsOn": used}))),
    })
}

fn component(kind: &str, name: &str, version: &str, licence: &str, id: &str) -> Value {
    json!({"type": kind, "bom-ref": id, "name": name, "version": version, "purl": id, "licenses": [{"expression": licence}]})
}

/// Weir's own crates are in no registry, and a scanner must not take them for a stranger's of the same name.
fn package_url(package: &Package) -> String {
    let origin = if package.source.is_some() { "cargo" } else { "generic" };
    format!("pkg:{origin}/{}@{}", package.name, in_url(&package.version.to_string()))
}

fn in_url(version: &str) -> String {
    version.replace('+', "%2B")
}
