//! The OffsetResets that the plugin has made, of which it keeps the last few as a record.

use anyhow::Result;
use kube::{ResourceExt, api::DeleteParams};
use weir_shared::{
    object::Stored,
    reset::{OffsetReset, OffsetResetStatus},
};

use crate::{
    cluster::{Cluster, FIELD_MANAGER},
    error::explain,
};

pub(super) const MADE_BY_LABEL: &str = "app.kubernetes.io/managed-by";
const KEPT: usize = 10;

/// `newest` has just ended. Others may have been created in the same second.
pub(super) async fn prune(cluster: &Cluster, consumer: &str, newest: &str) -> Result<()> {
    let mut resets = cluster.list::<OffsetReset>(&format!("{MADE_BY_LABEL}={FIELD_MANAGER}")).await?;
    resets.retain(|reset| reset.spec["consumerReference"]["name"] == consumer && has_ended(reset));
    resets.sort_by_key(|reset| (reset.name_any() == newest, reset.creation_timestamp()));
    for reset in resets.iter().rev().skip(KEPT) {
        match cluster.api::<OffsetReset>().delete(&reset.name_any(), &DeleteParams::default()).await {
            Err(kube::Error::Api(status)) if status.code == 404 => {}
            deleted => drop(deleted.map_err(explain)?),
        }
    }
    Ok(())
}

fn has_ended(reset: &Stored<OffsetReset>) -> bool {
    reset.subject().read_status::<OffsetResetStatus>().is_ok_and(|status| status.ending().is_some())
}
