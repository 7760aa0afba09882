//! What the stored offsets say of each pod, for `waitForProgress`.

use std::collections::HashMap;

use jiff::Timestamp;
use weir_shared::consumer::ProgressCheck;

use super::{
    health::Health,
    readers::{Readers, Subscribed},
};
use crate::{
    monitor::{
        proof::HANDOVER,
        target::Tenure,
        view::{Figures, Subscriptions, View},
    },
    objects::Pod,
    requeue::after,
};

/// Ordered from the best. A pod has the worst of its partitions'.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    #[default]
    Handling,
    /// The offsets cannot be read, or may not be the ones that the program goes by.
    Unknown,
    Waiting,
    Stuck,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Finding {
    pub verdict: Verdict,
    pub has_backlog: bool,
    /// Whether the stored offset has risen in its reader's time.
    pub has_risen: bool,
    is_unmeasured: bool,
}

impl Finding {
    fn and(self, other: Self) -> Self {
        Self {
            verdict: self.verdict.max(other.verdict),
            has_backlog: self.has_backlog || other.has_backlog,
            has_risen: self.has_risen || other.has_risen,
            is_unmeasured: self.is_unmeasured || other.is_unmeasured,
        }
    }
}

pub(crate) struct Evidence<'a> {
    /// Of the partitions that each pod reads, by its number.
    own: HashMap<u32, Finding>,
    /// Of the partitions that no Balanced pod is known to read, which count for each.
    unclaimed: Finding,
    /// Absent under PerPartition.
    last_subscribed: Option<HashMap<u32, Timestamp>>,
    /// Present if a new pod must subscribe, and `waitForReader` does not see to that.
    readers: Option<&'a Readers<'a>>,
    is_list_pending: bool,
}

pub(crate) struct Inputs<'a> {
    pub view: &'a View,
    pub tenures: &'a [Option<Tenure>],
    pub readers: &'a Readers<'a>,
    pub partitions: usize,
    pub tolerance: u64,
    pub is_balanced: bool,
    /// The pods subscribe under another name, or with a filter, or the program has yet to store.
    pub is_doubtful: bool,
    /// Absent if `waitForProgress` is written out, and so waits for what is unknown too.
    pub check: Option<&'a ProgressCheck>,
}

impl<'a> Inputs<'a> {
    /// Nothing, if no partition counts. The pods are then judged as without `waitForProgress`.
    pub(crate) fn weigh(&self) -> Option<Evidence<'a>> {
        let mut counted = (0..).take(self.partitions).filter(|position| self.counts(*position)).peekable();
        counted.peek()?;
        let (mut own, mut unclaimed) = (HashMap::<u32, Finding>::new(), Finding::default());
        for position in counted {
            let tenure = self.tenures.get(position as usize).copied().flatten();
            let found = self.finding(self.view.figures(position), tenure);
            let reader =
                if self.is_balanced { tenure.and_then(|it| Some(it.pod?.0)) } else { Some(position) };
            let total = reader.map_or(&mut unclaimed, |number| own.entry(number).or_default());
            *total = total.and(found);
            // A pod that takes over may get any partition.
            if self.is_balanced && found.is_unmeasured {
                unclaimed = unclaimed.and(found);
            }
        }
        Some(Evidence {
            own,
            unclaimed,
            last_subscribed: self.is_balanced.then(|| self.readers.last_subscribed()),
            readers: self.check.is_some_and(|check| check.needs_reader).then_some(self.readers),
            is_list_pending: self.is_list_pending(),
        })
    }

    fn is_list_pending(&self) -> bool {
        self.view.subscriptions == Subscriptions::Pending
    }

    fn counts(&self, position: u32) -> bool {
        let Some(check) = self.check else { return true };
        // Only the subscriptions tell which Balanced pod has stored.
        let is_reader_unknown = self.is_balanced && self.tenures.is_empty() && !self.is_list_pending();
        !self.is_doubtful
            && !is_reader_unknown
            && !matches!(self.view.figures(position), Figures::Unknown(_))
            && !check.excused_partitions.0.contains(&position)
    }

    fn finding(&self, figures: &Figures, tenure: Option<Tenure>) -> Finding {
        let Some(measure) = figures.confirmed() else {
            // A reader that has been proved stays so while a poll or two fail, and no other is.
            let last =
                figures.latest().filter(|last| tenure.is_some() && last.proven == tenure && !last.is_stuck());
            return Finding {
                verdict: if last.is_some() { Verdict::Handling } else { Verdict::Unknown },
                has_backlog: last.is_some_and(|last| !last.backlog.is_within(self.tolerance)),
                has_risen: last.is_some_and(|last| last.has_risen),
                is_unmeasured: true,
            };
        };
        let has_backlog = !measure.backlog.is_within(self.tolerance);
        let is_proven = if tenure.is_some() { measure.proven == tenure } else { !has_backlog };
        let verdict = match is_proven && !measure.is_stuck() {
            true => Verdict::Handling,
            false if self.is_doubtful && has_backlog => Verdict::Unknown,
            false if measure.is_stuck() => Verdict::Stuck,
            false => Verdict::Waiting,
        };
        let has_risen = tenure.is_some() && is_proven && measure.has_risen;
        Finding { verdict, has_backlog, has_risen, is_unmeasured: false }
    }
}

impl Evidence<'_> {
    /// By the partitions that are known to be its own.
    pub(crate) fn of(&self, pod: &Pod) -> Finding {
        self.own.get(&pod.number).copied().unwrap_or_default()
    }

    /// By every partition that may be its own.
    pub(crate) fn at_worst(&self, pod: &Pod) -> Verdict {
        self.of(pod).and(self.unclaimed).verdict
    }

    pub(crate) fn is_unmeasured(&self, pod: &Pod) -> bool {
        self.of(pod).and(self.unclaimed).is_unmeasured
    }

    /// Its health, if it should have subscribed and is not known to have. On a quiet stream nothing else would show that.
    pub(crate) fn missing_reader(&self, pod: &Pod, partition: Option<&str>) -> Option<Health> {
        let is_judged = partition.is_none() || self.own.contains_key(&pod.number);
        if !is_judged || self.of(pod).has_risen {
            return None;
        }
        match self.readers?.subscribed(pod, partition) {
            Subscribed::No => Some(Health::NotReading),
            Subscribed::Unknown if self.is_list_pending => Some(Health::ReadingUnknown),
            Subscribed::Unknown | Subscribed::IfStillThere(_) | Subscribed::Yes => None,
        }
    }

    /// Until then a Balanced pod may yet be given partitions.
    pub(crate) fn handover_ends(&self, pod: &Pod) -> Option<Timestamp> {
        let subscribed = self.last_subscribed.as_ref()?.get(&pod.number).copied();
        Some(after(subscribed.or(pod.ready_since)?, HANDOVER))
    }
}
