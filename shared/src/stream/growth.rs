//! The rules for adding partitions, and for changing `growth`.

use super::{rules::MAX_PARTITIONS, spec::Growth, validated::Stream};
use crate::{fault::Findings, naming::PRODUCERS_RESTARTED_ANNOTATION};

/// What the stored object says of its growth.
#[derive(Clone, Copy, Default)]
pub(super) struct Before {
    pub growth: Growth,
    /// The number of partitions that the broker has confirmed.
    pub confirmed: Option<usize>,
    /// Whether an earlier growth waits for the producers.
    pub is_waiting: bool,
}

/// An edit that keeps the partitions that there were.
pub(super) struct Change {
    pub before: Before,
    pub growth: Growth,
    pub from: usize,
    pub to: usize,
    pub reserves_first_offsets: bool,
    /// The one that sets the count.
    pub field: &'static str,
}

impl Change {
    pub(crate) fn check(&self, findings: &mut Findings) {
        // The stored spec may be ahead of the broker, and producers may have seen either count.
        let mut counts = [self.from].into_iter().chain(self.before.confirmed);
        let (to, is_ordered) = (self.to, self.growth == Growth::Ordered);
        let Some(count) = counts.find(|count| is_ordered && !to.is_multiple_of(*count)) else { return };
        let next = to.next_multiple_of(count);
        let way_out =
            if next <= MAX_PARTITIONS as usize { format!("grow to {next}") } else { format!("keep {count}") };
        let message = format!(
            "{to} partitions is not a multiple of {count}, so keys would move between the old ones, and growth: Ordered \
             could not keep their order: {way_out}, or set growth: Unordered"
        );
        findings.deny(self.field, message);
    }

    pub(crate) fn warn(&self, findings: &mut Findings) {
        let Self { before, growth, from, to, field, reserves_first_offsets } = *self;
        if (before.growth, growth) == (Growth::Ordered, Growth::Unordered) {
            let message = "Unordered removes the barriers of every earlier growth: each partition that is held gets its pod \
                           at once, and the order of its keys is not kept";
            findings.warn("spec.growth", message);
        }
        if from == to || findings.denies(field) {
            return;
        }
        if growth == Growth::Ordered && !reserves_first_offsets {
            let message = "is false, so no start can be stored for a consumer that comes after the new partitions' first \
                           messages: a program that starts at `next` would skip all that arrives while it is held";
            findings.warn("spec.reserveFirstOffsets", message);
        }
        let cost = match growth {
            Growth::Auto if to.is_multiple_of(from) => {
                "; a PerPartition consumer that is behind handles their older messages first, and growth: Ordered keeps \
                 their order in every case; restart producers, as they cache the partition list"
            }
            Growth::Auto => {
                ", whose order is lost for a consumer that is behind: doubling the count keeps it, as does growth: \
                 Ordered; restart producers, as they cache the partition list"
            }
            Growth::Unordered => {
                ", whose order is lost across the change; restart producers, as they cache the partition list"
            }
            Growth::Ordered if before.is_waiting => {
                ", and waits for the earlier growth: finish that with `kubectl weir finish-growth`, and then restart the \
                 producers once more"
            }
            Growth::Ordered => {
                "; to keep their order, wait for the new partitions, stop every producer, start them again, and run \
                 `kubectl weir finish-growth`. A rolling restart breaks the order"
            }
        };
        let moved = percent_moved(from, to);
        findings.warn(
            field,
            format!("growing from {from} to {to} partitions moves {moved}% of hashed keys{cost}"),
        );
    }
}

/// `restarted_on` is the value of the new object's `weir.dev/producers-restarted`.
pub(super) fn check_word(old: &Stream, new: &Stream, restarted_on: &str, findings: &mut Findings) {
    let (from, to) = (old.topology.routing_keys.len(), new.topology.routing_keys.len());
    if new.growth == Growth::Ordered && to > from && restarted_on.trim() == to.to_string() {
        let message = format!(
            "{PRODUCERS_RESTARTED_ANNOTATION} holds {to}, but no producer can have restarted on partitions that are yet to \
             be made: remove it, grow, restart the producers, and run `kubectl weir finish-growth`"
        );
        findings.deny("metadata.annotations", message);
    }
}

/// A hash keeps its partition when it leaves the same remainder by both counts: one in `to / gcd` does.
fn percent_moved(from: usize, to: usize) -> usize {
    let gcd = (1..=from).rev().find(|n| from.is_multiple_of(*n) && to.is_multiple_of(*n)).unwrap_or(1);
    (100 * (to - gcd) + to / 2) / to
}

#[cfg(test)]
mod tests {
    use super::percent_moved;

    #[test]
    fn the_share_that_moves_equals_a_count_over_all_hashes() {
        for (from, to) in [(3, 4), (4, 8), (1, 2), (6, 9), (10, 11)] {
            let hashes = from * to;
            let moved = (0..hashes).filter(|hash| hash % from != hash % to).count();
            assert_eq!(percent_moved(from, to), (100.0 * moved as f64 / hashes as f64).round() as usize);
        }
    }
}
