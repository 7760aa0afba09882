//! One pass over a SuperStream: rounds of observe, plan and apply, and then its status.

use jiff::Timestamp;
use kube::{
    Resource, ResourceExt,
    api::{Patch, PatchParams},
};
use serde_json::json;
use weir_shared::{
    condition::{self, READY, RETENTION_APPLIED, Why},
    fault::{some_of, summarise, word},
    object::{Address, Stored},
    stream::{self, DeletionPolicy, Stream, SuperStream, SuperStreamStatus},
};

use super::{
    Streams,
    apply::apply,
    observe::{find_rivals, observe},
    plan::{self, Observed, Outcome, Step},
};
use crate::{
    broker::{self, Broker, Unresolved},
    notice::Notice,
};

const FINALIZER: &str = "weir.dev/delete-super-stream";
/// Exchange, streams, bindings and policies take one each. More means that something undoes our work.
const MAX_ROUNDS: usize = 8;

pub struct Pass<'a> {
    streams: &'a Streams,
    address: &'a Address,
    /// As of our latest read or write.
    object: Stored<SuperStream>,
}

enum Setback {
    Reported(Why),
    Api(kube::Error),
}

impl From<kube::Error> for Setback {
    fn from(error: kube::Error) -> Self {
        Self::Api(error)
    }
}

impl From<Why> for Setback {
    fn from(why: Why) -> Self {
        Self::Reported(why)
    }
}

impl From<Unresolved> for Setback {
    fn from(unresolved: Unresolved) -> Self {
        match unresolved {
            Unresolved::Gone(why) | Unresolved::Unusable(why) => Self::Reported(why),
            Unresolved::Api(error) => Self::Api(error),
        }
    }
}

impl<'a> Pass<'a> {
    pub fn new(streams: &'a Streams, address: &'a Address, object: Stored<SuperStream>) -> Self {
        Self { streams, address, object }
    }

    /// Whether there is nothing to retry before the next resync.
    pub async fn run(mut self) -> kube::Result<bool> {
        let outcome = match self.object.metadata.deletion_timestamp {
            None => self.keep().await,
            Some(_) => self.delete().await.map(|()| true),
        };
        match outcome {
            Ok(is_settled) => Ok(is_settled),
            Err(Setback::Reported(why)) => self.report(Outcome::NotReady(why)).await.map(|()| false),
            Err(Setback::Api(error)) => Err(error),
        }
    }

    async fn keep(&mut self) -> Result<bool, Setback> {
        self.set_finalizer(stream::deletion_policy(self.object.subject()) == DeletionPolicy::Delete).await?;
        let stream = self.parse()?;
        let broker = self.resolve(&stream).await?;
        let mut policy_failure = None;
        for _ in 0..MAX_ROUNDS {
            let mut observed =
                self.observe(&broker, &stream).await.map_err(|error| plan::explain(&stream, &error))?;
            find_rivals(&self.streams.cluster, self.address, &stream.topology, &mut observed).await?;
            observed.rivals.extend(self.earlier_adopter(&broker, &stream));
            let steps = plan::topology(self.address, &stream, &observed)?;
            if !steps.is_empty() {
                self.build(&broker, &stream, steps).await?;
                continue;
            }
            observed.policies = policy_failure.take().map(Err).or(observed.policies);
            let retention = plan::retention(&stream, &observed);
            if retention.steps.is_empty() {
                let is_applied = retention.condition.as_ref().is_none_or(|(is_applied, _)| *is_applied);
                self.report(Outcome::Ready(&stream.topology, retention.condition)).await?;
                return Ok(is_applied);
            }
            policy_failure = apply(&broker, &stream.topology, retention.steps).await.1.err();
        }
        Err(unending(&stream).into())
    }

