//! Stores the start position of `startFrom: First`.

use std::{collections::HashMap, net::IpAddr};

use weir_broker::{
    Broker,
    stream::{Error, Probe},
};
use weir_planner::progress::offsets::StartObstacle;
use weir_shared::{
    event::Event,
    fault::{some_of, word},
    reason::Reason,
    reset::Target,
};

use super::{
    poll::{self, Interest},
    seek::resolve,
};

#[derive(Default)]
pub(crate) struct Started {
    /// By the partition's name.
    pub obstacles: HashMap<String, StartObstacle>,
    pub events: Vec<Event>,
}

pub(crate) struct Starter<'a> {
    pub broker: &'a Broker,
    pub interest: &'a Interest,
    /// Those of the consumer's pods.
    pub addresses: &'a [IpAddr],
    /// Whether to warn of a name that may be mistyped, which cannot be told once it has an offset.
    pub checks_name: bool,
}

impl Starter<'_> {
    /// `due` gives the partitions on which the latest plan allows it. It is asked again just before the store.
    pub(crate) async fn store(
        &self,
        probe: &mut Probe<'_>,
        due: impl Fn() -> Vec<String>,
    ) -> Result<Started, Error> {
        let (name, mut started) = (&self.interest.consumer_name, Started::default());
        let streams = lacking(probe, name, due()).await?;
        if streams.is_empty() {
            return Ok(started);
        }
        if self.checks_name && self.interest.topology.partition(0).as_ref() == streams.first() {
            started.events.extend(poll::check_offsets(self.broker, self.interest).await.unwrap_or_default());
        }
        let mut starts =
            HashMap::<_, _>::from_iter(streams.iter().cloned().zip(find(probe, name, &streams).await?));
        self.mind_readers(&streams, &mut starts).await;

        // Those calls take time, in which a reset may have come and gone.
        let (mut stores, still_lacking, still_due) =
            (Vec::new(), lacking(probe, name, streams).await?, due());
        for stream in still_lacking.into_iter().filter(|stream| still_due.contains(stream)) {
            match starts.get(&stream) {
                Some(Ok(offset)) => stores.push((stream, *offset)),
                Some(Err(obstacle)) => _ = started.obstacles.insert(stream, *obstacle),
                None => {}
            }
        }
        for ((stream, offset), is_stored) in stores.iter().zip(probe.store(name, &stores).await?) {
            match is_stored {
                true => tracing::info!(
                    partition = stream,
                    name,
                    offset,
                    cause = "startFrom is First",
                    "stored a start position"
                ),
                false => _ = started.obstacles.insert(stream.clone(), StartObstacle::NotStored),
            }
        }
        let too_late = self
            .interest
            .topology
            .partitions()
            .filter(|it| started.obstacles.get(it) == Some(&StartObstacle::TooLate));
        let too_late = some_of(too_late.map(|stream| word(&stream)));
        started.events.extend((!too_late.is_empty()).then(|| not_stored(&too_late)));
        Ok(started)
    }

    /// A Balanced pod whose container restarts finds a new partition by itself.
    async fn mind_readers(
        &self,
        streams: &[String],
        starts: &mut HashMap<String, Result<u64, StartObstacle>>,
    ) {
        let Ok(subscribers) = poll::subscribers(self.broker, self.interest, streams).await else {
            return starts
                .values_mut()
                .for_each(|start| *start = start.and(Err(StartObstacle::ReadersUnknown)));
        };
        for subscriber in subscribers {
            let is_own = subscriber.peer.is_some_and(|peer| self.addresses.contains(&peer));
            let obstacle = if is_own { StartObstacle::TooLate } else { StartObstacle::HasReader };
            starts.entry(subscriber.partition).and_modify(|start| *start = start.and(Err(obstacle)));
        }
    }
}

/// Those of the streams on which the name has no offset.
async fn lacking(probe: &mut Probe<'_>, name: &str, streams: Vec<String>) -> Result<Vec<String>, Error> {
    let offsets = probe.stored_offsets(name, &streams).await?;
    Ok(streams
        .into_iter()
        .zip(offsets)
        .filter(|(_, offset)| *offset == Ok(None))
        .map(|(stream, _)| stream)
        .collect())
}

/// The offset before the first message of each stream.
async fn find(
    probe: &mut Probe<'_>,
    name: &str,
    streams: &[String],
) -> Result<Vec<Result<u64, StartObstacle>>, Error> {
    let mut resolved = resolve(probe, name, streams, Target::First).await?;
    let empty = streams.iter().zip(&resolved).filter(|(_, it)| it.is_ok_and(|it| it.to == Ok(None)));
    let empty = Vec::from_iter(empty.map(|(stream, _)| stream.clone()));
    if !empty.is_empty() {
        match probe.reserve(&empty).await {
            // The next look shows which were reserved, and where a message has slipped in.
            Ok(()) | Err(Error::NotStored | Error::Refused(..)) => {
                resolved = resolve(probe, name, streams, Target::First).await?
            }
            Err(error) => return Err(error),
        }
    }
    let starts = resolved.into_iter().map(|it| match it.map(|it| it.to) {
        Ok(Ok(Some(offset))) => Ok(offset),
        Ok(Ok(None)) => Err(StartObstacle::NotStored),
        Ok(Err(_)) => Err(StartObstacle::TooLate),
        Err(_) => Err(StartObstacle::Unavailable),
    });
    Ok(starts.collect())
}

fn not_stored(streams: &str) -> Event {
    let message = format!(
        "no start position is stored on {streams}, as a message lies at offset 0 or 1, or a pod reads already. The program \
         skips the backlog there unless it starts at `first`. Set reserveFirstOffsets on the SuperStream for the future"
    );
    Event::warning(Reason::StartNotStored, message)
}
