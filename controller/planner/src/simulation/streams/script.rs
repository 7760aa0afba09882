//! What people and bad luck do to a SuperStream.

use std::collections::VecDeque;

use fastrand::Rng;
use weir_shared::stream::DeletionPolicy;

#[derive(Clone, Copy, Debug)]
pub(super) enum Event {
    Publish,
    Grow,
    RestartProducers,
    /// In GiB.
    LimitSize(Option<u8>),
    /// Whether a consumer has unhandled messages.
    SetBacklog(bool),
    SetPolicy(DeletionPolicy),
    /// Points the reference to this Secret.
    Refer(&'static str),
    CutNodeOff,
    /// It lacks the partitions from this position on.
    RejoinNode(usize),
    MendNode,
    LosePartition(usize),
    /// Someone else deletes the partition, makes it anew and publishes to it.
    RemakePartition(usize),
    Delete,
}

/// The first two lead to the broker that holds the messages.
pub(super) const SECRETS: [&str; 3] = ["broker", "same-broker", "other-broker"];

pub(super) fn of(rng: &mut Rng) -> VecDeque<Event> {
    let mut script = VecDeque::from([Event::Publish]);
    for _ in 0..rng.usize(3..10) {
        script.push_back(any(rng));
    }
    if rng.u8(..3) > 0 {
        script.extend([Event::Publish, Event::Delete, any(rng), Event::SetPolicy(DeletionPolicy::Retain)]);
    }
    script
}

fn any(rng: &mut Rng) -> Event {
    match rng.u8(..20) {
        0 | 1 => Event::Publish,
        2..=4 => Event::Grow,
        5 => Event::RestartProducers,
        6..=8 => Event::LimitSize(rng.choice([None, Some(1), Some(2), Some(3)]).flatten()),
        9 => Event::SetBacklog(rng.bool()),
        10 => Event::SetPolicy(if rng.bool() { DeletionPolicy::Delete } else { DeletionPolicy::Retain }),
        11 => Event::Refer(SECRETS[rng.usize(..3)]),
        12..=14 => Event::CutNodeOff,
        15 | 16 => Event::RejoinNode(rng.usize(..3)),
        17 => Event::MendNode,
        18 => Event::LosePartition(rng.usize(..2)),
        _ => Event::RemakePartition(rng.usize(..2)),
    }
}