    /// Adoption leaves no mark, so two resources could adopt one super stream and fight over its retention.
    /// The one that confirmed it first keeps it; if both have, the older.
    fn earlier_adopter(&self, broker: &Broker, stream: &Stream) -> Option<Address> {
        let seniority =
            |object: &Stored<SuperStream>| (object.creation_timestamp(), Address::of(&object.metadata));
        let is_confirmed = !self.status().partitions.is_empty();
        let others = self.streams.cache.related_to(&super::place(&stream.topology));
        let earlier =
            others.iter().filter(|other| !is_confirmed || seniority(&other.object) < seniority(&self.object));
        let is_rival =
            |other: &Address| other != self.address && self.streams.poller.has_source(other, broker);
        earlier.map(|other| Address::of(&other.object.metadata)).find(is_rival).filter(|_| stream.adopt)
    }

    /// Takes a round of steps, saying so first if they repair what status calls Ready.
    async fn build(&mut self, broker: &Broker, stream: &Stream, steps: Vec<Step>) -> Result<(), Setback> {
        let status = self.status();
        let is_confirmed = |name: &String| status.partitions.contains(name);
        let is_repair = |step: &Step| match step {
            Step::DeclareStream { name, .. } | Step::Bind { stream: name, .. } => is_confirmed(name),
            _ => !status.partitions.is_empty(),
        };
        if condition::is_true(&status.conditions, READY) && steps.iter().any(is_repair) {
            let message = "a part of the super stream is missing from the broker; Weir is making it again";
            self.report(Outcome::NotReady(Why::new("Repairing", message))).await?;
        }
        let (taken, outcome) = apply(broker, &stream.topology, steps).await;
        let lost = some_of(taken.iter().filter_map(|step| match step {
            Step::DeclareStream { name, .. } if is_confirmed(name) => Some(word(name)),
            _ => None,
        }));
        if !lost.is_empty() {
            let message = format!(
                "{lost} had vanished from the broker and was made again, empty: its messages and stored offsets are gone"
            );
            self.announce(Notice::warning("PartitionRecreated", message)).await;
        }
        Ok(outcome.map_err(|error| plan::explain(stream, &error))?)
    }

    async fn delete(&mut self) -> Result<(), Setback> {
        // The cache may not yet show a switch to retain, or that we have already let go.
        let fresh = self.api().get_opt(&self.address.name).await?;
        let is_held = |fresh: &Stored<_>| {
            fresh.uid() == self.object.uid() && fresh.finalizers().iter().any(|it| it == FINALIZER)
        };
        let Some(fresh) = fresh.filter(is_held) else { return Ok(()) };
        self.object = fresh;
        if stream::deletion_policy(self.object.subject()) == DeletionPolicy::Delete {
            let notice = match self.remove_from_broker().await? {
                Ok(()) => Notice::normal(
                    "Deleted",
                    "the super stream and its messages were deleted from the broker",
                ),
                Err(cause) => Notice::warning(
                    "DeletionSkipped",
                    format!("the super stream stays on the broker, with its messages: {cause}"),
                ),
            };
            self.announce(notice).await;
        }
        Ok(self.set_finalizer(false).await?)
    }

    /// The inner error is why the resource must let go with the data still there.
    async fn remove_from_broker(&mut self) -> Result<Result<(), String>, Setback> {
        let waiting = |why: Why| {
            let message = format!(
                "deletion waits; set deletionPolicy: retain to let go and keep the data. {}",
                why.message
            );
            Setback::Reported(Why::new(why.reason, message))
        };
        let stream = match self.parse() {
            Ok(stream) => stream,
            Err(why) => return Ok(Err(why.message)),
        };
        let broker = match self.resolve(&stream).await {
            Ok(broker) => broker,
            Err(Unresolved::Gone(why)) => return Ok(Err(why.message)),
            Err(Unresolved::Unusable(why)) => return Err(waiting(why)),
            Err(Unresolved::Api(error)) => return Err(error.into()),
        };
        for _ in 0..MAX_ROUNDS {
            let observed = match self.observe(&broker, &stream).await {
                Ok(observed) => observed,
                Err(error @ broker::Error::NotFound) => {
                    return Ok(Err(plan::explain(&stream, &error).message));
                }
                Err(error) => return Err(waiting(plan::explain(&stream, &error))),
            };
            let steps = match plan::deletion(self.address, &stream.topology, &observed) {
                Ok(steps) if !steps.is_empty() => steps,
                done => return Ok(done.map(drop)),
            };
            // A slow broker may have kept us for long, and there is no taking a deletion back.
            self.object = self.api().get(&self.address.name).await?;
            if stream::deletion_policy(self.object.subject()) != DeletionPolicy::Delete {
                return Ok(Err("deletionPolicy was changed to retain".to_owned()));
            }
            apply(&broker, &stream.topology, steps)
                .await
                .1
                .map_err(|error| waiting(plan::explain(&stream, &error)))?;
        }
        Err(waiting(unending(&stream)))
    }

