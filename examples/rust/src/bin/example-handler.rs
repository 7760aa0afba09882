//! A consumer under `delivery`. Weir posts each message here, and stores its offset after a 2xx.

use std::{
    fs,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use axum::{
    Router,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    routing::post,
};
use clap::Parser;
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};

/// Prints the messages that Weir posts to 127.0.0.1:8080
// These options act out the faults that Weir gets past or reports. Your program needs none of them.
#[derive(Parser)]
struct Handler {
    /// How long each message pretends to take
    #[arg(long, env = "WORK_MILLISECONDS", default_value_t = 0)]
    work_milliseconds: u64,
    /// Fail at the message with this body
    #[arg(long, env = "FAIL_ON")]
    fail_on: Option<String>,
    /// Ask for a dead letter at the messages with these bodies, or with * at all
    #[arg(long, env = "REJECT_ON", value_delimiter = ',')]
    reject_on: Vec<String>,
    /// While this file exists, fail at the bodies that end with its text
    #[arg(long, env = "FAIL_FILE")]
    fail_file: Option<PathBuf>,
    /// While this file exists, ask for a dead letter at the bodies that end with its text
    #[arg(long, env = "REJECT_FILE")]
    reject_file: Option<PathBuf>,
    /// Fail at every message for this long after the start
    #[arg(long, env = "FAIL_FOR_SECONDS", default_value_t = 0)]
    fail_for_seconds: u64,
    /// Never answer the first attempt at the message with this body
    #[arg(long, env = "HANG_ONCE_ON")]
    hang_once_on: Option<String>,
    /// Exit at the message with this body
    #[arg(long, env = "EXIT_ON")]
    exit_on: Option<String>,
    /// Exit in the middle of a request, after this many
    #[arg(long, env = "EXIT_AFTER")]
    exit_after: Option<u64>,
    #[arg(skip = Instant::now())]
    started_at: Instant,
    #[arg(skip)]
    requests: AtomicU64,
}

impl Handler {
    /// Your work goes here. It must be safe to repeat, and after any status but 2xx it gets the same message again.
    async fn handle(&self, headers: HeaderMap, body: String) -> Response {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let (partition, offset) = (header("Weir-Partition"), header("Weir-Offset"));
        if self.work_milliseconds > 0 {
            tokio::time::sleep(Duration::from_millis(self.work_milliseconds)).await;
        }
        if self.exit_after == Some(self.requests.fetch_add(1, Ordering::Relaxed))
            || self.exit_on.as_ref() == Some(&body)
        {
            std::process::exit(1);
        }
        if self.hang_once_on.as_ref() == Some(&body) && header("Weir-Attempt") == "1" {
            std::future::pending::<()>().await;
        }
        let is_named_in = |file: &Option<PathBuf>| {
            file.iter().flat_map(fs::read_to_string).any(|ending| body.ends_with(&ending))
        };
        if self.fail_on.as_ref() == Some(&body)
            || is_named_in(&self.fail_file)
            || self.started_at.elapsed().as_secs() < self.fail_for_seconds
        {
            eprintln!("{partition} at offset {offset}: cannot handle {body}");
            return StatusCode::INTERNAL_SERVER_ERROR.into_response();
        }
        if self.reject_on.iter().any(|bad| bad == "*" || *bad == body) || is_named_in(&self.reject_file) {
            println!("rejected {partition} {offset} {body}");
            return (StatusCode::UNPROCESSABLE_ENTITY, [("Weir-Dead-Letter", "no such account")])
                .into_response();
        }
        println!("consumed {partition} {offset} {body}");
        StatusCode::NO_CONTENT.into_response()
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> std::io::Result<()> {
    let (handler, mut terminate) = (Arc::new(Handler::parse()), signal(SignalKind::terminate())?);
    let router =
        Router::new().route("/", post(async move |headers, body| handler.handle(headers, body).await));
    // On loopback, only the sidecar can reach it.
    let listener = TcpListener::bind("127.0.0.1:8080").await?;
    // It finishes the requests in hand, so that a release repeats none.
    axum::serve(listener, router).with_graceful_shutdown(async move { _ = terminate.recv().await }).await
}
