//! Which files make up the kubeconfig, and what they hold together.

use std::{env, io::ErrorKind, path::PathBuf};

use kube::config::{Kubeconfig, KubeconfigError};

use crate::{error::Error, flags::Flags};

pub(crate) fn paths(flags: &Flags) -> Vec<PathBuf> {
    match (&flags.kubeconfig, env::var_os("KUBECONFIG").filter(|list| !list.is_empty())) {
        (Some(path), _) => vec![path.clone()],
        (None, Some(list)) => env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).collect(),
        (None, None) => Vec::from_iter(env::home_dir().map(|home| home.join(".kube").join("config"))),
    }
}

/// The first file to set something wins.
pub(crate) fn read(paths: &[PathBuf], must_exist: bool) -> Result<Kubeconfig, Error> {
    let mut merged = Kubeconfig::default();
    for path in paths {
        let explain = |error| match error {
            KubeconfigError::ReadConfig(cause, _) => Error::Unreadable(path.clone(), cause),
            KubeconfigError::Parse(cause) => {
                Error::Malformed(path.clone(), cause.without_snippet().to_string())
            }
            other => Error::Malformed(path.clone(), other.to_string()),
        };
        let mut file = match Kubeconfig::read_from(path) {
            Err(KubeconfigError::ReadConfig(cause, _))
                if cause.kind() == ErrorKind::NotFound && !must_exist =>
            {
                continue;
            }
            file => file.map_err(explain)?,
        };
        // kubectl writes an empty one into a file that has none.
        file.current_context.take_if(|name| name.is_empty());
        merged = merged.merge(file).map_err(explain)?;
    }
    Ok(merged)
}
