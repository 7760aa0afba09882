//! The Kubernetes client, with the limits that kube's own lacks.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use axum::http::{Method, Request, Response};
use jiff::Timestamp;
use kube::{Client, Config, client::Body};
use parking_lot::Mutex;
use tokio::time::timeout;

use super::{fence::Fence, shares::Shares, watches::Watches};
use crate::clock;

/// For one namespace.
const MAX_CALLS: usize = 32;
/// For a reply's head, and then for each part of its body.
const CALL_TIMEOUT: Duration = Duration::from_secs(30);
/// A connection can fall silent without closing, and so can a whole pool of them. Each would then cost a call its
/// timeout. So no call is sent on a connection older than this, and such a fault lasts 40 seconds at most.
const MAX_POOL_AGE: Duration = Duration::from_secs(10);

/// What the reconcilers' calls are subject to.
pub(crate) struct Guards {
    pub fence: Fence,
    pub watches: Arc<Watches>,
}

#[derive(Debug, thiserror::Error)]
enum NoReply {
    #[error("this replica no longer leads")]
    Fenced,
    #[error("the API server gave no answer within {} s", CALL_TIMEOUT.as_secs())]
    TimedOut,
}

impl From<NoReply> for kube::Error {
    fn from(error: NoReply) -> Self {
        Self::Service(error.into())
    }
}

pub(crate) fn connect(mut config: Config, guards: Option<Guards>) -> kube::Result<Client> {
    config.read_timeout = Some(CALL_TIMEOUT);
    config.reset_reader_on_write = true;
    // A retry inside the client would get round the fence, and could repeat a creation. Each pass is retried whole.
    config.default_retry = false;
    let (namespace, pool) = (config.default_namespace.clone(), Client::try_from(config.clone())?);
    let pool = Mutex::new((pool, Instant::now()));
    let transport = Arc::new(Transport { config, pool, shares: Shares::new(MAX_CALLS), guards });
    Ok(Client::new(tower::service_fn(move |request| transport.clone().send(request)), namespace))
}

struct Transport {
    config: Config,
    /// With when it was made.
    pool: Mutex<(Client, Instant)>,
    shares: Shares,
    guards: Option<Guards>,
}

impl Transport {
    async fn send(self: Arc<Self>, request: Request<Body>) -> kube::Result<Response<Body>> {
        let path = request.uri().path().to_owned();
        let is_watch =
            request.uri().query().is_some_and(|query| query.split('&').any(|it| it == "watch=true"));
        let _place = match is_watch {
            true => None,
            false => Some(self.shares.take(namespace_of(&path)).await),
        };
        let pool = self.young_pool()?;
        if request.method() != Method::GET
            && self.guards.as_ref().is_some_and(|guards| !guards.fence.is_open())
        {
            return Err(NoReply::Fenced.into());
        }
        let sent = Timestamp::now();
        let response = timeout(CALL_TIMEOUT, pool.send(request)).await.or(Err(NoReply::TimedOut))??;
        // A failure may be a load balancer's own, with its own date.
        if response.status().is_success() {
            clock::follow(response.headers(), sent);
        }
        if let Some(guards) = self.guards.as_ref().filter(|_| is_watch && response.status().is_success()) {
            tokio::spawn(guards.watches.clone().note_begun(path));
        }
        Ok(response)
    }

    fn young_pool(&self) -> kube::Result<Client> {
        let mut pool = self.pool.lock();
        if pool.1.elapsed() > MAX_POOL_AGE {
            *pool = (Client::try_from(self.config.clone())?, Instant::now());
        }
        Ok(pool.0.clone())
    }
}

/// Empty for a call that is in no namespace.
fn namespace_of(path: &str) -> &str {
    path.split('/').skip_while(|segment| *segment != "namespaces").nth(1).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::Pod;
    use kube::Api;

    use super::*;
    use crate::runtime::{errors::describe, fence::Deadline};

    #[tokio::test]
    async fn no_write_is_sent_after_the_leaders_deadline() {
        #[allow(deprecated, reason = "it is the provider that the controller installs")]
        drop(rustls::crypto::ring::default_provider().install_default());
        let fence = Fence::default();
        let guards = Guards { fence: fence.clone(), watches: Arc::new(Watches::new(1, Default::default())) };
        let client = connect(Config::new("http://127.0.0.1:1".parse().unwrap()), Some(guards)).unwrap();
        let pods = Api::<Pod>::namespaced(client, "ns");
        for (left, words) in
            [(Duration::from_secs(60), "Connection refused"), (Duration::ZERO, "no longer leads")]
        {
            fence.set(Some(Deadline::after(left)));
            let error = describe(&pods.delete("app-0", &Default::default()).await.unwrap_err());
            assert!(error.contains(words), "{error}");
        }
        assert!(describe(&pods.get("app-0").await.unwrap_err()).contains("Connection refused"));
    }
}
