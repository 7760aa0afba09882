//! Why no cluster was found. No message repeats a line of a kubeconfig or a proxy's URL, as those hold passwords.

use std::{io, path::PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read the kubeconfig {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
    #[error("the kubeconfig {} is malformed: {}", .0.display(), .1)]
    Malformed(PathBuf, String),
    #[error("cannot find a cluster, as {}: set KUBECONFIG, or run in a pod with a service account", lack_of_context(.0))]
    NoCluster(Vec<PathBuf>),
    #[error("the kubeconfig has no {0} {1:?}: `kubectl config get-{0}s` lists those that it has")]
    Missing(&'static str, String),
    #[error("the cluster's server is missing, or is no URL")]
    BadServer,
    #[error("cannot use the cluster's certificate authority: {0}")]
    BadAuthority(String),
    #[error(
        "{0} is not the URL of a proxy: write http://, https:// or socks5://, a host and a port, and percent-encode any password"
    )]
    BadProxy(&'static str),
}

fn lack_of_context(paths: &[PathBuf]) -> String {
    let describe = |path: &PathBuf| match path.exists() {
        true => format!("{} has no current-context", path.display()),
        false => format!("{} does not exist", path.display()),
    };
    match paths {
        [] => "there is no home folder".to_owned(),
        _ => Vec::from_iter(paths.iter().map(describe)).join(", and "),
    }
}
