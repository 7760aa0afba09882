//! Finds the names under which programs have stored on a new consumer's stream.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use jiff::SignedDuration;
use parking_lot::Mutex;
use weir_shared::{
    naming::{OWN_NAMES, REDRIVE_SUFFIX},
    partition::Peek,
};

use crate::{
    broker::{Broker, Node, offsets::witness_of},
    monitor::{
        state::Monitor,
        target::Subject,
        view::{Names, OtherName},
    },
};

/// Each costs a call, and the first pods wait for them all.
const MAX_PARTITIONS: usize = 100;
/// Each downloads a chunk. A name that gets none counts as in use.
const MAX_PEEKS: usize = 500;
/// After this the consumer goes on without the names, in time to have its start stored.
const MAX_FAILING: SignedDuration = SignedDuration::from_secs(10);
const ABANDONED_AFTER: SignedDuration = SignedDuration::from_hours(24);

/// By name: each partition on which its program has stored, with the offset.
type Offsets = BTreeMap<String, Vec<(String, u64)>>;

pub(super) async fn list(monitor: &Mutex<Monitor>, broker: &impl Broker, subject: &Arc<Subject>) {
    let began = broker.now();
    let names = match offsets_of_others(broker, subject).await {
        Ok(None) => Some(Names::Own),
        Ok(Some(offsets)) => {
            let followed = monitor.lock().names_on(&subject.stream);
            Some(Names::Others(Arc::new(describe(broker, &offsets, &followed).await)))
        }
        Err(_) => None,
    };
    let mut monitor = monitor.lock();
    let Some(follower) = monitor.follower(subject) else { return };
    let names = names.or_else(|| {
        let failing_since = *follower.names_failing_since.get_or_insert(began);
        (broker.now().duration_since(failing_since) >= MAX_FAILING).then(|| Names::Others(Arc::default()))
    });
    if let Some(names) = names {
        follower.view.names = names;
        monitor.tell(&subject.consumer);
    }
}

/// Nothing, if the subject's own name has an offset.
async fn offsets_of_others(broker: &impl Broker, subject: &Subject) -> Result<Option<Offsets>, String> {
    let mut found = Offsets::new();
    for partition in Vec::from_iter(subject.topology.partitions().take(MAX_PARTITIONS)) {
        let offsets = broker.all_offsets(&partition).await?;
        if offsets.contains_key(&subject.name) {
            return Ok(None);
        }
        for (name, offset) in &offsets {
            let is_weirs = name.starts_with(OWN_NAMES) || name.ends_with(REDRIVE_SUFFIX);
            if !is_weirs && offsets.get(&witness_of(name)) != Some(offset) {
                found.entry(name.clone()).or_default().push((partition.clone(), *offset));
            }
        }
    }
    Ok(Some(found))
}

/// The names in `followed` are consumers', which are judged by their pod specs alone.
async fn describe(
    broker: &impl Broker,
    offsets: &Offsets,
    followed: &HashSet<String>,
) -> BTreeMap<String, OtherName> {
    let mut names = BTreeMap::from_iter(offsets.keys().map(|name| (name.clone(), OtherName::default())));
    let (mut places, mut peeks) = (Vec::new(), Vec::new());
    for (name, offsets) in offsets {
        for (stream, offset) in offsets {
            if !followed.contains(name) {
                places.push((name.as_str(), stream.as_str()));
                peeks.push((stream.as_str(), Peek::Offset(offset.saturating_add(1))));
            }
        }
    }
    if places.is_empty() {
        return names;
    }
    // Whatever the broker cannot tell leaves a name looking like a predecessor, which is the safer mistake.
    for row in broker.subscriptions(&places).await.unwrap_or_default() {
        if let Some(other) = row.name.and_then(|name| names.get_mut(&name)) {
            other.is_read = true;
        }
    }
    peeks.truncate(MAX_PEEKS);
    let oldest_unhandled = async { broker.dial().await?.peek(&peeks).await };
    for ((name, _), chunk) in places.iter().zip(oldest_unhandled.await.unwrap_or_default()) {
        if let (Some(other), Ok(Some(chunk))) = (names.get_mut(*name), chunk) {
            other.is_abandoned |= broker.now().duration_since(chunk.written_at) >= ABANDONED_AFTER;
        }
    }
    names
}
