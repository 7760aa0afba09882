//! Puts a plan into words, and decides when status is written. Nothing here changes what happens to a pod.
//!
//! | Condition | Comes from |
//! |---|---|
//! | `Ready`, `Reconciling`, `Stalled`, `Suspended` | `readiness`, which asks `rollout`, `held`, `barrier`, `pods` and `remarks` |
//! | `Consuming` | `consuming` |
//! | `Advancing` | `advancing` |
//! | `BacklogAtRisk` | `risk` |

mod advancing;
mod barrier;
mod conditions;
mod consuming;
mod events;
pub(crate) mod figures;
mod held;
mod pods;
mod readiness;
mod remarks;
mod risk;
pub(crate) mod rollout;
pub(crate) mod stages;
mod suspension;

use conditions::Readiness;
use jiff::SignedDuration;
use stages::Stages;
use weir_shared::{
    condition::{
        self, ConditionStatus,
        ConditionType::{Advancing, Consuming, Ready, Stalled},
        Verdict, Why, transitions,
    },
    consumer::{SuperStreamConsumerStatus as Status, UpdateProgress},
    event::Event,
    fault::{Fault, summarise},
    naming::{CONSUMER_LABEL, pod_name},
    reason::Reason,
};

use super::{
    checkpoint::Checkpoint,
    input::{Memory, Pod, Snapshot},
    observe::partition::{Duty, Partition},
    slot::Slot,
    writes::StatusUpdate,
};
use crate::driver::{Clock, after};

/// A thousand pods that turn Ready should not cost a thousand writes.
const COUNTS_INTERVAL: SignedDuration = SignedDuration::from_secs(1);
const MAX_NAMED_PODS: usize = 10;

/// The next status, and its write if that is due.
pub(crate) struct Composed {
    pub status: Status,
    /// If its checkpoint has a new decision.
    pub checkpoint_write: Option<StatusUpdate>,
    /// Otherwise.
    pub report_write: Option<StatusUpdate>,
}

/// What the metrics show of the partitions.
#[derive(Clone, Debug, Default)]
pub struct ProgressReport {
    pub partitions: Vec<Partition>,
    pub duty: Duty,
    /// Messages are read, and no offset is stored.
    pub stores_nothing: bool,
    /// Why progress cannot be told on every partition, even if another is known to be stuck.
    pub unknown_for: Option<Reason>,
}

pub(crate) fn compose(stages: &Stages, checkpoint: Checkpoint) -> (Composed, ProgressReport) {
    let Stages { cx, observed, .. } = *stages;
    let is_decision_new = is_decision_new(cx.snapshot, &checkpoint);
    let consuming = consuming::verdict(stages);
    let progress = advancing::review(stages);

    let mut conditions = conditions::next(cx.snapshot);
    readiness::review(stages, &progress).add_to(&mut conditions, cx.snapshot);
    if let Some(verdict) = consuming {
        conditions.set(Consuming, verdict);
    }
    let mut status =
        with_counts(checkpoint.into_status(), cx.snapshot, stages.slots().len(), updated_pods(stages));
    status.conditions = conditions.finish();
    if let Some(record) = &mut status.update_progress {
        record.currently_updating = currently_updating(stages, record);
        record.turn_holder = stages.rollout.state.queue_position().map(|position| position.holder.clone());
    }
    let status = summarised(figures::add(status, stages, &progress));

    let events = barrier::events(cx, &observed.holds.barriers);
    let composed = to_write(cx.snapshot, status, is_decision_new, events, cx.memory, cx.clock);
    let report = ProgressReport {
        partitions: observed.partitions.clone(),
        duty: observed.duty,
        stores_nothing: progress.stores_nothing,
        unknown_for: progress.unknown_for,
    };
    (composed, report)
}

/// For a consumer whose slots cannot be laid out, because of `why`.
pub(crate) fn compose_unplanned(
    snapshot: &Snapshot,
    checkpoint: Checkpoint,
    why: Why,
    memory: &Memory,
    clock: &Clock,
) -> Composed {
    let stored = &snapshot.status;
    let is_decision_new = is_decision_new(snapshot, &checkpoint);
    // A new consumer may simply have been applied before its stream. One that has run has lost it.
    let has_lost_stream = checkpoint.decided.rollout.is_some() && why.reason != Reason::SuperStreamNotReady;
    let invalidity = snapshot.spec.is_err().then(|| why.clone());
    let mut status = checkpoint.into_status();
    let mut conditions = conditions::next(snapshot);
    if snapshot.is_suspended {
        let readiness = suspension::readiness(snapshot, clock);
        Readiness { stalled: invalidity.or(readiness.stalled), ..readiness }
            .add_to(&mut conditions, snapshot);
        status = with_counts(status, snapshot, 0, 0);
    } else {
        let stalled = invalidity.or_else(|| has_lost_stream.then(|| why.clone()));
        Readiness { stalled, ..Readiness::of(Verdict::no(why)) }.add_to(&mut conditions, snapshot);
        let known = |count: i32| usize::try_from(count).unwrap_or(0);
        let updated = known(stored.updated_replicas).min(snapshot.pods().live().count());
        status = with_counts(status, snapshot, known(stored.desired_replicas), updated);
        if let (Some(record), Some(stored)) = (&mut status.update_progress, &stored.update_progress) {
            record.currently_updating.clone_from(&stored.currently_updating);
        }
    }
    status.conditions = conditions.finish();
    to_write(snapshot, summarised(status), is_decision_new, Vec::new(), memory, clock)
}

