//! The image for sidecars, which is the controller's own.
//!
//! It is read from the controller's pod. A second setting could not follow the first through kustomize's `images`,
//! `kubectl set image`, or a policy that points every pod at a mirror.

use k8s_openapi::api::core::v1::Pod;
use kube::{Api, Client};
use weir_shared::object::Stored;

use crate::{cli::Options, runtime::errors::describe};

const CONTAINER: &str = "controller";
/// As the manifests of a checkout have it.
const OUTSIDE_A_POD: &str = "localhost/weir:dev";

/// An error is why the pod does not tell.
pub(super) async fn for_sidecars(client: &Client, options: &Options) -> Result<String, String> {
    let (None, Some(pod)) = (&options.sidecar_image, &options.pod_name) else {
        return Ok(options.sidecar_image.as_deref().unwrap_or(OUTSIDE_A_POD).to_owned());
    };
    let own =
        Api::<Stored<Pod>>::default_namespaced(client.clone()).get(pod).await.map_err(|it| describe(&it))?;
    let mut containers = own.spec["containers"].as_array().into_iter().flatten();
    let image = containers.find(|it| it["name"] == CONTAINER).and_then(|it| it["image"].as_str());
    image.map(str::to_owned).ok_or_else(|| format!("it has no container named {CONTAINER}"))
}
