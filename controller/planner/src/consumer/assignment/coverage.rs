//! Which partitions some pods read.

use std::collections::{BTreeSet, HashSet};

use weir_shared::{digest, stream::Topology};

use crate::consumer::input::Pod;

/// The positions of the partitions that these pods may be reading. A Balanced pod reads those that there were when it
/// started. One that tells of no such list, as after the stream was made anew, may read any.
pub(crate) fn read_by<'p>(pods: impl IntoIterator<Item = &'p Pod>, topology: &Topology) -> BTreeSet<u32> {
    let mut reads: HashSet<&str> = pods.into_iter().map(|pod| pod.reads.as_str()).collect();
    if reads.is_empty() {
        return BTreeSet::new();
    }
    let names = Vec::from_iter(topology.partitions());
    let named =
        (0..).zip(&names).filter(|(_, name)| reads.remove(name.as_str())).map(|(position, _)| position);
    let mut positions = BTreeSet::from_iter(named);
    for list in reads.into_iter().filter(|reads| !is_one_partition(reads)) {
        let count = (1..=names.len()).rfind(|count| digest::of_texts(&names[..*count]) == list);
        positions.extend((0..).take(count.unwrap_or(names.len())));
    }
    positions
}

/// The same for one pod, with what it may read later. A Balanced pod whose container restarts finds the partitions that
/// have been added since.
pub(crate) fn within_reach_of(pod: &Pod, topology: &Topology) -> BTreeSet<u32> {
    if hands_over(pod) { topology.positions().collect() } else { read_by([pod], topology) }
}

/// Whether it is a Balanced pod, which may be another consumer's.
pub(crate) fn hands_over(pod: &Pod) -> bool {
    !pod.reads.is_empty() && !is_one_partition(&pod.reads)
}

/// A partition's name has a hyphen, and the hash of a list has none.
fn is_one_partition(reads: &str) -> bool {
    reads.contains('-')
}
