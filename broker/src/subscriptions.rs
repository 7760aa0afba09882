//! Who reads what.

use std::{collections::HashMap, net::IpAddr};

use serde::Deserialize;
use serde_json::{Map, Value};
use weir_shared::{
    management::{Error, lenient::table},
    partition::Row,
};

use crate::client::{Broker, CALL_TIMEOUT};

/// Marks a subscription of Weir's own. The broker lists it as an active reader, which it is not.
pub(crate) const OWN_PROPERTY: &str = "weir.dev/probe";

#[derive(Deserialize)]
struct Listed {
    queue: Named,
    #[serde(default, alias = "channel_details", deserialize_with = "table")]
    connection_details: Map<String, Value>,
    #[serde(default, alias = "consumer_tag")]
    subscription_id: Value,
    #[serde(default, deserialize_with = "table")]
    properties: Map<String, Value>,
    /// Absent where the broker has no single active consumer, and so no standby.
    active: Option<bool>,
    /// RabbitMQ 3 calls an AMQP reader of a stream inactive, but up. A standby is waiting.
    activity_status: Option<String>,
    offset_lag: Option<i64>,
}

#[derive(Deserialize)]
pub(crate) struct Named {
    pub name: String,
}

impl Listed {
    fn into_row(self) -> Row {
        let detail =
            |name: &str| self.connection_details.get(name).and_then(Value::as_str).unwrap_or_default();
        let name = self.properties.get("name").unwrap_or(&self.subscription_id);
        Row {
            connection: Some(detail("name").to_owned()).filter(|name| !name.is_empty()),
            id: self.subscription_id.to_string(),
            name: name.as_str().map(str::to_owned),
            peer: detail("peer_host").parse().ok().map(|peer: IpAddr| peer.to_canonical()),
            is_active: self.active.unwrap_or(true) || self.activity_status.as_deref() == Some("up"),
            lag: self.offset_lag.map(|lag| lag.try_into().unwrap_or(0)),
            has_filter: self.properties.keys().any(|key| key.starts_with("filter.")),
            stream: self.queue.name,
        }
    }
}

impl Broker {
    pub async fn stream_subscriptions(
        &self,
        vhost: &str,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Row>, Error> {
        self.rows(&["stream", "consumers", vhost], is_wanted).await
    }

    /// These have no lag, and their consumer tag stands for a name. One of AMQP 1.0 has no name and no address.
    pub async fn amqp_subscriptions(
        &self,
        vhost: &str,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Row>, Error> {
        let mut rows = self.rows(&["consumers", vhost], is_wanted).await?;
        rows.retain(|row| !row.name.as_ref().is_some_and(|tag| tag.starts_with("stream.subid-")));
        for row in rows.iter_mut().filter(|row| row.peer.is_none()) {
            // The tag of AMQP 1.0 is only the link's number.
            row.name.take_if(|tag| tag.parse::<u32>().is_ok());
        }
        Ok(rows)
    }

    /// Whether any subscription under `name` is active, Weir's own too.
    pub(crate) async fn has_active_reader(
        &self,
        vhost: &str,
        stream: &str,
        name: &str,
    ) -> Result<bool, Error> {
        let is_active = |it: &Listed| {
            it.queue.name == stream
                && it.active == Some(true)
                && it.properties.get("name").is_some_and(|it| it == name)
        };
        Ok(!self.list(&["stream", "consumers", vhost], "", CALL_TIMEOUT, is_active).await?.is_empty())
    }

    async fn rows(&self, path: &[&str], is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Row>, Error> {
        let listed = self
            .list(path, "", CALL_TIMEOUT, |it: &Listed| {
                is_wanted(&it.queue.name) && !it.properties.contains_key(OWN_PROPERTY)
            })
            .await?;
        Ok(listed.into_iter().map(Listed::into_row).collect())
    }

    /// The offset that each name has stored on `stream`.
    pub async fn all_offsets(&self, vhost: &str, stream: &str) -> Result<HashMap<String, u64>, Error> {
        #[derive(Deserialize)]
        struct Tracking {
            #[serde(deserialize_with = "table")]
            offsets: Map<String, Value>,
        }
        let tracking: Tracking = self.get(&["stream", vhost, stream, "tracking"], "").await?;
        Ok(tracking.offsets.into_iter().filter_map(|(name, offset)| Some((name, offset.as_u64()?))).collect())
    }

    /// The first two numbers of its version, if it tells them.
    pub async fn version(&self) -> Option<(u32, u32)> {
        #[derive(Deserialize)]
        struct Overview {
            rabbitmq_version: String,
        }
        let overview: Overview = self.get(&["overview"], "").await.ok()?;
        let mut numbers = overview.rabbitmq_version.split('.').map(str::parse);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    }
}
