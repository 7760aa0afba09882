//! One SuperStream during a pass: reading and writing the resource, and finding its broker.

use std::sync::Arc;

use kube::ResourceExt;
use weir_broker::{Broker, ConnectionPools, Unresolved};
use weir_shared::{
    admission::Kind,
    condition::transitions,
    event::Event,
    object::{ObjectKey, Stored, annotation},
    stream::{self, DeletionPolicy, Stream, SuperStream, SuperStreamStatus},
};

use super::{
    known::KnownStream,
    listing::Listings,
    needs::Needs,
    plan::status::{self, Outcome},
};
use crate::{
    metrics::Metrics,
    monitor::{Monitors, Vhost},
    runtime::{
        api::Cluster,
        cache::Cache,
        clock,
        errors::StepError,
        events::{Recorder, Regarding},
    },
};

const FINALIZER: &str = "weir.dev/delete-super-stream";
/// The claim, the exchange, streams, reserving, bindings and policies take one each, and a repair two more. More means that
/// something undoes our work.
pub(crate) const MAX_ROUNDS: usize = 12;

/// What the passes over all SuperStreams share.
pub(crate) struct Context {
    pub cache: Arc<Cache<KnownStream>>,
    pub cluster: Cluster,
    pub recorder: Recorder,
    pub pool: ConnectionPools,
    pub listings: Listings,
    pub monitors: Arc<Monitors>,
    pub metrics: Arc<Metrics>,
    /// Absent if this controller serves none.
    pub consumers: Option<Arc<dyn Needs>>,
}

pub(crate) struct Resource<'a> {
    pub context: &'a Context,
    pub address: &'a ObjectKey,
    /// As of our latest read or write.
    pub object: Stored<SuperStream>,
}

impl Resource<'_> {
    /// Reads the object again, and tells whether it is the same one.
    pub(crate) async fn refresh(&mut self) -> Result<bool, StepError> {
        let fresh = self.api().get_opt(&self.address.name).await;
        let fresh = fresh.map_err(|error| StepError::new("read the SuperStream", error))?;
        let Some(fresh) = fresh.filter(|fresh| fresh.uid() == self.object.uid()) else { return Ok(false) };
        self.object = fresh;
        Ok(true)
    }

    pub(crate) async fn resolve(&self, stream: &Stream) -> Result<Broker, Unresolved> {
        let Context { cluster, pool, monitors, .. } = self.context;
        let resolved =
            weir_broker::resolve(&cluster.client, pool, &stream.broker, &self.address.namespace).await;
        if let Err(Unresolved::Gone(_) | Unresolved::Unusable(_)) = resolved {
            monitors.set_source(self.address, None);
        }
        resolved
    }

    /// Has its consumers monitored on this broker.
    pub(crate) fn set_source(&self, broker: &Broker, stream: &Stream) {
        self.context.monitors.set_source(self.address, Some(Vhost::new(broker, &stream.topology.vhost)));
    }

    pub(crate) fn compose(&self, outcome: &Outcome) -> Result<(SuperStreamStatus, Vec<Event>), StepError> {
        let (generation, watches) =
            (self.object.metadata.generation.unwrap_or(0), &self.context.cluster.watch_health);
        let obstacle = watches.obstacle(&self.address.namespace, Some(Kind::SuperStream.plural()));
        Ok(status::compose(&self.status()?, outcome, obstacle.as_ref(), generation, clock::now()))
    }

    pub(crate) async fn report(&mut self, outcome: &Outcome) -> Result<(), StepError> {
        let (old, (new, events)) = (self.status()?, self.compose(outcome)?);
        self.context.metrics.objects.set_stream(self.address, &new);
        if new != old {
            self.write_status(&new).await?;
            for it in transitions(&old.conditions, &new.conditions) {
                tracing::info!(cause = it.message, "reported {}={}/{}", it.type_, it.status, it.reason);
            }
            self.record(events);
        }
        Ok(())
    }

    pub(crate) async fn write_status(&mut self, status: &SuperStreamStatus) -> Result<(), StepError> {
        let written = self.context.cluster.write_status(&self.object.metadata, status).await;
        self.object = written.map_err(|error| StepError::new("write the status", error))?;
        Ok(())
    }

    /// Only `delete` has one, so under `retain` nothing can hold up a namespace's deletion.
    pub(crate) async fn set_finalizer(&mut self, is_wanted: bool) -> Result<(), StepError> {
        if self.has_finalizer() == is_wanted {
            return Ok(());
        }
        let step = if is_wanted { "add the finalizer" } else { "remove the finalizer" };
        let patched = self.context.cluster.set_finalizer(&self.object.metadata, FINALIZER, is_wanted).await;
        self.object = patched.map_err(|error| StepError::new(step, error))?;
        let cause = if is_wanted { "deletionPolicy is delete" } else { "there is nothing to delete" };
        tracing::info!(step, cause, "wrote the SuperStream");
        Ok(())
    }

    pub(crate) fn record(&self, events: impl IntoIterator<Item = Event>) {
        let uid = self.object.uid().unwrap_or_default();
        let regarding = Regarding { kind: Kind::SuperStream, key: self.address.clone(), uid };
        for event in events {
            self.context.recorder.record(&regarding, event);
        }
    }

    pub(crate) fn has_finalizer(&self) -> bool {
        self.object.finalizers().iter().any(|it| it == FINALIZER)
    }

    pub(crate) fn annotation(&self, key: &str) -> Option<&str> {
        annotation(&self.object.metadata, key)
    }

    pub(crate) fn deletion_policy(&self) -> DeletionPolicy {
        stream::deletion_policy(self.object.subject())
    }

    pub(crate) fn status(&self) -> Result<SuperStreamStatus, StepError> {
        let status = self.object.subject().read_status();
        status.map_err(|error| StepError::new("read the status", kube::Error::SerdeError(error)))
    }

    fn api(&self) -> kube::Api<Stored<SuperStream>> {
        self.context.cluster.api(&self.address.namespace)
    }
}
