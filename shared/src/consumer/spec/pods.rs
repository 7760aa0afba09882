//! The fields that say what the pods run, and what they need.

use std::{collections::BTreeMap, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::pod_spec::PodSpec;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PodSpecs {
    /// A Kubernetes PodSpec, for every pod that has none of its own.
    pub default: Option<PodSpec>,
    /// A PodSpec for the partition of each routing key listed, which replaces default whole, so its image must be
    /// changed too. Prefer overrides. A partition with neither this nor default gets no pod. PerPartition only.
    pub per_routing_key: Option<BTreeMap<String, PodSpec>>,
    /// Changes to the pod specs of some partitions, which so follow every other edit. PerPartition only.
    pub overrides: Option<Vec<OverrideSpec>>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OverrideSpec {
    /// The partitions, by their keys. Required. A key may be in only one override.
    pub routing_keys: Option<Vec<String>>,
    /// Part of a PodSpec, which is merged as by kubectl patch: containers, variables, volumes, mounts and ports by their
    /// keys, with added items first. Most other lists are replaced. Required. It may hold no null and no $patch, so it
    /// cannot remove anything.
    pub patch: Option<PodSpec>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RestartOnSpec {
    /// The names of up to 20 Secrets.
    pub secrets: Option<Vec<String>>,
    /// The names of up to 20 ConfigMaps.
    pub config_maps: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClaimTemplateSpec {
    /// May be left out, or be v1, as a StatefulSet prints it.
    pub api_version: Option<String>,
    /// May be left out, or be PersistentVolumeClaim, as a StatefulSet prints it.
    pub kind: Option<String>,
    /// Its name, and what the claims are marked with. Required.
    pub metadata: Option<ClaimMetadata>,
    /// A Kubernetes PersistentVolumeClaimSpec. Required. An edit reaches only claims that are made later.
    #[schemars(with = "Option<PodSpec>")]
    pub spec: Option<Arc<Value>>,
    /// What a StatefulSet prints here may be pasted along. As there, it is no part of the claims.
    #[schemars(with = "Option<PodSpec>")]
    pub status: Option<Arc<Value>>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClaimMetadata {
    /// The name that containers mount it by. Required.
    pub name: Option<String>,
    /// Labels for the claims, beside Weir's own.
    pub labels: Option<BTreeMap<String, String>>,
    /// Annotations for the claims, beside Weir's own.
    pub annotations: Option<BTreeMap<String, String>>,
    /// Kubernetes before 1.34 prints a null here, which may be pasted along.
    pub creation_timestamp: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PodMetadata {
    /// Labels for the pods, beside Weir's own.
    pub labels: Option<BTreeMap<String, String>>,
    /// Annotations for the pods.
    pub annotations: Option<BTreeMap<String, String>>,
    /// Kubernetes before 1.34 prints a null here, which may be pasted along.
    pub creation_timestamp: Option<String>,
}
