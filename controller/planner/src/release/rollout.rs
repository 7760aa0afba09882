//! Which slots a release moves next.
//!
//! `maxUnavailable` sets two limits. A healthy pod is stopped only while fewer slots than that are unavailable.
//! No slot is moved while that many of the moved ones have yet to become available.

use jiff::{SignedDuration, Timestamp};
use weir_shared::consumer::Strategy;

use super::{Release, gate::Admission, renewal};
use crate::{
    plan::{Answers, Question, Start, StartCause, Stop, StopCause},
    progress::health::Health,
    requeue::{Requeue, after},
    slots::{
        outdated::{self, Change},
        refill,
        slot::Slot,
    },
    state::{Backoff, Refusal},
};

/// What made the API server refuse may be put right without any event reaching us.
const DRY_RUN_INTERVAL: SignedDuration = SignedDuration::from_secs(10);

#[derive(Debug, Default)]
pub(crate) struct Rollout<'s, 'a> {
    pub moves: Vec<&'s Slot<'a>>,
    /// The slots whose pods are stopped to come back on the last good spec.
    pub renewals: Vec<&'s Slot<'a>>,
    /// The number of a slot whose next pod failed its dry run.
    pub rejection: Option<(u32, Refusal)>,
}

impl<'a> Rollout<'_, 'a> {
    pub(crate) fn stops(&self, release: &Release) -> Vec<Stop<'a>> {
        let stop = |slot: &Slot<'a>, cause: fn(Change) -> StopCause| {
            let pod = slot.live_pod()?;
            let change = match outdated::explain(pod, &slot.wanted, slot.last_good.as_ref()) {
                Change::Unrecorded if release.rollback().is_some() => Change::RolledBack,
                change => change,
            };
            Some(Stop { pod, cause: cause(change) })
        };
        let moved = self.moves.iter().filter_map(|slot| stop(slot, StopCause::Outdated));
        moved.chain(self.renewals.iter().filter_map(|slot| stop(slot, StopCause::Renewal))).collect()
    }
}

/// No slot is moved unless the API server accepts the next pod of every chosen slot in a dry run. There are no
/// `answers` if it cannot be asked.
pub(crate) fn plan<'s, 'a>(
    slots: &'s [Slot<'a>],
    strategy: &Strategy,
    release: &Release,
    backoff: &Backoff<u32>,
    answers: Option<&Answers>,
    now: Timestamp,
) -> Result<(Rollout<'s, 'a>, Requeue), Question<'a>> {
    let Some(answers) = answers else { return Ok((Rollout::default(), Requeue::Never)) };
    let moves = choose(slots, strategy, release, backoff);
    let (renewals, requeue) =
        if moves.is_empty() { renewal::choose(slots, strategy, release, now) } else { Default::default() };
    let successors = moves.iter().map(|slot| (slot.number, (&slot.wanted, StartCause::Moved)));
    let successors = successors.chain(renewals.iter().map(|slot| (slot.number, release.template_for(slot))));
    let (mut untried, mut rejection) = (Vec::new(), None);
    for (number, (template, cause)) in successors {
        match answers.dry_runs.get(&number) {
            None => untried.push(Start { number, template: template.clone(), cause }),
            Some(Err(refusal)) if rejection.is_none() => rejection = Some((number, refusal.clone())),
            Some(_) => {}
        }
    }
    if rejection.is_some() {
        return Ok((Rollout { rejection, ..Rollout::default() }, Requeue::At(after(now, DRY_RUN_INTERVAL))));
    }
    if !untried.is_empty() {
        return Err(Question::DryRuns(untried));
    }
    Ok((Rollout { moves, renewals, rejection }, requeue))
}

