//! One pass over a SuperStream: rounds of observe, plan and apply, and then its status.

use std::{ops::ControlFlow, sync::Arc};

use jiff::Timestamp;
use kube::{
    ResourceExt,
    api::{Patch, PatchParams},
};
use serde_json::json;
use weir_broker::{Broker, Pool, Unresolved};
use weir_planner::execute::FailureStreak;
use weir_shared::{
    admission::Kind,
    condition::transitions,
    event::Event,
    object::{Address, Stored},
    stream::{self, DeletionPolicy, Stream, SuperStream, SuperStreamStatus},
};

use super::{
    apply::apply,
    known::{KnownStream, place},
    observe::{mark_owners, observe},
    plan::{
        self, Observed, Round,
        adoption::{self, Claimant, Claims},
        deletion::{self, Deletion, Obstacle},
        explain, repair,
        status::{self, Outcome},
    },
};
use crate::{
    metrics::Metrics,
    readers::Poller,
    runtime::{
        api::Cluster,
        cache::Cache,
        errors::{StepError, failure},
        events::{Recorder, Regarding},
        unreadable,
    },
};

const FINALIZER: &str = "weir.dev/delete-super-stream";
/// Exchange, streams, bindings and policies take one each. More means that something undoes our work.
const MAX_ROUNDS: usize = 8;

/// What the passes over all SuperStreams share.
pub struct Context {
    pub cache: Arc<Cache<KnownStream>>,
    pub cluster: Cluster,
    pub recorder: Recorder,
    pub pool: Pool,
    pub poller: Arc<Poller>,
    pub metrics: Arc<Metrics>,
}

pub struct Pass<'a> {
    context: &'a Context,
    address: &'a Address,
    /// As of our latest read or write.
    object: Stored<SuperStream>,
}

impl<'a> Pass<'a> {
    pub fn new(context: &'a Context, address: &'a Address, object: Stored<SuperStream>) -> Self {
        Self { context, address, object }
    }

    /// Whether there is nothing to retry before the next resync.
    pub async fn run(mut self, failures: &mut FailureStreak) -> Result<bool, StepError> {
        let ended = self.reconcile().await;
        match &ended {
            Ok(_) => _ = failures.end(),
            Err(error) => {
                if let Some(failure) = failure(&error.source) {
                    failures.note(&error.step, failure, Timestamp::now());
                }
                if let Some(why) = failures.obstacle(Timestamp::now()) {
                    // If this fails too, the next failed pass tries again.
                    drop(self.report(&Outcome::NotReady(why)).await);
                }
            }
        }
        ended
    }

    async fn reconcile(&mut self) -> Result<bool, StepError> {
        // Letting go of a resource under retain needs no status.
        let lets_go = self.object.metadata.deletion_timestamp.is_some()
            && self.deletion_policy() == DeletionPolicy::Retain;
        if self.status().is_err() && !lets_go {
            let Stored { metadata, status, .. } = &self.object;
            let conditions =
                unreadable::report::<Stored<SuperStream>>(&self.context.cluster, metadata, status).await?;
            self.context
                .metrics
                .objects
                .set_stream(self.address, &SuperStreamStatus { conditions, ..Default::default() });
            return Ok(true);
        }
        if self.object.metadata.deletion_timestamp.is_some() {
            return self.delete().await;
        }
        self.set_finalizer(self.deletion_policy() == DeletionPolicy::Delete).await?;
        let outcome = self.keep().await?;
        self.report(&outcome).await?;
        Ok(outcome.is_settled())
    }

