//! `growth: Ordered`: how far a super stream may grow now, and the barriers that its growths leave.
//!
//! Each partition that such a growth adds bears two arguments. A SuperStream that is restored without its status finds
//! its growths again by them.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use serde_json::{Map, Value, json};
use weir_shared::{
    event::Event,
    reason::Reason,
    stream::{AutoGrowth, Barrier, Growth, Stream, SuperStreamStatus},
};

use super::inputs::Context;

/// The number of partitions before the growth.
const FROM_ARGUMENT: &str = "x-weir-grown-from";
/// In milliseconds since 1970.
const TIME_ARGUMENT: &str = "x-weir-grown-at";
pub(super) const ARGUMENTS: [&str; 2] = [FROM_ARGUMENT, TIME_ARGUMENT];

/// The super stream to build now, which lacks the partitions that must wait for an earlier step.
pub(super) fn reachable(cx: Context) -> Stream {
    let mut stream = cx.stream.clone();
    if let Some(count) = limit(cx) {
        stream.topology.routing_keys.truncate(count);
    }
    stream
}

fn limit(cx: Context) -> Option<usize> {
    let Context { stream, status, observed, .. } = cx;
    if stream.growth != Growth::Ordered {
        return None;
    }
    let names = Vec::from_iter(stream.topology.partitions());
    let bound = bound_count(cx);
    let confirmed = status.partitions.len();
    if confirmed > 0 {
        // Producers find a partition once it is bound, so one that an application has added cannot be put off.
        return (status.waits_for_producers() && bound <= confirmed).then_some(confirmed);
    }
    // It is adopted or restored. What the broker has is confirmed first, so that adding to it is a growth.
    let declared =
        names.iter().rposition(|name| observed.queues.contains_key(name)).map_or(0, |last| last + 1);
    let begins_growth = mark_at(cx, bound).is_some_and(|(from, _)| from == bound);
    // A growth may have lost its last partitions.
    let step = mark_at(cx, declared.saturating_sub(1)).map_or(1, |(from, _)| from);
    (bound > 0).then_some(if begins_growth { bound } else { declared.next_multiple_of(step) })
}

/// The number of partitions up to the last that is bound.
pub(super) fn bound_count(Context { stream, observed, .. }: Context) -> usize {
    let destinations: HashSet<&String> = observed.bindings.iter().map(|it| &it.destination).collect();
    let names = Vec::from_iter(stream.topology.partitions());
    names.iter().rposition(|name| destinations.contains(name)).map_or(0, |last| last + 1)
}

/// The arguments that the partition at `position` is declared with, if an ordered growth adds it or has added it.
pub(super) fn arguments(Context { stream, status, now, .. }: Context, position: usize) -> Map<String, Value> {
    let confirmed = status.partitions.len();
    let barrier = match position < confirmed {
        true => {
            status.barriers.iter().find(|it| it.children().any(|child| child as usize == position)).cloned()
        }
        false => Barrier::open(confirmed, stream.topology.routing_keys.len(), now),
    };
    let Some(barrier) = barrier.filter(|_| stream.growth == Growth::Ordered) else { return Map::new() };
    let millis = barrier.grown_at.map_or(now, |at| at.0).as_millisecond();
    Map::from_iter([
        (FROM_ARGUMENT.to_owned(), json!(barrier.from)),
        (TIME_ARGUMENT.to_owned(), json!(millis)),
    ])
}

fn mark_at(Context { stream, observed, .. }: Context, position: usize) -> Option<(usize, Timestamp)> {
    let arguments = &observed.queues.get(&stream.topology.partition(position)?)?.arguments;
    let from = arguments.get(FROM_ARGUMENT)?.as_u64()?.try_into().ok()?;
    let at = Timestamp::from_millisecond(arguments.get(TIME_ARGUMENT)?.as_i64()?).ok()?;
    (1..=position).contains(&from).then_some((from, at))
}

/// The barriers that go with the super stream as it is about to be confirmed.
pub(super) fn barriers(cx: Context) -> Vec<Barrier> {
    let Context { stream, status, now, .. } = cx;
    let (confirmed, count) = (status.partitions.len(), stream.topology.routing_keys.len());
    match stream.growth {
        Growth::Auto | Growth::Unordered => Vec::new(),
        Growth::Ordered if confirmed == count => status.barriers.clone(),
        Growth::Ordered if confirmed == 0 => marked(cx),
        Growth::Ordered => {
            // A status from an old backup has missed several growths, and each has parents of its own.
            let (mut barriers, mut from) = (status.barriers.clone(), confirmed);
            for missed in marked(cx) {
                let children = missed.children();
                let (start, end) = (children.start as usize, children.end as usize);
                if start == from && end < count && count.is_multiple_of(end) {
                    barriers.push(missed);
                    from = end;
                }
            }
            barriers.extend(Barrier::open(from, count, now));
            barriers
        }
    }
}

/// The growths that the partitions' marks show. Their offsets are recorded anew: later ones keep the order too.
fn marked(cx: Context) -> Vec<Barrier> {
    let positions = 0..cx.stream.topology.routing_keys.len();
    let mut ends = BTreeMap::new();
    for (position, (from, at)) in positions.filter_map(|position| Some((position, mark_at(cx, position)?))) {
        ends.insert(from, ((position + 1).next_multiple_of(from), at));
    }
    ends.into_iter().filter_map(|(from, (to, at))| Barrier::open(from, to, at)).collect()
}

/// The status without its barriers, once `growth` is no longer `Ordered`. That needs no broker.
pub(crate) fn let_go(
    stream: &Stream,
    status: &SuperStreamStatus,
) -> Option<(SuperStreamStatus, Option<Event>)> {
    let mut growths = status.growths.clone();
    growths.extend(status.barriers.iter().map(|barrier| AutoGrowth { from: barrier.from, to: barrier.to }));
    growths.sort_by_key(|growth| growth.from);
    let message = "growth is Unordered, so the barriers are removed: each partition that is held gets its pod, whether or \
                   not the older messages of its keys are handled";
    let (growths, event) = match stream.growth {
        Growth::Ordered => return None,
        Growth::Auto => (growths, None),
        Growth::Unordered => {
            (Vec::new(), (!status.barriers.is_empty()).then(|| Event::warning(Reason::OrderNotKept, message)))
        }
    };
    let new = SuperStreamStatus { barriers: Vec::new(), growths, ..status.clone() };
    (new != *status).then_some((new, event))
}
