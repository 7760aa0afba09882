//! The watched objects that consumers depend on, and whom a change to each wakes.

use std::{collections::HashMap, sync::Arc, time::Instant};

use k8s_openapi::api::{
    autoscaling::v2::HorizontalPodAutoscaler, core::v1::Service, policy::v1::PodDisruptionBudget,
};
use parking_lot::Mutex;
use weir_planner::{
    consumer::{
        input::{Pod, Queue, Revision},
        observe::DEAD_CLIENT_TIMEOUT,
    },
    reset,
};
use weir_shared::object::ObjectKey;

use super::resources::{consumer::KnownConsumer, owned::KnownOwned};
use crate::{
    runtime::{
        api::ApiClient,
        cache::{Cache, Cached},
    },
    stream::KnownStream,
};

#[derive(Default)]
pub(crate) struct Caches {
    /// The stream reconciler keeps this one.
    pub streams: Arc<Cache<KnownStream>>,
    /// The reset reconciler keeps this one.
    pub resets: Cache<reset::Object>,
    pub consumers: Cache<KnownConsumer>,
    pub pods: Cache<Pod>,
    pub revisions: Cache<Revision>,
    pub queues: Cache<Queue>,
    pub budgets: Cache<KnownOwned<PodDisruptionBudget>>,
    pub autoscalers: Cache<KnownOwned<HorizontalPodAutoscaler>>,
    pub services: Cache<KnownOwned<Service>>,
    /// By the key of a reader, when one of its pods last changed.
    pub pods_seen: Mutex<HashMap<ObjectKey, Instant>>,
}

impl Caches {
    pub(crate) async fn listed(&self) {
        let Self {
            streams, resets, consumers, pods, revisions, queues, budgets, autoscalers, services, ..
        } = self;
        tokio::join!(
            streams.listed(),
            resets.listed(),
            consumers.listed(),
            pods.listed(),
            revisions.listed()
        );
        tokio::join!(queues.listed(), budgets.listed(), autoscalers.listed(), services.listed());
    }

    /// The other consumers that read this one's stream under its consumer name.
    pub(crate) fn namesakes(&self, known: &KnownConsumer) -> Vec<Arc<KnownConsumer>> {
        let mut others =
            known.reader_key.as_ref().map(|key| self.consumers.by_index(key)).unwrap_or_default();
        others.retain(|other| other.key != known.key);
        others
    }

    /// Whether a pod has this key, or has gone so lately that the broker may still list its subscription.
    pub(crate) fn has_had_pod(&self, key: &ObjectKey) -> bool {
        !self.pods.by_index(key).is_empty() || self.pods_seen.lock().get(key).is_some_and(is_recent)
    }

    fn note_pod_of(&self, reader_key: &ObjectKey) {
        let mut seen = self.pods_seen.lock();
        if seen.insert(reader_key.clone(), Instant::now()).is_none() {
            seen.retain(|_, moment| is_recent(moment));
        }
    }

    /// The consumers whose plans rest on this one's spec: its namesakes, those that may be its successors, and those
    /// that name its stream of dead letters.
    fn affected_by(&self, known: &KnownConsumer) -> Vec<Arc<KnownConsumer>> {
        let mut others = known.stream().map(|stream| self.consumers.by_index(stream)).unwrap_or_default();
        let is_successor =
            |other: &KnownConsumer| other.status.as_ref().is_ok_and(|it| it.predecessor.is_some());
        others.retain(|other| other.reader_key == known.reader_key || is_successor(other));
        others.extend(known.letter_stream().iter().flat_map(|stream| self.consumers.by_index(stream)));
        others
    }

    /// Watches until it is dropped, calling `wake` for each consumer that a change concerns.
    pub(crate) async fn watch(&self, api_client: &ApiClient, wake: impl Fn(&ObjectKey)) {
        let wake_for_pod = |key: &ObjectKey| {
            if key.namespace.is_empty() {
                self.note_pod_of(key);
                return self.consumers.by_index(key).iter().for_each(|of_its_name| wake(&of_its_name.key));
            }
            wake(key);
            // A pod of an earlier version does not bear its consumer name.
            let namesakes = self.consumers.get(key).map(|owner| self.namesakes(&owner));
            namesakes.iter().flatten().for_each(|namesake| wake(&namesake.key));
        };
        tokio::join!(
            self.watch_consumers(api_client, &wake),
            watch_dependencies(&self.pods, api_client, &wake_for_pod),
            watch_dependencies(&self.revisions, api_client, &wake),
            watch_dependencies(&self.queues, api_client, &wake),
            watch_dependencies(&self.budgets, api_client, &wake),
            watch_dependencies(&self.autoscalers, api_client, &wake),
            watch_dependencies(&self.services, api_client, &wake),
        );
    }

    async fn watch_consumers(&self, api_client: &ApiClient, wake: &impl Fn(&ObjectKey)) {
        let changed = |object_key: &ObjectKey, old: Option<&KnownConsumer>, new: Option<&KnownConsumer>| {
            wake(object_key);
            // A consumer that is gone cannot leave its queue itself; those behind it take it out.
            if old.map(|it| &it.metadata.uid) != new.map(|it| &it.metadata.uid) {
                for queue in self.queues.by_index(object_key) {
                    queue.index_keys(object_key).iter().for_each(wake);
                }
            }
            let version = |known: &KnownConsumer| (known.metadata.uid.clone(), known.metadata.generation);
            if old.map(version) != new.map(version) {
                for known in old.into_iter().chain(new) {
                    self.affected_by(known).iter().for_each(|other| wake(&other.key));
                }
            }
        };
        self.consumers.watch(api_client, changed).await;
    }
}

fn is_recent(moment: &Instant) -> bool {
    moment.elapsed() < DEAD_CLIENT_TIMEOUT.unsigned_abs()
}

async fn watch_dependencies<T: Cached + PartialEq>(
    cache: &Cache<T>,
    api_client: &ApiClient,
    wake: &impl Fn(&ObjectKey),
) {
    let changed = |object_key: &ObjectKey, old: Option<&T>, new: Option<&T>| {
        if old != new {
            for object in old.into_iter().chain(new) {
                object.index_keys(object_key).iter().for_each(wake);
            }
        }
    };
    cache.watch(api_client, changed).await;
}
