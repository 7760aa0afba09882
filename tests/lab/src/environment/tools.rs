//! The programs that the lab runs, installed into a cache on first use.

use std::{
    ffi::OsString,
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::nodes::Nodes;
use crate::{
    checkout,
    command::{Run, command, on_path},
};

const KUBERNETES: &str = "1.34.3";
const RABBITMQ: &str = "4.2.5";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tools {
    kubernetes: PathBuf,
    pub kubernetes_version: String,
    pub node: Option<PathBuf>,
    pub rabbitmq: PathBuf,
    pub rabbitmq_version: String,
}

impl Tools {
    pub async fn provide(nodes: Nodes) -> Result<Self> {
        let rabbitmq_version = std::env::var("WEIR_LAB_RABBITMQ").unwrap_or_else(|_| RABBITMQ.to_owned());
        let kubernetes_version =
            std::env::var("WEIR_LAB_KUBERNETES").unwrap_or_else(|_| KUBERNETES.to_owned());
        let [server, client, node] =
            ["server", "client", "node"].map(|part| format!("kubernetes-{part}={kubernetes_version}"));
        let everywhere = ["etcd", &server, &client, "kubernetes-helm=4", "kustomize", "openssl", "lua"];
        let for_real_nodes = [&node, "runc", "cni-plugins", "libfaketime"];
        Ok(Self {
            kubernetes: environment(&everywhere).await?,
            kubernetes_version,
            node: if nodes == Nodes::Real { Some(environment(&for_real_nodes).await?) } else { None },
            rabbitmq: environment(&[&format!("rabbitmq-server={rabbitmq_version}")]).await?,
            rabbitmq_version,
        })
    }

    /// Whether Kubernetes is 1.`minor` or later.
    pub fn has_kubernetes(&self, minor: u32) -> bool {
        self.kubernetes_version.split('.').nth(1).and_then(|it| it.parse().ok()) >= Some(minor)
    }

    pub fn path(&self) -> Result<OsString> {
        let ours = [Some(&self.kubernetes), self.node.as_ref()]
            .into_iter()
            .flatten()
            .map(|prefix| prefix.join("bin"));
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let last = [
            self.rabbitmq.join("lib/rabbitmq/sbin"),
            self.rabbitmq.join("bin"),
            "/usr/sbin".into(),
            "/sbin".into(),
        ];
        Ok(std::env::join_paths(ours.chain(std::env::split_paths(&inherited)).chain(last))?)
    }
}

fn cache() -> Result<PathBuf> {
    let base = std::env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let cache = base.context("set HOME or XDG_CACHE_HOME, for the lab's cache")?.join("weir-lab");
    fs::create_dir_all(&cache)?;
    Ok(cache)
}

/// A conda environment with these packages from conda-forge.
pub async fn environment(packages: &[&str]) -> Result<PathBuf> {
    let cache = cache()?;
    let prefix = cache.join(weir_shared::digest::of_texts(packages));
    let (lock, done) = (File::create(cache.join("lock"))?, prefix.join(".complete"));
    lock.lock()?;
    if !done.exists() {
        eprintln!("Installing {} into {}...", packages.join(", "), cache.display());
        drop(fs::remove_dir_all(&prefix));
        let mut installer = match ["micromamba", "mamba", "conda"].into_iter().find_map(on_path) {
            Some(conda) => command(
                conda,
                ["create", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"],
            ),
            None => {
                command(python_with_rattler(&cache).await?, [checkout().join("tests/lab/conda_install.py")])
            }
        };
        installer.arg(&prefix).args(packages).show().await?;
        File::create(done)?;
    }
    Ok(prefix)
}

async fn python_with_rattler(cache: &Path) -> Result<PathBuf> {
    let python = on_path("python3")
        .context("the lab needs conda, mamba, micromamba or Python 3 to install its tools")?;
    let home = cache.join("rattler");
    command(python, ["-m", "venv"]).arg(&home).show().await?;
    command(home.join("bin/pip"), ["install", "--quiet", "--disable-pip-version-check", "py-rattler"])
        .show()
        .await?;
    Ok(home.join("bin/python"))
}

pub fn promtool() -> Option<PathBuf> {
    on_path("promtool")
        .or_else(|| Some(cache().ok()?.join("promtool/usr/bin/promtool")).filter(|it| it.exists()))
}

/// conda-forge has no promtool. Where it is not installed, Debian's is unpacked into the cache, which starts
/// no service.
pub async fn fetch_promtool() -> Result<()> {
    if promtool().is_none() {
        let home = cache()?.join("promtool");
        fs::create_dir_all(&home)?;
        let unpack = "{ apt-get download promtool || apt-get download prometheus; } && dpkg --extract ./*.deb . && rm ./*.deb";
        command("sh", ["-c", unpack]).current_dir(&home).run().await?;
    }
    Ok(())
}