    async fn keep(&mut self) -> Result<Outcome, StepError> {
        let stream = match plan::parse(self.object.subject()) {
            Ok(stream) => stream,
            Err(why) => return Ok(Outcome::NotReady(why)),
        };
        let broker = match self.resolve(&stream).await {
            Ok(broker) => broker,
            Err(Unresolved::Gone(why) | Unresolved::Unusable(why)) => return Ok(Outcome::NotReady(why)),
            Err(Unresolved::Api { object, source }) => {
                return Err(StepError::new(format!("read {object}"), source));
            }
        };
        let mut policy_error = None;
        for _ in 0..MAX_ROUNDS {
            let status = self.status()?;
            let mut observed = match observe(&broker, &stream, &status).await {
                Ok(observed) => observed,
                Err(error) => return Ok(Outcome::NotReady(explain::failed_call(&stream, &error))),
            };
            if let Some(error) = policy_error.take() {
                observed.policies = Some(Err(error));
            }
            let claims = self.claims(&broker, &stream, &observed).await?;
            match plan::keep(&stream, &status, &observed, &claims) {
                Round::Report(outcome) => return Ok(outcome),
                Round::SetRetention(writes) => {
                    policy_error = apply(&broker, &stream.topology, writes).await.error
                }
                Round::Build { report_first, writes } => {
                    if let Some(why) = report_first {
                        self.report(&Outcome::NotReady(why)).await?;
                    }
                    let applied = apply(&broker, &stream.topology, writes).await;
                    self.record(repair::losses(&status, &applied.made));
                    if let Some(error) = applied.error {
                        return Ok(Outcome::NotReady(explain::failed_call(&stream, &error)));
                    }
                }
            }
        }
        Ok(Outcome::NotReady(explain::writes_vanish(&stream)))
    }

    async fn claims(
        &self,
        broker: &Broker,
        stream: &Stream,
        observed: &Observed,
    ) -> Result<Claims, StepError> {
        let Context { cache, cluster, poller, .. } = self.context;
        let claimant = |object: &Stored<SuperStream>| Claimant {
            created_at: object.creation_timestamp().map(|time| time.0),
            address: Address::of(&object.metadata),
        };
        let same_name = cache.by_index(&place(&stream.topology));
        let confirmed = same_name.iter().map(|other| claimant(&other.object));
        Ok(Claims {
            me: claimant(&self.object),
            confirmed: confirmed.filter(|other| poller.has_source(&other.address, broker)).collect(),
            marks: mark_owners(cluster, adoption::foreign_marks(self.address, observed)).await?,
        })
    }

    async fn delete(&mut self) -> Result<bool, StepError> {
        // The cache may not yet show a switch to retain, or that we have already let go.
        if !self.is_still_held().await? {
            return Ok(true);
        }
        if self.deletion_policy() == DeletionPolicy::Delete {
            match self.delete_from_broker().await? {
                Deletion::Waits(why) => return self.report(&Outcome::NotReady(why)).await.map(|()| false),
                Deletion::Ends(event) => self.record([event]),
            }
        }
        self.set_finalizer(false).await.map(|()| true)
    }

    async fn delete_from_broker(&mut self) -> Result<Deletion, StepError> {
        let stream = match plan::parse(self.object.subject()) {
            Ok(stream) => stream,
            Err(why) => return Ok(deletion::meeting(Obstacle::InvalidSpec(why))),
        };
        let broker = match self.resolve(&stream).await {
            Ok(broker) => broker,
            Err(Unresolved::Gone(why)) => return Ok(deletion::meeting(Obstacle::ReferenceGone(why))),
            Err(Unresolved::Unusable(why)) => return Ok(deletion::meeting(Obstacle::BrokerUnusable(why))),
            Err(Unresolved::Api { object, source }) => {
                return Err(StepError::new(format!("read {object}"), source));
            }
        };
        for _ in 0..MAX_ROUNDS {
            let observed = match observe(&broker, &stream, &self.status()?).await {
                Ok(observed) => observed,
                Err(error) => return Ok(deletion::meeting(Obstacle::ReadFailed(&stream, error))),
            };
            // A slow broker may have kept us for long, and there is no taking a deletion back.
            let policy =
                if self.is_still_held().await? { self.deletion_policy() } else { DeletionPolicy::Retain };
            let writes = match deletion::next_round(self.address, &stream.topology, policy, &observed) {
                ControlFlow::Continue(writes) => writes,
                ControlFlow::Break(end) => return Ok(end),
            };
            if let Some(error) = apply(&broker, &stream.topology, writes).await.error {
                return Ok(deletion::meeting(Obstacle::BrokerUnusable(explain::failed_call(
                    &stream, &error,
                ))));
            }
        }
        Ok(deletion::meeting(Obstacle::BrokerUnusable(explain::writes_vanish(&stream))))
    }

