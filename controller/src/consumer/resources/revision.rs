//! The last good spec, kept in a ControllerRevision.

use k8s_openapi::{api::apps::v1::ControllerRevision, apimachinery::pkg::runtime::RawExtension};
use kube::{Resource, api::PostParams, core::ObjectMeta};
use serde::Deserialize;
use serde_json::{json, value::RawValue};
use weir_planner::{objects::Revision, plan::LastGood, snapshot::Snapshot};
use weir_shared::{
    naming::CONSUMER_LABEL,
    object::{Address, lean_metadata},
};

use super::ownership::{controller, dependents, owned_metadata};
use crate::runtime::{api::Cluster, cache::Cached};

/// With its data left as text, as one that cannot be parsed would stop the watch of all.
#[derive(Clone, Debug, Deserialize, Resource)]
#[resource(inherit = ControllerRevision)]
pub struct WatchedRevision {
    #[serde(deserialize_with = "lean_metadata")]
    metadata: ObjectMeta,
    data: Option<Box<RawValue>>,
    #[serde(default)]
    revision: i64,
}

impl Cached for Revision {
    type Watched = WatchedRevision;
    const LABEL: Option<&'static str> = Some(CONSUMER_LABEL);

    fn from_watched(object: WatchedRevision) -> Option<Self> {
        let owner = controller(&object.metadata)?;
        Some(Self {
            owner: owner.name.clone(),
            owner_uid: owner.uid.clone(),
            serial: object.revision,
            template: serde_json::from_str(object.data?.get()).ok()?,
            name: object.metadata.name?,
        })
    }

    fn index_keys(&self, own: &Address) -> Vec<Address> {
        dependents(self, own)
    }
}

/// A revision's data cannot change, so each good spec gets a new one.
pub async fn create(
    cluster: &Cluster,
    snapshot: &Snapshot,
    &LastGood { template, serial }: &LastGood<'_>,
) -> kube::Result<()> {
    let suffix = weir_shared::digest::of_texts([&snapshot.uid, &serial.to_string()]);
    let revision = ControllerRevision {
        metadata: owned_metadata(snapshot, format!("{}-{suffix}", snapshot.address.name)),
        data: Some(RawExtension(json!(template))),
        revision: serial,
    };
    cluster.api(&snapshot.address.namespace).create(&PostParams::default(), &revision).await.map(drop)
}
