//! A handler inside the test, which answers as it is told and keeps every request.

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    body::Bytes,
    extract::DefaultBodyLimit,
    http::{HeaderMap, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use parking_lot::Mutex;
use tokio::{net::TcpListener, sync::oneshot, time::Instant};
use weir_lab::environment::free_ports;

use super::prelude::*;

#[derive(Clone, Debug)]
pub(crate) struct Received {
    pub at: Instant,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Received {
    /// Empty, if it has none such.
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub(crate) fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }
}

/// How long an answer takes, and what it is.
type Answer = (Duration, Response);
type Habit = Arc<dyn Fn(&Received) -> Answer + Send + Sync>;

pub(crate) fn at_once(response: impl IntoResponse) -> Answer {
    (Duration::ZERO, response.into_response())
}

pub(crate) struct Handler {
    pub port: u16,
    habit: Arc<Mutex<Habit>>,
    received: Arc<Mutex<Vec<Received>>>,
    /// Dropping it closes the port.
    listening: Option<oneshot::Sender<()>>,
}

impl Handler {
    /// It answers 204 to all, once it listens.
    pub(crate) fn new() -> Result<Self> {
        let ([port], habit): (_, Habit) = (free_ports()?, Arc::new(|_| at_once(StatusCode::NO_CONTENT)));
        Ok(Self { port, habit: Arc::new(Mutex::new(habit)), received: Arc::default(), listening: None })
    }

    pub(crate) async fn listening() -> Result<Self> {
        let mut handler = Self::new()?;
        handler.listen().await?;
        Ok(handler)
    }

    pub(crate) async fn listen(&mut self) -> Result<()> {
        let (habit, received) = (self.habit.clone(), self.received.clone());
        let serve = async move |uri, headers, body| {
            let request = Received { at: Instant::now(), uri, headers, body };
            let (takes, response) = habit.lock()(&request);
            received.lock().push(request);
            tokio::time::sleep(takes).await;
            response
        };
        let router = Router::new().fallback(serve).layer(DefaultBodyLimit::disable());
        let (listener, (open, closed)) =
            (TcpListener::bind(("127.0.0.1", self.port)).await?, oneshot::channel());
        tokio::spawn(
            axum::serve(listener, router).with_graceful_shutdown(async { drop(closed.await) }).into_future(),
        );
        self.listening = Some(open);
        Ok(())
    }

    pub(crate) fn close(&mut self) {
        self.listening.take();
    }

    /// The part of `delivery` that leads here.
    pub(crate) fn delivery(&self) -> Value {
        json!({"port": self.port})
    }

    pub(crate) fn answers(&self, habit: impl Fn(&Received) -> Answer + Send + Sync + 'static) {
        *self.habit.lock() = Arc::new(habit);
    }

    pub(crate) fn received(&self) -> Vec<Received> {
        self.received.lock().clone()
    }

    /// All requests, once there are this many or more.
    pub(crate) async fn has_received(&self, count: usize) -> Result<Vec<Received>> {
        eventually(&format!("{count} requests"), async || {
            let received = self.received();
            ensure!(
                received.len() >= count,
                "there are {}, and the last is {:.500}",
                received.len(),
                format!("{:?}", received.last())
            );
            Ok(received)
        })
        .await
    }
}
