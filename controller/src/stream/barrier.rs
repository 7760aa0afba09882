//! Asks the broker what a barrier is recorded from.

use std::{collections::HashSet, time::Duration};

use weir_broker::{
    Broker, Error, StatusCode,
    stream::{self, Probe, Start, all_of},
};
use weir_shared::stream::Topology;

use super::plan::Publishers;
use crate::readers;

const REPLICA_DELAY: Duration = Duration::from_millis(250);

pub(crate) async fn publishers(broker: &Broker, topology: &Topology) -> Result<Publishers, Error> {
    let partitions: HashSet<String> = topology.partitions().collect();
    match broker.publishers(&topology.vhost, |stream| partitions.contains(stream)).await {
        Ok(shown) => Ok(Publishers { shown, are_all_shown: broker.is_monitoring().await? }),
        // The broker lacks the plugin, keeps no statistics or refuses the user. Waiting would not cure that.
        Err(Error::NotFound | Error::Unauthorized(_) | Error::Failed(StatusCode::BAD_REQUEST, _)) => {
            Ok(Publishers { shown: Vec::new(), are_all_shown: false })
        }
        Err(error) => Err(error),
    }
}

/// The offset of each stream's last message. A replica can trail its leader, so this is the later of two looks.
pub(crate) async fn last_offsets(
    broker: &Broker,
    vhost: &str,
    streams: &[String],
) -> Result<Vec<Option<u64>>, stream::Error> {
    let first = look(broker, vhost, streams).await?;
    tokio::time::sleep(REPLICA_DELAY).await;
    let second = look(broker, vhost, streams).await?;
    Ok(first.into_iter().zip(second).map(|(first, second)| first.max(second)).collect())
}

/// The stream's extent will not do: it may end in a stored offset, which no reader reaches.
async fn look(broker: &Broker, vhost: &str, streams: &[String]) -> Result<Vec<Option<u64>>, stream::Error> {
    let mut probe = Probe::connect(broker, vhost).await?;
    let peeks = Vec::from_iter(streams.iter().map(|stream| (stream.as_str(), Start::Last)));
    let chunks = probe.peek(&peeks).await?;
    probe.close().await;
    Ok(all_of(streams, chunks)?.into_iter().map(|header| Some(readers::chunk(header?).last)).collect())
}
