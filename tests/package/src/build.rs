//! Building the programs for one platform, and learning what went into them.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    process::Stdio,
};

use anyhow::{Context, Result, ensure};
use cargo_metadata::{DependencyKind, Message, Metadata, Package, PackageId};
use weir_lab::{
    checkout,
    command::{Run, command, on_path},
    environment::binaries::cargo,
    platform::Platform,
};

use crate::debian::Runtime;

const PACKAGES: [&str; 4] = ["weir-controller", "weir-sidecar", "weir-webhook", "kubectl-weir"];

/// The compilers and the C libraries for a platform.
pub(crate) struct Toolchain {
    pub platform: Platform,
    pub rust: String,
    c_compiler: String,
    pub runtime: Runtime,
}

pub(crate) struct Build {
    pub toolchain: Toolchain,
    programs: BTreeMap<String, Vec<u8>>,
    /// What is linked into the programs. That leaves out macros, and whatever only tests or build scripts use.
    pub crates: Vec<Crate>,
}

pub(crate) struct Crate {
    pub package: Package,
    pub dependencies: BTreeSet<PackageId>,
}

impl Toolchain {
    pub(crate) async fn find(platform: Platform) -> Result<Self> {
        let target = platform.target();
        let rustc = async |words: &[&str]| command("rustc", words).current_dir(checkout()).run().await;
        let standard_library = rustc(&["--print=target-libdir", "--target", target]).await?;
        ensure!(
            Path::new(standard_library.trim_end()).exists(),
            "Rust has no standard library for {target}: run `rustup target add {target}`"
        );
        let c_compiler = if platform == Platform::HOST {
            "cc".to_owned()
        } else {
            format!("{}-gcc", platform.gnu_triple())
        };
        ensure!(
            on_path(&c_compiler).is_some(),
            "building for {target} needs the C compiler {c_compiler}: install it"
        );
        let rust = rustc(&["--version"]).await?.split(' ').nth(1).context("rustc has no version")?.to_owned();
        Ok(Self { platform, rust, c_compiler, runtime: Runtime::find(platform).await? })
    }

    pub(crate) async fn build(self) -> Result<Build> {
        let target = self.platform.target();
        let metadata =
            cargo(["metadata", "--locked", "--format-version=1", "--filter-platform", target]).run().await?;
        let metadata: Metadata = serde_json::from_str(&metadata)?;

        let mut build = cargo(["build", "--release", "--locked", "--target", target]);
        build.args(PACKAGES.map(|package| format!("--package={package}")));
        build.arg(format!("--config=target.{target}.linker='{}'", self.c_compiler));
        build.arg("--message-format=json-render-diagnostics").stdout(Stdio::piped());
        let output = build.spawn()?.wait_with_output().await?;
        ensure!(output.status.success(), "the build for {target} failed");

        let mut programs = BTreeMap::new();
        let mut linked = BTreeSet::new();
        for message in Message::parse_stream(output.stdout.as_slice()) {
            let Message::CompilerArtifact(artifact) = message? else { continue };
            // What runs only during the build is compiled for this machine, into another folder.
            if artifact.filenames.iter().any(|file| file.starts_with(metadata.target_directory.join(target)))
            {
                linked.insert(artifact.package_id);
            }
            if let Some(file) = artifact.executable {
                programs.insert(artifact.target.name, fs::read(file)?);
            }
        }
        Ok(Build { toolchain: self, programs, crates: crates(metadata, &linked)? })
    }
}

impl Build {
    pub(crate) fn programs<'a>(&self, names: &[&'a str]) -> Result<Vec<(&'a str, Vec<u8>)>> {
        let with_contents = |name: &&'a str| {
            Ok((*name, self.programs.get(*name).with_context(|| format!("cargo built no {name}"))?.clone()))
        };
        names.iter().map(with_contents).collect()
    }
}

fn crates(metadata: Metadata, linked: &BTreeSet<PackageId>) -> Result<Vec<Crate>> {
    let nodes = &metadata.resolve.as_ref().context("cargo resolved no dependencies")?.nodes;
    let mut crates = Vec::new();
    for node in nodes.iter().filter(|node| linked.contains(&node.id)) {
        let normal =
            node.deps.iter().filter(|edge| edge.dep_kinds.iter().any(|it| it.kind == DependencyKind::Normal));
        let dependencies = normal.map(|edge| edge.pkg.clone()).filter(|id| linked.contains(id)).collect();
        crates.push(Crate { package: metadata[&node.id].clone(), dependencies });
    }
    Ok(crates)
}