    /// Reads the object again, and tells whether it is the same one and still has our finalizer.
    async fn is_still_held(&mut self) -> Result<bool, StepError> {
        let fresh = self.api().get_opt(&self.address.name).await;
        let fresh = fresh.map_err(|error| StepError::new("read the SuperStream", error))?;
        let Some(fresh) = fresh.filter(|fresh| fresh.uid() == self.object.uid()) else { return Ok(false) };
        self.object = fresh;
        Ok(self.has_finalizer())
    }

    async fn resolve(&self, stream: &Stream) -> Result<Broker, Unresolved> {
        let Context { cluster, pool, poller, .. } = self.context;
        let resolved =
            weir_broker::resolve(&cluster.client, pool, &stream.broker, &self.address.namespace).await;
        match &resolved {
            Ok(broker) => {
                poller.set_source(self.address, Some((broker.clone(), stream.topology.vhost.clone())))
            }
            Err(Unresolved::Api { .. }) => {}
            Err(_) => poller.set_source(self.address, None),
        }
        resolved
    }

    async fn report(&mut self, outcome: &Outcome) -> Result<(), StepError> {
        let old = self.status()?;
        let generation = self.object.metadata.generation.unwrap_or(0);
        let obstacle = self
            .context
            .cluster
            .watch_health
            .obstacle(&self.address.namespace, Some(Kind::SuperStream.plural()));
        let (new, events) = status::compose(&old, outcome, obstacle.as_ref(), generation, Timestamp::now());
        self.context.metrics.objects.set_stream(self.address, &new);
        if new != old {
            let written = self.context.cluster.write_status(&self.object.metadata, &new).await;
            self.object = written.map_err(|error| StepError::new("write the status", error))?;
            for it in transitions(&old.conditions, &new.conditions) {
                tracing::info!(cause = it.message, "reported {}={}/{}", it.type_, it.status, it.reason);
            }
            self.record(events);
        }
        Ok(())
    }

    /// Only `delete` has one, so under `retain` nothing can hold up a namespace's deletion.
    async fn set_finalizer(&mut self, is_wanted: bool) -> Result<(), StepError> {
        if self.has_finalizer() == is_wanted {
            return Ok(());
        }
        let others = self.object.finalizers().iter().map(String::as_str).filter(|it| *it != FINALIZER);
        let finalizers: Vec<&str> = others.chain(is_wanted.then_some(FINALIZER)).collect();
        let patch = json!({"metadata": {"finalizers": finalizers, "resourceVersion": self.object.resource_version()}});
        let step = if is_wanted { "add the finalizer" } else { "remove the finalizer" };
        let patched =
            self.api().patch(&self.address.name, &PatchParams::default(), &Patch::Merge(patch)).await;
        self.object = patched.map_err(|error| StepError::new(step, error))?;
        let cause = if is_wanted { "deletionPolicy is delete" } else { "there is nothing to delete" };
        tracing::info!(step, cause, "wrote the SuperStream");
        Ok(())
    }

    fn record(&self, events: impl IntoIterator<Item = Event>) {
        let uid = self.object.uid().unwrap_or_default();
        let regarding = Regarding { kind: Kind::SuperStream, address: self.address.clone(), uid };
        for event in events {
            self.context.recorder.record(&regarding, event);
        }
    }

    fn has_finalizer(&self) -> bool {
        self.object.finalizers().iter().any(|it| it == FINALIZER)
    }

    fn deletion_policy(&self) -> DeletionPolicy {
        stream::deletion_policy(self.object.subject())
    }

    fn status(&self) -> Result<SuperStreamStatus, StepError> {
        let status = self.object.subject().read_status();
        status.map_err(|error| StepError::new("read the status", kube::Error::SerdeError(error)))
    }

    fn api(&self) -> kube::Api<Stored<SuperStream>> {
        self.context.cluster.api(&self.address.namespace)
    }
}