/// The stored status, saying no more than that the consumer is stalled. It needs no plan.
pub(crate) fn only_stalled(snapshot: &Snapshot, why: &Why) -> Status {
    let stored = &snapshot.status;
    let conditions = condition::stalled(&stored.conditions, why, snapshot.generation, snapshot.now);
    summarised(Status { observed_generation: Some(snapshot.generation), conditions, ..stored.clone() })
}

pub(crate) fn unchanged(snapshot: &Snapshot) -> Status {
    snapshot.status.clone()
}

/// Whether `new` is the first to give its reason for `Stalled`.
pub(crate) fn stalls(snapshot: &Snapshot, new: &Status) -> bool {
    transitions(&snapshot.status.conditions, &new.conditions).any(|turned| Stalled.is_type_of(turned))
}

pub(crate) fn invalid(faults: &[Fault]) -> Why {
    let message = format!("no pod is started until the spec is corrected: {}", summarise(faults));
    Why::new(Reason::InvalidSpec, message)
}

/// The write of `new`, with the events that go with it.
pub(crate) fn update(snapshot: &Snapshot, new: &Status) -> Option<StatusUpdate> {
    let old = &snapshot.status;
    (old != new).then(|| StatusUpdate { status: new.clone(), events: events::between(old, new) })
}

fn is_decision_new(snapshot: &Snapshot, next: &Checkpoint) -> bool {
    Checkpoint::read(snapshot).decided != next.decided
}

/// A status in which only counts have changed waits until the last write is old enough.
fn to_write(
    snapshot: &Snapshot,
    status: Status,
    is_decision_new: bool,
    events: Vec<Event>,
    memory: &Memory,
    clock: &Clock,
) -> Composed {
    let old = &snapshot.status;
    let is_urgent = is_decision_new
        || old.observed_generation != status.observed_generation
        || old.conditions.len() != status.conditions.len()
        || transitions(&old.conditions, &status.conditions).next().is_some();
    let is_too_soon =
        || memory.status_written_at.is_some_and(|moment| clock.is_before(after(moment, COUNTS_INTERVAL)));
    let mut write = update(snapshot, &status);
    match &mut write {
        Some(_) if !is_urgent && is_too_soon() => write = None,
        Some(write) => write.events.extend(events),
        None => {}
    }
    let (checkpoint_write, report_write) = if is_decision_new { (write, None) } else { (None, write) };
    Composed { status, checkpoint_write, report_write }
}

fn with_counts(status: Status, snapshot: &Snapshot, desired: usize, updated: usize) -> Status {
    let pods = snapshot.pods();
    let count = |count: usize| count.try_into().unwrap_or(i32::MAX);
    Status {
        observed_generation: Some(snapshot.generation),
        desired_replicas: count(desired),
        replicas: count(pods.live().count()),
        ready_replicas: count(pods.live().filter(|pod| pod.is_ready()).count()),
        updated_replicas: count(updated),
        selector: Some(format!("{CONSUMER_LABEL}={}", snapshot.key.name)),
        sidecar_image: Some(snapshot.sidecar_image.clone()),
        vhost: snapshot.topology.as_ref().ok().map(|topology| topology.vhost.clone()),
        ..status
    }
}

/// How many pods run the newest spec, even if that has been rolled back.
fn updated_pods(stages: &Stages) -> usize {
    let Stages { cx, desired, .. } = *stages;
    if desired.record.rollback.is_none() {
        return stages.slots().filter(|slot| slot.is_current()).count();
    }
    let newest = desired.revisions(cx, &cx.consumer.template);
    let runs_newest = |pod: &&Pod| {
        cx.assigner.pod_template(&newest, pod.number).is_some_and(|wanted| wanted.revision == pod.revision)
    };
    stages.slots().filter_map(Slot::live_pod).filter(runs_newest).count()
}

fn currently_updating(stages: &Stages, record: &UpdateProgress) -> Vec<String> {
    let is_in_flight =
        |slot: &&Slot| stages.rollout.is_open() && record.moved.0.contains(&slot.number) && !slot.is_proven();
    let names = stages.slots().filter(is_in_flight).map(|slot| pod_name(stages.cx.name(), slot.number));
    names.take(MAX_NAMED_PODS).collect()
}

/// Where all is well, the summary is the reason that says most.
fn summarised(status: Status) -> Status {
    let found = [Ready, Consuming, Advancing].map(|type_| condition::find(&status.conditions, type_));
    let first =
        |wanted| found.into_iter().flatten().find(|condition| ConditionStatus::of(condition) == wanted);
    let [ready, _, advancing] = found;
    let has_no_pods = ready.filter(|ready| Reason::of(ready) != Some(Reason::PodsReady));
    let worst = first(ConditionStatus::False)
        .or(has_no_pods)
        .or(first(ConditionStatus::Unknown))
        .or(advancing)
        .or(ready);
    Status { summary: worst.map(|condition| condition.reason.clone()), ..status }
}
