//! The first half of the pipeline: the slots as they stand, and the release that they are in.

use weir_shared::{
    consumer::{Assignment, Consumer, SourceStatus, Template},
    stream::Topology,
};

use crate::{
    digests::KnownDigests,
    monitor::target::Tenure,
    plan::{Answers, Question},
    progress::{evidence, health, readers::Readers},
    release::{self, contents, group::Seat, last_good, record::Record, trial},
    requeue::Requeue,
    slots::{
        self, Wanted,
        holds::{self, Holds},
        slot::Layout,
        start::Starts,
    },
    snapshot::Snapshot,
};

pub(crate) struct Survey<'a> {
    pub readers: Readers<'a>,
    /// Empty without `waitForProgress`.
    pub tenures: Vec<Option<Tenure>>,
    pub sources: Vec<SourceStatus>,
    pub record: Record,
    /// What the pods should run: the newest spec or, once that is rolled back, the last good one.
    pub template: &'a Template,
    /// Whether that is the last good spec.
    pub is_saved: bool,
    pub layout: Layout<'a>,
    /// How many pods run the newest spec.
    pub updated: usize,
    pub starts: Starts,
    pub holds: Holds,
    pub requeue: Requeue,
}

pub(crate) fn may_sleep(consumer: &Consumer) -> bool {
    matches!(consumer.assignment, Assignment::Balanced { autoscaling: Some(it), .. } if it.min_replicas == 0)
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
        let namesakes = &snapshot.stream.namesakes;
        let readers =
            Readers::join(&snapshot.view.subscriptions, pods, &consumer.consumer_name, namesakes, topology);
        let (health, health_requeue) = health::assess(pods, consumer.assignment, strategy, &readers, now);

        let sources = contents::review(snapshot, consumer);
        let (contents, last_good) = (&contents::digest(&sources), last_good::of(&snapshot.revisions));
        let (stored, newest) = (snapshot.status.update_progress.as_ref(), digests.of(&consumer.template));
        let mut record = Record::resume(stored, consumer, &newest.whole, topology, contents, now);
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

        let (is_balanced, progress) = (
            assignment != Assignment::PerPartition,
            consumer.progress.filter(|_| strategy.wait_for_progress),
        );
        let tenures =
            progress.map(|_| readers.tenures(&layout.pods_by_partition(), is_balanced)).unwrap_or_default();
        let evidence = progress.map(|progress| {
            evidence::Inputs {
                view: &snapshot.view,
                tenures: &tenures,
                readers: &readers,
                partitions: topology.routing_keys.len(),
                tolerance: progress.tolerance,
                is_balanced,
                is_doubtful: readers.oddity(&consumer.consumer_name).is_some()
                    || !snapshot.has_stored(consumer),
            }
            .weigh()
        });
        let trial_requeue = trial::judge(&mut layout.slots, &record, consumer, evidence.as_ref(), now);

        let (starts, holds) = holds::review(snapshot, consumer, topology);
        holds.set_aside(&mut layout);
        let updated = match record.rollback() {
            Some(_) => wanted.count_running(&consumer.template, &layout.slots),
            None => layout.slots.iter().filter(|slot| slot.is_current()).count(),
        };
        let requeue = health_requeue.min(trial_requeue);
        Ok(Self {
            readers,
            tenures,
            sources,
            record,
            template,
            is_saved,
            layout,
            updated,
            starts,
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
            has_last_good: !snapshot.revisions.is_empty(),
            is_saved: self.is_saved,
            now: snapshot.now,
        }
    }
}
