//! The pipeline for a consumer that has a valid spec and partitions to read.

use std::collections::HashSet;

use weir_shared::{
    condition::{self, ConditionType::Consuming, Verdict, stamp},
    consumer::{Assignment, Consumer, Numbers},
    stream::Topology,
};

use crate::{
    assess::{self, assess},
    monitor::view::Subscriptions,
    owned,
    plan::{Answers, Plan, Question, Writes},
    progress::{advancing::Duty, autoscale, consuming::consuming, figures},
    release::{
        contents, hurry, last_good, record,
        rollout::{self, Rollout},
    },
    requeue::Requeue,
    slots::{claims, refill, restart, scale_in, succession::Succession},
    snapshot::Snapshot,
    state::ReconcileState,
    status::{self, situation::Situation},
    survey::{self, Survey},
};

pub(crate) fn plan<'a>(
    snapshot: &'a Snapshot,
    consumer: &'a Consumer,
    topology: &'a Topology,
    state: &ReconcileState,
    answers: &Answers,
) -> Result<Plan<'a>, Question<'a>> {
    let Snapshot { now, ref revisions, status: ref stored, .. } = *snapshot;
    let Consumer { assignment, ref strategy, .. } = *consumer;
    let (name, pods, partition_count) = (&snapshot.key.name, snapshot.pods(), topology.routing_keys.len());

    // What there is.
    let survey = Survey::take(snapshot, consumer, topology, &state.digests, answers)?;
    let (mut release, queues, release_requeue) =
        survey.release(snapshot, consumer).advance(survey.record.clone());
    let Survey { readers, tenures, sources, template, is_saved, layout, updated, holds, .. } = survey;
    let (slots, may_sleep) = (&layout.slots, survey::may_sleep(consumer));

    // Whether messages are being handled.
    let duty =
        if may_sleep && slots.is_empty() && layout.held.is_empty() { Duty::Asleep } else { Duty::Reading };
    let assigned = layout.pods_by_partition();
    let held: HashSet<String> =
        holds.partitions.keys().filter_map(|it| topology.partition(*it as usize)).collect();
    let mut partitions = readers.partitions(&assigned);
    partitions.iter_mut().for_each(|all| all.retain(|it| !held.contains(&it.name)));
    let reported = reported_consuming(snapshot);
    let (consuming, partitions) =
        (reported.clone().unwrap_or_else(|| consuming(&partitions)), partitions.unwrap_or_default());
    let each = readers.each(&assigned, assignment != Assignment::PerPartition);
    let oddity = readers.oddity(&consumer.consumer_name);
    let known = assess::Reading { partitions: &partitions, each, tenures, oddity, holds: &holds };
    let (mut progress, watch) = assess(snapshot, consumer, topology, duty, known);
    progress.is_pending |= reported.is_some() && progress.partitions.iter().all(|it| it.obstacle.is_none());

    // What to do about the pods.
    let dry_runs = (!state.has_no_dry_run).then_some(answers);
    let (mut rollout, rollout_requeue) =
        rollout::plan(slots, strategy, &release, &state.starts, dry_runs, now)?;
    // This pass only records the rollback. The next lays the slots out on the last good spec.
    if release.has_failed {
        rollout = Rollout { rejection: rollout.rejection, ..Rollout::default() };
    }
    release.record_moves(&rollout.moves, now);
    let (surplus, surplus_requeue) = scale_in::pace(&layout, pods, readers.may_read(), now);
    let healing = restart::plan(snapshot, consumer, &layout, &release, &readers, &progress, state);
    let (mut refill, refill_requeue) = refill::plan(slots, &release, &state.starts, now);
    if release.has_failed || contents::is_awaited(snapshot) {
        refill.starts.clear();
    }

    // What to do about the objects beside them.
    let (claims, claims_requeue) = claims::to_restore(slots, state.claims_checked_at, now);
    let wanted = owned::wanted(name, consumer, slots.len(), pods, Some(partition_count));
    let (owned, owned_requeue) =
        owned::plan(name, wanted, &snapshot.owned, &state.owned, &state.mutated, now);
    let load = autoscale::Load { progress: &progress, has_release: !is_saved };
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
        refused_claims: &state.refused_claims,
        refused_owned: owned.refused.as_ref(),
        owned_remarks: &owned.remarks,
        zones_failure: state.zones_failure.as_deref(),
        consuming: &consuming,
        advancing: progress.advancing.as_ref(),
        promote: snapshot.promote.as_deref(),
        sources: &sources,
        awaited_hold: status::held::awaited(snapshot, consumer, topology, &holds),
        awaited_barrier: status::barrier::awaited(snapshot, consumer, topology, &holds),
        stray_skip: status::barrier::stray_skip(snapshot),
        is_all_held: held.len() == partition_count,
        is_asleep: duty == Duty::Asleep,
        awake: (may_sleep && duty != Duty::Asleep).then(|| match load.obstacle_to_sleep() {
            Some(obstacle) => format!("it stays awake, as {obstacle}"),
            None => "it sleeps once no message has waited for the quiet window".to_owned(),
        }),
    };
    let (report, report_requeue) = situation.report(now);
    let awaits_promotion = release.gate.canary.is_some();
    if release.has_failed {
        release.roll_back(status::release::failure(&situation), now);
    }
    let counts = status::Counts { desired: slots.len(), updated };
    let mut status = status::compose(snapshot, counts, &report, Some(release.progress(name, slots)));
    status.restart_on = sources;
    status.restarting_since = healing.since.map(stamp);
    status.held_partitions = Numbers(holds.partitions.keys().copied().collect());
    status::record_holds(&mut status, &holds);
    let figures_requeue = figures::report(&mut status, stored, &progress, state.lag_written_at, now);
    let status = status::summarised(status);
    let (mut update, status_requeue) = status::update(stored, &status, state.status_written_at, now);
    if let Some(update) = &mut update {
        update.events.extend(status::barrier::events(&holds.barriers, topology));
    }

    let is_relied_on = stored.restarting_since != status.restarting_since
        || status::holds_differ(stored, &status)
        || record::differs(stored.update_progress.as_ref(), status.update_progress.as_ref());
    let (record, report) = if is_relied_on { (update, None) } else { (None, update) };
    let last_good = last_good::to_save(revisions, template, &layout, awaits_promotion, state.saved_serial);
    let writes = Writes {
        adoptions: pods.to_adopt(),
        queues,
        stale_revisions: last_good::superseded(revisions, last_good.as_ref()),
        last_good,
        record,
        stops: [surplus, holds.stops(&layout), rollout.stops(&release), healing.stops, refill.stops].concat(),
        starts: refill.starts,
        report,
        claims,
        owned: owned.updates,
        scale: scaling.scale,
    };
    let requeue = Requeue::earliest([
        survey.requeue,
        release_requeue,
        rollout_requeue,
        surplus_requeue,
        refill_requeue,
        claims_requeue,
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
        hurry_until: hurry::until(slots).filter(|_| release.is_open()),
        phase: Some(release.phase),
        partitions,
        progress,
        watch,
        needs_names: holds.succession != Succession::Clear,
        stabilization: scaling.window,
        requeue,
    })
}

/// A new leader has yet to ask the broker. Until it has, what the last one reported stands.
fn reported_consuming(snapshot: &Snapshot) -> Option<Verdict> {
    let reported = condition::find(&snapshot.status.conditions, Consuming)
        .filter(|_| snapshot.view.subscriptions == Subscriptions::Pending)?;
    Verdict::of(reported)
}
