//! The pipeline for a consumer that has a valid spec and partitions to read.

use weir_shared::{
    condition::{self, CONSUMING, Why, stamp},
    consumer::{Assignment, Consumer},
    reason::Reason,
    stream::Topology,
};

use crate::{
    assess::{self, assess},
    owned,
    plan::{Answers, Plan, Question, Writes},
    progress::{
        advancing::Duty, autoscale, consuming::consuming, figures, health, readers::Readers, reading::Reading,
    },
    release::{
        self, group, last_good,
        record::{self, Record},
        rollout,
    },
    requeue::Requeue,
    slots::{self, refill, restart, scale_in},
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
    let readers =
        Readers::join(reading, pods, &consumer.consumer_name, &snapshot.stream.namesakes, topology, now);
    let (health, health_requeue) = health::assess(pods, assignment, strategy, &readers, now);
    let record = Record::resume(stored.update_progress.as_ref(), record::id(consumer, topology), now);
    let may_sleep =
        matches!(assignment, Assignment::Balanced { autoscaling: Some(it), .. } if it.min_replicas == 0);
    let is_saved = last_good::of(revisions) == Some(template);
    // With no slot, a release would end without having been tried.
    let at_least_one = match assignment {
        Assignment::Balanced { replicas: 0, autoscaling } if may_sleep && !is_saved => {
            Assignment::Balanced { replicas: 1, autoscaling }
        }
        other => other,
    };
    let wanted =
        slots::Wanted { assignment: at_least_one, topology, template, last_good: last_good::of(revisions) };
    let layout = slots::lay_out(wanted, pods, &health, record.moved(), answers.zones.as_ref())?;
    let slots = &layout.slots;

    // Whether messages are being handled.
    let duty = if may_sleep && slots.is_empty() { Duty::Asleep } else { Duty::Reading };
    let assigned = layout.pods_by_partition();
    let partitions = readers.partitions(&assigned);
    let reported = reported_consuming(snapshot);
    let (consuming, partitions) =
        (reported.clone().unwrap_or_else(|| consuming(&partitions)), partitions.unwrap_or_default());
    let each = readers.each(&assigned, assignment != Assignment::PerPartition);
    let known =
        assess::Reading { partitions: &partitions, each, oddity: readers.oddity(&consumer.consumer_name) };
    let (mut progress, watch) = assess(snapshot, consumer, topology, duty, known);
    progress.is_pending |= reported.is_some();

    // What to do about the pods.
    let seat = group::Seat { me: snapshot.as_member(), membership: &snapshot.membership };
    let (mut release, queues, release_requeue) =
        release::advance(record, strategy, &layout, &seat, is_saved, now);
    let dry_runs = (!state.has_no_dry_run).then_some(answers);
    let (rollout, rollout_requeue) = rollout::plan(slots, strategy, &release, &state.starts, dry_runs, now)?;
    release.record_moves(&rollout.moves);
    let (surplus, surplus_requeue) = scale_in::pace(&layout, pods, readers.may_read(), now);
    let healing = restart::plan(snapshot, consumer, &layout, &release, &readers, &progress, state);
    let (refill, refill_requeue) = refill::plan(slots, &release, &state.starts, now);

    // What to do about the objects beside them.
    let wanted = owned::wanted(name, consumer, slots.len(), pods, Some(partition_count));
    let (owned, owned_requeue) =
        owned::plan(name, wanted, &snapshot.owned, &state.owned, &state.mutated, now);
    let load = autoscale::Load {
        progress: &progress,
        has_opted_in: may_sleep || consumer.progress.is_some_and(|it| it.is_written),
        has_release: !is_saved,
    };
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
        is_asleep: duty == Duty::Asleep,
        awake: (may_sleep && duty != Duty::Asleep).then(|| match load.obstacle_to_sleep() {
            Some(obstacle) => format!("it stays awake, as {obstacle}"),
            None => "it sleeps once no message has waited for the quiet window".to_owned(),
        }),
    };
    let (report, report_requeue) = situation.report(now);
    let counts = status::Counts::of(slots);
    let mut status = status::compose(snapshot, counts, &report, Some(release.progress(name, slots)));
    status.restarting_since = healing.since.map(stamp);
    let figures_requeue = figures::report(&mut status, stored, &progress, state.lag_written_at, now);
    let status = status::summarised(status);
    let (update, status_requeue) = status::update(stored, &status, state.status_written_at, now);

    let is_relied_on = !rollout.moves.is_empty()
        || !healing.stops.is_empty()
        || record::differs(stored.update_progress.as_ref(), status.update_progress.as_ref());
    let (record, report) = if is_relied_on { (update, None) } else { (None, update) };
    let writes = Writes {
        adoptions: pods.to_adopt(),
        queues,
        stale_revisions: last_good::superseded(revisions),
        last_good: last_good::to_save(revisions, template, slots, state.saved_serial),
        record,
        stops: [surplus, rollout.stops(), healing.stops, refill.stops].concat(),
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
        healing.requeue,
        figures_requeue,
        status_requeue,
    ]);
    Ok(Plan {
        writes,
        status,
        phase: Some(release.phase),
        partitions,
        progress,
        watch,
        stabilization: scaling.window,
        requeue,
    })
}

/// A new leader has yet to ask the broker. Until it has, what the last one reported stands.
fn reported_consuming(snapshot: &Snapshot) -> Option<(Option<bool>, Why<Reason>)> {
    let reported = condition::find(&snapshot.status.conditions, CONSUMING)
        .filter(|_| snapshot.reading == Reading::Pending)?;
    let holds = (reported.status != "Unknown").then(|| reported.status == "True");
    Some((holds, Why { reason: Reason::of(reported)?, message: reported.message.clone() }))
}
