//! One poll of one consumer's stored offsets, and the nudges that it calls for; or a look at its proofs alone.

use std::{collections::HashMap, net::IpAddr};

use jiff::Timestamp;
use weir_broker::stream::{Error, Probe, Refusal, Start};
use weir_planner::progress::{
    offsets::{Measure, Watch},
    track::{Finding, Track, choose_peeks, choose_proof_peeks},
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
/// For one look between the polls.
const MAX_PROOF_PEEKS: usize = 6;

/// A consumer whose offsets are polled.
pub(crate) struct Target {
    pub object: Regarding,
    pub interest: Interest,
    /// Those of its pods.
    pub addresses: Vec<IpAddr>,
    /// Why Weir may not subscribe under the consumer name.
    pub name_refusal: Option<Why>,
    pub watch: Watch,
}

pub(crate) struct Polled {
    pub measures: Vec<Result<Measure, String>>,
    pub events: Vec<Event>,
}

pub(crate) async fn poll(
    probe: &mut Probe<'_>,
    target: &Target,
    tracks: &mut Vec<Track>,
    budget: usize,
    started: Started,
) -> Result<Polled, Error> {
    let streams = Vec::from_iter(target.interest.topology.partitions());
    tracks.resize_with(streams.len(), Track::default);
    let all = Vec::from_iter(0..streams.len());
    let refusals = look(probe, target, tracks, &all, |tracks| choose_peeks(tracks, budget)).await?;

    let (mut polled, mut nudges) = (Polled { measures: Vec::new(), events: started.events }, 0..MAX_NUDGES);
    for (index, (track, stream)) in tracks.iter_mut().zip(&streams).enumerate() {
        if let Some(refusal) = refusals.get(&index) {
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

/// The partitions whose readers a release still waits for.
pub(crate) fn unproven(target: &Target, tracks: &[Track]) -> Vec<usize> {
    let awaited =
        tracks.iter().enumerate().filter(|(index, track)| track.awaits_proof(*index, &target.watch));
    awaited.map(|(index, _)| index).collect()
}

/// Asks about the [`unproven`] partitions alone, and gives the figures of those that answered.
pub(crate) async fn proofs(
    probe: &mut Probe<'_>,
    target: &Target,
    tracks: &mut [Track],
) -> Result<Vec<(usize, Measure)>, Error> {
    let (asked, watch) = (unproven(target, tracks), &target.watch);
    let choose = |tracks: &[Track]| choose_proof_peeks(tracks, watch, MAX_PROOF_PEEKS);
    let refusals = look(probe, target, tracks, &asked, choose).await?;
    let judge = |index: usize| {
        tracks[index].judge_proof(index, watch, Timestamp::now());
        (index, tracks[index].measure())
    };
    Ok(asked.into_iter().filter(|index| !refusals.contains_key(index)).map(judge).collect())
}

/// Shows the tracks at `indexes` their positions, and then the peeks that `choose` picks. Gives the broker's refusals.
async fn look(
    probe: &mut Probe<'_>,
    target: &Target,
    tracks: &mut [Track],
    indexes: &[usize],
    choose: impl FnOnce(&[Track]) -> Vec<(usize, u64)>,
) -> Result<HashMap<usize, Refusal>, Error> {
    let (Interest { topology, consumer_name, .. }, mut refusals) = (&target.interest, HashMap::new());
    let names = Vec::from_iter(topology.partitions());
    let streams = Vec::from_iter(indexes.iter().map(|index| names[*index].clone()));
    for (index, position) in indexes.iter().zip(positions(probe, consumer_name, &streams).await?) {
        match position {
            Ok(position) => tracks[*index].observe(position),
            Err(refusal) => _ = refusals.insert(*index, refusal),
        }
    }
    let mut due = choose(tracks);
    due.retain(|(index, _)| !refusals.contains_key(index));
    let peeks =
        Vec::from_iter(due.iter().map(|(index, offset)| (names[*index].as_str(), Start::Offset(*offset))));
    for ((index, _), peeked) in due.iter().zip(probe.peek(&peeks).await?) {
        match peeked {
            Ok(found) => tracks[*index].note_peek(found.map(chunk), Timestamp::now()),
            // It answered a moment ago, so only no node with a copy was reached. The next poll tries again.
            Err(Refusal::Unavailable) => {}
            Err(refusal) => _ = refusals.insert(*index, refusal),
        }
    }
    Ok(refusals)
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
    let Interest { topology, consumer_name, .. } = &target.interest;
    let has_reader = probe.nudge(&topology.name, stream, consumer_name, subscriptions).await?;
    Ok(has_reader.map(|has_reader| nudged(&trouble, has_reader)))
}

fn nudged(trouble: &str, has_reader: bool) -> Event {
    if has_reader {
        let message = format!("{trouble}; Weir made the broker choose a reader again");
        return Event::normal(Reason::ReaderNudged, message);
    }
    let message = format!(
        "{trouble}, and a nudge did not help. If a broker node was just lost, RabbitMQ waits a minute for the readers \
         that it had. If this lasts longer, suspend the consumer and resume it, and upgrade RabbitMQ to 4.3.4"
    );
    Event::warning(Reason::ReaderNudged, message)
}
