use std::marker::PhantomData;

use kube::{
    ResourceExt,
    api::{PostParams, Preconditions},
};
use serde_json::Value;
use weir_shared::{
    naming::CONSUMER_LABEL,
    object::{Address, Stored},
};

use super::{controller, owned_metadata};
use crate::{
    consumer::plan::Observed,
    kubernetes::{Cached, Cluster, Namespaced},
};

/// A budget, an autoscaler or a Service that some consumer owns.
#[derive(PartialEq)]
pub struct KnownCompanion<K> {
    owner_uid: String,
    spec: Value,
    kind: PhantomData<K>,
}

impl<K> KnownCompanion<K> {
    pub fn spec_if_owned_by(&self, uid: &str) -> Option<Value> {
        (self.owner_uid == uid).then(|| self.spec.clone())
    }
}

impl<K: Namespaced> Cached for KnownCompanion<K> {
    type Watched = Stored<K>;
    const LABEL: Option<&'static str> = Some(CONSUMER_LABEL);

    fn from_watched(object: Stored<K>) -> Option<Self> {
        Some(Self {
            owner_uid: controller(&object.metadata)?.uid.clone(),
            spec: object.spec,
            kind: PhantomData,
        })
    }

    fn relatives(&self, own: &Address) -> Vec<Address> {
        vec![own.clone()]
    }
}

/// Gives the consumer's object of kind `K` this spec, or deletes it. Someone else's is never written: creating
/// ours beside it fails, and says so.
pub async fn write<K: Namespaced>(
    cluster: &Cluster,
    observed: &Observed,
    spec: Option<&Value>,
) -> kube::Result<()> {
    let Address { namespace, name } = &observed.address;
    let (api, params) = (cluster.api::<Stored<K>>(namespace), PostParams::default());
    let found = api
        .get_opt(name)
        .await?
        .filter(|it| controller(&it.metadata).is_some_and(|owner| owner.uid == observed.uid));
    match (found, spec) {
        (None, None) => Ok(()),
        (None, Some(spec)) => api
            .create(&params, &Stored::new(owned_metadata(observed, name.clone()), spec.clone()))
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
