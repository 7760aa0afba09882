//! The first half of the pipeline: the slots as they stand, and the release that they are in.

use weir_shared::{
    consumer::{Assignment, Consumer, SourceStatus, Template, WaitForProgress},
    stream::Topology,
};

use crate::{
    digests::KnownDigests,
    migrate,
    monitor::target::Tenure,
    plan::{Answers, Question},
    progress::{evidence, health, readers::Readers},
    release::{self, contents, group::Seat, last_good, progress_check, record::Record, trial},
    requeue::Requeue,
    slots::{
        self, Wanted,
        holds::{self, Holds},
        slot::Layout,
    },
    snapshot::Snapshot,
};

pub(crate) struct Survey<'a> {
    pub readers: Readers<'a>,
    pub waits_for_progress: bool,
    /// Empty unless it does.
    pub tenures: Vec<Option<Tenure>>,
    pub sources: Vec<SourceStatus>,
    pub record: Record,
    /// What the pods should run: the newest spec or, once that is rolled back, the last good one.
    pub template: &'a Template,
    pub has_last_good: bool,
    /// Whether `template` is the last good spec.
    pub is_saved: bool,
    pub layout: Layout<'a>,
    /// How many pods run the newest spec.
    pub updated: usize,
    pub holds: Holds,
    pub requeue: Requeue,
}

pub(crate) fn may_sleep(consumer: &Consumer) -> bool {
    matches!(consumer.assignment, Assignment::Balanced { autoscaling: Some(it), .. } if it.min_replicas == 0)
}

/// Under PerPartition the predecessor is gone before a pod is created, so whatever is stored after that is the pod's.
fn pod_tenures(layout: &Layout, topology: &Topology) -> Vec<Option<Tenure>> {
    let pods = layout.pods_by_partition();
    let tenure = |partition: String| {
        let pod = pods.get(partition.as_str())?;
        Some(Tenure {
            pod: Some((pod.number, pod.created_at)),
            since: pod.created_at,
            follows_handover: false,
        })
    };
    topology.partitions().map(tenure).collect()
}

impl<'a> Survey<'a> {
    pub(crate) fn take(
        snapshot: &'a Snapshot,
        consumer: &'a Consumer,
        topology: &'a Topology,
        digests: &KnownDigests,
        answers: &Answers,
    ) -> Result<Self, Question<'a>> {
        let (now, pods, strategy) = (snapshot.now, snapshot.pods(), &consumer.strategy);
        let namesakes = &snapshot.stream.namesakes_pods;
        let readers =
            Readers::join(&snapshot.view.subscriptions, pods, &consumer.consumer_name, namesakes, topology);
        let (health, health_requeue) = health::assess(pods, consumer.assignment, strategy, &readers, now);

        let sources = contents::review(snapshot, consumer);
        let contents = &contents::digest(&sources);
        let (stored, newest) = (snapshot.status.update_progress.as_ref(), digests.of(&consumer.template));
        let check = progress_check::begin(snapshot, consumer);
        let mut record = Record::resume(stored, consumer, &newest.whole, topology, contents, check, now);
        let last_good = last_good::of(&snapshot.revisions)
            .filter(|good| !record.is_all_at_once() || **good == consumer.template);
        if last_good.is_none() {
            record.forget_rollback();
        }
        let template = last_good.filter(|_| record.rollback().is_some()).unwrap_or(&consumer.template);
        let is_saved = last_good == Some(template);
        // With no slot, a release would end without having been tried.
        let assignment = match consumer.assignment {
            Assignment::Balanced { replicas: 0, autoscaling } if may_sleep(consumer) && !is_saved => {
                Assignment::Balanced { replicas: 1, autoscaling }
            }
            other => other,
        };
        let wanted = Wanted { assignment, topology, template, last_good, contents, digests };
        let mut layout = slots::lay_out(wanted, pods, &health, record.moved(), answers.zones.as_ref())?;

        let check_requeue = progress_check::note_standstills(&mut record, &layout.slots, snapshot, consumer);
        let (waits_for_progress, check) = match strategy.wait_for_progress {
            WaitForProgress::Never => (false, None),
            WaitForProgress::OnceStored { .. } => {
                (record.progress_check().is_some(), record.progress_check())
            }
            WaitForProgress::Always => (true, None),
        };
        let tenures = match assignment {
            _ if !waits_for_progress => Vec::new(),
            Assignment::PerPartition => pod_tenures(&layout, topology),
            Assignment::Balanced { .. } => readers.tenures(),
        };
        let evidence = consumer.progress.filter(|_| waits_for_progress).and_then(|progress| {
            evidence::Inputs {
                view: &snapshot.view,
                tenures: &tenures,
                readers: &readers,
                partitions: topology.routing_keys.len(),
                tolerance: progress.tolerance,
                is_balanced: assignment != Assignment::PerPartition,
                is_doubtful: readers.oddity(&consumer.consumer_name).is_some()
                    || !snapshot.has_stored(consumer),
                check,
            }
            .weigh()
        });
        let trial_requeue = trial::judge(&mut layout.slots, &record, consumer, evidence.as_ref(), now);

        let holds = holds::review(snapshot, consumer, topology, &layout.slotted(topology.routing_keys.len()));
        holds.set_aside(&mut layout, record.moved(), &migrate::proven_before_hold(&snapshot.status));
        let updated = match record.rollback() {
            Some(_) => wanted.count_running(&consumer.template, &layout.slots),
            None => layout.slots.iter().filter(|slot| slot.is_current()).count(),
        };
        let requeue = Requeue::earliest([health_requeue, check_requeue, trial_requeue, holds.requeue]);
        Ok(Self {
            readers,
            waits_for_progress,
            tenures,
            sources,
            record,
            template,
            has_last_good: last_good.is_some(),
            is_saved,
            layout,
            updated,
            holds,
            requeue,
        })
    }

    pub(crate) fn release<'s>(
        &'s self,
        snapshot: &'s Snapshot,
        consumer: &'s Consumer,
    ) -> release::Inputs<'s> {
        release::Inputs {
            consumer,
            layout: &self.layout,
            seat: Seat { me: snapshot.as_member(), membership: &snapshot.membership },
            promote: snapshot.promote.as_deref(),
            has_last_good: self.has_last_good,
            waits_for_progress: self.waits_for_progress,
            is_saved: self.is_saved,
            now: snapshot.now,
        }
    }
}
