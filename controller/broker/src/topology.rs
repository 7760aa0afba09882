//! Exchanges, streams, bindings and policies.

use reqwest::{Method, StatusCode};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{
    client::Broker,
    error::Error,
    json::{name, table},
};

#[derive(Clone, Debug, Deserialize)]
pub struct Exchange {
    pub r#type: String,
    pub durable: bool,
    #[serde(deserialize_with = "table")]
    pub arguments: Map<String, Value>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Queue {
    pub name: String,
    pub r#type: String,
    #[serde(deserialize_with = "table")]
    pub arguments: Map<String, Value>,
    /// The one policy in force.
    #[serde(default, deserialize_with = "name")]
    pub policy: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Binding {
    pub destination: String,
    pub destination_type: String,
    pub routing_key: String,
    #[serde(deserialize_with = "table")]
    pub arguments: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Policy {
    pub name: String,
    pub pattern: String,
    #[serde(deserialize_with = "table")]
    pub definition: Map<String, Value>,
    pub priority: i64,
    #[serde(rename = "apply-to")]
    pub apply_to: String,
}

fn unless_absent<T>(reply: Result<T, Error>) -> Result<Option<T>, Error> {
    match reply {
        Err(Error::NotFound) => Ok(None),
        reply => reply.map(Some),
    }
}

impl Broker {
    pub async fn exchange(&self, vhost: &str, name: &str) -> Result<Option<Exchange>, Error> {
        unless_absent(self.get(&["exchanges", vhost, name], "?disable_stats=true").await)
    }

    /// Every queue of the vhost, in one call. With statistics, each would show a stale policy.
    pub async fn queues(&self, vhost: &str) -> Result<Vec<Queue>, Error> {
        match self.get(&["queues", vhost], "?disable_stats=true&columns=name,type,arguments,policy").await {
            // A wrong path prefix answers as a missing vhost does.
            Err(Error::NotFound) => Err(self.tags().await.err().unwrap_or(Error::NotFound)),
            reply => reply,
        }
    }

    pub async fn bindings_from(&self, vhost: &str, exchange: &str) -> Result<Vec<Binding>, Error> {
        unless_absent(self.get(&["exchanges", vhost, exchange, "bindings", "source"], "").await)
            .map(Option::unwrap_or_default)
    }

    pub async fn policies(&self, vhost: &str) -> Result<Vec<Policy>, Error> {
        self.get(&["policies", vhost], "").await
    }

    pub async fn declare_exchange(&self, vhost: &str, name: &str, arguments: &Value) -> Result<(), Error> {
        let body = json!({"type": "direct", "durable": true, "arguments": arguments});
        self.write(Method::PUT, &["exchanges", vhost, name], Some(&body)).await
    }

    pub async fn declare_stream(&self, vhost: &str, name: &str, arguments: &Value) -> Result<(), Error> {
        self.write(
            Method::PUT,
            &["queues", vhost, name],
            Some(&json!({"durable": true, "arguments": arguments})),
        )
        .await
    }

    pub async fn bind(
        &self,
        vhost: &str,
        exchange: &str,
        stream: &str,
        key: &str,
        arguments: &Value,
    ) -> Result<(), Error> {
        let body = json!({"routing_key": key, "arguments": arguments});
        self.write(Method::POST, &["bindings", vhost, "e", exchange, "q", stream], Some(&body)).await
    }

    pub async fn put_policy(&self, vhost: &str, policy: &Policy) -> Result<(), Error> {
        let Policy { name, pattern, definition, priority, apply_to } = policy;
        let put = async |apply_to: &str| {
            let body = json!({"pattern": pattern, "definition": definition, "priority": priority, "apply-to": apply_to});
            self.write(Method::PUT, &["policies", vhost, name], Some(&body)).await
        };
        match put(apply_to).await {
            // Before 3.12 a policy cannot single out streams. The pattern still does.
            Err(Error::Failed(StatusCode::BAD_REQUEST, _)) => put("queues").await,
            reply => reply,
        }
    }

    /// Deletes one of the `"exchanges"`, `"queues"` or `"policies"`, if it is there.
    pub async fn delete(&self, collection: &str, vhost: &str, name: &str) -> Result<(), Error> {
        unless_absent(self.write(Method::DELETE, &[collection, vhost, name], None).await).map(drop)
    }
}
