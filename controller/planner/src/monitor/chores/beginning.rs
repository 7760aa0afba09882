//! Looks for proof that a program which got no start has begun at the first message all the same.

use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use weir_shared::partition::{Chunk, Peek};

use crate::{
    broker::{Broker, Node},
    monitor::{state::Monitor, target::Subject},
};

pub(super) async fn check(monitor: &Mutex<Monitor>, broker: &impl Broker, subject: &Arc<Subject>) {
    let found = monitor.lock().follower(subject).and_then(|follower| {
        let (_, missed_at) = follower.target.watch.as_ref()?.missed_starts.as_ref()?;
        Some((follower.beginnings_to_check(), *missed_at))
    });
    let Some((due, missed_at)) = found else { return };
    let streams = Vec::from_iter(subject.topology.partitions());
    let mut peeks = Vec::new();
    for (position, stored, _) in &due {
        let stream = streams.get(*position as usize).map_or("", String::as_str);
        peeks.extend([(stream, Peek::Offset(0)), (stream, Peek::Offset(stored.unwrap_or(0)))]);
    }
    // Without an answer this is tried again.
    let Ok(chunks) = async { broker.dial().await?.peek(&peeks).await }.await else { return };

    let mut monitor = monitor.lock();
    let Some(follower) = monitor.follower(subject) else { return };
    let before = follower.view.begun_at_first.len();
    for ((position, stored, read_since), chunks) in due.into_iter().zip(chunks.as_chunks().0) {
        let [Ok(first), Ok(at_stored)] = *chunks else { continue };
        if has_missed_nothing(first, stored.zip(at_stored), read_since, missed_at) {
            Arc::make_mut(&mut follower.view.begun_at_first).insert(position);
        } else {
            follower.doubted_beginnings.insert(position, stored);
        }
    }
    if follower.view.begun_at_first.len() != before {
        monitor.tell(&subject.consumer);
    }
}

/// `stored` has the stored offset, and the first chunk of messages from there on.
fn has_missed_nothing(
    first: Option<Chunk>,
    stored: Option<(u64, Chunk)>,
    read_since: Option<Timestamp>,
    missed_at: Timestamp,
) -> bool {
    let Some(first) = first else { return true };
    let was_there_first = read_since.is_some_and(|since| since < first.written_at);
    // A program that begins at `next` never stores the offset of a message that is older than its pod.
    was_there_first
        || stored.is_some_and(|(offset, chunk)| offset <= first.first || chunk.written_at < missed_at)
}
