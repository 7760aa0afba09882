//! What the stored offsets say of each pod, for `waitForProgress`.

use std::collections::HashMap;

use jiff::Timestamp;
use weir_shared::consumer::ProgressCheck;

use super::readers::Readers;
use crate::{
    consumer::{context::Context, input::Pod},
    driver::after,
    monitor::{
        proof::HANDOVER,
        target::ActiveReader,
        view::{Figures, Subscriptions},
    },
};

/// What a partition shows of its reader, ordered from the best. A pod has the worst of its partitions'.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Showing {
    #[default]
    Handling,
    /// The offsets cannot be read, or may not be the ones that the program goes by.
    Unknown,
    Waiting,
    Stuck,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Finding {
    pub showing: Showing,
    pub has_backlog: bool,
    /// Whether the stored offset has risen in its reader's time.
    pub has_risen: bool,
    pub has_letter: bool,
    is_unmeasured: bool,
}

impl Finding {
    fn and(self, other: Self) -> Self {
        Self {
            showing: self.showing.max(other.showing),
            has_backlog: self.has_backlog || other.has_backlog,
            has_risen: self.has_risen || other.has_risen,
            has_letter: self.has_letter || other.has_letter,
            is_unmeasured: self.is_unmeasured || other.is_unmeasured,
        }
    }
}

pub(crate) struct Evidence {
    /// Of the partitions that each pod reads, by its number.
    own: HashMap<u32, Finding>,
    /// Of the partitions that no pod is known to read, which count for each that may be handed them.
    unclaimed: Finding,
    /// When each pod last subscribed, by its number. Absent unless partitions are handed over.
    last_subscribed: Option<HashMap<u32, Timestamp>>,
    /// Whether a new pod must subscribe, and `waitForReader` does not see to that.
    needs_reader: bool,
}

/// What the evidence is weighed on.
pub(super) struct Scales<'s> {
    pub cx: &'s Context<'s, 's>,
    pub active_readers: &'s [Option<ActiveReader>],
    /// The pods subscribe under another name, or with a filter, or the program has yet to store.
    pub is_doubtful: bool,
    /// Absent if `waitForProgress` is written out, and so waits for what is unknown too.
    pub check: Option<&'s ProgressCheck>,
}

impl Scales<'_> {
    /// Nothing, if no partition counts. The pods are then judged as without `waitForProgress`.
    pub(super) fn weigh(&self, readers: &Readers) -> Option<Evidence> {
        let Context { consumer, topology, assigner, .. } = *self.cx;
        let tolerance = consumer.progress?.tolerance;
        let mut counted = topology.positions().filter(|position| self.counts(*position)).peekable();
        counted.peek()?;
        let mut own = HashMap::<u32, Finding>::new();
        let mut unclaimed = Finding::default();
        for position in counted {
            let reader = self.active_readers.get(position as usize).copied().flatten();
            let found = self.finding(self.cx.figures(position), reader, tolerance);
            let number = assigner.pod_of(position).or_else(|| Some(reader?.pod?.0));
            let total = number.map_or(&mut unclaimed, |number| own.entry(number).or_default());
            *total = total.and(found);
            // A pod that takes over may get any partition.
            if assigner.hands_over() && found.is_unmeasured {
                unclaimed = unclaimed.and(found);
            }
        }
        Some(Evidence {
            own,
            unclaimed,
            last_subscribed: assigner.hands_over().then(|| readers.last_subscribed()),
            needs_reader: self.check.is_some_and(|check| check.needs_reader),
        })
    }

    fn counts(&self, position: u32) -> bool {
        let Some(check) = self.check else { return true };
        // Only the subscriptions tell which Balanced pod has stored.
        let is_reader_unknown =
            self.active_readers.is_empty() && self.cx.snapshot.view.subscriptions != Subscriptions::Pending;
        !self.is_doubtful
            && !is_reader_unknown
            && !matches!(self.cx.figures(position), Figures::Unknown(_))
            && !check.excused_partitions.0.contains(&position)
    }

    fn finding(&self, figures: &Figures, reader: Option<ActiveReader>, tolerance: u64) -> Finding {
        let Some(measure) = figures.confirmed() else {
            // A reader that has been proved stays so while a poll or two fail, and no other is.
            let last =
                figures.latest().filter(|last| reader.is_some() && last.proven == reader && !last.is_stuck());
            return Finding {
                showing: if last.is_some() { Showing::Handling } else { Showing::Unknown },
                has_backlog: last.is_some_and(|last| !last.backlog.is_within(tolerance)),
                has_risen: last.is_some_and(|last| last.has_risen),
                has_letter: false,
                is_unmeasured: true,
            };
        };
        let has_backlog = !measure.backlog.is_within(tolerance);
        let is_proven = if reader.is_some() { measure.proven == reader } else { !has_backlog };
        let showing = match is_proven && !measure.is_stuck() {
            true => Showing::Handling,
            false if self.is_doubtful && has_backlog => Showing::Unknown,
            false if measure.is_stuck() => Showing::Stuck,
            false => Showing::Waiting,
        };
        let has_risen = reader.is_some() && is_proven && measure.has_risen;
        Finding { showing, has_backlog, has_risen, has_letter: measure.has_letter, is_unmeasured: false }
    }
}

impl Evidence {
    /// By the partitions that are known to be its own.
    pub(crate) fn of(&self, pod: &Pod) -> Finding {
        self.own.get(&pod.number).copied().unwrap_or_default()
    }

    /// By every partition that may be its own.
    pub(crate) fn at_worst(&self, pod: &Pod) -> Showing {
        self.of(pod).and(self.unclaimed).showing
    }

    pub(crate) fn is_unmeasured(&self, pod: &Pod) -> bool {
        self.of(pod).and(self.unclaimed).is_unmeasured
    }

    /// Whether the broker must list a subscription of it, as some partition that it may read counts.
    pub(crate) fn must_show_reader(&self, pod: &Pod) -> bool {
        let may_read_any = self.last_subscribed.is_some();
        self.needs_reader && (may_read_any || self.own.contains_key(&pod.number)) && !self.of(pod).has_risen
    }

    /// Until then a Balanced pod may yet be given partitions.
    pub(crate) fn handover_ends(&self, pod: &Pod) -> Option<Timestamp> {
        let subscribed = self.last_subscribed.as_ref()?.get(&pod.number).copied();
        Some(after(subscribed.or(pod.ready_since)?, HANDOVER))
    }
}
