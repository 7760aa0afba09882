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
use weir_planner::{objects::OwnedKind, plan::OwnedUpdate, snapshot::Snapshot};
use weir_shared::{
    naming::CONSUMER_LABEL,
    object::{Address, Stored},
};

use super::ownership::{controller, owned_metadata};
use crate::runtime::{
    api::{Cluster, Namespaced},
    cache::Cached,
};

/// A budget, an autoscaler or a Service that some consumer owns.
#[derive(PartialEq)]
pub struct KnownOwned<K> {
    owner_uid: String,
    spec: Value,
    kind: PhantomData<K>,
}

impl<K> KnownOwned<K> {
    pub fn spec_if_owned_by(&self, uid: &str) -> Option<Value> {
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

    fn index_keys(&self, own: &Address) -> Vec<Address> {
        vec![own.clone()]
    }
}

pub async fn write(cluster: &Cluster, snapshot: &Snapshot, update: &OwnedUpdate) -> kube::Result<()> {
    let spec = update.spec.as_ref();
    match update.kind {
        OwnedKind::Budget => write_kind::<PodDisruptionBudget>(cluster, snapshot, spec).await,
        OwnedKind::Autoscaler => write_kind::<HorizontalPodAutoscaler>(cluster, snapshot, spec).await,
        OwnedKind::Service => write_kind::<Service>(cluster, snapshot, spec).await,
    }
}

/// Gives the consumer's object of kind `K` this spec, or deletes it. Someone else's is never written: creating
/// ours beside it fails, and says so.
async fn write_kind<K: Namespaced>(
    cluster: &Cluster,
    snapshot: &Snapshot,
    spec: Option<&Value>,
) -> kube::Result<()> {
    let Address { namespace, name } = &snapshot.address;
    let (api, params) = (cluster.api::<Stored<K>>(namespace), PostParams::default());
    let found = api
        .get_opt(name)
        .await?
        .filter(|it| controller(&it.metadata).is_some_and(|owner| owner.uid == snapshot.uid));
    match (found, spec) {
        (None, None) => Ok(()),
        (None, Some(spec)) => api
            .create(&params, &Stored::new(owned_metadata(snapshot, name.clone()), spec.clone()))
            .await
            .map(drop),
        (Some(found), None) => {
            cluster
                .delete::<K>(namespace, name, Preconditions { uid: found.uid(), resource_version: None })
                .await
        }
        (Some(mut found), Some(spec)) => {
            found.labels_mut().insert(CONSUMER_LABEL.to_owned(), name.clone());
            found.spec = spec.clone();
            api.replace(name, &params, &found).await.map(drop)
        }
    }
}
