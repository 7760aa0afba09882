//! A rollout: the move of every slot to the newest spec. The manual calls it a release.
//!
//! | To change | Look in |
//! |---|---|
//! | when the whole rollout waits, and whether its deadline runs meanwhile | [`state`] |
//! | which pod may be replaced next | [`replace`] |
//! | how many may be down at once | [`budget`] |
//! | when a new pod has proved itself | `observe/trial.rs` |
//! | what a pause or a canary lets through | [`gate`] |
//! | when it joins or leaves its update group's queue | [`turn`] |
//! | when it ends, and what counts as progress | [`progress`] |
//!
//! A **move** gives a slot the new spec, and stops its pod; `refill` starts the next. A **renewal** replaces a pod that a
//! waiting rollout has not reached, on its old spec, as the stream has grown or a Secret has changed. A rollback is a
//! rollout to the last good spec, under the same rules.
//!
//! # Adding a rule
//!
//! First choose what the rule holds back.
//!
//! **The whole rollout.** Add a `State` in [`state`], and a function to `RULES` there. The first that applies wins, so
//! put it before `failed` if no rollback may begin meanwhile. The rollout keeps its update group's turn in any new
//! state, unless [`turn`] gives it up. The compiler then asks for an arm in each of these:
//!
//! | Match | Decides |
//! |---|---|
//! | `may_stop` | whether moves and renewals may stop any pod, only those that are not Ready, or none |
//! | `deadline` | whether `progressDeadlineSeconds` runs, pauses, or starts anew afterwards |
//! | `waits_for_long` | whether the state can last for hours, so that renewals are due, as far as `may_stop` allows |
//! | `reconciling`, in `status/rollout.rs` | the reason. Add a new one to `shared/src/reason.rs` and `docs/runbooks.md`. |
//!
//! **The move of one slot.** Add a `Rule` to `MOVE_RULES` in [`replace`], and to `RENEWAL_RULES` if it is for renewals
//! too. Any rule can forbid a move, and the next slot is then tried. Only the log gives its reason. The state stays
//! `Rolling` and the deadline runs on, so a rule that blocks for long fails the rollout.
//!
//! **A new pod's proof.** Change `observe/trial.rs`. Until a pod has passed, it counts against `maxUnavailable`, the
//! deadline runs, and the rollout cannot end. A wait after each new pod belongs there.
//!
//! **Any pod of a partition.** Add a hold in `observe/holds/`. A running pod is stopped if the hold has a `stop_cause`,
//! and otherwise is not replaced. A slot that a hold leaves empty counts neither against `maxUnavailable` nor for the
//! deadline. Only a hold keeps an empty slot from being filled. No rule of a rollout keeps a stuck pod from being
//! restarted, or a surplus one from leaving.
//!
//! | If the rule | Then |
//! |---|---|
//! | depends on the time | Read `cx.now()`, and call `cx.clock.wake_at` with the moment at which the answer changes. `cx.clock.is_before` does both. |
//! | depends on lag or offsets | Read `cx.figures(position)`, which may be unknown. The monitor wakes the consumer when they change. |
//! | must remember something | Add a field to `Decided` in `checkpoint/stored.rs`, and set it in `pipeline.rs`. It is then written before any pod is stopped or started. Never decide from a condition in status. |
//! | differs between PerPartition and Balanced | Ask `cx.assigner`. |
//! | has a setting | See "Adding a field" in `docs/development.md`, and have `simulation/consumers/guard_edits.rs` set it. |
//!
//! Add rows to the tables in `tests/rollout.rs`. The simulation then shows whether the promises still hold.

use gate::Gate;
use jiff::Timestamp;
use progress::Progress;
use state::{Facts, State};
use weir_shared::consumer::PodTemplate;

use super::{
    checkpoint::{Deadline, Record, Timer},
    context::Context,
    desired::Desired,
    input::{Backoff, Queue, Refusal},
    observe::Observed,
    slot::Slot,
    writes::StartCause,
};

pub(crate) mod budget;
pub(crate) mod fast_poll;
pub(crate) mod gate;
pub(crate) mod group;
pub(crate) mod last_good;
pub(crate) mod outdated;
mod progress;
pub(crate) mod replace;
pub(crate) mod state;
mod timer;
mod turn;

pub(crate) struct Rollout {
    pub record: Record,
    pub deadline: Deadline,
    pub state: State,
    pub gate: Gate,
    /// Whether it has gained no available pod for `progressDeadlineSeconds`.
    pub is_overdue: bool,
    /// Those of the update groups that must be written.
    pub queues: Vec<Queue>,
}

impl Rollout {
    pub(crate) fn review(cx: &Context, desired: &Desired, observed: &Observed) -> Self {
        let Progress { record, deadline, gate } = progress::review(cx, desired, observed);
        let length = cx.consumer.strategy.deadline;
        let is_overdue = |timer: Timer| record.is_open() && timer.has_run_out(length, cx.now());
        let facts = Facts {
            cx,
            desired,
            observed,
            record: &record,
            gate: &gate,
            is_overdue: is_overdue(deadline.timer),
        };
        let (turn, queues) = turn::take(&facts, deadline.timer);
        let state = State::of(&facts, &turn);
        let timer = timer::next(&facts, &state, deadline.timer);

        // One that has ended keeps its turn until then, for the pods that it has in flight.
        if let Some(end) = timer.ends_at(length)
            && (record.is_open() || !cx.snapshot.membership.queues.is_empty())
        {
            cx.clock.wake_at(end);
        }
        Self {
            is_overdue: is_overdue(timer),
            record,
            deadline: Deadline { timer, ..deadline },
            state,
            gate,
            queues,
        }
    }

    /// The deadline pauses in the same write, in case no controller sees their pods terminate.
    pub(crate) fn with_moves(mut self, slots: &[&Slot], now: Timestamp) -> Self {
        if slots.iter().any(|slot| slot.live_pod().is_some()) {
            self.deadline.timer = self.deadline.timer.paused(now);
        }
        self.record.moved.extend(slots.iter().map(|slot| slot.number));
        self
    }

    pub(crate) fn is_open(&self) -> bool {
        self.record.is_open()
    }

    pub(crate) fn has_moved(&self, slot: &Slot) -> bool {
        self.record.moved.contains(&slot.number)
    }

    /// What an empty slot starts on. One that the rollout did not empty goes back to the last good spec.
    pub(crate) fn template_for<'s, 'a>(&self, slot: &'s Slot<'a>) -> (&'s PodTemplate<'a>, StartCause) {
        match &slot.last_good {
            _ if !self.is_open() => (&slot.wanted, StartCause::Empty),
            _ if self.has_moved(slot) => (&slot.wanted, StartCause::Moved),
            Some(last_good) => (last_good, StartCause::AwaitsRollout),
            None => (&slot.wanted, StartCause::Empty),
        }
    }

    /// Why the last attempt to fill this slot failed, if it is empty.
    pub(crate) fn refusal_for<'b>(&self, slot: &Slot, backoff: &'b Backoff<u32>) -> Option<&'b Refusal> {
        if slot.pod.is_some() || slot.blocker.is_some() {
            return None;
        }
        let (template, _) = self.template_for(slot);
        backoff.last(&slot.number, &template.revision)?.refusal.as_ref()
    }
}
