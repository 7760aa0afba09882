//! Which slots an update moves next. Two limits gate the stopping of pods; nothing gates their starting.

use weir_shared::consumer::Strategy;

use super::{Answers, Pod, Question, Start, health::Health, release::Release, slots::Slot};

/// Which slots go first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    /// Left broken by an earlier release: a fix or a revert must reach these before its limit is used up.
    BrokenByRelease,
    Down,
    NotReading,
    Healthy,
}

pub struct Limits<'r> {
    pub strategy: &'r Strategy,
    pub release: &'r Release,
    /// Whether the update group lets Ready pods be stopped.
    pub has_turn: bool,
}

/// The slots to move now. `is_stranded` tells of an empty slot that cannot start on the last good spec.
pub fn choose<'s, 'a>(
    slots: &[(&'s Slot<'a>, Health)],
    limits: &Limits,
    is_stranded: impl Fn(&Slot) -> bool,
) -> Vec<&'s Slot<'a>> {
    let limit = limits.strategy.limit(slots.len());
    let unavailable_slots = || slots.iter().filter(|(_, health)| *health != Health::Available);
    let mut unproven = unavailable_slots().filter(|(slot, _)| limits.release.has_moved(slot)).count();
    let mut unavailable = unavailable_slots().count();
    let mut down = slots.iter().filter(|(_, health)| *health == Health::Down).count();

    let mut candidates: Vec<_> = slots
        .iter()
        .filter(|(slot, _)| slot.outdated_pod().is_some() || is_stranded(slot))
        .filter_map(|(slot, health)| Some((precedence(slot, *health)?, *slot, *health)))
        .collect();
    candidates.sort_by_key(|(precedence, slot, _)| (*precedence, slot.number));

    let mut chosen = Vec::new();
    for (_, slot, health) in candidates {
        let is_spare = match health {
            Health::Down => true,
            // Already counted as unavailable, so that count would keep a fix from ever reaching it.
            Health::NotReading => limits.has_turn && down < limit,
            _ => limits.has_turn && unavailable < limit,
        };
        if is_spare && unproven < limit {
            unproven += 1;
            down += usize::from(health != Health::Down);
            unavailable += usize::from(health == Health::Available);
            chosen.push(slot);
        }
    }
    chosen
}

fn precedence(slot: &Slot, health: Health) -> Option<Precedence> {
    let is_last_good = |pod: &Pod| slot.last_good.as_ref().is_some_and(|good| good.revision == pod.revision);
    match health {
        Health::Down | Health::NotReading if slot.pod.is_some_and(|pod| !is_last_good(pod)) => {
            Some(Precedence::BrokenByRelease)
        }
        Health::Down => Some(Precedence::Down),
        Health::NotReading => Some(Precedence::NotReading),
        Health::Available => Some(Precedence::Healthy),
        Health::Young | Health::ReadingUnknown => None,
    }
}

/// The API server's first refusal of a successor to the `chosen` slots' pods, with its number.
pub fn refusal<'a>(chosen: &[&Slot<'a>], answers: &Answers) -> Result<Option<(u32, String)>, Question<'a>> {
    let untried = chosen.iter().filter(|slot| !answers.dry_runs.contains_key(&slot.number));
    let untried: Vec<_> =
        untried.map(|slot| Start { number: slot.number, template: slot.wanted.clone() }).collect();
    if !untried.is_empty() {
        return Err(Question::DryRuns(untried));
    }
    Ok(chosen.iter().find_map(|slot| Some((slot.number, answers.dry_runs.get(&slot.number)?.clone().err()?))))
}
