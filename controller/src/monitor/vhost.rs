//! A real vhost, as the planner's broker.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use jiff::{SignedDuration, Timestamp};
use tokio::runtime::Handle;
use weir_broker::{
    Connection,
    stream::{Error as PortError, Probe},
};
use weir_planner::broker::{Answers, Broker, Node, WritableBroker};
use weir_shared::{
    management::{Error, StatusCode},
    partition::{Chunk, Extent, Peek, Row},
};

use super::explain;
use crate::clock;

/// By default it is that of a SuperStream which has yet to reach its broker, and never answers.
#[derive(Clone, Default)]
pub(crate) struct Vhost(Option<(weir_broker::Broker, String)>);

/// One user's way to one vhost.
pub(super) type Key = Option<(Arc<Connection>, String)>;

impl Vhost {
    pub(crate) fn new(broker: &weir_broker::Broker, name: &str) -> Self {
        Self(Some((broker.clone(), name.to_owned())))
    }

    pub(super) fn key(&self) -> Key {
        self.0.as_ref().map(|(broker, name)| (broker.connection.clone(), name.clone()))
    }

    async fn reach(&self) -> (&weir_broker::Broker, &str) {
        match &self.0 {
            Some((broker, name)) => (broker, name),
            None => std::future::pending().await,
        }
    }
}

/// `advice` is about one port or plugin. It stands unless the broker is down, or its address leads elsewhere.
async fn unless_broker_fails(broker: &weir_broker::Broker, advice: String) -> String {
    match broker.tags().await {
        Ok(_) | Err(Error::Unauthorized(_)) => advice,
        Err(error) => explain::whole_broker(&error),
    }
}

impl Broker for Vhost {
    type Node = OpenProbe;

    fn now(&self) -> Timestamp {
        clock::now()
    }

    async fn sleep(&self, span: SignedDuration) {
        tokio::time::sleep(span.try_into().unwrap_or_default()).await;
    }

    async fn dial(&self) -> Result<OpenProbe, String> {
        let (broker, vhost) = self.reach().await;
        match Probe::connect(broker, vhost).await {
            Ok(probe) => Ok(OpenProbe(Some(probe))),
            Err(error @ (PortError::Unreachable(_) | PortError::TimedOut(_) | PortError::Closed)) => {
                Err(unless_broker_fails(broker, explain::stream_port(&error)).await)
            }
            Err(error) => Err(explain::stream_port(&error)),
        }
    }

    /// One call, while every stream shows a reader under its name.
    async fn subscriptions(&self, names_on_streams: &[(&str, &str)]) -> Result<Vec<Row>, String> {
        let (broker, vhost) = self.reach().await;
        let streams = HashSet::<&str>::from_iter(names_on_streams.iter().map(|(_, stream)| *stream));
        let is_wanted = |stream: &str| streams.contains(stream);
        let mut rows = match broker.stream_subscriptions(vhost, is_wanted).await {
            Err(error) if error.is_refusal() => {
                return Err(unless_broker_fails(broker, explain::listing(error)).await);
            }
            listed => listed.map_err(explain::listing)?,
        };
        let named: HashSet<_> =
            rows.iter().filter_map(|row| Some((row.name.as_deref()?, row.stream.as_str()))).collect();
        if names_on_streams.iter().all(|expected| named.contains(expected)) {
            return Ok(rows);
        }
        if !broker.is_monitoring().await.map_err(explain::listing)? {
            return Err(
                "the broker shows its user only its own connections: give the user the monitoring tag".into(),
            );
        }
        rows.extend(broker.amqp_subscriptions(vhost, is_wanted).await.map_err(explain::listing)?);
        Ok(rows)
    }

    async fn connection_times(&self) -> Result<HashMap<String, Timestamp>, String> {
        let (broker, vhost) = self.reach().await;
        let times = broker.connection_times(vhost).await.map_err(explain::listing)?.into_iter();
        Ok(times
            .filter_map(|(name, millis)| Some((name, Timestamp::from_millisecond(millis).ok()?)))
            .collect())
    }

    async fn all_offsets(&self, stream: &str) -> Result<HashMap<String, u64>, String> {
        let (broker, vhost) = self.reach().await;
        match broker.all_offsets(vhost, stream).await {
            // It is older than 3.13, lacks the plugin or refuses the user. Waiting would not cure that.
            Err(Error::NotFound | Error::Unauthorized(_) | Error::Failed(StatusCode::BAD_REQUEST, _)) => {
                Ok(HashMap::new())
            }
            found => found.map_err(explain::listing),
        }
    }

    async fn is_too_old(&self) -> bool {
        self.reach().await.0.version().await.is_some_and(|version| version < (3, 11))
    }
}

impl WritableBroker for Vhost {
    async fn store(&self, node: &mut OpenProbe, offsets: &[(&str, &str, u64)]) -> Result<(), String> {
        node.probe()?.store(offsets).await.map_err(explain::open_connection)
    }

    async fn nudge(
        &self,
        node: &mut OpenProbe,
        super_stream: &str,
        (name, stream): (&str, &str),
        subscriptions: usize,
    ) -> Result<Option<bool>, String> {
        let nudged = node.probe()?.nudge(super_stream, stream, name, subscriptions).await;
        nudged.map_err(explain::open_connection)
    }
}

/// A probe that says goodbye when it is dropped, and keeps nobody waiting for that.
pub(crate) struct OpenProbe(Option<Probe>);

impl OpenProbe {
    fn probe(&mut self) -> Result<&mut Probe, String> {
        self.0.as_mut().ok_or_else(|| explain::open_connection(weir_broker::stream::Error::Closed))
    }
}

impl Drop for OpenProbe {
    fn drop(&mut self) {
        if let (Some(probe), Ok(runtime)) = (self.0.take(), Handle::try_current()) {
            runtime.spawn(probe.close());
        }
    }
}

impl Node for OpenProbe {
    async fn offsets(&mut self, names_on_streams: &[(&str, &str)]) -> Answers<Option<u64>> {
        self.probe()?.offsets(names_on_streams).await.map_err(explain::open_connection)
    }

    async fn extents(&mut self, streams: &[&str]) -> Answers<Option<Extent>> {
        self.probe()?.extents(streams).await.map_err(explain::open_connection)
    }

    async fn peek(&mut self, peeks: &[(&str, Peek)]) -> Answers<Option<Chunk>> {
        let mut chunks = self.probe()?.peek(peeks).await.map_err(explain::open_connection)?;
        // Status must be able to hold the time, whatever the broker's clock says.
        for chunk in chunks.iter_mut().flatten().flatten() {
            chunk.written_at = chunk.written_at.min(clock::now());
        }
        Ok(chunks)
    }
}
