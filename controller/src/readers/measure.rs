//! One poll of one consumer's stored offsets, and the nudges that it calls for.

use std::sync::Arc;

use jiff::Timestamp;
use weir_broker::{
    TlsFault,
    stream::{self, Error, Probe, Refusal, Start},
};
use weir_planner::progress::{
    offsets::{Measure, Watch},
    track::{Chunk, Finding, Position, Track, choose_peeks},
};
use weir_shared::{
    event::Event,
    fault::{quote, word},
    naming::OFFSETS_ALLOWED_ANNOTATION,
    object::Address,
    reason::Reason,
    stream::Topology,
};

use crate::runtime::events::Regarding;

/// Each may take some seconds, and holds up its vhost's next poll.
const MAX_NUDGES: usize = 8;

/// A consumer whose offsets are polled.
pub struct Target {
    pub object: Regarding,
    pub stream: Address,
    pub topology: Arc<Topology>,
    pub name: String,
    /// Whether Weir may subscribe under that name.
    pub is_name_allowed: bool,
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
) -> Result<Polled, Error> {
    let streams = Vec::from_iter(target.topology.partitions());
    tracks.resize_with(streams.len(), Track::default);
    // The offsets come first, so that none seems to lie beyond an extent that is older than it.
    let (stored, extents) =
        (probe.stored_offsets(&target.name, &streams).await?, probe.extents(&streams).await?);
    let mut refusals = Vec::new();
    for (track, (stored, extent)) in tracks.iter_mut().zip(stored.into_iter().zip(extents)) {
        let position = stored.and_then(|stored| {
            Ok(Position { stored, extent: extent?.map(|it| (it.first, it.last_committed)) })
        });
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

    let (mut polled, mut nudges) = (Polled { measures: Vec::new(), events: Vec::new() }, 0..MAX_NUDGES);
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
        polled.measures.push(Ok(track.measure()));
    }
    Ok(polled)
}

fn chunk(header: stream::Chunk) -> Chunk {
    Chunk {
        first: header.first_offset,
        last: header.first_offset.saturating_add(header.messages.saturating_sub(1).into()),
        // Status must be able to hold it, whatever the broker's clock says.
        written_at: Timestamp::from_millisecond(header.written_at_millis.max(0))
            .unwrap_or(Timestamp::MAX)
            .min(Timestamp::now()),
    }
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
    if !target.is_name_allowed {
        let namespace = &target.object.address.namespace;
        let message = format!(
            "{trouble}, and Weir may not act under the name {} from namespace {namespace}: use a name that begins \
             \"{namespace}.\", or list the namespace in the SuperStream's annotation {OFFSETS_ALLOWED_ANNOTATION}",
            quote(&target.name)
        );
        return Ok(Some(Event::warning(Reason::NameNotAllowed, message)));
    }
    Ok(probe.nudge(&target.topology.name, stream, &target.name, subscriptions).await?.map(|has_reader| match has_reader {
        true => Event::normal(Reason::ReaderNudged, format!("{trouble}; Weir made the broker choose a reader again")),
        false => Event::warning(
            Reason::ReaderNudged,
            format!("{trouble}, and a nudge did not help: suspend the consumer and resume it, and upgrade RabbitMQ to 4.3.4"),
        ),
    }))
}

pub fn explain(error: &Error) -> String {
    let uri = "the Secret's streamUri, or the RabbitmqCluster's annotation weir.dev/stream-uri";
    let remedy = match error {
        Error::MalformedUri(_) | Error::NoListener | Error::NoTlsListener | Error::Ended(_) => return error.to_string(),
        Error::Tls(TlsFault::WantsClientCertificate | TlsFault::RefusesClientCertificate) => {
            "give Weir one that the broker trusts, as tls.crt and tls.key in the Secret, or by the RabbitmqCluster's \
             annotation weir.dev/client-certificate"
                .to_owned()
        }
        Error::Tls(TlsFault::NotTls) | Error::HugeFrame(_) | Error::Garbled => format!("correct the scheme and the port in {uri}"),
        Error::Tls(_) | Error::Unusable(_) => "check ca.crt, and the certificate of the broker's stream listener".to_owned(),
        Error::Unauthorized | Error::VhostRefused | Error::PortUnknown(_) => "see the SuperStream's status".to_owned(),
        Error::Unreachable(_) | Error::TimedOut(_) | Error::Closed => format!(
            "enable the plugin rabbitmq_stream by name, and let the controller reach its port. If that is not at the \
             management API's host, set {uri}"
        ),
    };
    format!("the stream port cannot be used: {error}; {remedy}")
}
