//! Which pods a rollout replaces now.
//!
//! A **move** gives a slot the newest spec, and is recorded before its pod is stopped. While the rollout waits, the pods
//! that it has not reached must still follow growth and `restartOn`. Such a **renewal** is not recorded, so its slot is
//! filled as after an eviction: on the last good spec.

use jiff::SignedDuration;

use super::{
    Rollout,
    budget::Budget,
    gate::Admission,
    outdated,
    state::{MayStop, State},
};
use crate::{
    consumer::{
        context::Context,
        input::Refusal,
        observe::{Observed, holds::Holds, layout::Layout, trial::Probation},
        question::Question,
        slot::{Health, Slot},
        writes::{Change, Start, StartCause, Stop, StopCause},
    },
    driver::after,
};

/// What made the API server refuse may be put right without any event reaching us.
const DRY_RUN_INTERVAL: SignedDuration = SignedDuration::from_secs(10);

#[derive(Default)]
pub(crate) struct Replacements<'s, 'a> {
    pub moves: Vec<&'s Slot<'a>>,
    /// Of the moves and the renewals.
    pub stops: Vec<Stop<'a>>,
    /// The number of a slot whose next pod failed its dry run.
    pub rejection: Option<(u32, Refusal)>,
    /// The reason of the rule that keeps the next slot from being moved.
    pub waits_as: Option<&'static str>,
}

/// A reason not to replace a slot's pod now. Each rule sees what was chosen before that slot.
struct Rule {
    reason: &'static str,
    forbids: fn(&Selection, &Slot) -> bool,
}

const MOVE_RULES: [Rule; 7] = [STATE, HELD, PROBATION, UNDECIDED, BUDGET, UNPROVEN, GATE];
const RENEWAL_RULES: [Rule; 5] = [STATE, HELD, RENEWAL_PROBATION, UNDECIDED, BUDGET];

const STATE: Rule = Rule {
    reason: "its state lets no such pod be stopped",
    forbids: |selection, slot| match selection.may_stop {
        MayStop::Nothing => true,
        MayStop::UnreadyPods => slot.health != Health::Down,
        MayStop::AnyPod => false,
    },
};

/// An adopted pod may read under another name, on a partition that is held for this one.
const HELD: Rule = Rule {
    reason: "a hold would keep the next pod's successor away",
    forbids: |selection, slot| selection.holds.of_slot(slot.number).is_some(),
};

const PROBATION: Rule = Rule {
    reason: "a new pod has yet to stay Ready for long enough",
    forbids: |selection, _| selection.has_pod_on_probation,
};

/// New contents can be as bad as a new image.
const RENEWAL_PROBATION: Rule = Rule {
    reason: "a renewed pod has yet to stay Ready for long enough",
    forbids: |selection, slot| selection.has_pod_on_probation && slot.health != Health::Down,
};

const UNDECIDED: Rule = Rule {
    reason: "it is too early to tell whether the next pod works",
    forbids: |_, slot| slot.health.is_undecided(),
};

const BUDGET: Rule = Rule {
    reason: "maxUnavailable pods are unavailable",
    forbids: |selection, slot| !selection.budget.can_spare(slot.health),
};

/// So a rollout whose pods never work reaches no more than that many, even if the old pods fail too.
const UNPROVEN: Rule = Rule {
    reason: "maxUnavailable new pods have yet to prove themselves",
    forbids: |selection, slot| !selection.budget.can_try_another() && !selection.is_unproven(slot),
};

const GATE: Rule = Rule {
    reason: "a pause or the canary keeps it from the next pod",
    forbids: |selection, slot| match selection.rollout.gate.admits(slot) {
        Admission::Free => false,
        Admission::AsCanary => selection.canary_room == 0,
        Admission::Barred => true,
    },
};

/// No pod is stopped unless the API server accepts the successor of each in a dry run.
pub(crate) fn plan<'s, 'a>(
    cx: &Context,
    observed: &'s Observed<'a>,
    rollout: &Rollout,
) -> Result<Replacements<'s, 'a>, Question<'a>> {
    if cx.answers.has_dry_run_failed {
        return Ok(Replacements::default());
    }
    if rollout.state == State::Failed {
        // It may have failed because the API server refuses its next pod, which only a dry run shows.
        let rejection = try_next(cx, observed, rollout, MayStop::AnyPod)?.rejection;
        return Ok(Replacements { rejection, ..Replacements::default() });
    }
    try_next(cx, observed, rollout, rollout.state.may_stop())
}

