//! Calls to a broker whose address comes from a tenant: bounded in time, size and number, and never
//! repeated to anyone but for the broker's own short reason.

use std::{
    collections::HashMap,
    fmt::Write,
    net::SocketAddr,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    time::Duration,
};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Certificate, Method, StatusCode, redirect::Policy};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::{Instant, timeout},
};
use weir_shared::fault::{root_cause, shorten};

use crate::{
    connection::{Connection, Endpoint},
    error::{Detail, Error},
};

const MAX_CALLS: usize = 8;
const CALL_TIMEOUT: Duration = Duration::from_secs(10);
/// A call waits for its turn for as long as the broker answers other calls, and otherwise for this long.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: usize = 16 << 20;
const MAX_REASON_CHARS: usize = 200;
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

/// The open connections to one broker, and its share of calls.
struct Line {
    http: reqwest::Client,
    calls: Semaphore,
    answered_at: Mutex<Option<Instant>>,
}

impl Line {
    fn answered_at(&self) -> MutexGuard<'_, Option<Instant>> {
        self.answered_at.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn has_answered_within(&self, span: Duration) -> bool {
        self.answered_at().is_some_and(|at| at.elapsed() < span)
    }

    /// A long queue is Weir's own doing, so only a silent broker ends the wait.
    async fn turn(&self) -> Result<SemaphorePermit<'_>, Error> {
        let mut turn = std::pin::pin!(self.calls.acquire());
        loop {
            match timeout(QUEUE_TIMEOUT, &mut turn).await {
                Ok(permit) => return permit.or(Err(no_answer())),
                Err(_) if self.has_answered_within(QUEUE_TIMEOUT) => {}
                Err(_) => return Err(no_answer()),
            }
        }
    }
}

/// Gives everything that talks to one broker the same line, for as long as anything uses it.
pub struct Pool {
    lines: Mutex<HashMap<Endpoint, Weak<Line>>>,
    hooks: Arc<dyn Hooks>,
}

impl Pool {
    pub fn new(hooks: impl Hooks) -> Self {
        Self { lines: Mutex::default(), hooks: Arc::new(hooks) }
    }

    pub(crate) fn broker(&self, connection: Connection) -> Result<Broker, String> {
        let mut lines = self.lines.lock().unwrap_or_else(PoisonError::into_inner);
        let line = match lines.get(&connection.endpoint).and_then(Weak::upgrade) {
            Some(line) => line,
            None => {
                let line = Arc::new(Line {
                    http: http_client(&connection.endpoint)?,
                    calls: Semaphore::new(MAX_CALLS),
                    answered_at: Mutex::default(),
                });
                lines.retain(|_, line| line.strong_count() > 0);
                lines.insert(connection.endpoint.clone(), Arc::downgrade(&line));
                line
            }
        };
        Ok(Broker { connection: Arc::new(connection), line, hooks: self.hooks.clone() })
    }
}

fn http_client(endpoint: &Endpoint) -> Result<reqwest::Client, String> {
    let mut builder = reqwest::Client::builder()
        .redirect(Policy::none())
        .no_proxy()
        .timeout(CALL_TIMEOUT)
        // Below the broker's 60 s, so that we never send on a connection as it closes.
        .pool_idle_timeout(Duration::from_secs(50));
    if let Some((host, address)) = endpoint.url.domain().zip(endpoint.address) {
        builder = builder.resolve(host, SocketAddr::new(address, 0));
    }
    if endpoint.url.scheme() == "http" {
        builder = builder.tls_certs_only([]);
    } else if let Some(pem) = &endpoint.authority {
        let authorities = Certificate::from_pem_bundle(pem).ok().filter(|found| !found.is_empty());
        builder = builder.tls_certs_only(authorities.ok_or("its ca.crt holds no PEM certificate")?);
    }
    builder
        .build()
        .map_err(|error| format!("TLS cannot be set up ({}); give it a ca.crt", root_cause(&error)))
}

#[derive(Clone)]
pub struct Broker {
    pub connection: Arc<Connection>,
    line: Arc<Line>,
    hooks: Arc<dyn Hooks>,
}

impl Broker {
    /// How many calls it is worth making at once.
    pub const PARALLEL: usize = MAX_CALLS;

