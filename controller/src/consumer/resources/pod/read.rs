//! The little of a pod that the planner needs.

use k8s_openapi::{api::core::v1 as core, apimachinery::pkg::apis::meta::v1::Time};
use kube::{Resource, ResourceExt, core::ObjectMeta};
use serde::Deserialize;
use weir_planner::objects::Pod;
use weir_shared::{
    fault::shorten,
    naming::{CONSUMER_LABEL, PARTITION_LABEL, READS_ANNOTATION, REVISION_LABEL, pod_number},
    object::{Address, lean_metadata},
};

use crate::{
    consumer::resources::ownership::{controller, dependents},
    runtime::cache::Cached,
};

const MAX_TROUBLE_CHARS: usize = 150;

#[derive(Clone, Debug, Deserialize, Resource)]
#[resource(inherit = core::Pod)]
pub struct WatchedPod {
    #[serde(deserialize_with = "lean_metadata")]
    metadata: ObjectMeta,
    #[serde(default)]
    spec: Spec,
    #[serde(default)]
    status: Status,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    node_name: Option<String>,
    #[serde(default)]
    host_network: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Status {
    phase: String,
    reason: Option<String>,
    conditions: Vec<core::PodCondition>,
    #[serde(rename = "podIPs")]
    pod_ips: Vec<core::PodIP>,
    init_container_statuses: Vec<ContainerStatus>,
    container_statuses: Vec<ContainerStatus>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct ContainerStatus {
    name: String,
    image: String,
    state: core::ContainerState,
}

impl Cached for Pod {
    type Watched = WatchedPod;
    const LABEL: Option<&'static str> = Some(CONSUMER_LABEL);

    fn from_watched(pod: WatchedPod) -> Option<Self> {
        let (owner, name) = (controller(&pod.metadata)?, pod.name_any());
        let time = |time: &Option<Time>| time.as_ref().map(|time| time.0);
        let created_at = time(&pod.metadata.creation_timestamp).unwrap_or_default();
        let ready = pod.status.conditions.iter().find(|it| it.type_ == "Ready" && it.status == "True");
        Some(Self {
            uid: pod.uid()?,
            owner_uid: owner.uid.clone(),
            number: pod_number(&owner.name, &name)?,
            revision: pod.labels().get(REVISION_LABEL).cloned().unwrap_or_default(),
            reads: pod
                .annotations()
                .get(READS_ANNOTATION)
                .or(pod.labels().get(PARTITION_LABEL))
                .cloned()
                .unwrap_or_default(),
            created_at,
            terminating_until: time(&pod.metadata.deletion_timestamp),
            is_finished: ["Failed", "Succeeded"].contains(&pod.status.phase.as_str()),
            ready_since: ready.map(|ready| time(&ready.last_transition_time).unwrap_or(created_at)),
            // The node's address says nothing of which pod it is.
            addresses: pod
                .status
                .pod_ips
                .iter()
                .filter(|_| !pod.spec.host_network)
                .filter_map(|it| it.ip.parse().ok())
                .collect(),
            trouble: pod.status.trouble().map(|trouble| shorten(&trouble, MAX_TROUBLE_CHARS)),
            node: pod.spec.node_name,
            name,
        })
    }

    fn index_keys(&self, own: &Address) -> Vec<Address> {
        dependents(self, own)
    }
}

impl Status {
    fn trouble(&self) -> Option<String> {
        let unscheduled =
            self.conditions.iter().find(|it| it.type_ == "PodScheduled" && it.status == "False");
        (unscheduled.and_then(|it| it.message.clone().or(it.reason.clone())))
            .or_else(|| {
                self.init_container_statuses
                    .iter()
                    .chain(&self.container_statuses)
                    .find_map(ContainerStatus::trouble)
            })
            .or_else(|| self.reason.clone())
    }
}

impl ContainerStatus {
    /// Worded alike through each turn of the kubelet's back-off, so that status is not rewritten for it.
    fn trouble(&self) -> Option<String> {
        let Self { name, image, state } = self;
        if let Some(ended) = state.terminated.as_ref().filter(|ended| ended.exit_code != 0) {
            return Some(format!("container {name} exited with code {}; see its logs", ended.exit_code));
        }
        let waiting = state.waiting.as_ref()?;
        match waiting.reason.as_deref()? {
            "ContainerCreating" | "PodInitializing" => None,
            "ErrImagePull" | "ImagePullBackOff" => {
                Some(format!("cannot pull image {image} (ImagePullBackOff)"))
            }
            "CrashLoopBackOff" => {
                Some(format!("container {name} keeps exiting (CrashLoopBackOff); see its logs"))
            }
            reason => Some(
                waiting.message.as_ref().map_or(reason.to_owned(), |message| format!("{reason}: {message}")),
            ),
        }
    }
}
