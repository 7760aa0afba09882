//! `growth: Auto`: the record of each growth, by which consumers find a new partition's parent.
//!
//! Each partition that such a growth adds bears an argument. A SuperStream that is restored without its status finds its
//! growths again by that.

use std::collections::BTreeMap;

use weir_shared::stream::{AutoGrowth, Growth};

use super::{growth::bound_count, inputs::Context};

/// The number of partitions before the growth.
pub(super) const ARGUMENT: &str = "x-weir-added-to";

/// The value of that argument for a partition that is declared now, if a growth adds it or has added it.
pub(super) fn added_to(cx: Context, position: usize) -> Option<usize> {
    let Context { stream, status, .. } = cx;
    if position < status.partitions.len() {
        let is_its_own = |growth: &&AutoGrowth| growth.children().any(|child| child as usize == position);
        return status.growths.iter().find(is_its_own).map(|growth| growth.children().start as usize);
    }
    // What an adopted or restored super stream has bound, producers have used.
    let before = if status.partitions.is_empty() { bound_count(cx) } else { status.partitions.len() };
    (stream.growth == Growth::Auto && (1..=position).contains(&before)).then_some(before)
}

/// The growths that go with the super stream as it is about to be confirmed.
pub(super) fn growths(Context { stream, status, observed, .. }: Context) -> Vec<AutoGrowth> {
    let (confirmed, count) = (status.partitions.len(), stream.topology.routing_keys.len());
    if stream.growth == Growth::Unordered || confirmed == count {
        return status.growths.clone();
    }
    // By the count before each growth, the count after it.
    let mut ends = BTreeMap::new();
    for (position, name) in stream.topology.partitions().enumerate().skip(confirmed) {
        let marked = observed.queues.get(&name).and_then(|queue| queue.arguments.get(ARGUMENT)?.as_u64());
        let marked =
            marked.and_then(|from| usize::try_from(from).ok()).filter(|from| (1..=position).contains(from));
        // An application may have added the partition itself.
        let unmarked = (stream.growth == Growth::Auto && confirmed > 0).then_some(confirmed);
        ends.extend(marked.or(unmarked).map(|from| (from, position + 1)));
    }
    let added = ends
        .into_iter()
        .filter_map(|(from, to)| Some(AutoGrowth { from: from.try_into().ok()?, to: to.try_into().ok()? }));
    status.growths.iter().copied().chain(added).collect()
}
