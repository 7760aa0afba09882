//! Who publishes over the stream protocol. The broker lists no AMQP publisher by its stream.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::{Map, Value};
use weir_shared::management::{Error, Publisher, lenient::table};

use crate::{
    client::{Broker, CALL_TIMEOUT},
    subscriptions::Named,
};

#[derive(Deserialize)]
struct ListedPublisher {
    queue: Named,
    #[serde(default, deserialize_with = "table")]
    connection_details: Map<String, Value>,
}

#[derive(Deserialize)]
struct ListedConnection {
    #[serde(default)]
    name: String,
    connected_at: Option<i64>,
}

impl Broker {
    /// A user without the monitoring tag is shown only its own.
    pub async fn publishers(
        &self,
        vhost: &str,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Publisher>, Error> {
        let is_listed = |it: &ListedPublisher| is_wanted(&it.queue.name);
        let listed = self.list(&["stream", "publishers", vhost], "", CALL_TIMEOUT, is_listed).await?;
        let users = BTreeMap::from_iter(listed.iter().map(|it| {
            let detail = |name| it.connection_details.get(name).and_then(Value::as_str).unwrap_or_default();
            (detail("name"), detail("user"))
        }));
        if users.is_empty() {
            return Ok(Vec::new());
        }
        let times = self.connection_times(vhost).await?;
        let publisher = |(connection, user): (&str, &str)| Publisher {
            connected_at_millis: times.get(connection).copied(),
            connection: connection.to_owned(),
            user: user.to_owned(),
        };
        Ok(users.into_iter().map(publisher).collect())
    }

    /// When each connection to the stream port was made, by its name: in milliseconds, by the broker's clock.
    pub async fn connection_times(&self, vhost: &str) -> Result<HashMap<String, i64>, Error> {
        let all = |_: &ListedConnection| true;
        let connections = self.list(&["stream", "connections", vhost], "", CALL_TIMEOUT, all).await?;
        Ok(connections.into_iter().filter_map(|it| Some((it.name, it.connected_at?))).collect())
    }
}
