//! The stages, in their order.

use super::{
    assignment::Assigner,
    checkpoint::{self, Checkpoint, Deadline, Decided, Record, Seen},
    context::Context,
    desired::Desired,
    freshness,
    heal::{self, Healing},
    input::{Freshness, Memory, Snapshot},
    letters::{Destinations, Waiting},
    observe::{self, Observed, holds::succession::Succession},
    owned,
    plan::Plan,
    question::{Answers, Question},
    refill,
    rollout::{self, Rollout, state::State},
    scale,
    status::{self, stages::Stages},
    unplanned, volumes,
    writes::Writes,
};
use crate::driver::Clock;

/// What to do about `snapshot`, or what must be found out first.
///
/// A plan that was made from the caches may only report. Any other is made again from a fresher read.
pub(crate) fn plan<'a>(
    snapshot: &'a Snapshot,
    memory: &Memory,
    answers: &Answers,
    clock: &Clock,
) -> Result<Plan<'a>, Question<'a>> {
    let decided = match (&snapshot.spec, &snapshot.topology) {
        _ if snapshot.is_terminating => Ok(unplanned::terminating(snapshot)),
        (Ok(consumer), Ok(topology)) => {
            let checkpoint = &checkpoint::read_migrated(snapshot, consumer, topology);
            let assigner = Assigner::of(consumer, topology);
            run_stages(&Context {
                snapshot,
                consumer,
                topology,
                assigner,
                checkpoint,
                letters: &Destinations::review(snapshot, &checkpoint.decided.letter_streams),
                memory,
                answers,
                clock,
            })
        }
        (Err(faults), _) => Ok(unplanned::plan(snapshot, status::invalid(faults), memory, clock)),
        (_, Err(why)) => Ok(unplanned::plan(snapshot, why.clone(), memory, clock)),
    };
    let needed = decided.as_ref().map_or(Freshness::Fresh, |plan| freshness::needed_for(snapshot, plan));
    if snapshot.freshness < needed { Err(Question::Read(needed)) } else { decided }
}

fn run_stages<'a>(cx: &Context<'a, '_>) -> Result<Plan<'a>, Question<'a>> {
    let desired = Desired::resolve(cx);
    let observed = Observed::take(cx, &desired)?;
    let layout = &observed.layout;

    let rollout = Rollout::review(cx, &desired, &observed);
    let replacements = rollout::replace::plan(cx, &observed, &rollout)?;
    let rollout = rollout.with_moves(&replacements.moves, cx.now());
    let last_good = rollout::last_good::plan(cx, &desired, layout, &rollout);

    let healing = heal::plan(cx, &observed, &rollout);
    let refill = refill::plan(cx, &observed, &rollout);
    let surplus = scale::surplus_to_stop(cx, &observed);
    let scaling = scale::on_lag(cx, &desired, &observed);
    let claims = volumes::to_restore(cx, &layout.slots);
    let owned = owned::plan(cx.snapshot, layout.slots.len(), cx.memory, cx.clock);
    let letters = Waiting::review(cx.snapshot, cx.letters, cx.checkpoint.seen.letters.as_ref(), cx.clock);

    let stages = Stages {
        cx,
        desired: &desired,
        observed: &observed,
        rollout: &rollout,
        replacements: &replacements,
        refill: &refill,
        owned: &owned,
        letters: &letters,
    };
    let checkpoint = next_checkpoint(&stages, &healing);
    let (composed, progress) = status::compose(&stages, checkpoint);

    let writes = Writes {
        adoptions: cx.pods().to_adopt(),
        queues: rollout.queues,
        stale_revisions: last_good.stale,
        last_good: last_good.to_save,
        checkpoint: composed.checkpoint_write,
        stops: [surplus, layout.held_stops(), replacements.stops, healing.stops, refill.stops].concat(),
        starts: refill.starts,
        report: composed.report_write,
        claims,
        owned: owned.updates,
        scale: scaling.scale,
    };
    Ok(Plan {
        writes,
        status: composed.status,
        progress,
        fast_poll_until: rollout::fast_poll::until(&rollout.record, &layout.slots),
        rollout_state: Some(rollout.state),
        rollout_waits_as: replacements.waits_as,
        watch: observe::watch::of(cx, &observed),
        needs_names: observed.holds.succession != Succession::Clear,
        stabilization: scaling.window,
    })
}

fn next_checkpoint(stages: &Stages, healing: &Healing) -> Checkpoint {
    let Stages { cx, desired, observed, rollout, .. } = *stages;
    let Observed { holds, history, .. } = observed;
    let (record, deadline) = match rollout.state {
        // The spec may be edited meanwhile. Which rollout that makes is decided when the consumer is resumed.
        State::Suspended => {
            let stored = cx.checkpoint.decided.rollout.clone();
            (stored.map(Record::suspended), cx.checkpoint.seen.deadline.suspended())
        }
        // No slot returns until a later pass has read this back.
        State::Failed => {
            let cause = status::rollout::failure(stages);
            (Some(rollout.record.clone().rolled_back(cause, cx.now())), Deadline::default())
        }
        _ => (Some(rollout.record.clone()), rollout.deadline),
    };
    let letters_in_rollout =
        record.as_ref().and_then(|record| Waiting::in_release(cx.snapshot, cx.checkpoint, record));
    let decided = Decided {
        rollout: record,
        restarting_since: healing.since,
        reset: holds.reset.clone(),
        held: holds.to_record(),
        unblocked: holds.barriers.unblocked(),
        start_at_end: holds.starts.at_end.clone(),
        missed_start: history.missed_start.clone(),
        predecessor: holds.succession.predecessor().cloned(),
        letter_streams: cx.letters.records.clone(),
    };
    let seen = Seen {
        deadline,
        has_stored: Some(observed.offsets.was_seen_to_store),
        started: holds.started.clone(),
        with_offsets: history.with_offsets.clone(),
        vanished_offsets: history.vanished_offsets.clone(),
        standstills: history.standstills.records(),
        losses: history.losses.clone(),
        disorder: history.disorder.clone(),
        sources: desired.sources.clone(),
        letters: stages.letters.report.clone(),
        letters_in_rollout,
        ..Seen::default()
    };
    Checkpoint { decided, seen }
}
