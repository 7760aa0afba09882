//! Calls to a broker whose address comes from a tenant: bounded in time, size and number, and never
//! repeated to anyone but for the broker's own short reason.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Method, StatusCode, header::HeaderMap};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::Instant;
use weir_shared::management::{ClusterFacts, Error};

use crate::{
    connection::{Connection, Endpoint},
    connection_pool::{ConnectionPool, MAX_CALLS, http_client},
    error,
    reply::{Body, List},
};

pub(crate) const CALL_TIMEOUT: Duration = Duration::from_secs(10);
/// For a call that asks every node. The broker itself waits up to 20 s for one that hangs.
pub(crate) const CLUSTER_CALL_TIMEOUT: Duration = Duration::from_secs(60);
const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// A call that has ended, for the metrics.
pub struct Call {
    pub method: Method,
    /// Absent if no answer came.
    pub status: Option<StatusCode>,
    pub took: Duration,
}

/// The program's say in each call.
pub trait Hooks: Send + Sync + 'static {
    /// Asked just before a write is sent.
    fn may_write(&self) -> bool;

    fn on_call(&self, call: Call);
}

/// Gives everything that talks to one broker the same pool, for as long as anything uses it.
pub struct ConnectionPools {
    pools: Mutex<HashMap<Endpoint, Weak<ConnectionPool>>>,
    hooks: Arc<dyn Hooks>,
}

impl ConnectionPools {
    pub fn new(hooks: impl Hooks) -> Self {
        Self { pools: Mutex::default(), hooks: Arc::new(hooks) }
    }

    pub(crate) fn broker(
        &self,
        connection: Connection,
        cluster: Option<ClusterFacts>,
    ) -> Result<Broker, String> {
        let mut pools = self.pools.lock();
        let pool = match pools.get(&connection.endpoint).and_then(Weak::upgrade) {
            Some(pool) => pool,
            None => {
                let pool = Arc::new(ConnectionPool::to(&connection.endpoint)?);
                pools.retain(|_, pool| pool.strong_count() > 0);
                pools.insert(connection.endpoint.clone(), Arc::downgrade(&pool));
                pool
            }
        };
        Ok(Broker {
            connection: Arc::new(connection),
            cluster,
            own_http: None,
            pool,
            hooks: self.hooks.clone(),
        })
    }
}

#[derive(Clone)]
pub struct Broker {
    pub connection: Arc<Connection>,
    /// Present if it was reached through a RabbitmqCluster.
    pub cluster: Option<ClusterFacts>,
    /// Takes the place of the line's connections.
    own_http: Option<reqwest::Client>,
    pub(crate) pool: Arc<ConnectionPool>,
    pub(crate) hooks: Arc<dyn Hooks>,
}

struct Request<'a> {
    method: Method,
    path: &'a [&'a str],
    query: &'a str,
    body: Option<&'a Value>,
    timeout: Duration,
}

impl Broker {
    /// How many calls it is worth making at once.
    pub const PARALLEL: usize = MAX_CALLS;

    pub fn has_answered_within(&self, span: Duration) -> bool {
        self.pool.has_answered_within(span)
    }

    /// The same broker with none of its open connections, so that a load balancer may pick another node.
    pub fn reconnected(&self) -> Result<Self, Error> {
        let http = http_client(&self.connection.endpoint).map_err(Error::Unreachable)?;
        Ok(Self { own_http: Some(http), ..self.clone() })
    }

    pub(crate) async fn get<T: DeserializeOwned>(&self, path: &[&str], query: &str) -> Result<T, Error> {
        let request = Request { method: Method::GET, path, query, body: None, timeout: CALL_TIMEOUT };
        let (_, bytes) = self.call(&request, Vec::new).await?;
        serde_json::from_slice(&bytes).or(Err(Error::NotABroker))
    }

