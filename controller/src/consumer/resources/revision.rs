//! The last good spec, kept in a ControllerRevision.

use k8s_openapi::{api::apps::v1::ControllerRevision, apimachinery::pkg::runtime::RawExtension};
use kube::{Resource, api::PostParams, core::ObjectMeta};
use serde::Deserialize;
use serde_json::{json, value::RawValue};
use weir_shared::{
    consumer::Template,
    naming::CONSUMER_LABEL,
    object::{Address, lean_metadata},
};

use super::{controller, owned_metadata};
use crate::{
    consumer::plan::{Observed, Revision},
    kubernetes::{Cached, Cluster},
};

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

    fn relatives(&self, own: &Address) -> Vec<Address> {
        vec![Address::new(&own.namespace, &self.owner)]
    }
}

/// A revision's data cannot change, so each good spec gets a new one.
pub async fn create(
    cluster: &Cluster,
    observed: &Observed,
    template: &Template,
    serial: i64,
) -> kube::Result<()> {
    let suffix = weir_shared::digest::of_texts([&observed.uid, &serial.to_string()]);
    let revision = ControllerRevision {
        metadata: owned_metadata(observed, format!("{}-{suffix}", observed.address.name)),
        data: Some(RawExtension(json!(template))),
        revision: serial,
    };
    cluster.api(&observed.address.namespace).create(&PostParams::default(), &revision).await.map(drop)
}
