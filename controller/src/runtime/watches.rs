//! Which watches are down. The caches then fall behind, so status, readiness and a metric must all say so.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use prometheus_client::metrics::gauge::Gauge;
use tokio::{sync::watch, time::sleep};
use weir_planner::driver::{Failure, FailureKind};
use weir_shared::{condition::Why, reason::Reason};

/// A watch breaks off whenever an API server restarts, and that is no news.
const TRANSIENT_TIMEOUT: Duration = Duration::from_secs(30);
const PROBATION: Duration = Duration::from_secs(3);

pub(crate) struct Watches {
    /// By the path of the watched collection.
    failing: Mutex<BTreeMap<String, Failing>>,
    /// How many watches each resource has: one for each namespace that was listed, or one for all.
    per_resource: usize,
    down: Gauge,
    changes: watch::Sender<()>,
}

#[derive(Clone)]
pub(crate) struct Watch {
    pub path: String,
    pub resource: String,
    /// Absent for a watch of all.
    pub namespace: Option<String>,
}

struct Failing {
    watch: Watch,
    since: Instant,
    failed_at: Instant,
    /// Present once it counts as down.
    why: Option<Why>,
}

impl Watches {
    pub(crate) fn new(per_resource: usize, down: Gauge) -> Self {
        Self { failing: Mutex::default(), per_resource, down, changes: watch::Sender::default() }
    }

    pub(crate) fn note_failure(&self, watch: &Watch, Failure { kind, message }: Failure, now: Instant) {
        let mut all = self.failing.lock();
        let begun = || Failing { watch: watch.clone(), since: now, failed_at: now, why: None };
        let failing = all.entry(watch.path.clone()).or_insert_with(begun);
        failing.failed_at = now;
        let (reason, remedy) = match kind {
            FailureKind::Forbidden => (Reason::Forbidden, "restore its role from Weir's manifests"),
            _ if failing.why.is_some() || now - failing.since < TRANSIENT_TIMEOUT => return,
            _ => (Reason::WatchDown, "check the API server"),
        };
        let message = format!(
            "the controller cannot watch {}, so it sees changes late; {remedy}: {message}",
            watch.resource
        );
        let why = Some(Why::new(reason, message));
        if failing.why != why {
            failing.why = why;
            self.publish(&all);
        }
    }

    /// A watch that has just begun may still break off at once, so it is back only when it has lasted a little.
    pub(crate) async fn note_begun(self: Arc<Self>, path: String) {
        let began = Instant::now();
        sleep(PROBATION).await;
        self.end_probation(&path, began);
    }

    fn end_probation(&self, path: &str, began: Instant) {
        let mut all = self.failing.lock();
        let has_lasted = all.get(path).is_some_and(|failing| failing.failed_at < began);
        if has_lasted && all.remove(path).is_some_and(|failing| failing.why.is_some()) {
            self.publish(&all);
        }
    }

    fn publish(&self, all: &BTreeMap<String, Failing>) {
        self.down
            .set(all.values().filter(|failing| failing.why.is_some()).count().try_into().unwrap_or(i64::MAX));
        self.changes.send_replace(());
    }

    /// Calls `changed` whenever a watch goes down or comes back, until it is dropped.
    pub(crate) async fn follow(&self, changed: impl Fn()) {
        let mut changes = self.changes.subscribe();
        while changes.changed().await.is_ok() {
            changed();
        }
    }

    /// Why a watch that covers `namespace` is down, if one is. `resource` narrows that to one resource.
    pub(crate) fn obstacle(&self, namespace: &str, resource: Option<&str>) -> Option<Why> {
        let concerns = |watch: &Watch| {
            watch.namespace.as_ref().is_none_or(|it| it == namespace)
                && resource.is_none_or(|it| it == watch.resource)
        };
        self.failing
            .lock()
            .values()
            .filter(|failing| concerns(&failing.watch))
            .find_map(|failing| failing.why.clone())
    }

    /// Why some resource is watched nowhere. One namespace that took our rights along when it was deleted must
    /// not make the controller unready, which would block its upgrades.
    pub(crate) fn blindness(&self) -> Option<String> {
        let all = self.failing.lock();
        let down =
            || all.values().filter_map(|failing| Some((&failing.watch.resource, failing.why.as_ref()?)));
        let mut blind =
            down().filter(|(resource, _)| down().filter(|it| it.0 == *resource).count() >= self.per_resource);
        blind.next().map(|(_, why)| why.message.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fail(watches: &Watches, namespace: &str, kind: FailureKind, at: Instant) {
        let watch = Watch {
            path: namespace.to_owned(),
            resource: "pods".to_owned(),
            namespace: Some(namespace.to_owned()),
        };
        watches.note_failure(&watch, Failure { kind, message: String::new() }, at);
    }

    #[test]
    fn a_watch_that_keeps_beginning_and_breaking_off_is_down_until_one_lasts() {
        let (watches, start) = (Watches::new(1, Gauge::default()), Instant::now());
        let at = |second| start + Duration::from_secs(second);
        for second in [1, 11, 21, 31] {
            fail(&watches, "a", FailureKind::Transient, at(second));
            watches.end_probation("a", at(second - 1));
            assert_eq!(
                watches.obstacle("a", None).map(|why| why.reason),
                (second == 31).then_some(Reason::WatchDown)
            );
        }
        watches.end_probation("a", at(40));
        assert_eq!((watches.obstacle("a", None), watches.down.get()), (None, 0));
    }

    #[test]
    fn one_namespace_of_two_concerns_only_its_own_objects() {
        let watches = Watches::new(2, Gauge::default());
        fail(&watches, "a", FailureKind::Forbidden, Instant::now());
        assert!(watches.obstacle("a", None).is_some() && watches.obstacle("b", None).is_none());
        assert_eq!((watches.blindness(), watches.down.get()), (None, 1));
        fail(&watches, "b", FailureKind::Forbidden, Instant::now());
        assert!(watches.blindness().is_some());
    }
}
