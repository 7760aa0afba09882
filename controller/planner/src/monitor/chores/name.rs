//! Warns of a new consumer whose name has no stored offset where other names have.

use std::{collections::BTreeSet, sync::Arc};

use parking_lot::Mutex;
use weir_shared::{
    event::Event,
    fault::{quote, some_of},
    naming::OWN_NAMES,
    reason::Reason,
};

use crate::{
    broker::Broker,
    monitor::{state::Monitor, target::Subject},
};

/// Enough to tell a new consumer name from a mistyped one, without a call for each of 1000 partitions.
const PARTITIONS_SAMPLED: usize = 8;

pub(super) async fn check(monitor: &Mutex<Monitor>, broker: &impl Broker, subject: &Arc<Subject>) {
    let names = names_with_offsets(broker, subject).await;
    let mut monitor = monitor.lock();
    let Some(follower) = monitor.follower(subject) else { return };
    follower.name_checks_left = if names.is_ok() { 0 } else { follower.name_checks_left.saturating_sub(1) };
    if let Some(names) = names.ok().filter(|names| !names.is_empty() && !names.contains(&subject.name)) {
        let message = format!(
            "the consumer name {} has no stored offset, while {} has. If this consumer is to carry on from there, \
             create it anew with that consumerName: otherwise it skips or replays the backlog",
            quote(&subject.name),
            some_of(names.iter().map(|name| quote(name)))
        );
        monitor.record(subject, Event::warning(Reason::NoStoredOffset, message));
    }
}

async fn names_with_offsets(broker: &impl Broker, subject: &Subject) -> Result<BTreeSet<String>, String> {
    let mut names = BTreeSet::new();
    for partition in Vec::from_iter(subject.topology.partitions().take(PARTITIONS_SAMPLED)) {
        names.extend(broker.names_with_offsets(&partition).await?);
    }
    names.retain(|name| !name.starts_with(OWN_NAMES));
    Ok(names)
}