fn try_next<'s, 'a>(
    cx: &Context,
    observed: &'s Observed<'a>,
    rollout: &Rollout,
    may_stop: MayStop,
) -> Result<Replacements<'s, 'a>, Question<'a>> {
    let (moves, waits_as) = choose_moves(cx, observed, rollout, may_stop);
    let renewals =
        if moves.is_empty() { choose_renewals(cx, observed, rollout, may_stop) } else { Vec::new() };

    let moved = moves.iter().map(|slot| (slot.number, (&slot.wanted, StartCause::Moved)));
    let renewed = renewals.iter().map(|slot| (slot.number, rollout.template_for(slot)));
    let mut untried = Vec::new();
    for (number, (template, cause)) in moved.chain(renewed) {
        match cx.answers.dry_runs.get(&number) {
            None => untried.push(Start { number, template: template.clone(), cause }),
            Some(Ok(())) => {}
            Some(Err(refusal)) => {
                cx.clock.wake_at(after(cx.now(), DRY_RUN_INTERVAL));
                return Ok(Replacements {
                    rejection: Some((number, refusal.clone())),
                    ..Replacements::default()
                });
            }
        }
    }
    if !untried.is_empty() {
        return Err(Question::DryRuns(untried));
    }
    let stop = |slot: &Slot<'a>, cause: fn(Change) -> StopCause| {
        let pod = slot.live_pod()?;
        let change = match outdated::explain(pod, &slot.wanted, slot.last_good.as_ref()) {
            Change::Unrecorded if rollout.record.rollback.is_some() => Change::RolledBack,
            change => change,
        };
        Some(Stop { pod, cause: cause(change) })
    };
    let mut stops = Vec::from_iter(moves.iter().filter_map(|slot| stop(slot, StopCause::Outdated)));
    stops.extend(renewals.iter().filter_map(|slot| stop(slot, StopCause::Renewal)));
    Ok(Replacements { moves, stops, rejection: None, waits_as })
}

struct Selection<'r> {
    rollout: &'r Rollout,
    holds: &'r Holds,
    may_stop: MayStop,
    budget: Budget,
    has_pod_on_probation: bool,
    /// How many more slots the canary may take.
    canary_room: usize,
    waits_for_progress: bool,
}

impl<'r> Selection<'r> {
    fn new(
        rollout: &'r Rollout,
        observed: &'r Observed,
        may_stop: MayStop,
        budget: Budget,
        has_pod_on_probation: bool,
    ) -> Self {
        let canary_room = rollout.gate.canary.as_ref().map_or(0, |canary| canary.room);
        Self {
            rollout,
            holds: &observed.holds,
            may_stop,
            budget,
            has_pod_on_probation,
            canary_room,
            waits_for_progress: observed.proof.is_required,
        }
    }

    fn objection(&self, rules: &[Rule], slot: &Slot) -> Option<&'static str> {
        rules.iter().find(|rule| (rule.forbids)(self, slot)).map(|rule| rule.reason)
    }

    fn is_unproven(&self, slot: &Slot) -> bool {
        // An edit to one key begins a new rollout, which finds the other keys' pods still on trial.
        let is_inherited = self.waits_for_progress && slot.has_left_last_good();
        !slot.is_available() && (self.rollout.has_moved(slot) || is_inherited)
    }
}

/// With the reason why the first of the others is not moved.
fn choose_moves<'s, 'a>(
    cx: &Context,
    observed: &'s Observed<'a>,
    rollout: &Rollout,
    may_stop: MayStop,
) -> (Vec<&'s Slot<'a>>, Option<&'static str>) {
    let Layout { slots, .. } = &observed.layout;
    let budget = Budget::counting(&cx.consumer.strategy, slots, |_| true);
    let has_pod_on_probation = slots.iter().any(|slot| slot.health == Health::Unsettled);
    let mut selection = Selection::new(rollout, observed, may_stop, budget, has_pod_on_probation);
    let unproven = slots.iter().filter(|slot| selection.is_unproven(slot)).count();
    selection.budget.add_unproven(unproven + observed.layout.unproven_in_hold().count());

    let mut candidates =
        Vec::from_iter(slots.iter().filter(|slot| slot.is_outdated() || is_stranded(cx, slot, rollout)));
    candidates.sort_by_cached_key(|slot| (precedence(slot, observed), slot.number));
    let (mut chosen, mut waits_as) = (Vec::new(), None);
    for slot in candidates {
        if let Some(reason) = selection.objection(&MOVE_RULES, slot) {
            waits_as.get_or_insert(reason);
            continue;
        }
        selection.canary_room -= usize::from(rollout.gate.admits(slot) == Admission::AsCanary);
        selection.budget.add_unproven(usize::from(!selection.is_unproven(slot)));
        selection.budget.spend(slot.health);
        chosen.push(slot);
    }
    (chosen, waits_as)
}

