//! The pipeline for a consumer that has a valid spec and partitions to read.

use weir_shared::{consumer::Consumer, stream::Topology};

use crate::{
    owned,
    plan::{Answers, Plan, Question, Writes},
    progress::{autoscale, health, lag, readers::Readers},
    release::{
        self, group, last_good,
        record::{self, Record},
        rollout,
    },
    requeue::Requeue,
    slots::{self, refill, scale_in},
    snapshot::Snapshot,
    state::ReconcileState,
    status::{self, conditions::Situation},
};

pub fn plan<'a>(
    snapshot: &'a Snapshot,
    consumer: &'a Consumer,
    topology: &'a Topology,
    state: &ReconcileState,
    answers: &Answers,
) -> Result<Plan<'a>, Question<'a>> {
    let Snapshot { now, ref reading, ref revisions, status: ref stored, .. } = *snapshot;
    let Consumer { assignment, ref strategy, ref template, .. } = *consumer;
    let (name, pods, partition_count) =
        (&snapshot.address.name, snapshot.pods(), topology.routing_keys.len());

    // What there is.
    let readers = Readers::join(reading, pods, &consumer.consumer_name, topology, now);
    let (health, health_requeue) = health::assess(pods, assignment, strategy, &readers, now);
    let record = Record::resume(stored.update_progress.as_ref(), record::id(consumer, topology), now);
    let wanted = slots::Wanted { assignment, topology, template, last_good: last_good::of(revisions) };
    let layout = slots::lay_out(wanted, pods, &health, record.moved(), answers.zones.as_ref())?;
    let slots = &layout.slots;

    // What to do about the pods.
    let seat = group::Seat { me: snapshot.as_member(), membership: &snapshot.membership };
    let is_saved = last_good::of(revisions) == Some(template);
    let (mut release, queues, release_requeue) =
        release::advance(record, strategy, &layout, &seat, is_saved, now);
    let dry_runs = (!state.has_no_dry_run).then_some(answers);
    let (rollout, rollout_requeue) = rollout::plan(slots, strategy, &release, &state.starts, dry_runs, now)?;
    release.record_moves(&rollout.moves);
    let (surplus, surplus_requeue) = scale_in::pace(&layout, pods, readers.may_read(), now);
    let (refill, refill_requeue) = refill::plan(slots, &release, &state.starts, now);

    // What to do about the objects beside them.
    let wanted = owned::wanted(name, consumer, slots.len(), pods, Some(partition_count));
    let (owned, owned_requeue) =
        owned::plan(name, wanted, &snapshot.owned, &state.owned, &state.mutated, now);
    let partitions = readers.partitions(&layout.pods_by_partition());
    let consuming = lag::consuming(&partitions);
    let partitions = partitions.unwrap_or_default();
    let load = autoscale::Load { partition_count, partitions: &partitions };
    let (scaling, scaling_requeue) =
        autoscale::plan(assignment, load, state.stabilization, snapshot.stabilization_window, now);

    // What to say.
    let situation = Situation {
        name,
        consumer,
        topology,
        stored,
        pods,
        layout: &layout,
        release: &release,
        rejection: rollout.rejection.as_ref(),
        refused_start: refill.refused.as_ref(),
        refused_owned: owned.refused.as_ref(),
        owned_remarks: &owned.remarks,
        zones_failure: state.zones_failure.as_deref(),
        consuming: &consuming,
    };
    let (report, report_requeue) = situation.report(now);
    let counts = status::Counts::of(slots);
    let mut status = status::compose(snapshot, counts, &report, Some(release.progress(name, slots)));
    let lag_requeue = lag::report(&mut status, stored, reading, &partitions, state.lag_written_at, now);
    let (update, status_requeue) = status::update(stored, &status, state.status_written_at, now);

    let is_relied_on = !rollout.moves.is_empty()
        || record::differs(stored.update_progress.as_ref(), status.update_progress.as_ref());
    let (record, report) = if is_relied_on { (update, None) } else { (None, update) };
    let writes = Writes {
        adoptions: pods.to_adopt(),
        queues,
        stale_revisions: last_good::superseded(revisions),
        last_good: last_good::to_save(revisions, template, slots, state.saved_serial),
        record,
        stops: [surplus, rollout.stops(), refill.stops].concat(),
        starts: refill.starts,
        report,
        owned: owned.updates,
        scale: scaling.scale,
    };
    let requeue = Requeue::earliest([
        health_requeue,
        release_requeue,
        rollout_requeue,
        surplus_requeue,
        refill_requeue,
        owned_requeue,
        scaling_requeue,
        report_requeue,
        lag_requeue,
        status_requeue,
    ]);
    Ok(Plan {
        writes,
        status,
        phase: Some(release.phase),
        partitions,
        stabilization: scaling.window,
        requeue,
    })
}
