//! What a run has dealt and measured, and its report.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use jiff::{SignedDuration, Timestamp};

use crate::{
    consumer::ROLES,
    faults::Fault,
    verdict::{Spell, USUAL_WAIT},
};

/// Each longer spell is listed, so that it can be found in the logs.
const LISTED_FROM: SignedDuration = SignedDuration::from_secs(10);

#[derive(Default)]
pub(crate) struct Record {
    /// By when each began.
    pub faults: BTreeMap<Timestamp, Fault>,
    /// The size of each program, after each fault of the last part of the run.
    pub footprints: BTreeMap<&'static str, Vec<f64>>,
    /// The longest time for which a partition went unread, by the fault in which that began and by the consumer's role.
    longest: BTreeMap<(Fault, &'static str), SignedDuration>,
}

impl Record {
    pub(crate) fn note_spell(&mut self, role: &'static str, Spell { partition, from, length }: Spell) {
        let Some((_, &fault)) = self.faults.range(..=from).next_back() else { return };
        if length > LISTED_FROM {
            println!(
                "  {partition} went unread for {:.1} s from {from:.1}, in {fault:?}",
                length.as_secs_f64()
            );
        }
        let known = self.longest.entry((fault, role)).or_default();
        *known = length.max(*known);
    }

    pub(crate) fn report(&self) -> Result<()> {
        let mut counts = BTreeMap::<Fault, usize>::new();
        self.faults.values().for_each(|fault| *counts.entry(*fault).or_default() += 1);
        println!("{:<24}{}", "Longest unread, in s", ROLES.map(|role| format!("{:>10}", role.name)).concat());
        for (fault, count) in counts {
            let longest = ROLES.map(|role| self.longest.get(&(fault, role.name)).unwrap_or(&USUAL_WAIT));
            let cells = longest.map(|length| format!("{:>10.1}", length.as_secs_f64()));
            println!("{count:>3} {:<20}{}", format!("{fault:?}"), cells.concat());
        }
        for (program, sizes) in &self.footprints {
            let (first, last) = (sizes.first().unwrap_or(&0.0), sizes.last().unwrap_or(&0.0));
            println!("{program} went from {first:.1} to {last:.1} MiB over the last {} faults", sizes.len());
            ensure!(*last <= first * 1.2, "its memory is not flat");
        }
        Ok(())
    }
}
