//! The open connections to one broker, and its share of calls.

use std::{net::SocketAddr, time::Duration};

use parking_lot::Mutex;
use reqwest::redirect::Policy;
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::{Instant, timeout},
};
use weir_shared::fault::root_cause;

use crate::{connection::Endpoint, destination::Resolver, tls};

pub(crate) const MAX_CALLS: usize = 8;
/// A call waits for its turn for as long as the broker answers other calls, and otherwise for this long.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct ConnectionPool {
    http: Mutex<reqwest::Client>,
    calls: Semaphore,
    /// Limits the logins at the stream port. One that hangs must hold up no call to the management API.
    pub logins: Semaphore,
    /// The port of the broker's stream listener, if it has one, with when that was asked.
    pub stream_listener: tokio::sync::Mutex<Option<(Instant, Option<u16>)>>,
    answered_at: Mutex<Option<Instant>>,
}

impl ConnectionPool {
    pub(crate) fn to(endpoint: &Endpoint) -> Result<Self, String> {
        Ok(Self {
            http: Mutex::new(http_client(endpoint)?),
            calls: Semaphore::new(MAX_CALLS),
            logins: Semaphore::new(MAX_CALLS),
            stream_listener: Default::default(),
            answered_at: Mutex::default(),
        })
    }

    pub(crate) fn http(&self) -> reqwest::Client {
        self.http.lock().clone()
    }

    /// Gives up the open connections. If one has fallen silent, all may have, and each would cost a call its timeout.
    pub(crate) fn reconnect(&self, endpoint: &Endpoint) {
        // If no client can be set up just now, the old one is better than none.
        if let Ok(http) = http_client(endpoint) {
            *self.http.lock() = http;
        }
    }

    pub(crate) fn note_answer(&self) {
        *self.answered_at.lock() = Some(Instant::now());
    }

    pub(crate) fn has_answered_within(&self, span: Duration) -> bool {
        self.answered_at.lock().is_some_and(|at| at.elapsed() < span)
    }

    /// A long queue is Weir's own doing, so only a silent broker ends the wait.
    pub(crate) async fn turn(&self) -> Option<SemaphorePermit<'_>> {
        let mut turn = std::pin::pin!(self.calls.acquire());
        loop {
            match timeout(QUEUE_TIMEOUT, &mut turn).await {
                Ok(permit) => return permit.ok(),
                Err(_) if self.has_answered_within(QUEUE_TIMEOUT) => {}
                Err(_) => return None,
            }
        }
    }
}

pub(crate) fn http_client(endpoint: &Endpoint) -> Result<reqwest::Client, String> {
    endpoint.check_destination().map_err(|error| error.to_string())?;
    let mut builder = reqwest::Client::builder()
        .dns_resolver(Resolver)
        .redirect(Policy::none())
        .no_proxy()
        .pool_idle_timeout(Duration::from_secs(50));
    if let Some((host, address)) = endpoint.url.domain().zip(endpoint.address) {
        builder = builder.resolve(host, SocketAddr::new(address, 0));
    }
    builder = match endpoint.is_tls() {
        true => builder.tls_backend_preconfigured(tls::config(
            endpoint.authority.as_deref(),
            endpoint.identity.as_ref(),
        )?),
        false => builder.tls_certs_only([]),
    };
    builder.build().map_err(|error| format!("no HTTP client can be set up ({})", root_cause(&error)))
}