    /// The wanted items of a list that may be far too long to hold.
    pub(crate) async fn list<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: &str,
        timeout: Duration,
        is_wanted: impl Fn(&T) -> bool,
    ) -> Result<Vec<T>, Error> {
        let request = Request { method: Method::GET, path, query, body: None, timeout };
        let (_, list) = self.call(&request, || List::keeping(&is_wanted)).await?;
        list.finish()
    }

    pub(crate) async fn write(
        &self,
        method: Method,
        path: &[&str],
        body: Option<&Value>,
    ) -> Result<HeaderMap, Error> {
        let request = Request { method, path, query: "", body, timeout: CALL_TIMEOUT };
        Ok(self.call(&request, Vec::new).await?.0)
    }

    /// The broker closes idle connections, and a node may die under one. Every call is harmless to repeat.
    async fn call<B: Body>(
        &self,
        request: &Request<'_>,
        body: impl Fn() -> B,
    ) -> Result<(HeaderMap, B), Error> {
        match self.send(request, body()).await {
            Err(Error::Closed) => self.reconnected()?.send(request, body()).await,
            reply => reply,
        }
    }

    async fn send<B: Body>(&self, request: &Request<'_>, mut body: B) -> Result<(HeaderMap, B), Error> {
        let Connection { endpoint, username, password, .. } = &*self.connection;
        let path: String = request.path.iter().map(|segment| format!("/{}", encode(segment))).collect();
        let url = format!("{}/api{path}{}", endpoint.url.as_str().trim_end_matches('/'), request.query);
        let _turn = self.pool.turn().await.ok_or(Error::TimedOut(CALL_TIMEOUT))?;
        let http = self.own_http.clone().unwrap_or_else(|| self.pool.http());
        let mut builder = http.request(request.method.clone(), url).basic_auth(username, Some(password));
        if let Some(body) = request.body {
            builder = builder.json(body);
        }
        if request.method != Method::GET && !self.hooks.may_write() {
            return Err(Error::Unreachable("this replica no longer leads".to_owned()));
        }
        let (began, mut complaint) = (Instant::now(), Vec::new());
        let reply = exchange(builder, request.timeout, &mut body, &mut complaint).await;
        let status = reply.as_ref().ok().map(|(status, _)| *status);
        self.hooks.on_call(Call { method: request.method.clone(), status, took: began.elapsed() });
        if matches!(reply, Err(Error::TimedOut(_))) {
            self.pool.reconnect(endpoint);
        }
        let (status, headers) = reply?;
        self.pool.note_answer();
        if status.is_success() {
            Ok((headers, body))
        } else {
            Err(error::of_reply(status, error::detail(&complaint, password), &path))
        }
    }
}

pub(crate) fn encode(segment: &str) -> String {
    utf8_percent_encode(segment, SEGMENT).to_string()
}

/// A success goes into `body`, and any other answer into `complaint`.
async fn exchange(
    request: reqwest::RequestBuilder,
    timeout: Duration,
    body: &mut impl Body,
    complaint: &mut Vec<u8>,
) -> Result<(StatusCode, HeaderMap), Error> {
    let failed = |error| error::of_transport(error, timeout);
    let mut response = request.timeout(timeout).send().await.map_err(failed)?;
    let status = response.status();
    while let Some(chunk) = response.chunk().await.map_err(failed)? {
        if status.is_success() { body.take_in(&chunk)? } else { complaint.take_in(&chunk)? }
    }
    Ok((status, std::mem::take(response.headers_mut())))
}

#[cfg(test)]
mod tests {
    use tokio::{
        io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
        net::{TcpListener, TcpStream},
    };

    use super::*;
    use crate::connection::StreamPort;

    struct Deposed;

    impl Hooks for Deposed {
        fn may_write(&self) -> bool {
            false
        }

        fn on_call(&self, call: Call) {
            assert_eq!(call.method, Method::GET);
        }
    }

    fn broker_at(address: &str) -> Broker {
        #[allow(deprecated, reason = "it is the provider that the controller installs")]
        drop(rustls::crypto::ring::default_provider().install_default());
        let (endpoint, stream_port) =
            (Endpoint::at(format!("http://{address}").parse().unwrap()), StreamPort::OfListener);
        let connection =
            Connection { endpoint, username: String::new(), password: String::new(), stream_port };
        ConnectionPools::new(Deposed).broker(connection, None).unwrap()
    }

    #[tokio::test]
    async fn a_replica_that_no_longer_leads_sends_no_write() {
        let refused =
            broker_at("127.0.0.1:1").write(Method::DELETE, &["queues", "/", "orders-0"], None).await;
        assert_eq!(refused.unwrap_err().to_string(), "this replica no longer leads");
    }

    /// Gives the next caller an empty list. Its connection then stays open, and silent, until it is dropped.
    async fn answer_once(listener: &TcpListener) -> TcpStream {
        let mut request = BufReader::new(listener.accept().await.unwrap().0).lines();
        while request.next_line().await.unwrap().is_some_and(|header| !header.is_empty()) {}
        let mut connection = request.into_inner().into_inner();
        connection.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n[]").await.unwrap();
        connection
    }

    #[tokio::test]
    async fn a_whole_pool_of_silent_connections_costs_one_timeout() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let broker = broker_at(&listener.local_addr().unwrap().to_string());
        let list = async |timeout| broker.list(&["nodes"], "", timeout, |_: &Value| true).await;
        let (first, second, ..) = &tokio::join!(
            list(CALL_TIMEOUT),
            list(CALL_TIMEOUT),
            answer_once(&listener),
            answer_once(&listener)
        );
        assert!(first.is_ok() && second.is_ok());
        assert!(matches!(list(Duration::from_millis(50)).await, Err(Error::TimedOut(_))));

        tokio::spawn(async move { answer_once(&listener).await });
        assert!(list(CALL_TIMEOUT).await.unwrap().is_empty());
    }
}
