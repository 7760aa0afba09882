//! The watched objects that consumers depend on, and whom a change to each wakes.

use std::sync::Arc;

use k8s_openapi::api::{
    autoscaling::v2::HorizontalPodAutoscaler, core::v1::Service, policy::v1::PodDisruptionBudget,
};
use weir_planner::{
    objects::{Pod, Queue, Revision},
    reset,
};
use weir_shared::object::Address;

use super::resources::{consumer::KnownConsumer, owned::KnownOwned};
use crate::{
    runtime::{
        api::Cluster,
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
}

impl Caches {
    pub(crate) async fn listed(&self) {
        let Self { streams, resets, consumers, pods, revisions, queues, budgets, autoscalers, services } =
            self;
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
        let mut others = known.stream().map(|stream| self.consumers.by_index(stream)).unwrap_or_default();
        others.retain(|it| it.address != known.address && it.name_on_stream() == known.name_on_stream());
        others
    }

    /// Watches until it is dropped, calling `wake` for each consumer that a change concerns.
    pub(crate) async fn watch(&self, cluster: &Cluster, wake: impl Fn(&Address)) {
        tokio::join!(
            self.watch_consumers(cluster, &wake),
            watch_dependencies(&self.pods, cluster, &wake),
            watch_dependencies(&self.revisions, cluster, &wake),
            watch_dependencies(&self.queues, cluster, &wake),
            watch_dependencies(&self.budgets, cluster, &wake),
            watch_dependencies(&self.autoscalers, cluster, &wake),
            watch_dependencies(&self.services, cluster, &wake),
        );
    }

    async fn watch_consumers(&self, cluster: &Cluster, wake: &impl Fn(&Address)) {
        let changed = |address: &Address, old: Option<&KnownConsumer>, new: Option<&KnownConsumer>| {
            wake(address);
            // A consumer that is gone cannot leave its queue itself; those behind it take it out.
            if old.map(|it| &it.metadata.uid) != new.map(|it| &it.metadata.uid) {
                for queue in self.queues.by_index(address) {
                    queue.index_keys(address).iter().for_each(wake);
                }
            }
            if old.map(KnownConsumer::name_on_stream) != new.map(KnownConsumer::name_on_stream) {
                old.into_iter().chain(new).flat_map(|it| self.namesakes(it)).for_each(|it| wake(&it.address));
            }
        };
        self.consumers.watch(cluster, changed).await;
    }
}

async fn watch_dependencies<T: Cached + PartialEq>(
    cache: &Cache<T>,
    cluster: &Cluster,
    wake: &impl Fn(&Address),
) {
    let changed = |address: &Address, old: Option<&T>, new: Option<&T>| {
        if old != new {
            for object in old.into_iter().chain(new) {
                object.index_keys(address).iter().for_each(wake);
            }
        }
    };
    cache.watch(cluster, changed).await;
}