fn choose_renewals<'s, 'a>(
    cx: &Context,
    observed: &'s Observed<'a>,
    rollout: &Rollout,
    may_stop: MayStop,
) -> Vec<&'s Slot<'a>> {
    let Layout { slots, .. } = &observed.layout;
    let mut candidates = Vec::from_iter(slots.iter().filter(|slot| needs_renewal(slot, rollout)));
    if candidates.is_empty() || may_stop == MayStop::Nothing {
        return Vec::new();
    }
    let renewed = || slots.iter().filter(|slot| slot.is_on_last_good()).filter_map(|slot| slot.pod);
    let probation = Probation::of(renewed(), &cx.consumer.strategy);
    let probation_ends = renewed().filter_map(|pod| probation.ends_at(pod)).max();
    let has_pod_on_probation = probation_ends.is_some_and(|end| cx.clock.is_before(end));
    // A Ready pod of the rollout may stay unproven for ever, so it is not waited for.
    let budget =
        Budget::counting(&cx.consumer.strategy, slots, |slot| !(slot.is_ready() && rollout.has_moved(slot)));
    let mut selection = Selection::new(rollout, observed, may_stop, budget, has_pod_on_probation);

    candidates.sort_by_key(|slot| slot.is_available());
    let mut chosen = Vec::new();
    for slot in candidates {
        if selection.objection(&RENEWAL_RULES, slot).is_none() {
            selection.budget.spend(slot.health);
            chosen.push(slot);
        }
    }
    chosen
}

fn needs_renewal(slot: &Slot, rollout: &Rollout) -> bool {
    let waits = rollout.is_overdue || rollout.state.waits_for_long();
    let is_stale = waits && slot.is_stale() && slot.can_return();
    (is_stale || rollout.gate.is_obstructed_by(slot)) && !rollout.has_moved(slot)
}

/// Whether this slot is empty because the API server no longer accepts the last good spec.
fn is_stranded(cx: &Context, slot: &Slot, rollout: &Rollout) -> bool {
    rollout.template_for(slot).1 == StartCause::AwaitsRollout
        && matches!(rollout.refusal_for(slot, &cx.memory.starts), Some(Refusal::Rejected(_)))
}

/// Which slots are moved first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    /// Left broken by an earlier rollout: a fix or a revert must reach these before its limit is used up.
    BrokenByRollout,
    Down,
    NotReading,
    /// It may only look well, as a pod that handles nothing does.
    UnprovenSpec,
    /// Only a pod that has messages waiting can show that it handles them.
    HasBacklog,
    Healthy,
    Undecided,
}

fn precedence(slot: &Slot, observed: &Observed) -> Precedence {
    let last_good = slot.last_good.as_ref().or(slot.wants_last_good.then_some(&slot.wanted));
    let runs_unproven_spec = slot.pod.is_some() && last_good.is_none_or(|good| !slot.runs(good));
    match slot.health {
        Health::Down | Health::NotReading | Health::Stuck if runs_unproven_spec => {
            Precedence::BrokenByRollout
        }
        Health::Down => Precedence::Down,
        Health::NotReading | Health::Stuck => Precedence::NotReading,
        Health::Available if runs_unproven_spec && last_good.is_some() => Precedence::UnprovenSpec,
        Health::Available if slot.pod.is_some_and(|pod| observed.proof.has_backlog(pod)) => {
            Precedence::HasBacklog
        }
        Health::Available => Precedence::Healthy,
        Health::Young
        | Health::Unsettled
        | Health::NoProgress
        | Health::ReadingUnknown
        | Health::ProgressUnknown => Precedence::Undecided,
    }
}
