//! The little of a pod that the planner needs. Any more would only be more that could be unreadable.

use k8s_openapi::{api::core::v1 as core, apimachinery::pkg::apis::meta::v1::Time};
use kube::{Resource, ResourceExt, core::ObjectMeta};
use serde::Deserialize;
use serde_json::value::RawValue;
use weir_planner::consumer::input::Pod;
use weir_shared::{
    digest::is_digest,
    fault::shorten,
    naming::{
        CONSUMER_LABEL, CONTENTS_ANNOTATION, DROPPED_FIELDS_ANNOTATION, PARTITION_LABEL, READER_ANNOTATION,
        READS_ANNOTATION, REVISION_LABEL, pod_number,
    },
    object::{ObjectKey, any_time, lean_metadata},
};

use super::{build::PARTITION_VARIABLE, exits};
use crate::{
    consumer::resources::ownership::{dependents, owner, reader_key},
    runtime::cache::Cached,
};

const MAX_TROUBLE_CHARS: usize = 150;

#[derive(Clone, Debug, Deserialize, Resource)]
#[resource(inherit = core::Pod)]
pub(crate) struct WatchedPod {
    #[serde(deserialize_with = "lean_metadata")]
    pub(super) metadata: ObjectMeta,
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
    restart_policy: Option<String>,
    /// Parsed only if the pod's metadata does not name its partition, or a container has ended.
    containers: Option<Box<RawValue>>,
}

impl WatchedPod {
    fn has_lost_container(&self) -> bool {
        let is_fatal = |status: &ContainerStatus| {
            let exit_code = status.state.terminated.as_ref()?.exit_code;
            let containers: Vec<exits::Container> =
                serde_json::from_str(self.spec.containers.as_ref()?.get()).ok()?;
            Some(exits::is_fatal(&containers, &status.name, exit_code, self.spec.restart_policy.as_deref()))
        };
        self.status.container_statuses.iter().any(|status| is_fatal(status) == Some(true))
    }
}

impl Spec {
    fn partition_variable(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct Container {
            #[serde(default)]
            env: Vec<Variable>,
        }
        #[derive(Deserialize)]
        struct Variable {
            name: String,
            value: Option<String>,
        }
        let containers: Vec<Container> = serde_json::from_str(self.containers.as_ref()?.get()).ok()?;
        let mut variables = containers.into_iter().flat_map(|container| container.env);
        Some(variables.find(|variable| variable.name == PARTITION_VARIABLE)?.value?.replace("$$", "$"))
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Status {
    phase: String,
    reason: Option<String>,
    conditions: Vec<Condition>,
    #[serde(rename = "podIPs")]
    pod_ips: Vec<core::PodIP>,
    init_container_statuses: Vec<ContainerStatus>,
    container_statuses: Vec<ContainerStatus>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct ContainerStatus {
    name: String,
    image: String,
    restart_count: i64,
    state: ContainerState,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct ContainerState {
    waiting: Option<core::ContainerStateWaiting>,
    running: Option<Running>,
    terminated: Option<Terminated>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Running {
    #[serde(deserialize_with = "any_time")]
    started_at: Option<Time>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Terminated {
    exit_code: i32,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Condition {
    #[serde(rename = "type")]
    type_: String,
    status: String,
    reason: Option<String>,
    message: Option<String>,
    #[serde(deserialize_with = "any_time")]
    last_transition_time: Option<Time>,
}

impl Cached for Pod {
    type Watched = WatchedPod;
    const LABEL: Option<&'static str> = Some(CONSUMER_LABEL);

    fn from_watched(pod: WatchedPod) -> Option<Self> {
        let ((consumer, owner_uid), name) = (owner(&pod.metadata)?, pod.name_any());
        let revision = pod.labels().get(REVISION_LABEL).filter(|revision| is_digest(revision));
        // Anyone can give a pod the consumer's label. Only one that Weir made is adopted.
        if owner_uid.is_empty() && revision.is_none() {
            return None;
        }
        // A mutating policy may have taken the annotation away, and a label cannot hold every name.
        let reads = pod.annotations().get(READS_ANNOTATION).or(pod.labels().get(PARTITION_LABEL)).cloned();
        let time = |time: &Option<Time>| time.as_ref().map(|time| time.0);
        let created_at = time(&pod.metadata.creation_timestamp).unwrap_or_default();
        let ready = pod.status.conditions.iter().find(|it| it.type_ == "Ready" && it.status == "True");
        Some(Self {
            uid: pod.uid()?,
            owner_uid: owner_uid.to_owned(),
            number: pod_number(consumer, &name)?,
            revision: revision.cloned().unwrap_or_default(),
            reads: reads.or_else(|| pod.spec.partition_variable()).unwrap_or_default(),
            contents: pod.annotations().get(CONTENTS_ANNOTATION).cloned().unwrap_or_default(),
            reader: pod.annotations().get(READER_ANNOTATION).cloned().unwrap_or_default(),
            created_at,
            restarted_at: pod
                .status
                .containers()
                .filter(|it| it.restart_count > 0)
                .filter_map(|it| time(&it.state.running.as_ref()?.started_at))
                .max(),
            terminating_until: time(&pod.metadata.deletion_timestamp),
            is_finished: ["Failed", "Succeeded"].contains(&pod.status.phase.as_str()),
            has_lost_container: pod.has_lost_container(),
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
            dropped_fields: pod
                .annotations()
                .get(DROPPED_FIELDS_ANNOTATION)
                .map(|it| shorten(it, MAX_TROUBLE_CHARS)),
            node: pod.spec.node_name,
            name,
        })
    }

    /// Without a grace period, the API server marks a pod as deleted and removes it in one call.
    fn is_fleeting(pod: &WatchedPod) -> bool {
        pod.metadata.deletion_grace_period_seconds == Some(0) && pod.finalizers().is_empty()
    }

    fn index_keys(&self, own: &ObjectKey) -> Vec<ObjectKey> {
        let mut keys = dependents(self, own);
        keys.extend((!self.reader.is_empty()).then(|| reader_key(&self.reader)));
        keys
    }
}

impl Status {
    fn containers(&self) -> impl Iterator<Item = &ContainerStatus> {
        self.init_container_statuses.iter().chain(&self.container_statuses)
    }

    fn trouble(&self) -> Option<String> {
        let unscheduled =
            self.conditions.iter().find(|it| it.type_ == "PodScheduled" && it.status == "False");
        (unscheduled.and_then(|it| it.message.clone().or(it.reason.clone())))
            .or_else(|| self.containers().find_map(ContainerStatus::trouble))
            .or_else(|| self.reason.clone())
    }
}

impl ContainerStatus {
    /// Worded alike through each turn of the kubelet's back-off, so that status is not rewritten for it.
    fn trouble(&self) -> Option<String> {
        let Self { name, image, state, .. } = self;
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_deleted_pod_is_fleeting_only_if_nothing_can_keep_it() {
        for (metadata, is_fleeting) in [
            (json!({"deletionGracePeriodSeconds": 0}), true),
            (json!({"deletionGracePeriodSeconds": 0, "finalizers": ["example.com/keep"]}), false),
            (json!({"deletionGracePeriodSeconds": 30}), false),
            (json!({}), false),
        ] {
            let pod = serde_json::from_str(&json!({"metadata": metadata}).to_string()).unwrap();
            assert_eq!(Pod::is_fleeting(&pod), is_fleeting, "{metadata}");
        }
    }
}
