//! Which slots a release moves next.
//!
//! `maxUnavailable` sets two limits. A healthy pod is stopped only while fewer slots than that are unavailable.
//! No slot is moved while that many of the moved ones have yet to become available.

use jiff::{SignedDuration, Timestamp};
use weir_shared::consumer::Strategy;

use super::{Release, phase::Phase};
use crate::{
    plan::{Answers, Question, Start, StartCause, Stop, StopCause},
    progress::health::Health,
    requeue::{Requeue, after},
    slots::{outdated, refill, slot::Slot},
    state::{Backoff, Refusal},
};

/// What made the API server refuse may be put right without any event reaching us.
const DRY_RUN_INTERVAL: SignedDuration = SignedDuration::from_secs(10);

#[derive(Debug, Default)]
pub struct Rollout<'s, 'a> {
    pub moves: Vec<&'s Slot<'a>>,
    /// The number of a slot whose next pod failed its dry run, and the API server's words.
    pub rejection: Option<(u32, String)>,
}

impl<'a> Rollout<'_, 'a> {
    pub fn stops(&self) -> Vec<Stop<'a>> {
        let stop = |slot: &&Slot<'a>| {
            let pod = slot.live_pod()?;
            let change = outdated::explain(pod, &slot.wanted, slot.last_good.as_ref());
            Some(Stop { pod, cause: StopCause::Outdated(change) })
        };
        self.moves.iter().filter_map(stop).collect()
    }
}

/// No slot is moved unless the API server accepts the next pod of every chosen slot in a dry run. There are no
/// `answers` if it cannot be asked.
pub fn plan<'s, 'a>(
    slots: &'s [Slot<'a>],
    strategy: &Strategy,
    release: &Release,
    backoff: &Backoff<u32>,
    answers: Option<&Answers>,
    now: Timestamp,
) -> Result<(Rollout<'s, 'a>, Requeue), Question<'a>> {
    let Some(answers) = answers else { return Ok((Rollout::default(), Requeue::Never)) };
    let moves = choose(slots, strategy, release, backoff);
    let (mut untried, mut rejection) = (Vec::new(), None);
    for Slot { number, wanted, .. } in &moves {
        match answers.dry_runs.get(number) {
            None => {
                untried.push(Start { number: *number, template: wanted.clone(), cause: StartCause::Moved })
            }
            Some(Err(message)) if rejection.is_none() => rejection = Some((*number, message.clone())),
            Some(_) => {}
        }
    }
    if rejection.is_some() {
        return Ok((Rollout { moves: Vec::new(), rejection }, Requeue::At(after(now, DRY_RUN_INTERVAL))));
    }
    if !untried.is_empty() {
        return Err(Question::DryRuns(untried));
    }
    Ok((Rollout { moves, rejection }, Requeue::Never))
}

fn choose<'s, 'a>(
    slots: &'s [Slot<'a>],
    strategy: &Strategy,
    release: &Release,
    backoff: &Backoff<u32>,
) -> Vec<&'s Slot<'a>> {
    let may_stop_ready_pods = match release.phase {
        Phase::Complete | Phase::ScalingIn { .. } => return Vec::new(),
        Phase::Queued(_) | Phase::ClaimingTurn => false,
        Phase::Rolling => true,
    };
    let limit = strategy.limit(slots.len());
    let mut unproven = slots.iter().filter(|slot| !slot.is_available() && release.has_moved(slot)).count();
    let mut unavailable = slots.iter().filter(|slot| !slot.is_available()).count();
    let mut down = slots.iter().filter(|slot| slot.health == Health::Down).count();

    let movable = slots.iter().filter(|slot| slot.is_outdated() || is_stranded(slot, release, backoff));
    let mut candidates: Vec<_> = movable.filter_map(|slot| Some((precedence(slot)?, slot))).collect();
    candidates.sort_by_key(|(precedence, slot)| (*precedence, slot.number));

    let mut chosen = Vec::new();
    for (_, slot) in candidates {
        let can_be_spared = match slot.health {
            Health::Down => true,
            // It already counts as unavailable, so that count would keep a fix from ever reaching it.
            Health::NotReading => may_stop_ready_pods && down < limit,
            _ => may_stop_ready_pods && unavailable < limit,
        };
        if can_be_spared && unproven < limit {
            unproven += 1;
            down += usize::from(slot.health != Health::Down);
            unavailable += usize::from(slot.is_available());
            chosen.push(slot);
        }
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
    Healthy,
}

/// Absent while it is too early to tell whether the slot's pod works.
fn precedence(slot: &Slot) -> Option<Precedence> {
    let last_good = slot.last_good.as_ref().map(|good| &good.revision);
    let runs_unproven_spec = slot.pod.is_some_and(|pod| Some(&pod.revision) != last_good);
    match slot.health {
        Health::Down | Health::NotReading if runs_unproven_spec => Some(Precedence::BrokenByRelease),
        Health::Down => Some(Precedence::Down),
        Health::NotReading => Some(Precedence::NotReading),
        Health::Available => Some(Precedence::Healthy),
        Health::Young | Health::ReadingUnknown => None,
    }
}
