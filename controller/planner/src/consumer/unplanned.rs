//! The plans for a consumer whose slots cannot be laid out: it is terminating, is invalid, or has no partitions.

use weir_shared::condition::Why;

use super::{
    checkpoint::{Checkpoint, Record, Timer},
    input::{Memory, Queue, Snapshot},
    observe::holds,
    owned,
    plan::Plan,
    rollout::{
        group::{self, GroupMembership, Need},
        last_good,
    },
    status,
    writes::{Stop, StopCause, Writes},
};
use crate::driver::Clock;

pub(crate) fn terminating(snapshot: &Snapshot) -> Plan<'_> {
    let mut writes = Writes { queues: queues(snapshot, Need::default()), ..Writes::default() };
    if snapshot.is_orphaning {
        writes.stale_revisions = last_good::earlier(&snapshot.revisions);
        writes.last_good = last_good::to_free(&snapshot.revisions);
    }
    Plan { writes, status: status::unchanged(snapshot), ..Plan::default() }
}

/// Leaves every pod as it is, unless the consumer is suspended. That must work whatever else is wrong.
pub(crate) fn plan<'a>(snapshot: &'a Snapshot, why: Why, memory: &Memory, clock: &Clock) -> Plan<'a> {
    let pods = snapshot.pods();
    let mut checkpoint = Checkpoint::read(snapshot);
    checkpoint.decided.reset = holds::reset_record(snapshot, &checkpoint);
    checkpoint.decided.held.clear();
    checkpoint.seen.standstills.clear();
    checkpoint.seen.letters.iter_mut().for_each(|letters| letters.count = None);
    checkpoint.seen.deadline.timer = Timer::Stopped;

    // A consumer that holds its group's turn keeps it, as any stuck holder does.
    let need = Need { keeps_turn: !snapshot.is_suspended, ..Need::default() };
    let mut writes =
        Writes { adoptions: pods.to_adopt(), queues: queues(snapshot, need), ..Writes::default() };
    if snapshot.is_suspended {
        checkpoint.decided.rollout = checkpoint.decided.rollout.map(Record::suspended);
        checkpoint.seen.deadline = checkpoint.seen.deadline.suspended();
        let running = pods.own().filter(|pod| !pod.is_terminating());
        writes.stops = running.map(|pod| Stop { pod, cause: StopCause::Suspended }).collect();
        writes.owned = owned::plan(snapshot, 0, memory, clock).updates;
    }
    let composed = status::compose_unplanned(snapshot, checkpoint, why, memory, clock);
    writes.checkpoint = composed.checkpoint_write;
    writes.report = composed.report_write;
    Plan { writes, status: composed.status, ..Plan::default() }
}

fn queues(snapshot: &Snapshot, need: Need) -> Vec<Queue> {
    group::take_turn(&GroupMembership::of(snapshot), need).1
}
