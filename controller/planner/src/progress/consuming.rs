//! The condition `Consuming`.

use weir_shared::{
    condition::{Verdict, Why},
    fault::{some_of, word},
    reason::Reason,
};

use super::partition::PartitionState;

/// The `Consuming` condition. The error is why the broker cannot tell.
pub(crate) fn consuming(partitions: &Result<Vec<PartitionState>, &str>) -> Verdict {
    let partitions = match partitions {
        Ok(partitions) => partitions,
        Err(remedy) => return Verdict::unknown(Why::new(Reason::StatsUnavailable, remedy)),
    };
    let unread = names(partitions.iter().filter(|partition| partition.active_readers == 0));
    if !unread.is_empty() {
        let advice = "check the pods' logs, and that they subscribe under the consumer name";
        return Verdict::no(Why::new(Reason::NoReader, format!("nobody reads {unread}: {advice}")));
    }
    let contested = names(partitions.iter().filter(|partition| partition.active_readers > 1));
    if !contested.is_empty() {
        let advice =
            "stop the other program that uses this consumer name, or subscribe as a single active consumer";
        let message = format!("several readers are active on {contested}: {advice}");
        return Verdict::no(Why::new(Reason::SeveralReaders, message));
    }
    Verdict::yes(Why::new(Reason::AllPartitionsRead, "the broker shows one active reader on every partition"))
}

fn names<'p>(partitions: impl Iterator<Item = &'p PartitionState>) -> String {
    some_of(partitions.map(|partition| match &partition.pod {
        Some(pod) => format!("{} (pod {pod})", word(&partition.name)),
        None => word(&partition.name),
    }))
}
