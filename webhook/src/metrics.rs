//! The webhook's metrics. Every label's values are ours, so no client can add a series.

use std::{fmt, time::Duration};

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

use crate::review::{Answer, Step};

pub(crate) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels<const N: usize> = [(&'static str, &'static str); N];

pub(crate) struct Metrics {
    registry: Registry,
    requests: Family<Labels<4>, Counter>,
    durations: Family<Labels<1>, Histogram>,
    expiry: Gauge,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let requests = Family::default();
        let histogram: fn() -> Histogram = || Histogram::new(exponential_buckets(0.000_1, 3.0, 10));
        let durations = Family::new_with_constructor(histogram);
        let expiry = Gauge::default();
        let mut registry = Registry::default();
        registry.register(
            "weir_webhook_requests",
            "Requests by step, kind, operation and verdict",
            requests.clone(),
        );
        registry.register(
            "weir_webhook_request_duration_seconds",
            "Time from a request's head to its answer",
            durations.clone(),
        );
        let help = "When the certificate in use expires; 0 when there is none";
        registry.register("weir_webhook_certificate_expiry_timestamp_seconds", help, expiry.clone());
        Self { registry, requests, durations, expiry }
    }

    /// Counts a request, which has no answer if it was refused.
    pub(crate) fn record(&self, step: Step, answer: Option<&Answer>, took: Duration) {
        let step = ("step", step.name());
        let kind = answer.and_then(|answer| answer.kind).map_or("other", |kind| kind.name());
        let operation = answer.map_or("other", |answer| answer.operation.name());
        let verdict = answer.map_or("refused", Answer::verdict);
        self.requests
            .get_or_create(&[step, ("kind", kind), ("operation", operation), ("verdict", verdict)])
            .inc();
        self.durations.get_or_create(&[step]).observe(took.as_secs_f64());
    }

    pub(crate) fn render(&self, certificate_expires_at: Option<i64>) -> Result<String, fmt::Error> {
        self.expiry.set(certificate_expires_at.unwrap_or(0));
        let mut text = String::new();
        encode(&mut text, &self.registry).map(|()| text)
    }
}