fn choose<'s, 'a>(
    slots: &'s [Slot<'a>],
    strategy: &Strategy,
    release: &Release,
    backoff: &Backoff<u32>,
) -> Vec<&'s Slot<'a>> {
    let is_settled = slots.iter().all(|slot| slot.health != Health::Unsettled);
    let Some(may_stop_ready_pods) = release.phase.may_stop_ready_pods().filter(|_| is_settled) else {
        return Vec::new();
    };
    let limit = strategy.limit(slots.len());
    // An edit to one key begins a new release, which finds the other keys' pods still on trial.
    let is_inherited = |slot: &Slot| release.waits_for_progress && slot.has_left_last_good();
    let is_unproven = |slot: &Slot| !slot.is_available() && (release.has_moved(slot) || is_inherited(slot));
    let mut unproven = slots.iter().filter(|slot| is_unproven(slot)).count() + release.unproven_in_hold;
    let mut unavailable = slots.iter().filter(|slot| !slot.is_available()).count();
    let mut down = slots.iter().filter(|slot| slot.health == Health::Down).count();
    let mut room = release.gate.canary.as_ref().map_or(0, |flock| flock.room);

    let movable = slots.iter().filter(|slot| slot.is_outdated() || is_stranded(slot, release, backoff));
    let mut candidates: Vec<_> = movable.filter_map(|slot| Some((precedence(slot)?, slot))).collect();
    candidates.sort_by_key(|(precedence, slot)| (*precedence, slot.number));

    let mut chosen = Vec::new();
    for (_, slot) in candidates {
        let can_be_spared = match slot.health {
            Health::Down => true,
            // It already counts as unavailable, so that count would keep a fix from ever reaching it.
            health if health.is_idle() => may_stop_ready_pods && down < limit,
            _ => may_stop_ready_pods && unavailable < limit,
        };
        if !can_be_spared || (unproven >= limit && !is_unproven(slot)) {
            continue;
        }
        match release.gate.admits(slot) {
            Admission::Free => {}
            Admission::AsCanary if room > 0 => room -= 1,
            Admission::AsCanary | Admission::Barred => continue,
        }
        unproven += usize::from(!is_unproven(slot));
        down += usize::from(slot.health != Health::Down);
        unavailable += usize::from(slot.is_available());
        chosen.push(slot);
    }
    chosen
}

/// Whether this slot is empty because the API server no longer accepts the last good spec.
fn is_stranded(slot: &Slot, release: &Release, backoff: &Backoff<u32>) -> bool {
    release.template_for(slot).1 == StartCause::AwaitsRelease
        && matches!(refill::refusal(slot, release, backoff), Some(Refusal::Rejected(_)))
}

/// Which slots go first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    /// Left broken by an earlier release: a fix or a revert must reach these before its limit is used up.
    BrokenByRelease,
    Down,
    NotReading,
    /// It may only look well, as a pod that handles nothing does.
    UnprovenSpec,
    /// Only a pod that has messages waiting can show that it handles them.
    HasBacklog,
    Healthy,
}

/// Absent while it is too early to tell whether the slot's pod works.
fn precedence(slot: &Slot) -> Option<Precedence> {
    let last_good = slot.last_good.as_ref().or(slot.wants_last_good.then_some(&slot.wanted));
    let runs_unproven_spec = slot.pod.is_some() && last_good.is_none_or(|good| !slot.runs(good));
    match slot.health {
        Health::Down | Health::NotReading | Health::Stuck if runs_unproven_spec => {
            Some(Precedence::BrokenByRelease)
        }
        Health::Down => Some(Precedence::Down),
        Health::NotReading | Health::Stuck => Some(Precedence::NotReading),
        Health::Available if runs_unproven_spec && last_good.is_some() => Some(Precedence::UnprovenSpec),
        Health::Available if slot.has_backlog => Some(Precedence::HasBacklog),
        Health::Available => Some(Precedence::Healthy),
        Health::Young
        | Health::Unsettled
        | Health::NoProgress
        | Health::ReadingUnknown
        | Health::ProgressUnknown => None,
    }
}
