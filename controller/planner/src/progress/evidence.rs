//! What the stored offsets say of each pod, for `waitForProgress`.

use std::collections::HashMap;

use jiff::Timestamp;

use super::readers::Readers;
use crate::{
    monitor::{
        proof::HANDOVER,
        target::Tenure,
        view::{Figures, View},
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
    is_unmeasured: bool,
}

impl Finding {
    fn and(self, other: Self) -> Self {
        Self {
            verdict: self.verdict.max(other.verdict),
            has_backlog: self.has_backlog || other.has_backlog,
            is_unmeasured: self.is_unmeasured || other.is_unmeasured,
        }
    }
}

pub(crate) struct Evidence {
    /// Of the partitions that each pod reads, by its number.
    own: HashMap<u32, Finding>,
    /// Of the partitions that no Balanced pod is known to read, which count for each.
    unclaimed: Finding,
    /// Absent under PerPartition.
    last_subscribed: Option<HashMap<u32, Timestamp>>,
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
}

impl Inputs<'_> {
    pub(crate) fn weigh(&self) -> Evidence {
        let (mut own, mut unclaimed) = (HashMap::<u32, Finding>::new(), Finding::default());
        for (position, index) in (0..).zip(0..self.partitions) {
            let tenure = self.tenures.get(index).copied().flatten();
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
        Evidence { own, unclaimed, last_subscribed: self.is_balanced.then(|| self.readers.last_subscribed()) }
    }

    fn finding(&self, figures: &Figures, tenure: Option<Tenure>) -> Finding {
        let Some(measure) = figures.confirmed() else {
            // A reader that has been proved stays so while a poll or two fail, and no other is.
            let last =
                figures.latest().filter(|last| tenure.is_some() && last.proven == tenure && !last.is_stuck());
            return Finding {
                verdict: if last.is_some() { Verdict::Handling } else { Verdict::Unknown },
                has_backlog: last.is_some_and(|last| !last.backlog.is_within(self.tolerance)),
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
        Finding { verdict, has_backlog, is_unmeasured: false }
    }
}

impl Evidence {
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

    /// Until then a Balanced pod may yet be given partitions.
    pub(crate) fn handover_ends(&self, pod: &Pod) -> Option<Timestamp> {
        let subscribed = self.last_subscribed.as_ref()?.get(&pod.number).copied();
        Some(after(subscribed.or(pod.ready_since)?, HANDOVER))
    }
}
