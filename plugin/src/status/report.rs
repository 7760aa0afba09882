//! What `status` knows of a consumer. This is also its JSON.

use std::collections::HashMap;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde::Serialize;
use serde_json::Value;
use weir_shared::{
    condition::{
        self, Condition,
        ConditionStatus::{False, True, Unknown},
        ConditionType::{Advancing, BacklogAtRisk, Consuming, Ready, Reconciling, Stalled},
    },
    consumer::{
        AwaitedParent, DeadLetters, LossCause, PartitionState, Remedy, SuperStreamConsumer,
        SuperStreamConsumerStatus, UpdateProgress,
    },
    object::Stored,
    reason::Reason,
    sidecar,
};

use crate::pod::{is_ready, items};

/// In place of a reason, while status is of an older spec.
pub(crate) const NOT_SEEN: &str = "NotSeen";

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Report {
    pub name: String,
    pub namespace: String,
    pub stream: String,
    pub stream_namespace: String,
    pub summary: Option<String>,
    /// The worst first.
    pub problems: Vec<Problem>,
    /// What stands in the place of "nothing is wrong", where there is no problem and yet that is not known.
    #[serde(skip)]
    pub caveat: Option<String>,
    #[serde(skip)]
    pub has_lost_to_retention: bool,
    pub is_suspended: bool,
    pub suspended_routing_keys: Vec<String>,
    pub offset_reset: Option<String>,
    pub release: Option<UpdateProgress>,
    pub desired_pods: i32,
    pub ready_pods: i32,
    pub updated_pods: i32,
    pub lag: Option<i64>,
    pub oldest_unhandled_at: Option<Timestamp>,
    pub measured_at: Option<Timestamp>,
    /// Present if the consumer has a place for them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dead_letters: Option<DeadLetters>,
    #[serde(skip)]
    pub letter_stream: Option<String>,
    pub partitions: Vec<Partition>,
    pub omitted_partitions: usize,
    /// The pods that are not Ready.
    pub troubled_pods: Vec<PodFacts>,
    #[serde(skip)]
    pub pods_with_sidecars: Vec<String>,
    /// The pods whose sidecars run another image than new pods get.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pods_with_older_sidecars: Vec<String>,
}

#[derive(Debug, PartialEq, Serialize)]
pub(crate) struct Problem {
    pub reason: String,
    pub message: String,
    pub since: Option<Timestamp>,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Partition {
    pub routing_key: String,
    pub state: String,
    pub stored_offset: Option<i64>,
    pub lag: Option<i64>,
    pub oldest_unhandled_at: Option<Timestamp>,
    pub pod: Option<PodFacts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waits_for: Option<AwaitedParent>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Remedy>,
    /// The last that a sidecar has logged of it, if it is troubled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sidecar: Option<LogLine>,
}

#[derive(Debug, PartialEq, Serialize)]
pub(crate) struct LogLine {
    pub pod: String,
    pub at: Timestamp,
    pub words: String,
}

impl Partition {
    pub(crate) fn is_troubled(&self) -> bool {
        use PartitionState::{FallingBehind, NoReader, NotMoving, SeveralReaders, Stuck};
        matches!(self.known_state(), Some(Stuck | NoReader | SeveralReaders | NotMoving | FallingBehind))
    }

