//! Finds a cluster by kubectl's rules.
//!
//! kube's own differ. It fails on a file in `KUBECONFIG` that does not exist, takes any failure for a reason to use the
//! pod's own cluster, and reads `NO_PROXY` in another way.

mod error;
mod files;
mod flags;
pub mod proxy;
mod select;

pub use error::Error;
pub use flags::Flags;
use kube::Config;

/// The result has a proxy only if the kubeconfig names one. [`proxy::from_environment`] gives the other.
pub fn load(flags: &Flags) -> Result<Config, Error> {
    let paths = files::paths(flags);
    let kubeconfig = files::read(&paths, flags.kubeconfig.is_some())?;
    let in_pod = Config::incluster().ok().map(|mut config| {
        if let Some(namespace) = std::env::var("POD_NAMESPACE").ok().filter(|it| !it.is_empty()) {
            config.default_namespace = namespace;
        }
        config
    });
    select::config(kubeconfig, flags, in_pod)?.ok_or(Error::NoCluster(paths))
}
