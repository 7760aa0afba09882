//! Each kind of object around a consumer: how it is read, and how it is written.

pub mod companion;
pub mod consumer;
pub mod pod;
pub mod queue;
pub mod revision;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::core::ObjectMeta;
use weir_shared::{admission::Kind, crd::API_VERSION, naming::CONSUMER_LABEL};

use super::plan::{Observed, Refusal};

fn reference_to(name: &str, uid: &str) -> OwnerReference {
    OwnerReference {
        api_version: API_VERSION.to_owned(),
        kind: Kind::SuperStreamConsumer.name().to_owned(),
        name: name.to_owned(),
        uid: uid.to_owned(),
        ..OwnerReference::default()
    }
}

/// The metadata of something that the consumer owns, and that goes with it.
fn owned_metadata(observed: &Observed, name: String) -> ObjectMeta {
    let owner = reference_to(&observed.address.name, &observed.uid);
    ObjectMeta {
        name: Some(name),
        namespace: Some(observed.address.namespace.clone()),
        labels: Some([(CONSUMER_LABEL.to_owned(), observed.address.name.clone())].into()),
        owner_references: Some(vec![OwnerReference {
            controller: Some(true),
            block_owner_deletion: Some(true),
            ..owner
        }]),
        ..ObjectMeta::default()
    }
}

/// The consumer that controls an object. A label alone proves nothing: anyone can copy it.
fn controller(metadata: &ObjectMeta) -> Option<&OwnerReference> {
    let is_consumer = |owner: &&OwnerReference| {
        owner.kind == Kind::SuperStreamConsumer.name() && owner.api_version.starts_with("weir.dev/")
    };
    metadata
        .owner_references
        .iter()
        .flatten()
        .filter(is_consumer)
        .find(|owner| owner.controller == Some(true))
}

/// The API server's verdict on an object, as opposed to a failure to reach one.
pub fn refusal(error: &kube::Error) -> Option<Refusal> {
    let kube::Error::Api(status) = error else { return None };
    let is_verdict = [400, 403, 413, 422].contains(&status.code) || status.message.contains("webhook");
    match status.is_already_exists() {
        true => Some(Refusal::NameTaken),
        false => is_verdict.then(|| Refusal::Rejected(status.message.clone())),
    }
}
