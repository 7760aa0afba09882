//! The check at start-up that the CRDs and the roles are as new as this controller. All other code relies on that.
//!
//! An older CRD would silently drop the fields of status that decisions rest on. A controller that refuses to start
//! does no harm, as its Deployment then keeps the old pods.

mod definitions;
mod image;
mod rights;

use std::time::Duration;

use backon::{ConstantBuilder, Retryable};
use kube::Client;
use weir_shared::{admission::Kind, crd::VERSION, fault::some_of};

use crate::{
    cli::{Controller, Options},
    runtime::errors::describe,
};

/// One `kubectl apply` brings the CRDs, the roles and this pod. The API server can take a second or two longer to publish
/// the first two than the node takes to start the pod.
const RETRIES: ConstantBuilder = ConstantBuilder::new().with_delay(Duration::from_secs(1)).with_max_times(5);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot check the CRDs and the roles: {0}; check the kubeconfig")]
    Call(String),
    #[error("the cluster has no {0}: apply the manifests or the chart of this version, {VERSION}{1}")]
    MissingDefinition(String, &'static str),
    #[error("{}: apply the manifests or the chart of this version, {VERSION}", .0.join("; "))]
    Outdated(Vec<String>),
    #[error(
        "cannot read the image for sidecars from the controller's own pod: {0}; apply the manifests or the chart of this \
         version, {VERSION}, or give --sidecar-image"
    )]
    UnknownImage(String),
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        Self::Call(describe(&error))
    }
}

/// Gives the image for sidecars, which is empty if no consumers are served.
pub(crate) async fn run(client: &Client, options: &Options) -> Result<String, Error> {
    retry_while_outdated(|| check(client, options)).await
}

async fn retry_while_outdated<F>(check: impl Fn() -> F) -> Result<String, Error>
where
    F: Future<Output = Result<String, Error>>,
{
    let is_outdated = |error: &Error| matches!(error, Error::MissingDefinition(..) | Error::Outdated(_));
    check.retry(RETRIES).sleep(tokio::time::sleep).when(is_outdated).await
}

async fn check(client: &Client, options: &Options) -> Result<String, Error> {
    let serves_consumers = options.controllers.contains(&Controller::Consumers);
    let kinds: &[Kind] = if serves_consumers { &Kind::ALL } else { &[Kind::SuperStream] };
    let (published, denied) = tokio::try_join!(
        definitions::published(client),
        rights::denied(client, serves_consumers, &options.watch_namespaces)
    )?;

    let mut outdated = Vec::new();
    for kind in kinds.iter().copied() {
        let name = definitions::name(kind);
        let Some(lacking) = published.lacking(kind) else {
            let way_round =
                if kind == Kind::SuperStream { "" } else { ", or run with --controllers streams" };
            return Err(Error::MissingDefinition(name, way_round));
        };
        if !lacking.is_empty() {
            outdated.push(format!("the CRD {name} is outdated, as it lacks {}", some_of(lacking)));
        }
    }
    if !denied.is_empty() {
        outdated.push(format!("the controller's roles are outdated, as it may not {}", denied.join(", ")));
    }
    if !outdated.is_empty() {
        return Err(Error::Outdated(outdated));
    }
    if serves_consumers {
        image::for_sidecars(client, options).await.map_err(Error::UnknownImage)
    } else {
        Ok(String::new())
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::Instant;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn definitions_that_are_published_late_are_waited_for_and_missing_ones_are_reported() {
        let published_after = async |seconds| {
            let began = Instant::now();
            let check = || async move {
                match began.elapsed().as_secs() {
                    0 => Err(Error::MissingDefinition("superstreams.weir.dev".to_owned(), "")),
                    elapsed if elapsed < seconds => Err(Error::Outdated(vec!["it lacks a field".to_owned()])),
                    _ => Ok("image".to_owned()),
                }
            };
            (retry_while_outdated(check).await.is_ok(), began.elapsed().as_secs())
        };
        assert_eq!(published_after(2).await, (true, 2));
        assert_eq!(published_after(60).await, (false, 5));
    }
}
