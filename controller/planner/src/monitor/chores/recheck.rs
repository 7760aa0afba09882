//! Asks the majority about the partitions that have less than they had. Either the nodes that the polls reach are wrong,
//! or the stream was made anew.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::{
    broker::{WritableBroker, current::CurrentNodes, offsets},
    monitor::{state::Monitor, target::Subject},
};

pub(super) async fn recheck(monitor: &Mutex<Monitor>, broker: &impl WritableBroker, subject: &Arc<Subject>) {
    // The memories are taken first, as a poll may add to them what is newer than the majority's answer.
    let mut doubted = Vec::new();
    if let Some(follower) = monitor.lock().follower(subject) {
        for (index, track) in (0..).zip(&follower.tracks) {
            doubted.extend(track.doubted_memory().map(|memory| (index, track.stream.clone(), memory)));
        }
    }
    let mut streams = Vec::new();
    for (_, stream, _) in &doubted {
        streams.push(stream.as_str());
    }
    // Without an answer the partitions stay unconfirmed, and this is tried again.
    let Ok(mut nodes) = CurrentNodes::confirmed(broker, &streams).await else { return };
    let Ok(positions) = offsets::positions(&mut nodes, &subject.name, &streams).await else { return };

    let mut monitor = monitor.lock();
    let Some(follower) = monitor.follower(subject) else { return };
    for ((index, stream, memory), position) in doubted.iter().zip(positions) {
        if position.is_ok_and(|position| memory.is_of_another_stream(position))
            && let Some((track, watch)) = follower.track(*index)
        {
            tracing::warn!(object = %subject.consumer, partition = stream, "the partition was made anew");
            track.begin_anew(watch, broker.now());
        }
    }
}
