//! Puts the barriers into words.

use std::collections::BTreeMap;

use weir_shared::{
    condition::Why,
    consumer::{AwaitedParent, Consumer, StartFrom},
    event::Event,
    fault::{quote, some_of},
    naming::SKIP_BARRIER_ANNOTATION,
    reason::Reason,
    stream::Topology,
};

use crate::{
    consumer::{
        context::Context,
        input::Snapshot,
        observe::holds::{
            Hold, Holds,
            barrier::{self, Barriers},
            passage::{Passage, Wait},
        },
    },
    monitor::view::StartOutcome,
};

/// What the partitions that only a barrier holds wait for. How far a parent has to go changes all the time, so that is
/// left to the figures.
pub(super) fn awaited(cx: &Context, holds: &Holds) -> Option<Why> {
    let Context { snapshot, consumer, .. } = *cx;
    let mut for_producers = Vec::new();
    let mut by_parent = BTreeMap::<_, Vec<u32>>::new();
    let mut behind_backlog = BTreeMap::<_, Vec<u32>>::new();
    let held = holds
        .barriers
        .waiting
        .iter()
        .filter(|(child, _)| holds.partitions.get(child) == Some(&Hold::Barrier));
    for (child, wait) in held.clone() {
        match *wait {
            Wait::Producers => for_producers.push(*child),
            Wait::Backlog { position } => behind_backlog.entry(position).or_default().push(*child),
            Wait::Parent { position, offset, .. } => {
                by_parent.entry((position, offset)).or_default().push(*child)
            }
        }
    }
    let (reason, mut message) = if !for_producers.is_empty() {
        let message = format!(
            "no pod starts on {} until the producers have restarted: see SuperStream {}",
            cx.partition_names(&for_producers),
            consumer.stream
        );
        (Reason::WaitingForProducers, message)
    } else if !by_parent.is_empty() {
        let waits = by_parent.iter().map(|((parent, offset), children)| {
            format!(
                "{} until {} has stored offset {offset}",
                cx.partition_names(children),
                cx.partition_names([parent])
            )
        });
        let mut message = format!("to keep each key in order, no pod starts on {}", some_of(waits));
        if let Some(cause) =
            by_parent.keys().find_map(|(parent, _)| snapshot.view.figures(*parent).obstacle())
        {
            message += &format!("; its offset cannot be read: {cause}");
        } else if let Some(count) = worth_skipping(snapshot, consumer, &holds.barriers) {
            message += &format!(
                "; tolerance does not count here, so if the program has handled all of that and will not store it, annotate \
                 this consumer with {SKIP_BARRIER_ANNOTATION}={count}"
            );
        }
        (Reason::WaitingForParent, message)
    } else if !behind_backlog.is_empty() {
        let waits = behind_backlog.iter().map(|(parent, children)| {
            format!(
                "{} until {} has handled its older messages",
                cx.partition_names(children),
                cx.partition_names([parent])
            )
        });
        let message = format!("to keep each key in order, no pod starts on {}", some_of(waits));
        (Reason::WaitingForParent, message)
    } else {
        return None;
    };
    let gets_no_start = |child: &u32| {
        consumer.start_from == Some(StartFrom::Program)
            || snapshot.view.starts.get(child) == Some(&StartOutcome::TooLate)
    };
    let may_skip =
        |child: &u32| !snapshot.is_read_by_sidecars() && !cx.has_offset(*child) && gets_no_start(child);
    if held.clone().any(|(child, _)| may_skip(child)) {
        message += "; no offset is stored there, so a program that starts at `next` would skip what arrives meanwhile";
    }
    Some(Why::new(reason, message))
}

/// The count of the oldest growth that holds anything, if each parent that it waits for is within `tolerance`.
fn worth_skipping(snapshot: &Snapshot, consumer: &Consumer, barriers: &Barriers) -> Option<u32> {
    let (first, tolerance) = (barriers.waiting.keys().next()?, consumer.progress?.tolerance);
    let children = snapshot.stream.barriers.iter().map(|it| it.children()).find(|it| it.contains(first))?;
    let is_near = |wait: &Wait| matches!(wait, Wait::Parent { remaining: Some(remaining), .. } if *remaining <= tolerance);
    barriers.waiting.range(children.clone()).all(|(_, wait)| is_near(wait)).then_some(children.end)
}

/// For a partition's row in status.
pub(super) fn awaited_parent(barriers: &Barriers, topology: &Topology, child: u32) -> Option<AwaitedParent> {
    let Wait::Parent { position, offset, remaining } = *barriers.waiting.get(&child)? else { return None };
    Some(AwaitedParent {
        partition: topology.partition(position as usize)?,
        offset: offset.try_into().ok()?,
        remaining: remaining.and_then(|it| it.try_into().ok()),
    })
}

/// The webhook never sees an annotation, so status must tell of a mistyped one.
pub(super) fn stray_skip(snapshot: &Snapshot) -> Option<String> {
    let value = snapshot.skip_barrier.as_ref().filter(|_| barrier::skipped(snapshot).is_none())?;
    Some(format!("{SKIP_BARRIER_ANNOTATION} holds {}, which matches no growth", quote(value)))
}

/// Of the partitions that this pass unblocks.
pub(super) fn events(cx: &Context, barriers: &Barriers) -> Vec<Event> {
    let mut by_passage = BTreeMap::<_, Vec<u32>>::new();
    for (position, passage) in &barriers.passed {
        by_passage.entry(*passage).or_default().push(*position);
    }
    let event = |(passage, positions): (Passage, Vec<u32>)| {
        let names = cx.partition_names(&positions);
        if passage == Passage::InOrder {
            let message = format!("a pod may start on {names}, as the parent has passed its barrier");
            return Some(Event::normal(Reason::BarrierPassed, message));
        }
        let cause = passage.disorder()?;
        let message =
            format!("no barrier holds {names}, so hashed keys may be handled out of order: {cause}");
        Some(Event::warning(Reason::OrderNotKept, message))
    };
    by_passage.into_iter().filter_map(event).collect()
}
