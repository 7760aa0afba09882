//! The files that `cargo package-release` makes, and the last release's own programs.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use tempfile::TempDir;
use weir_lab::{
    checkout,
    command::{Run, command},
    environment::{binaries::cargo, tools},
};

/// On the real node's address. Only a test that runs alone serves it.
pub(crate) const REGISTRY: &str = "10.99.0.1:5443";
pub(crate) const REPOSITORY: &str = "10.99.0.1:5443/team/weir";
/// The commit of version 0.1.0. `WEIR_UPGRADE_FROM` names another commit, or a tag.
const LAST_RELEASE: &str = "3f8cf1b";
/// What a user would handle the files with, and a registry to publish them in.
const TOOLS: [&str; 6] = ["skopeo", "cosign", "kubectl-krew", "syft", "crane", "socat"];

fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

pub(crate) fn package_into(folder: &Path) -> tokio::process::Command {
    let mut package = cargo(["package-release", "--image", REPOSITORY, "--out"]);
    package.arg(folder);
    package
}

/// This downloads, which cannot be done from inside the lab.
pub(crate) async fn package() -> Result<()> {
    tools::environment(&TOOLS).await?;
    drop(fs::remove_dir_all(scratch("release")));
    package_into(&scratch("release")).show().await
}

pub(crate) async fn validator() -> Result<PathBuf> {
    Ok(tools::environment(&["check-jsonschema"]).await?.join("bin/check-jsonschema"))
}

/// A user's machine: a folder outside the checkout with a copy of the files, which is their home too.
pub(crate) struct Downloads {
    pub folder: TempDir,
    path: String,
}

impl Downloads {
    pub(crate) async fn new() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        command("cp", ["-R"]).arg(scratch("release/.")).arg(folder.path()).run().await?;
        // The plugin comes from the files too, in place of the lab's.
        let own = folder.path().join("bin");
        let tools = tools::environment(&TOOLS).await?.join("bin");
        let path = format!("{}:{}:{}", own.display(), std::env::var("PATH")?, tools.display());
        let downloads = Self { folder, path };
        downloads.run("mkdir bin && tar -xzf kubectl-weir-*.tar.gz -C bin").await?;
        Ok(downloads)
    }

    pub(crate) fn shell(&self, script: &str) -> tokio::process::Command {
        let mut shell = command("bash", ["-euo", "pipefail", "-c", script]);
        shell.current_dir(&self.folder).env("HOME", self.folder.path()).env("PATH", &self.path);
        shell.env_remove("XDG_CONFIG_HOME").env("VERSION", weir_shared::crd::VERSION);
        shell.env("SYFT_CHECK_FOR_APP_UPDATE", "false").env("KREW_NO_UPGRADE_CHECK", "1");
        shell
    }

    pub(crate) async fn run(&self, script: &str) -> Result<String> {
        self.shell(script).run().await
    }

    /// The image as the manifests should name it, by the digest that another tool finds in the archive.
    pub(crate) async fn image(&self) -> Result<String> {
        let digest = self.run("skopeo inspect --raw oci-archive:weir-$VERSION.oci.tar | sha256sum").await?;
        Ok(format!("{REPOSITORY}:{}@sha256:{digest:.64}", weir_shared::crd::VERSION))
    }
}

/// The last release's source, with its programs built in `target/debug` under it.
pub(crate) async fn last_release() -> Result<PathBuf> {
    let revision = std::env::var("WEIR_UPGRADE_FROM").unwrap_or_else(|_| LAST_RELEASE.to_owned());
    let mut resolve = command("git", ["rev-parse", "--verify", &format!("{revision}^{{commit}}")]);
    let commit =
        resolve.current_dir(checkout()).run().await.context("the checkout lacks the last release")?;
    let source = scratch("last-release").join(commit.trim_end());
    let done = source.join(".built");
    if !done.exists() {
        fs::create_dir_all(&source)?;
        let mut unpack = command(
            "bash",
            ["-o", "pipefail", "-c", r#"git archive "$0" | tar -x -C "$1""#, commit.trim_end()],
        );
        unpack.arg(&source).current_dir(checkout()).run().await?;
        // In the checkout's target folder, its programs would take the place of today's.
        let mut build = cargo([
            "build",
            "--locked",
            "--target-dir=target",
            "--package=weir-webhook",
            "--package=weir-controller",
        ]);
        build.current_dir(&source).show().await?;
        fs::write(done, "")?;
    }
    Ok(source)
}
