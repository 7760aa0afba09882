use k8s_openapi::apimachinery::pkg::apis::meta::v1::{MicroTime, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::condition::Condition;
pub use crate::numbers::Numbers;

/// The state of the pods, of their release, and of their reading.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct SuperStreamConsumerStatus {
    /// The generation of the spec that this status describes; -1 until the controller has seen it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// The number of pods there should be.
    pub desired_replicas: i32,
    /// The number of pods that are neither terminating nor finished.
    pub replicas: i32,
    /// How many of those are Ready.
    pub ready_replicas: i32,
    /// How many of those run the newest spec.
    pub updated_replicas: i32,
    /// The label selector of the pods.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<String>,
    /// The image that new pods get for the sidecar of delivery, and that `kubectl weir peek` runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sidecar_image: Option<String>,
    /// The virtual host of the super stream.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vhost: Option<String>,
    /// The latest release.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub update_progress: Option<UpdateProgress>,
    /// The reason of the worst of Ready, Consuming and Advancing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// Messages after the stored offsets, summed over the partitions. Where those say nothing of the program, messages
    /// not yet delivered. Absent when it is unknown for any partition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lag: Option<i64>,
    /// Up to five partitions that need attention most: those without exactly one reader, then those furthest
    /// behind.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub worst_partitions: Vec<PartitionReport>,
    /// When the oldest unhandled message was written. Absent when there is none, or that is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oldest_unhandled_at: Option<Time>,
    /// When these figures were taken. They are written again only when they change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measured_at: Option<Time>,
    /// Every partition, in order. Of more than 100, the worst 100.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub partitions: Vec<PartitionStatus>,
    /// How many partitions that list leaves out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub omitted_partitions: Option<i32>,
    /// The dead letters that wait for a redrive.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dead_letters: Option<DeadLetters>,
    /// Where the pods of the newest spec, and of the last good one, write dead letters. It is written before any starts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dead_letter_streams: Vec<DeadLetterStream>,
    /// Up to 100 partitions whose stored offsets stand still while messages wait.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub standstills: Vec<Standstill>,
    /// Whether Weir has seen the program store an offset. A start position and an OffsetReset do not count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub has_stored: Option<bool>,
    /// The positions of the partitions on which the consumer name has a stored offset, as ranges. One that vanishes
    /// tells of a loss.
    #[serde(skip_serializing_if = "Numbers::is_empty")]
    pub partitions_with_offsets: Numbers,
    /// Those on which its offset has gone, so that the next pod there needs a start.
    #[serde(skip_serializing_if = "Numbers::is_empty")]
    pub vanished_offsets: Numbers,
    /// The losses of the last day.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub losses: Vec<LossRecord>,
    /// The positions of the partitions that have had a pod, as ranges.
    #[serde(skip_serializing_if = "Numbers::is_empty")]
    pub started_partitions: Numbers,
    /// Those to which startFrom: End applies, until each has an offset. It is written before any is stored.
    #[serde(skip_serializing_if = "Numbers::is_empty")]
    pub start_at_end: Numbers,
    /// Present while the status says StartNotStored of pods that have started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missed_start: Option<MissedStart>,
    /// The consumer name that this consumer seems to succeed, under StartNotChosen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predecessor: Option<String>,
    /// Present while messages that are older than a growth wait, and their keys' new partitions are read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order_not_kept: Option<Disorder>,
    /// The positions of the partitions that a growth added, and that wait for their parents no more, as ranges.
    #[serde(skip_serializing_if = "Numbers::is_empty")]
    pub released_partitions: Numbers,
    /// The positions of the partitions that have no pod on purpose, as ranges: for a suspended key, a reset, a start,
    /// a shared name or a growth.
    #[serde(skip_serializing_if = "Numbers::is_empty")]
    pub held_partitions: Numbers,
    /// The OffsetReset for which partitions are held. It is written before their pods are stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset_reset: Option<ResetRecord>,
    /// When progress.restart began to stop the pods whose successors are not all available yet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restarting_since: Option<Time>,
    /// What was last read of each object that spec.restartOn lists.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub restart_on: Vec<SourceStatus>,
    /// Ready, Consuming and Advancing; Reconciling, Stalled, Suspended and BacklogAtRisk while they are true.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct UpdateProgress {
    /// A hash of what the pods should be. A new value begins a release.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub release: String,
    /// When the release began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub update_started_at: Option<Time>,
    /// When it ended. Absent while it is under way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub update_ended_at: Option<Time>,
    /// Up to ten pods that the release has stopped and whose successors are not yet available.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub currently_updating: Vec<String>,
    /// While the release waits in its update group, the consumer that holds the turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_holder: Option<String>,
    /// The numbers of the pods that the release has moved, as ranges: "0-4,7". Written before each stop.
    #[serde(skip_serializing_if = "Numbers::is_empty")]
    pub moved: Numbers,
    /// Those of them that are held, and had proved the release by then. The other held ones count against its limit.
    #[serde(skip_serializing_if = "Numbers::is_empty")]
    pub proven_before_hold: Numbers,
    /// Present if waitForProgress is unset, and the program had stored an offset when the release began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress_check: Option<ProgressCheck>,
    /// Whether the consumer has been suspended since the release last ran.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub suspended: bool,
    /// Whether every pod starts on the newest spec, as that was changed during a suspension.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub all_at_once: bool,
    /// The most pods that were both updated and available at one time in this release.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub most_available: Option<i32>,
    /// When the release last made progress, which the deadline counts from. Absent while that is paused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_progress_at: Option<Time>,
    /// How much of the deadline was used when it was paused. Absent at other times.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline_used_seconds: Option<i64>,
    /// A hash of the pod specs alone, by which a release keeps its place through a suspension, growth and restartOn.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub template: String,
    /// Since when the canary has been available, which holdSeconds counts from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub canary_available_since: Option<Time>,
    /// When the release went on past its canary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub promoted_at: Option<Time>,
    /// Present from when the release is rolled back until the pod spec changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rolled_back: Option<Rollback>,
    /// How many dead letters were written during the release, by old pods and new ones. Absent if there were none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dead_letters: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct DeadLetters {
    /// The partition that holds them.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub partition: String,
    /// How many wait. It is exact up to 1000, and absent when unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<i64>,
    /// When the oldest of them was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oldest_at: Option<Time>,
    /// Its offset. If retention passes that, letters were lost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oldest_offset: Option<i64>,
    /// Whether it has used up 75% of maxAge, or is in the oldest quarter of a stream that maxLengthBytes is cutting.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub near_retention: bool,
    /// When MessagesLost ends, if letters were lost while they waited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lost_until: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct DeadLetterStream {
    /// The SuperStream that deadLetter names.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub super_stream: String,
    /// Its first partition's name on the broker.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub partition: String,
}

