//! How often each interesting thing happened, so that a history generator gone tame fails too.

use std::collections::BTreeMap;

use weir_shared::reason::Reason;

const HAPPENINGS: &[&str] = &[
    "adoption",
    "bad pod",
    "bad pod held",
    "bad pod resumed",
    "barrier let go",
    "barrier passed",
    "barrier passed by retention",
    "barrier passed through an empty parent",
    "barrier restored",
    "barrier skipped",
    "canary in a group",
    "canary stop",
    "child held until its parent caught up",
    "child let go out of order",
    "claim started",
    "crash",
    "crash at a barrier",
    "deadline resting for a stop",
    "earlier revision kept",
    "failed write",
    "failure reported",
    "grouped stop",
    "healthy stop",
    "held stop",
    "last good start",
    "late write",
    "lost reply",
    "override started",
    "partition excused",
    "partition taken over from a namesake",
    "pass at its wake-up",
    "pod beside a Balanced namesake's",
    "probation awaited",
    "progress awaited",
    "progress awaited by default",
    "progress unknown",
    "promoted by hand",
    "promoted by time",
    "proof between polls",
    "refusal",
    "release at a barrier",
    "renewal",
    "reset at a barrier",
    "reset completed",
    "reset deleted while storing",
    "reset during a release",
    "reset failed",
    "reset reported a failed call while storing",
    "restart",
    "rolled back",
    "scale down",
    "scale from zero",
    "scale to zero",
    "scale up",
    "second growth at a barrier",
    "shared name reported",
    "sleep checked",
    "spec started at once",
    "stale pass",
    "start from cached pods",
    "start missed",
    "start stored",
    "start stored at the end",
    "start stored for a later pod",
    "stop for new contents",
    "store on a node that is cut off",
    "stuck reported",
    "successor stalled",
    "tighter retention would apply",
    "tighter retention would wait",
    "unknown checked",
];

const CHECKED: &str = "write checked";
const EXCUSED: &str = "write excused";
const MAX_PERCENT_EXCUSED: usize = 15;
const BLOCKED_CANARY: &str = "blocked canary promoted";

/// Each of these must meet a release in each of the [`HOLDS`].
const EVENTS: [&str; 10] = [
    "OnDelete",
    "changed stream",
    "crash",
    "eviction",
    "new release",
    "reset",
    "rotation",
    "scale-in",
    "silent broker",
    "suspension",
];
pub(crate) const HOLDS: [Reason; 3] = [Reason::CanaryHolding, Reason::Paused, Reason::RolledBack];

/// By what happened, and by the position of the hold that it met, if that is counted.
#[derive(Default)]
pub(crate) struct Tally(BTreeMap<(&'static str, Option<usize>), usize>);

impl Tally {
    pub(crate) fn count(&mut self, happening: &'static str, did_happen: bool) {
        assert!(HAPPENINGS.contains(&happening), "{happening} has no floor");
        *self.0.entry((happening, None)).or_default() += usize::from(did_happen);
    }

    pub(crate) fn note_check(&mut self, is_excused: bool) {
        *self.0.entry((if is_excused { EXCUSED } else { CHECKED }, None)).or_default() += 1;
    }

    pub(crate) fn note_blocked_canary(&mut self) {
        *self.0.entry((BLOCKED_CANARY, None)).or_default() += 1;
    }

    pub(crate) fn meet(&mut self, event: &'static str, hold: usize) {
        assert!(EVENTS.contains(&event), "{event} has no floor");
        *self.0.entry((event, Some(hold))).or_default() += 1;
    }

    /// A meeting needs two things at once, so its floor is a twentieth.
    pub(crate) fn assert_each_happened(&self, floor: usize) {
        println!("{:?}", self.0);
        let times = |what, hold| self.0.get(&(what, hold)).copied().unwrap_or(0);
        let rare = Vec::from_iter(HAPPENINGS.iter().filter(|happening| times(happening, None) < floor));
        assert!(rare.is_empty(), "fewer than {floor} of {rare:?}");
        let (excused, checked) = (times(EXCUSED, None), times(CHECKED, None));
        assert!(
            excused * 100 <= (excused + checked) * MAX_PERCENT_EXCUSED,
            "{excused} writes were excused, for {checked}"
        );
        let blocked = times(BLOCKED_CANARY, None);
        assert!(blocked <= floor, "{blocked} canaries had to be promoted by hand");
        for (hold, reason) in HOLDS.iter().enumerate() {
            for event in EVENTS {
                assert!(
                    times(event, Some(hold)) >= floor / 20,
                    "only {} of {event} under {reason:?}",
                    times(event, Some(hold))
                );
            }
        }
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        let mut sum = Self::default();
        for (happening, times) in tallies.flat_map(|tally| tally.0) {
            *sum.0.entry(happening).or_default() += times;
        }
        sum
    }
}