    fn parse(&self) -> Result<Stream, Why> {
        Stream::parse(self.object.subject()).map_err(|faults| {
            Why::new(
                "InvalidSpec",
                format!("nothing changes on the broker until the spec is corrected: {}", summarise(&faults)),
            )
        })
    }

    async fn resolve(&self, stream: &Stream) -> Result<Broker, Unresolved> {
        let Streams { cluster, pool, poller, .. } = self.streams;
        let resolved = broker::resolve(cluster, pool, &stream.broker, &self.address.namespace).await;
        match &resolved {
            Ok(broker) => {
                poller.set_source(self.address, Some((broker.clone(), stream.topology.vhost.clone())))
            }
            Err(Unresolved::Api(_)) => {}
            Err(_) => poller.set_source(self.address, None),
        }
        resolved
    }

    async fn observe(&self, broker: &Broker, stream: &Stream) -> Result<Observed, broker::Error> {
        let status = self.status();
        let retention = condition::find(&status.conditions, RETENTION_APPLIED);
        // A user who may not read policies has made none.
        observe(broker, stream, retention.is_some_and(|it| it.reason != "Unauthorized")).await
    }

    async fn report(&mut self, outcome: Outcome<'_>) -> kube::Result<()> {
        let old = self.status();
        let (new, notices) =
            plan::status(&old, &outcome, self.object.metadata.generation.unwrap_or(0), Timestamp::now());
        self.streams.metrics.objects.set_stream(self.address, &new);
        if new != old {
            self.object = self.streams.cluster.write_status(&self.object.metadata, &new).await?;
            for notice in notices {
                self.announce(notice).await;
            }
        }
        Ok(())
    }

    /// Only `delete` has one, so under `retain` nothing can hold up a namespace's deletion.
    async fn set_finalizer(&mut self, is_wanted: bool) -> kube::Result<()> {
        let present = self.object.finalizers();
        if present.iter().any(|it| it == FINALIZER) != is_wanted {
            let others = present.iter().map(String::as_str).filter(|it| *it != FINALIZER);
            let finalizers: Vec<&str> = others.chain(is_wanted.then_some(FINALIZER)).collect();
            let patch = json!({"metadata": {"finalizers": finalizers, "resourceVersion": self.object.resource_version()}});
            self.object =
                self.api().patch(&self.address.name, &PatchParams::default(), &Patch::Merge(patch)).await?;
        }
        Ok(())
    }

    async fn announce(&self, notice: Notice) {
        self.streams.cluster.announce(&self.object.object_ref(&()), notice).await;
    }

    fn status(&self) -> SuperStreamStatus {
        self.object.subject().status()
    }

    fn api(&self) -> kube::Api<Stored<SuperStream>> {
        self.streams.cluster.api(&self.address.namespace)
    }
}

fn unending(stream: &Stream) -> Why {
    let message = format!(
        "the broker of {} accepts Weir's writes and does not show them: check its nodes. Weir keeps trying",
        stream.broker
    );
    Why::new("BrokerUnreachable", message)
}
