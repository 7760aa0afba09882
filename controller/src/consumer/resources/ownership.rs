//! The references by which a consumer owns an object.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::core::ObjectMeta;
use weir_planner::consumer::input::{Dependency, Snapshot};
use weir_shared::{admission::Kind, crd::API_VERSION, naming::CONSUMER_LABEL, object::ObjectKey};

pub(crate) fn reference_to(name: &str, uid: &str) -> OwnerReference {
    OwnerReference {
        api_version: API_VERSION.to_owned(),
        kind: Kind::SuperStreamConsumer.name().to_owned(),
        name: name.to_owned(),
        uid: uid.to_owned(),
        ..OwnerReference::default()
    }
}

pub(crate) fn controlled_by(snapshot: &Snapshot) -> OwnerReference {
    let owner = reference_to(&snapshot.key.name, &snapshot.uid);
    OwnerReference { controller: Some(true), block_owner_deletion: Some(true), ..owner }
}

/// The metadata of something that the consumer owns, and that goes with it.
pub(crate) fn owned_metadata(snapshot: &Snapshot, name: String) -> ObjectMeta {
    ObjectMeta {
        name: Some(name),
        namespace: Some(snapshot.key.namespace.clone()),
        labels: Some([(CONSUMER_LABEL.to_owned(), snapshot.key.name.clone())].into()),
        owner_references: Some(vec![controlled_by(snapshot)]),
        ..ObjectMeta::default()
    }
}

/// The consumer that controls an object. A label alone proves nothing: anyone can copy it.
pub(crate) fn controller(metadata: &ObjectMeta) -> Option<&OwnerReference> {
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

/// The name and the uid of the consumer that an object belongs to. An object that has the consumer's label and no
/// controller at all is an orphan, and has an empty uid here.
pub(crate) fn owner(metadata: &ObjectMeta) -> Option<(&str, &str)> {
    if let Some(owner) = controller(metadata) {
        return Some((&owner.name, &owner.uid));
    }
    if metadata.owner_references.iter().flatten().any(|owner| owner.controller == Some(true)) {
        return None;
    }
    Some((metadata.labels.as_ref()?.get(CONSUMER_LABEL)?, ""))
}

/// The consumers that depend on the object at `key`.
pub(crate) fn dependents(object: &impl Dependency, key: &ObjectKey) -> Vec<ObjectKey> {
    object.consumers().into_iter().map(|name| ObjectKey::new(&key.namespace, name)).collect()
}

/// The key by which the caches find the consumers and the pods of one name on one stream. No object has this key.
pub(crate) fn reader_key(reader_digest: &str) -> ObjectKey {
    ObjectKey::new("", reader_digest)
}