    /// Nothing, for one that only a later version of Weir has.
    pub(crate) fn known_state(&self) -> Option<PartitionState> {
        self.state.parse().ok()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(crate) struct PodFacts {
    pub name: String,
    pub node: Option<String>,
    /// The tag of its first container's image.
    pub version: Option<String>,
    pub restarts: Option<u64>,
}

impl Report {
    pub(crate) fn waiting_letters(&self) -> Option<i64> {
        self.dead_letters.as_ref()?.count.filter(|count| *count > 0)
    }

    pub(crate) fn of(consumer: &Stored<SuperStreamConsumer>, pods: &[Stored<Pod>]) -> Self {
        let (spec, namespace) = (&consumer.spec, consumer.namespace().unwrap_or_default());
        let read = consumer.subject().read_status::<SuperStreamConsumerStatus>().ok();
        let problems = problems(read.as_ref(), consumer.metadata.generation);
        let status = read.unwrap_or_default();
        let caveat = caveat(&status);
        let by_name = HashMap::<_, _>::from_iter(pods.iter().map(|pod| (pod.name_any(), pod)));
        let pod = |name: String| {
            by_name.get(&name).map_or(PodFacts { name, ..PodFacts::default() }, |pod| facts(pod))
        };
        let partitions = status.partitions.into_iter().map(|row| Partition {
            routing_key: row.routing_key,
            state: row.state,
            stored_offset: row.stored_offset,
            lag: row.lag,
            oldest_unhandled_at: row.oldest_unhandled_at.map(|time| time.0),
            pod: row.pod.map(pod),
            waits_for: row.waits_for,
            remedy: row.remedy,
            sidecar: None,
        });
        let reference = |field: &str| text(&spec["superStreamReference"][field]).filter(|it| !it.is_empty());
        let sidecars = || pods.iter().filter_map(|pod| Some((pod.name_any(), sidecar_image(pod)?)));
        let is_older = |image: &str| status.sidecar_image.as_ref().is_some_and(|newest| newest != image);
        Self {
            pods_with_sidecars: sidecars().map(|(pod, _)| pod).collect(),
            pods_with_older_sidecars: sidecars()
                .filter(|(_, image)| is_older(image))
                .map(|(pod, _)| pod)
                .collect(),
            name: consumer.name_any(),
            stream: reference("name").unwrap_or_default(),
            stream_namespace: reference("namespace").unwrap_or(namespace.clone()),
            namespace,
            summary: problems.first().map(|it| it.reason.clone()).or(status.summary),
            problems,
            caveat,
            has_lost_to_retention: status.losses.iter().any(|loss| loss.cause == LossCause::Retention),
            is_suspended: spec["suspend"] == true,
            suspended_routing_keys: items(&spec["suspendedRoutingKeys"]).filter_map(text).collect(),
            offset_reset: status.offset_reset.map(|record| record.name),
            release: status.update_progress,
            desired_pods: status.desired_replicas,
            ready_pods: status.ready_replicas,
            updated_pods: status.updated_replicas,
            lag: status.lag,
            oldest_unhandled_at: status.oldest_unhandled_at.map(|time| time.0),
            measured_at: status.measured_at.map(|time| time.0),
            dead_letters: status.dead_letters,
            letter_stream: text(&spec["delivery"]["deadLetter"]["superStreamReference"]["name"]),
            partitions: partitions.collect(),
            omitted_partitions: status
                .omitted_partitions
                .and_then(|count| count.try_into().ok())
                .unwrap_or(0),
            troubled_pods: pods.iter().filter(|pod| !is_ready(pod)).map(facts).collect(),
        }
    }
}

fn problems(status: Option<&SuperStreamConsumerStatus>, generation: Option<i64>) -> Vec<Problem> {
    let own = |reason: &str, message: &str| Problem {
        reason: reason.to_owned(),
        message: message.to_owned(),
        since: None,
    };
    let Some(status) = status else {
        return vec![own(Reason::StatusUnreadable.as_ref(), "its status holds a value that cannot be read")];
    };
    let worst_first = [
        (Stalled, True),
        (Advancing, False),
        (BacklogAtRisk, True),
        (Ready, False),
        (Consuming, False),
        (Advancing, True),
        (Reconciling, True),
        (Consuming, Unknown),
        (Advancing, Unknown),
    ];
    let mut problems = Vec::<Problem>::new();
    for (type_, bad) in worst_first {
        let Some(found) = condition::find_with(&status.conditions, type_, bad) else {
            continue;
        };
        let is_problem = match (type_, Reason::of(found)) {
            (Advancing, Some(Reason::CaughtUp | Reason::Advancing)) => false,
            // Whatever else Reconciling says shows in Ready.
            (Reconciling, reason) => reason.is_some_and(Reason::is_of_barrier),
            _ => true,
        };
        if is_problem && problems.iter().all(|it| it.reason != found.reason) {
            problems.push(Problem { since: since(found, status), ..own(&found.reason, &found.message) });
        }
    }
    // A release that waits on purpose must not hide what its canary does wrong.
    problems.sort_by_key(|it| matches!(it.reason.parse(), Ok(Reason::CanaryHolding | Reason::Paused)));
    if status.observed_generation != generation {
        problems.push(own(
            NOT_SEEN,
            "Weir has yet to see the newest spec. If that lasts, no controller serves this namespace",
        ));
    }
    problems
}

/// `Advancing` stays True as it slows down, so its own time does not tell.
fn since(condition: &Condition, status: &SuperStreamConsumerStatus) -> Option<Timestamp> {
    match Reason::of(condition) {
        Some(Reason::NotMoving) => {
            status.standstills.iter().filter_map(|it| Some(it.since.as_ref()?.0)).min()
        }
        Some(Reason::FallingBehind) => None,
        _ => Some(condition.last_transition_time.0),
    }
}

/// Only stored offsets show that nothing is wrong.
fn caveat(status: &SuperStreamConsumerStatus) -> Option<String> {
    if status.dead_letters.as_ref().is_some_and(|letters| letters.count > Some(0)) {
        return Some("dead letters wait".to_owned());
    }
    let Some(advancing) = condition::find(&status.conditions, Advancing) else {
        return Some("whether messages are handled is not measured".to_owned());
    };
    let is_well = matches!(Reason::of(advancing), Some(Reason::CaughtUp | Reason::Advancing))
        && status.summary.as_ref() == Some(&advancing.reason)
        && status.has_stored != Some(false);
    (!is_well).then(|| advancing.message.clone())
}

fn facts(pod: &Stored<Pod>) -> PodFacts {
    let containers = items(&pod.status["containerStatuses"]);
    PodFacts {
        name: pod.name_any(),
        node: text(&pod.spec["nodeName"]),
        version: pod.spec["containers"][0]["image"].as_str().map(version),
        restarts: containers.filter_map(|it| it["restartCount"].as_u64()).reduce(u64::saturating_add),
    }
}

fn sidecar_image(pod: &Stored<Pod>) -> Option<&str> {
    let is_sidecar = |it: &&Value| it["name"] == sidecar::CONTAINER && it["command"][0] == sidecar::PROGRAM;
    items(&pod.spec["initContainers"]).find(is_sidecar)?["image"].as_str()
}

fn version(image: &str) -> String {
    let (name, digest) = image.split_once('@').unwrap_or((image, ""));
    match (name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')), digest.split_once(':')) {
        (Some((_, tag)), _) => tag.to_owned(),
        (None, Some((_, hash))) => format!("{hash:.8}"),
        (None, None) => "latest".to_owned(),
    }
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}
