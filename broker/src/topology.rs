//! Exchanges, streams, bindings and policies.

use percent_encoding::percent_decode_str;
use reqwest::{Method, StatusCode, header::LOCATION};
use serde_json::{Value, json};
use weir_shared::management::{Binding, Error, Exchange, Policy, Queue};

use crate::client::{Broker, CALL_TIMEOUT, CLUSTER_CALL_TIMEOUT, encode};

const QUEUE_QUERY: &str = "?disable_stats=true&columns=name,vhost,type,arguments,state,members,online,policy,\
                           operator_policy,effective_policy_definition";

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

    /// The wanted queues of the vhost, in one call. With statistics, each would show a stale policy.
    pub async fn queues(&self, vhost: &str, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Queue>, Error> {
        // For a vhost named `detailed`, this route lists the queues of all.
        let is_wanted =
            |queue: &Queue| queue.vhost.as_ref().is_none_or(|it| it == vhost) && is_wanted(&queue.name);
        match self.list(&["queues", vhost], QUEUE_QUERY, CLUSTER_CALL_TIMEOUT, is_wanted).await {
            Err(Error::NotFound) => Err(self.cause_of_404(vhost).await),
            reply => reply,
        }
    }

    /// A wrong path prefix, and a proxy that rewrites the path, answer as a missing vhost does.
    async fn cause_of_404(&self, vhost: &str) -> Error {
        if let Err(error) = self.tags().await {
            return error;
        }
        if encode(vhost) != vhost && matches!(self.vhost(vhost).await, Ok(Some(_))) {
            return Error::PathRewritten;
        }
        Error::NotFound
    }

    pub async fn bindings_from(&self, vhost: &str, exchange: &str) -> Result<Vec<Binding>, Error> {
        unless_absent(self.get(&["exchanges", vhost, exchange, "bindings", "source"], "").await)
            .map(Option::unwrap_or_default)
    }

    pub async fn policies(
        &self,
        vhost: &str,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Policy>, Error> {
        self.list(&["policies", vhost], "", CALL_TIMEOUT, |policy: &Policy| is_wanted(&policy.name)).await
    }

    pub async fn operator_policies(&self, vhost: &str) -> Result<Vec<Policy>, Error> {
        self.list(&["operator-policies", vhost], "", CALL_TIMEOUT, |_| true).await
    }

    pub async fn declare_exchange(&self, vhost: &str, name: &str, arguments: &Value) -> Result<(), Error> {
        let body = json!({"type": "direct", "durable": true, "arguments": arguments});
        self.write(Method::PUT, &["exchanges", vhost, name], Some(&body)).await.map(drop)
    }

    pub async fn declare_stream(&self, vhost: &str, name: &str, arguments: &Value) -> Result<(), Error> {
        self.write(
            Method::PUT,
            &["queues", vhost, name],
            Some(&json!({"durable": true, "arguments": arguments})),
        )
        .await
        .map(drop)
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
        self.write(Method::POST, &["bindings", vhost, "e", exchange, "q", stream], Some(&body))
            .await
            .map(drop)
    }

    /// Removes the binding that [`Self::bind`] makes, and none that differs from it in a number's type.
    ///
    /// The broker names a binding by a hash, which only the answer to making it tells.
    pub async fn unbind(
        &self,
        vhost: &str,
        exchange: &str,
        stream: &str,
        key: &str,
        arguments: &Value,
    ) -> Result<(), Error> {
        let (path, body) = (
            ["bindings", vhost, "e", exchange, "q", stream],
            json!({"routing_key": key, "arguments": arguments}),
        );
        let headers = self.write(Method::POST, &path, Some(&body)).await?;
        let location = headers.get(LOCATION).and_then(|location| location.to_str().ok()?.rsplit('/').next());
        let id = percent_decode_str(location.ok_or(Error::NotABroker)?).decode_utf8_lossy();
        unless_absent(self.write(Method::DELETE, &[&path[..], &[&id]].concat(), None).await).map(drop)
    }

    pub async fn put_policy(&self, vhost: &str, policy: &Policy) -> Result<(), Error> {
        let Policy { name, pattern, definition, priority, apply_to } = policy;
        let put = async |apply_to: &str| {
            let body = json!({"pattern": pattern, "definition": definition, "priority": priority, "apply-to": apply_to});
            self.write(Method::PUT, &["policies", vhost, name], Some(&body)).await.map(drop)
        };
        match put(apply_to).await {
            // Before 3.12 a policy cannot single out streams. The pattern still does.
            Err(Error::Failed(StatusCode::BAD_REQUEST, detail)) if detail.mentions("apply-to") => {
                put("queues").await
            }
            reply => reply,
        }
    }

    /// Deletes one of the `"exchanges"`, `"queues"` or `"policies"`, if it is there.
    pub async fn delete(&self, collection: &str, vhost: &str, name: &str) -> Result<(), Error> {
        unless_absent(self.write(Method::DELETE, &[collection, vhost, name], None).await).map(drop)
    }
}
