//! The SuperStreamConsumer reconciler.

mod apply;
mod backlog;
mod dry_run;
mod observe;
pub mod plan;
mod resources;
#[cfg(test)]
mod simulation;

use std::{sync::Arc, time::Duration};

use backlog::Backlog;
use jiff::Timestamp;
use k8s_openapi::api::{
    autoscaling::v2::HorizontalPodAutoscaler, core::v1::Service, policy::v1::PodDisruptionBudget,
};
use plan::{Answers, Decision, Freshness, Memory, Pod, Question, Queue, Revision};
use resources::{companion::KnownCompanion, consumer::KnownConsumer};
use weir_shared::object::Address;

use crate::{
    cli::Options,
    kubernetes::{Cache, Cached, Cluster},
    metrics::Metrics,
    readers::{Interest, Poller},
    stream::KnownStream,
    worker::{Next, Reconciler, Workers},
};

pub(crate) struct Consumers {
    cluster: Cluster,
    caches: Caches,
    workers: Arc<Workers>,
    poller: Arc<Poller>,
    metrics: Arc<Metrics>,
    options: Options,
}

#[derive(Default)]
struct Caches {
    streams: Arc<Cache<KnownStream>>,
    consumers: Cache<KnownConsumer>,
    pods: Cache<Pod>,
    revisions: Cache<Revision>,
    queues: Cache<Queue>,
    budgets: Cache<KnownCompanion<PodDisruptionBudget>>,
    autoscalers: Cache<KnownCompanion<HorizontalPodAutoscaler>>,
    services: Cache<KnownCompanion<Service>>,
}

impl Consumers {
    pub(crate) fn new(
        cluster: Cluster,
        streams: Arc<Cache<KnownStream>>,
        poller: Arc<Poller>,
        metrics: Arc<Metrics>,
        options: &Options,
    ) -> Self {
        let caches = Caches { streams, ..Caches::default() };
        Self { cluster, caches, workers: Arc::default(), poller, metrics, options: options.clone() }
    }

    pub(crate) fn wake_readers_of(&self, stream: &Address) {
        self.caches
            .consumers
            .related_to(stream)
            .iter()
            .for_each(|consumer| self.workers.wake(&consumer.address));
    }

    /// Runs until it is dropped.
    pub(crate) async fn run(self: Arc<Self>) {
        let Caches { streams, consumers, pods, revisions, queues, budgets, autoscalers, services } =
            &self.caches;
        let work = async {
            // A pass over half-filled caches would report pods as missing that are there.
            tokio::join!(
                streams.listed(),
                consumers.listed(),
                pods.listed(),
                revisions.listed(),
                queues.listed()
            );
            tokio::join!(budgets.listed(), autoscalers.listed(), services.listed());
            self.workers.clone().run(self.clone(), self.metrics.clone()).await;
        };
        tokio::join!(
            work,
            self.poller.run(&self.cluster, |consumer| self.workers.wake(consumer)),
            self.watch_consumers(),
            self.watch_for_relatives(pods),
            self.watch_for_relatives(revisions),
            self.watch_for_relatives(queues),
            self.watch_for_relatives(budgets),
            self.watch_for_relatives(autoscalers),
            self.watch_for_relatives(services),
        );
    }

    async fn watch_consumers(&self) {
        let changed = |address: &Address, old: Option<&KnownConsumer>, new: Option<&KnownConsumer>| {
            self.workers.wake(address);
            // A consumer that is gone cannot leave its queue itself; those behind it take it out.
            if old.map(|it| &it.metadata.uid) != new.map(|it| &it.metadata.uid) {
                let queues = self.caches.queues.related_to(address);
                queues
                    .iter()
                    .flat_map(|queue| queue.relatives(address))
                    .for_each(|member| self.workers.wake(&member));
            }
        };
        self.caches.consumers.watch(&self.cluster, changed).await;
    }

    async fn watch_for_relatives<T: Cached + PartialEq>(&self, cache: &Cache<T>) {
        let changed = |address: &Address, old: Option<&T>, new: Option<&T>| {
            if old != new {
                old.into_iter()
                    .chain(new)
                    .flat_map(|it| it.relatives(address))
                    .for_each(|it| self.workers.wake(&it));
            }
        };
        cache.watch(&self.cluster, changed).await;
    }
}

/// What is remembered of a consumer, and which consumer of this name that was.
#[derive(Default)]
pub(crate) struct Recollection {
    uid: String,
    memory: Memory,
    backlog: Backlog,
}

impl Reconciler for Consumers {
    const NAME: &'static str = "consumers";
    /// More would only wait for the client's share of calls, each holding its pods in memory.
    const MAX_PASSES: usize = crate::kubernetes::MAX_CALLS;
    type Memory = Recollection;

    async fn reconcile(&self, address: &Address, recollection: &mut Recollection) -> kube::Result<Next> {
        let mut seen = self.observe_cached(address);
        while let Some((known, observed)) = seen {
            if recollection.uid != observed.uid {
                *recollection = Recollection { uid: observed.uid.clone(), ..Recollection::default() };
            }
            let Recollection { memory, backlog, .. } = recollection;
            if observed.freshness == Freshness::Fresh {
                backlog.note_fresh_read(&observed);
            }
            let is_complete = observed.freshness == Freshness::Cached && backlog.is_cleared_by(&observed);
            let mut answers = Answers::default();
            let needed = loop {
                match plan::plan(&observed, memory, &answers) {
                    Decision::Ask(Question::Read(needed)) => break needed,
                    Decision::Ask(Question::Zones(nodes)) => answers.zones = Some(self.zones(&nodes).await?),
                    Decision::Ask(Question::DryRuns(starts)) => {
                        answers.dry_runs.extend(self.dry_runs(&observed, &starts).await?)
                    }
                    Decision::Act(plan) => {
                        self.poller.set_interest(address, interest(&observed));
                        self.metrics.objects.set_consumer(address, &plan.status, plan.partitions);
                        memory.calm = plan.calm;
                        // A refusal brings no event, so the pass that schedules its retry must be asked for.
                        let was_refused = self.apply(&known, &observed, plan.steps, memory, backlog).await?;
                        let longest = if was_refused { Duration::ZERO } else { self.options.resync };
                        return Ok(Next::Within(until(plan.wake_at).min(longest)));
                    }
                }
            };
            let complete = (is_complete && needed == Freshness::Complete).then_some(&observed);
            seen = self.observe_again(&known, complete).await?;
        }
        self.poller.set_interest(address, None);
        self.metrics.objects.forget_consumer(address);
        Ok(Next::Never)
    }
}

fn interest(observed: &plan::Observed) -> Option<Interest> {
    let consumer = observed.spec.as_ref().ok().filter(|_| !observed.is_suspended)?;
    let topology = observed.topology.clone().ok()?;
    Some(Interest {
        stream: consumer.stream.clone(),
        topology,
        consumer_name: consumer.consumer_name.clone(),
    })
}

fn until(moment: Option<Timestamp>) -> Duration {
    moment.map_or(Duration::MAX, |moment| {
        moment.duration_since(Timestamp::now()).try_into().unwrap_or_default()
    })
}
