//! The budget, the autoscaler and the Service.

use std::marker::PhantomData;

use k8s_openapi::api::{
    autoscaling::v2::HorizontalPodAutoscaler, core::v1::Service, policy::v1::PodDisruptionBudget,
};
use kube::{
    ResourceExt,
    api::{PostParams, Preconditions},
};
use serde_json::Value;
use weir_planner::consumer::{
    input::{OwnedKind, Snapshot},
    writes::OwnedUpdate,
};
use weir_shared::{
    naming::CONSUMER_LABEL,
    object::{ObjectKey, Stored},
};

use super::ownership::{controlled_by, controller, owned_metadata, owner};
use crate::runtime::{
    api::{ApiClient, Namespaced},
    cache::Cached,
};

/// A budget, an autoscaler or a Service that some consumer owns.
#[derive(PartialEq)]
pub(crate) struct KnownOwned<K> {
    owner_uid: String,
    spec: Value,
    kind: PhantomData<K>,
}

impl<K> KnownOwned<K> {
    pub(crate) fn spec_if_owned_by(&self, uid: &str) -> Option<Value> {
        (self.owner_uid == uid).then(|| self.spec.clone())
    }
}

impl<K: Namespaced> Cached for KnownOwned<K> {
    type Watched = Stored<K>;
    const LABEL: Option<&'static str> = Some(CONSUMER_LABEL);

    fn from_watched(object: Stored<K>) -> Option<Self> {
        Some(Self {
            owner_uid: controller(&object.metadata)?.uid.clone(),
            spec: object.spec,
            kind: PhantomData,
        })
    }

    fn index_keys(&self, own: &ObjectKey) -> Vec<ObjectKey> {
        vec![own.clone()]
    }
}

/// Gives the spec as the API server stored it.
pub(crate) async fn write(
    api_client: &ApiClient,
    snapshot: &Snapshot,
    update: &OwnedUpdate,
) -> kube::Result<Option<Value>> {
    let spec = update.spec.as_ref();
    match update.kind {
        OwnedKind::Budget => write_kind::<PodDisruptionBudget>(api_client, snapshot, spec).await,
        OwnedKind::Autoscaler => write_kind::<HorizontalPodAutoscaler>(api_client, snapshot, spec).await,
        OwnedKind::Service => write_kind::<Service>(api_client, snapshot, spec).await,
    }
}

/// Gives the consumer's object of kind `K` this spec, or deletes it. An orphan is adopted. Someone else's is
/// never written: creating ours beside it fails, and says so.
async fn write_kind<K: Namespaced>(
    api_client: &ApiClient,
    snapshot: &Snapshot,
    spec: Option<&Value>,
) -> kube::Result<Option<Value>> {
    let ObjectKey { namespace, name } = &snapshot.key;
    let (api, params) = (api_client.api::<Stored<K>>(namespace), PostParams::default());
    let is_ours = |it: &Stored<K>| {
        [Some((name.as_str(), snapshot.uid.as_str())), Some((name, ""))].contains(&owner(&it.metadata))
    };
    let stored = match (api.get_opt(name).await?.filter(is_ours), spec) {
        (None, None) => return Ok(None),
        (None, Some(spec)) => {
            api.create(&params, &Stored::new(owned_metadata(snapshot, name.clone()), spec.clone())).await?
        }
        (Some(found), None) => {
            let only = Preconditions { uid: found.uid(), resource_version: None };
            return api_client.delete::<Stored<K>>(namespace, name, only).await.map(|()| None);
        }
        (Some(mut found), Some(spec)) => {
            if controller(&found.metadata).is_none() {
                found.owner_references_mut().push(controlled_by(snapshot));
            }
            found.labels_mut().insert(CONSUMER_LABEL.to_owned(), name.clone());
            found.spec = spec.clone();
            api.replace(name, &params, &found).await?
        }
    };
    Ok(Some(stored.spec))
}
