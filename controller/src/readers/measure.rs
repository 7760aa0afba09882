//! One poll of one consumer's stored offsets, and the nudges that it calls for.

use std::net::IpAddr;

use jiff::Timestamp;
use weir_broker::stream::{Error, Probe, Refusal, Start};
use weir_planner::progress::{
    offsets::{Measure, Watch},
    track::{Finding, Track, choose_peeks},
};
use weir_shared::{condition::Why, event::Event, fault::word, reason::Reason};

use super::{
    poll::Interest,
    seek::{chunk, positions},
    start::Started,
};
use crate::runtime::events::Regarding;

/// Each may take some seconds, and holds up its vhost's next poll.
const MAX_NUDGES: usize = 8;

/// A consumer whose offsets are polled.
pub struct Target {
    pub object: Regarding,
    pub interest: Interest,
    /// Those of its pods.
    pub addresses: Vec<IpAddr>,
    /// Why Weir may not subscribe under the consumer name.
    pub name_refusal: Option<Why<Reason>>,
    pub watch: Watch,
}

pub struct Polled {
    pub measures: Vec<Result<Measure, String>>,
    pub events: Vec<Event>,
}

pub async fn poll(
    probe: &mut Probe<'_>,
    target: &Target,
    tracks: &mut Vec<Track>,
    budget: usize,
    started: Started,
) -> Result<Polled, Error> {
    let streams = Vec::from_iter(target.interest.topology.partitions());
    tracks.resize_with(streams.len(), Track::default);
    let mut refusals = Vec::new();
    for (track, position) in
        tracks.iter_mut().zip(positions(probe, &target.interest.consumer_name, &streams).await?)
    {
        refusals.push(position.map(|position| track.observe(position)).err());
    }
    let mut due = choose_peeks(tracks, budget);
    due.retain(|(index, _)| refusals[*index].is_none());
    let peeks =
        Vec::from_iter(due.iter().map(|(index, offset)| (streams[*index].as_str(), Start::Offset(*offset))));
    for ((index, _), peeked) in due.iter().zip(probe.peek(&peeks).await?) {
        match peeked {
            Ok(found) => tracks[*index].note_peek(found.map(chunk), Timestamp::now()),
            // It answered a moment ago, so only no node with a copy was reached. The next poll tries again.
            Err(Refusal::Unavailable) => {}
            Err(refusal) => refusals[*index] = Some(refusal),
        }
    }

    let (mut polled, mut nudges) = (Polled { measures: Vec::new(), events: started.events }, 0..MAX_NUDGES);
    for (index, (track, stream)) in tracks.iter_mut().zip(&streams).enumerate() {
        if let Some(refusal) = refusals[index] {
            track.interrupt();
            polled.measures.push(Err(refusal.to_string()));
            continue;
        }
        match track.judge(index, &target.watch, Timestamp::now()) {
            Some(Finding::MovedAtStop { from, to }) => polled.events.push(moved_at_stop(stream, from, to)),
            Some(Finding::Nudge { subscriptions }) if nudges.next().is_some() => {
                polled.events.extend(nudge(probe, target, stream, subscriptions).await?);
            }
            _ => {}
        }
        polled
            .measures
            .push(Ok(Measure { start_obstacle: started.obstacles.get(stream).copied(), ..track.measure() }));
    }
    Ok(polled)
}

fn moved_at_stop(stream: &str, from: Option<u64>, to: u64) -> Event {
    let from = from.map_or("none".to_owned(), |from| from.to_string());
    let message = format!(
        "the stored offset of {}, which was stuck, moved from {from} to {to} as its reader stopped. Some clients store \
         the message in flight as they close, so that message may never have been handled",
        word(stream)
    );
    Event::warning(Reason::OffsetMovedAtStop, message)
}

async fn nudge(
    probe: &mut Probe<'_>,
    target: &Target,
    stream: &str,
    subscriptions: usize,
) -> Result<Option<Event>, Error> {
    let trouble = format!("{} has only standbys", word(stream));
    if let Some(why) = &target.name_refusal {
        return Ok(Some(Event::warning(why.reason, format!("{trouble}, and {}", why.message))));
    }
    Ok(probe.nudge(&target.interest.topology.name, stream, &target.interest.consumer_name, subscriptions).await?.map(|has_reader| match has_reader {
        true => Event::normal(Reason::ReaderNudged, format!("{trouble}; Weir made the broker choose a reader again")),
        false => Event::warning(
            Reason::ReaderNudged,
            format!("{trouble}, and a nudge did not help: suspend the consumer and resume it, and upgrade RabbitMQ to 4.3.4"),
        ),
    }))
}
