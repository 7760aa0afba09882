//! The sidecar's metrics.

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    http::{StatusCode, header::CONTENT_TYPE},
    routing::get,
};
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use crate::outcome::Outcome;

type Labels = Vec<(&'static str, String)>;

pub(super) struct Metrics {
    requests: Family<Labels, Counter>,
    in_flight: Family<Labels, Gauge>,
    without_key: Family<Labels, Counter>,
    dead_letters: Family<Labels, Counter>,
    /// For all partitions together, as each would add a dozen series.
    durations: Histogram,
}

/// One partition's series.
pub(super) struct Series {
    handled: Counter,
    rejected: Counter,
    failed: Counter,
    away: Counter,
    durations: Histogram,
    pub in_flight: Gauge,
    pub without_key: Counter,
    pub dead_letters: Counter,
}

impl Metrics {
    pub(super) fn new() -> Self {
        Self {
            requests: Family::default(),
            in_flight: Family::default(),
            without_key: Family::default(),
            dead_letters: Family::default(),
            durations: Histogram::new(exponential_buckets(0.001, 3.0, 11)),
        }
    }

    pub(super) fn of(&self, partition: &str) -> Series {
        let labels = vec![("partition", partition.to_owned())];
        let requests = |outcome: &str| {
            self.requests
                .get_or_create_owned(&[labels.clone(), vec![("outcome", outcome.to_owned())]].concat())
        };
        Series {
            handled: requests("handled"),
            rejected: requests("rejected"),
            failed: requests("failed"),
            away: requests("away"),
            durations: self.durations.clone(),
            in_flight: self.in_flight.get_or_create_owned(&labels),
            without_key: self.without_key.get_or_create_owned(&labels),
            dead_letters: self.dead_letters.get_or_create_owned(&labels),
        }
    }

    pub(super) fn router(&self) -> Router {
        let mut registry = Registry::default();
        registry.register(
            "weir_delivery_requests",
            "Requests to the handler, by outcome",
            self.requests.clone(),
        );
        registry.register(
            "weir_delivery_request_duration_seconds",
            "How long they took",
            self.durations.clone(),
        );
        registry.register("weir_delivery_requests_in_flight", "Requests under way", self.in_flight.clone());
        registry.register(
            "weir_delivery_messages_without_key",
            "Messages that lack the key",
            self.without_key.clone(),
        );
        registry.register(
            "weir_delivery_dead_letters",
            "Messages that were set aside",
            self.dead_letters.clone(),
        );
        let registry = Arc::new(registry);
        let scrape = move || async move {
            let mut text = String::new();
            encode(&mut text, &registry).or(Err(StatusCode::INTERNAL_SERVER_ERROR))?;
            Ok::<_, StatusCode>((
                [(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
                text,
            ))
        };
        Router::new().route("/metrics", get(scrape))
    }
}

impl Series {
    pub(super) fn count(&self, outcome: &Outcome, took: Duration) {
        let counter = match outcome {
            Outcome::Handled => &self.handled,
            Outcome::Rejected(_) => &self.rejected,
            Outcome::Failed(_) => &self.failed,
            Outcome::Away(_) => &self.away,
        };
        counter.inc();
        self.durations.observe(took.as_secs_f64());
    }
}
