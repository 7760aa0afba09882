//! Asks the broker what a barrier is recorded from.

use std::collections::HashSet;

use weir_broker::Broker;
use weir_planner::broker::offsets;
use weir_shared::{
    management::{Error, StatusCode},
    stream::Topology,
};

use super::plan::Publishers;
use crate::monitor::Vhost;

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

/// The offset of each stream's last message, by the majority's word. The error is the remedy.
pub(crate) async fn last_offsets(
    broker: &Broker,
    vhost: &str,
    streams: &[String],
) -> Result<Vec<Option<u64>>, String> {
    let streams = Vec::from_iter(streams.iter().map(String::as_str));
    offsets::last_messages(&Vhost::new(broker, vhost), &streams).await
}
