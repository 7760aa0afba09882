//! Peeks until the planner has found the offset to store on each partition.

use std::time::Duration;

use jiff::Timestamp;
use weir_broker::stream::{self, Error, Probe, Refusal, Start};
use weir_planner::{
    progress::{
        seek::{Peek, Seek},
        track::{Chunk, Position},
    },
    reset::Resolved,
};
use weir_shared::reset::Target;

const REPLICA_DELAY: Duration = Duration::from_millis(100);

pub(crate) async fn resolve(
    probe: &mut Probe<'_>,
    name: &str,
    streams: &[String],
    target: Target,
) -> Result<Vec<Result<Resolved, Refusal>>, Error> {
    let positions = positions(probe, name, streams).await?;
    let mut seeks =
        Vec::from_iter(positions.into_iter().map(|it| it.map(|position| Seek::new(target, position))));
    loop {
        let ended = |seek: &Result<Seek, Refusal>| {
            seek.map(|it| Some(Resolved { from: it.stored(), to: it.found()? })).transpose()
        };
        if let Some(resolved) = seeks.iter().map(ended).collect() {
            return Ok(resolved);
        }
        if seeks.iter().flatten().any(Seek::is_in_doubt) {
            tokio::time::sleep(REPLICA_DELAY).await;
        }
        let open = streams
            .iter()
            .zip(&mut seeks)
            .filter_map(|(stream, seek)| Some(((stream.as_str(), start(seek.ok()?.next_peek()?)), seek)));
        let (peeks, open): (Vec<_>, Vec<_>) = open.unzip();
        for (seek, peeked) in open.into_iter().zip(probe.peek(&peeks).await?) {
            match peeked {
                Ok(found) => seek.iter_mut().for_each(|seek| seek.note(found.map(chunk))),
                Err(refusal) => *seek = Err(refusal),
            }
        }
    }
}

/// The offsets come first, so that none seems to lie beyond an extent that is older than it.
pub(crate) async fn positions(
    probe: &mut Probe<'_>,
    name: &str,
    streams: &[String],
) -> Result<Vec<Result<Position, Refusal>>, Error> {
    let (stored, extents) = (probe.stored_offsets(name, streams).await?, probe.extents(streams).await?);
    let positions = stored.into_iter().zip(extents).map(|(stored, extent)| {
        Ok(Position { stored: stored?, extent: extent?.map(|it| (it.first, it.last_committed)) })
    });
    Ok(positions.collect())
}

fn start(peek: Peek) -> Start {
    match peek {
        Peek::Offset(offset) => Start::Offset(offset),
        Peek::Last => Start::Last,
        Peek::Time(time) => Start::Time(time.as_millisecond().max(0)),
    }
}

pub(crate) fn chunk(header: stream::Chunk) -> Chunk {
    Chunk {
        first: header.first_offset,
        last: header.first_offset.saturating_add(header.messages.saturating_sub(1).into()),
        // Status must be able to hold it, whatever the broker's clock says.
        written_at: Timestamp::from_millisecond(header.written_at_millis.max(0))
            .unwrap_or(Timestamp::MAX)
            .min(Timestamp::now()),
    }
}
