//! One look at one vhost.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use jiff::Timestamp;
use weir_broker::{Broker, Detail, Error, Row, StatusCode};
use weir_planner::{progress::reading::Subscription, reset::Subscriber, snapshot::Snapshot};
use weir_shared::{
    event::Event,
    fault::{quote, some_of},
    naming::RESERVING_NAME,
    object::Address,
    reason::Reason,
    stream::Topology,
};

/// Enough to tell a new consumer name from a mistyped one, without a call for each of 1000 partitions.
const PARTITIONS_SAMPLED: usize = 8;

/// What one consumer wants to know.
#[derive(Clone)]
pub(crate) struct Interest {
    pub stream: Address,
    pub topology: Arc<Topology>,
    pub consumer_name: String,
}

impl Interest {
    pub(crate) fn of(snapshot: &Snapshot) -> Option<Self> {
        let (consumer, topology) = (snapshot.spec.as_ref().ok()?, snapshot.topology.clone().ok()?);
        Some(Self {
            stream: consumer.stream.clone(),
            topology,
            consumer_name: consumer.consumer_name.clone(),
        })
    }
}

/// The subscriptions under the consumer's name on these partitions, as of now. The error is the remedy.
pub(crate) async fn subscribers(
    broker: &Broker,
    interest: &Interest,
    partitions: &[String],
) -> Result<Vec<Subscriber>, String> {
    let all = rows(broker, &interest.topology.vhost, std::slice::from_ref(interest)).await?;
    let named = all
        .into_iter()
        .filter(|row| row.name.as_ref() == Some(&interest.consumer_name) && partitions.contains(&row.stream));
    Ok(named.map(|row| Subscriber { partition: row.stream, peer: row.peer }).collect())
}

/// One call, while every partition of interest shows its reader. The error is the remedy.
pub(crate) async fn rows(broker: &Broker, vhost: &str, interests: &[Interest]) -> Result<Vec<Row>, String> {
    let partitions: HashSet<String> = interests.iter().flat_map(|it| it.topology.partitions()).collect();
    let is_wanted = |stream: &str| partitions.contains(stream);
    let mut rows = broker.stream_subscriptions(vhost, is_wanted).await.map_err(remedy)?;
    let named: HashSet<_> =
        rows.iter().filter_map(|row| Some((row.name.as_deref()?, row.stream.as_str()))).collect();
    let is_read =
        |it: &Interest| it.topology.partitions().all(|stream| named.contains(&(&it.consumer_name, &stream)));
    if !interests.iter().all(is_read) {
        if !broker.is_monitoring().await.map_err(remedy)? {
            return Err(
                "the broker shows its user only its own connections: give the user the monitoring tag"
                    .to_owned(),
            );
        }
        rows.extend(broker.amqp_subscriptions(vhost, is_wanted).await.map_err(remedy)?);
    }
    Ok(rows)
}

fn remedy(error: Error) -> String {
    match &error {
        Error::Failed(StatusCode::BAD_REQUEST, detail) if detail.mentions("stats") => format!(
            "the broker keeps no statistics: {error}; set management_agent.disable_metrics_collector and \
             management.disable_stats to false. The first is true in the official image without -management"
        ),
        // Without the plugin the path is taken for a file's, and one with an encoded slash is a bad request.
        Error::NotFound | Error::Failed(StatusCode::BAD_REQUEST, Detail(None)) => {
            "the broker does not list its stream consumers: enable the plugin rabbitmq_stream_management, \
                            and check that the vhost exists"
                .to_owned()
        }
        Error::Unauthorized(_) => format!(
            "the broker refuses its user: {error}; check its password, and give it the monitoring tag"
        ),
        _ => format!("the broker cannot be asked: {error}; check that it runs, and the SuperStream's status"),
    }
}

/// When each subscription was first seen, which tells an old pod's from its successor's.
#[derive(Default)]
pub(crate) struct History(Option<HashMap<String, (Timestamp, bool)>>);

impl History {
    pub(crate) fn date(&mut self, rows: Vec<Row>, now: Timestamp) -> HashMap<String, Vec<Subscription>> {
        let before = self.0.take();
        let (known, mut by_stream) = (self.0.insert(HashMap::new()), HashMap::<_, Vec<_>>::new());
        for Row { id, stream, name, peer, is_active, lag, has_filter } in rows {
            let age = before
                .as_ref()
                .map_or((now, true), |before| before.get(&id).copied().unwrap_or((now, false)));
            known.insert(id, age);
            let (first_seen, predates_us) = age;
            by_stream.entry(stream).or_default().push(Subscription {
                name,
                peer,
                is_active,
                lag,
                has_filter,
                first_seen,
                predates_us,
            });
        }
        by_stream
    }
}

/// A warning if the consumer's name has no stored offset where other names have.
pub(crate) async fn check_offsets(broker: &Broker, interest: &Interest) -> Result<Option<Event>, Error> {
    let mut names = BTreeSet::new();
    for partition in interest.topology.partitions().take(PARTITIONS_SAMPLED) {
        names.extend(broker.names_with_offsets(&interest.topology.vhost, &partition).await?);
    }
    names.remove(RESERVING_NAME);
    let name = &interest.consumer_name;
    Ok((!names.is_empty() && !names.contains(name)).then(|| {
        let message = format!(
            "the consumer name {} has no stored offset, while {} has. If this consumer is to carry on from there, \
             create it anew with that consumerName: otherwise it skips or replays the backlog",
            quote(name),
            some_of(names.iter().map(|name| quote(name)))
        );
        Event::warning(Reason::NoStoredOffset, message)
    }))
}
