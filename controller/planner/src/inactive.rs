//! The plans for a consumer whose slots are not to be filled: terminating, suspended, invalid, or without
//! partitions.

use std::collections::BTreeSet;

use weir_shared::{
    condition::Why,
    consumer::UpdateProgress,
    fault::{Fault, counted, summarise},
    reason::Reason,
};

use crate::{
    assess::{Reading, assess},
    objects::Queue,
    owned,
    plan::{OwnedUpdate, Plan, Stop, StopCause, Writes},
    progress::{advancing::Duty, figures},
    release::{
        group::{self, Need, Seat},
        last_good,
    },
    requeue::Requeue,
    slots::{hold::Hold, holds, succession::Succession},
    snapshot::Snapshot,
    state::ReconcileState,
    status::{self, Counts, conditions::Report, pods::stuck_terminating},
};

pub(crate) fn terminating(snapshot: &Snapshot) -> Plan<'_> {
    let mut writes = Writes { queues: queues(snapshot, Need::default()), ..Writes::default() };
    if snapshot.is_orphaning {
        writes.stale_revisions = last_good::earlier(&snapshot.revisions);
        writes.last_good = last_good::to_free(&snapshot.revisions);
    }
    Plan { writes, status: snapshot.status.clone(), ..Plan::default() }
}

/// Stops every pod. This needs neither a valid spec nor a stream.
pub(crate) fn suspended<'a>(snapshot: &'a Snapshot, state: &ReconcileState) -> Plan<'a> {
    let (now, pods) = (snapshot.now, snapshot.pods());
    let (stuck, stuck_requeue) = stuck_terminating(pods.own(), now);
    let report = Report { stalled: invalidity(snapshot).or(stuck), ..suspended_report(pods.own().count()) };
    let progress = without_deadline(snapshot).map(|progress| UpdateProgress {
        suspended: true,
        currently_updating: Vec::new(),
        most_available: progress.most_available.map(|_| 0),
        canary_available_since: None,
        ..progress
    });
    let mut status = status::compose(snapshot, Counts { desired: 0, updated: 0 }, &report, progress);
    let (mut progress, mut watch, mut needs_names, mut figures_requeue) = Default::default();
    if let (Ok(consumer), Ok(topology)) = (&snapshot.spec, &snapshot.topology) {
        let holds = holds::review(snapshot, consumer, topology, &BTreeSet::new());
        needs_names = holds.succession != Succession::Clear;
        let reading =
            Reading { partitions: &[], each: Vec::new(), tenures: Vec::new(), oddity: None, holds: &holds };
        (progress, watch) = assess(snapshot, consumer, topology, Duty::Suspended, reading);
        status::record_holds(&mut status, &holds);
        figures_requeue =
            figures::report(&mut status, &snapshot.status, &progress, state.lag_written_at, now);
    }
    let status = status::summarised(status);
    let (record, status_requeue) = status::update(&snapshot.status, &status, state.status_written_at, now);
    let (owned, owned_requeue) = owned_without_slots(snapshot, state);
    let running = pods.own().filter(|pod| !pod.is_terminating());
    let writes = Writes {
        queues: queues(snapshot, Need::default()),
        record,
        stops: running.map(|pod| Stop { pod, cause: StopCause::Held(Hold::Suspended) }).collect(),
        owned,
        ..Writes::default()
    };
    let requeue = Requeue::earliest([stuck_requeue, figures_requeue, status_requeue, owned_requeue]);
    Plan { writes, status, progress, watch, needs_names, requeue, ..Plan::default() }
}

fn suspended_report(pods_left: usize) -> Report {
    if pods_left == 0 {
        let why = Why::new(Reason::Suspended, "no pod runs; remove spec.suspend to resume");
        return Report { suspended: Some(why.clone()), ..Report::new(true, why) };
    }
    let message = format!("suspending: {} left to stop", counted(pods_left, "pod"));
    let reconciling = Some(Why::new(Reason::Scaling, &message));
    Report { reconciling, ..Report::new(false, Why::new(Reason::PodsNotReady, message)) }
}

fn owned_without_slots(snapshot: &Snapshot, state: &ReconcileState) -> (Vec<OwnedUpdate>, Requeue) {
    let Ok(consumer) = &snapshot.spec else { return (Vec::new(), Requeue::Never) };
    let name = &snapshot.key.name;
    let partitions = snapshot.topology.as_ref().ok().map(|topology| topology.routing_keys.len());
    let wanted = owned::wanted(name, consumer, 0, snapshot.pods(), partitions);
    let (owned, requeue) =
        owned::plan(name, wanted, &snapshot.owned, &state.owned, &state.mutated, snapshot.now);
    (owned.updates, requeue)
}

/// Leaves every pod as it is. A consumer that holds its group's turn keeps it, as any stuck holder does.
pub(crate) fn frozen<'a>(snapshot: &'a Snapshot, why: Why, state: &ReconcileState) -> Plan<'a> {
    let stored = &snapshot.status;
    // A new consumer may simply have been applied before its stream. One that has run has lost it.
    let has_lost_stream = stored.update_progress.is_some() && why.reason != Reason::SuperStreamNotReady;
    let stalled = invalidity(snapshot).or_else(|| has_lost_stream.then(|| why.clone()));
    let report = Report { stalled, ..Report::new(false, why) };
    let known = |count: i32| usize::try_from(count).unwrap_or(0);
    let updated = known(stored.updated_replicas).min(snapshot.pods().live().count());
    let counts = Counts { desired: known(stored.desired_replicas), updated };
    let status = status::summarised(status::compose(snapshot, counts, &report, without_deadline(snapshot)));
    let (report, requeue) = status::update(stored, &status, state.status_written_at, snapshot.now);
    let queues = queues(snapshot, Need { keeps_turn: true, ..Need::default() });
    Plan {
        writes: Writes { adoptions: snapshot.pods().to_adopt(), queues, report, ..Writes::default() },
        status,
        requeue,
        ..Plan::default()
    }
}

pub(crate) fn invalid(faults: &[Fault]) -> Why {
    let message = format!("no pod is started until the spec is corrected: {}", summarise(faults));
    Why::new(Reason::InvalidSpec, message)
}

fn invalidity(snapshot: &Snapshot) -> Option<Why> {
    snapshot.spec.as_ref().err().map(|faults| invalid(faults))
}

fn without_deadline(snapshot: &Snapshot) -> Option<UpdateProgress> {
    let progress = snapshot.status.update_progress.clone()?;
    Some(UpdateProgress {
        last_progress_at: None,
        deadline_used_seconds: None,
        turn_holder: None,
        ..progress
    })
}

fn queues(snapshot: &Snapshot, need: Need) -> Vec<Queue> {
    group::take_turn(&Seat { me: snapshot.as_member(), membership: &snapshot.membership }, need).1
}
