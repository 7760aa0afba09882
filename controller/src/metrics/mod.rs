//! The controller's metrics.

mod objects;

use std::{sync::Arc, time::Duration};

use axum::{
    http::{StatusCode, header::CONTENT_TYPE},
    response::IntoResponse,
};
use objects::Objects;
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
use weir_broker::Call;

type Label = [(&'static str, &'static str); 1];

pub(crate) struct Metrics {
    registry: Registry,
    pub leader: Gauge,
    pub watches_down: Gauge,
    pub events_dropped: Counter,
    pub objects: Arc<Objects>,
    reconciles: Family<Label, Counter>,
    reconcile_errors: Family<Label, Counter>,
    reconcile_durations: Family<Label, Histogram>,
    broker_calls: Family<[(&'static str, String); 2], Counter>,
    broker_call_durations: Histogram,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let histogram: fn() -> Histogram = || Histogram::new(exponential_buckets(0.001, 3.0, 10));
        let mut it = Self {
            registry: Registry::default(),
            leader: Gauge::default(),
            watches_down: Gauge::default(),
            events_dropped: Counter::default(),
            objects: Arc::default(),
            reconciles: Family::default(),
            reconcile_errors: Family::default(),
            reconcile_durations: Family::new_with_constructor(histogram),
            broker_calls: Family::default(),
            broker_call_durations: histogram(),
        };
        let registry = &mut it.registry;
        registry.register("weir_controller_leader", "Whether this replica leads", it.leader.clone());
        registry.register(
            "weir_controller_watches_down",
            "Watches that keep failing",
            it.watches_down.clone(),
        );
        registry.register(
            "weir_events_dropped",
            "Events that could not be written",
            it.events_dropped.clone(),
        );
        registry.register("weir_reconciles", "Passes over an object", it.reconciles.clone());
        registry.register(
            "weir_reconcile_errors",
            "Passes that a failed call to the API server ended",
            it.reconcile_errors.clone(),
        );
        registry.register(
            "weir_reconcile_duration_seconds",
            "Time that a pass took",
            it.reconcile_durations.clone(),
        );
        registry.register(
            "weir_broker_calls",
            "Calls to brokers, by method and status code",
            it.broker_calls.clone(),
        );
        registry.register(
            "weir_broker_call_duration_seconds",
            "Time that such a call took",
            it.broker_call_durations.clone(),
        );
        registry.register_collector(Box::new(it.objects.clone()));
        it
    }

    pub(crate) fn record_reconcile(&self, controller: &'static str, has_failed: bool, took: Duration) {
        let label = [("controller", controller)];
        self.reconciles.get_or_create(&label).inc();
        self.reconcile_errors.get_or_create(&label).inc_by(has_failed.into());
        self.reconcile_durations.get_or_create(&label).observe(took.as_secs_f64());
    }

    pub(crate) fn record_broker_call(&self, Call { method, status, took }: Call) {
        let code = status.map_or("none".to_owned(), |status| status.as_str().to_owned());
        self.broker_calls.get_or_create(&[("method", method.to_string()), ("code", code)]).inc();
        self.broker_call_durations.observe(took.as_secs_f64());
    }

    pub(crate) fn scrape(&self) -> impl IntoResponse + use<> {
        let mut text = String::new();
        let text =
            encode(&mut text, &self.registry).map(|()| text).or(Err(StatusCode::INTERNAL_SERVER_ERROR));
        ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
    }
}