/// A new pod must do only as well as the last good spec did.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ProgressCheck {
    /// Whether the broker showed a reader on every partition, so that a new pod must subscribe too.
    pub needs_reader: bool,
    /// The positions of the partitions that were NotMoving or Stuck on the last good spec, as ranges.
    #[serde(skip_serializing_if = "Numbers::is_empty")]
    pub excused_partitions: Numbers,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct Rollback {
    /// When it began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Time>,
    /// What failed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub cause: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct SourceStatus {
    /// Secret or ConfigMap.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub kind: String,
    /// Its name.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// An HMAC of its data, keyed by its UID. Absent until it has been read once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// Why it cannot be read now. It then keeps its digest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct ResetRecord {
    /// The OffsetReset's name.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// Its UID.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub uid: String,
    /// The positions of the partitions that are held for it, as ranges.
    #[serde(skip_serializing_if = "Numbers::is_empty")]
    pub partitions: Numbers,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct PartitionReport {
    /// The partition's name on the broker.
    pub partition: String,
    /// The pod that reads it, or should.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod: Option<String>,
    /// Its part of lag. Absent when unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lag: Option<i64>,
    /// NoReader, SeveralReaders or Behind.
    pub reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct PartitionStatus {
    /// The partition's key.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub routing_key: String,
    /// Its name on the broker.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub partition: String,
    /// The pod that reads it, or should.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod: Option<String>,
    /// CaughtUp, Advancing, FallingBehind, NotMoving, Stuck, NoReader, SeveralReaders, Suspended, Held or Unknown.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub state: String,
    /// The last offset that the consumer name has stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stored_offset: Option<i64>,
    /// Its part of lag. Absent when unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lag: Option<i64>,
    /// When its oldest unhandled message was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oldest_unhandled_at: Option<Time>,
    /// What it waits for, while it is held at a barrier that has been recorded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waits_for: Option<AwaitedParent>,
    /// The OffsetReset that may get it going, while it is stuck and that reset would be accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Remedy>,
}

/// A partition's `state`, ordered from the worst. The field is text, so that a later version can add to these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::AsRefStr, strum::EnumString)]
pub enum PartitionState {
    NoReader,
    SeveralReaders,
    Stuck,
    Unknown,
    NotMoving,
    FallingBehind,
    Advancing,
    Held,
    Suspended,
    CaughtUp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum Remedy {
    Skip,
    ToFirst,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Standstill {
    /// The partition's key.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub routing_key: String,
    /// The offset that stands still. Absent if none is stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stored_offset: Option<i64>,
    /// Since when, leaving out any time in which the broker could not be asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Time>,
    /// Whether another pod has moved its offset since. If none has, the cause may be shared.
    pub others_moved: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct LossRecord {
    /// The positions of the partitions, as ranges.
    #[serde(skip_serializing_if = "Numbers::is_empty")]
    pub partitions: Numbers,
    /// Retention dropped unhandled messages, or the partition was made anew.
    pub cause: LossCause,
    /// When MessagesLost ends for them: at the first full hour that is a day after the loss.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Time>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
pub enum LossCause {
    #[default]
    Retention,
    Recreated,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct AwaitedParent {
    /// The partition that holds older messages of its keys: its parent, or the one that the parent waits for.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub partition: String,
    /// The offset that the consumer name must store there.
    pub offset: i64,
    /// How many offsets lie between the stored one and that. Absent when unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remaining: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct MissedStart {
    /// The positions of the partitions whose pods started with no offset stored, as ranges.
    #[serde(skip_serializing_if = "Numbers::is_empty")]
    pub partitions: Numbers,
    /// Why the last of them did.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub cause: String,
    /// Whether a message lies at offset 0 or 1, so that no offset lies before it.
    pub too_late: bool,
    /// When the first of them was let go.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<MicroTime>,
    /// A day after the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct Disorder {
    /// Which partitions were let go, and why.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// When that was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Time>,
}