    /// Whether it has lately answered any call, so that one which is still open only waits for its turn.
    pub fn is_answering(&self) -> bool {
        self.line.has_answered_within(CALL_TIMEOUT)
    }

    pub(crate) async fn get<T: DeserializeOwned>(&self, path: &[&str], query: &str) -> Result<T, Error> {
        serde_json::from_slice(&self.call(Method::GET, path, query, None).await?).or(Err(Error::NotABroker))
    }

    pub(crate) async fn write(
        &self,
        method: Method,
        path: &[&str],
        body: Option<&Value>,
    ) -> Result<(), Error> {
        self.call(method, path, "", body).await.map(drop)
    }

    async fn call(
        &self,
        method: Method,
        path: &[&str],
        query: &str,
        body: Option<&Value>,
    ) -> Result<Vec<u8>, Error> {
        let Connection { endpoint, username, password } = &*self.connection;
        let mut url = format!("{}/api", endpoint.url.as_str().trim_end_matches('/'));
        for segment in path {
            write!(url, "/{}", utf8_percent_encode(segment, SEGMENT)).unwrap_or_default();
        }
        let mut request =
            self.line.http.request(method.clone(), url + query).basic_auth(username, Some(password));
        if let Some(body) = body {
            request = request.json(body);
        }
        let _turn = self.line.turn().await?;
        if method != Method::GET && !self.hooks.may_write() {
            return Err(Error::Unreachable("this replica no longer leads".to_owned()));
        }
        let began = Instant::now();
        let reply = exchange(request).await;
        let status = reply.as_ref().ok().map(|(status, _)| *status);
        self.hooks.on_call(Call { method, status, took: began.elapsed() });
        let (status, bytes) = reply?;
        *self.line.answered_at() = Some(Instant::now());
        match status {
            _ if status.is_success() => Ok(bytes),
            _ if status.is_redirection() => {
                Err(Error::Unreachable("it redirects, and Weir follows no redirect".to_owned()))
            }
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                Err(Error::Unauthorized(reason(&bytes, password)))
            }
            StatusCode::NOT_FOUND => Err(Error::NotFound),
            _ => Err(Error::Failed(status, reason(&bytes, password))),
        }
    }
}

async fn exchange(request: reqwest::RequestBuilder) -> Result<(StatusCode, Vec<u8>), Error> {
    let unreachable = |error: reqwest::Error| match error.is_timeout() {
        true => no_answer(),
        false => Error::Unreachable(shorten(&root_cause(&error.without_url()), MAX_REASON_CHARS)),
    };
    let mut response = request.send().await.map_err(unreachable)?;
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
        if bytes.len() + chunk.len() > MAX_REPLY_BYTES {
            return Err(Error::Unreachable(format!("its reply is over {} MiB", MAX_REPLY_BYTES >> 20)));
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok((response.status(), bytes))
}

fn no_answer() -> Error {
    Error::Unreachable(format!("no answer within {} s", CALL_TIMEOUT.as_secs()))
}

fn reason(reply: &[u8], password: &str) -> Detail {
    #[derive(Deserialize)]
    struct Failure {
        #[serde(rename = "error")]
        _error: String,
        reason: String,
    }
    Detail(serde_json::from_slice(reply).ok().map(|Failure { reason, .. }| {
        let reason = if password.is_empty() { reason } else { reason.replace(password, "***") };
        shorten(reason.trim(), MAX_REASON_CHARS).replace(char::is_control, " ")
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Deposed;

    impl Hooks for Deposed {
        fn may_write(&self) -> bool {
            false
        }

        fn on_call(&self, call: Call) {
            panic!("{} was sent", call.method);
        }
    }

    #[tokio::test]
    async fn a_replica_that_no_longer_leads_sends_no_write() {
        #[allow(deprecated, reason = "it is the provider that the controller installs")]
        drop(rustls::crypto::ring::default_provider().install_default());
        let endpoint =
            Endpoint { url: "http://127.0.0.1:1".parse().unwrap(), address: None, authority: None };
        let connection = Connection { endpoint, username: String::new(), password: String::new() };
        let broker = Pool::new(Deposed).broker(connection).unwrap();
        let refused = broker.write(Method::DELETE, &["queues", "/", "orders-0"], None).await;
        assert_eq!(refused.unwrap_err().to_string(), "this replica no longer leads");
    }
}
