//! Takes a plan's steps.

use std::collections::BTreeMap;

use futures::{StreamExt, stream};
use jiff::Timestamp;
use k8s_openapi::api::{
    apps::v1::ControllerRevision, autoscaling::v2::HorizontalPodAutoscaler, core::v1::Service,
    policy::v1::PodDisruptionBudget,
};
use kube::api::{Patch, PatchParams, PostParams, Preconditions};
use serde_json::json;
use weir_shared::{
    consumer::SuperStreamConsumer,
    fault::{counted, some_of},
    naming::pod_name,
    object::Stored,
};

use super::{
    Consumers,
    backlog::Backlog,
    plan::{Cause, Companion, Memory, Observed, Refusal, Start, Step, Stop},
    resources::{
        companion,
        consumer::KnownConsumer,
        pod::{self, WatchedPod},
        queue, refusal, revision,
    },
};
use crate::notice::Notice;

/// Half of the client's calls, so that one large consumer leaves room for the others.
const PODS_AT_ONCE: usize = 16;

impl Consumers {
    /// Returns whether the API server refused anything.
    ///
    /// Only a failure to write the status ends the plan, as the stops rest on that record. After any other
    /// the rest is still taken: a pod's replacement waits for no group and no budget.
    pub(super) async fn apply(
        &self,
        known: &KnownConsumer,
        observed: &Observed,
        steps: Vec<Step<'_>>,
        memory: &mut Memory,
        backlog: &mut Backlog,
    ) -> kube::Result<bool> {
        let mut acting = Acting {
            consumers: self,
            known,
            observed,
            memory,
            backlog,
            notices: Vec::new(),
            was_refused: false,
        };
        let mut outcome = Ok(());
        for batch in steps.chunk_by(|a, b| std::mem::discriminant(a) == std::mem::discriminant(b)) {
            let taken = acting.take(batch).await;
            let is_void = taken.is_err() && matches!(batch, [Step::Status(..)]);
            outcome = outcome.and(taken);
            if is_void {
                break;
            }
        }
        // The next pass may be due already, and should not wait for events.
        let (cluster, about, notices) = (self.cluster.clone(), known.reference(), acting.notices);
        if !notices.is_empty() {
            tokio::spawn(async move {
                for notice in notices {
                    cluster.announce(&about, notice).await;
                }
            });
        }
        outcome.map(|()| acting.was_refused)
    }
}

struct Acting<'a> {
    consumers: &'a Consumers,
    known: &'a KnownConsumer,
    observed: &'a Observed,
    memory: &'a mut Memory,
    backlog: &'a mut Backlog,
    notices: Vec<Notice>,
    was_refused: bool,
}

/// What a step left to remember or to tell.
enum Taken {
    Done,
    /// With the new pod's uid.
    Started(String),
    Refused(Refusal),
}

impl Acting<'_> {
    async fn take(&mut self, batch: &[Step<'_>]) -> kube::Result<()> {
        let (consumers, known, observed) = (self.consumers, self.known, self.observed);
        let writes: Vec<_> = batch.iter().map(|step| write(consumers, known, observed, step)).collect();
        let results: Vec<_> = stream::iter(writes).buffered(PODS_AT_ONCE).collect().await;
        let (mut outcome, mut taken) = (Ok(()), Vec::new());
        for (step, result) in batch.iter().zip(results) {
            let may_have_started =
                matches!((step, &result), (Step::Start(_), Err(_) | Ok(Taken::Refused(_))));
            if may_have_started || matches!(step, Step::KeepRevision { .. } | Step::ForgetRevision(_)) {
                self.backlog.lose_track();
            }
            match result {
                Ok(Taken::Done) => taken.push(step),
                Ok(Taken::Started(uid)) => {
                    self.backlog.note_created(uid);
                    taken.push(step);
                }
                Ok(Taken::Refused(refusal)) => self.remember(step, Some(refusal)),
                Err(error) => outcome = outcome.and(Err(error)),
            }
        }
        taken.iter().for_each(|step| self.remember(step, None));
        self.notices.extend(notices(&observed.address.name, &taken));
        outcome
    }

    fn remember(&mut self, step: &Step, refusal: Option<Refusal>) {
        self.was_refused |= refusal.is_some();
        let (now, old) = (Timestamp::now(), &self.observed.status);
        match step {
            Step::Start(start) => self.memory.note_start(start, now, refusal),
            Step::Stop(Stop { pod, cause }) if *cause != Cause::Finished => self.memory.forgive(pod.number),
            Step::Companion(companion, _) => self.memory.note_companion(*companion, now, refusal),
            Step::Status(new, _) => {
                self.memory.note_status(old, new, now);
                if old.update_progress.is_none() && new.update_progress.is_some() {
                    self.consumers.poller.welcome(&self.known.address, self.known.reference());
                }
            }
            _ => {}
        }
    }
}

async fn write(
    consumers: &Consumers,
    known: &KnownConsumer,
    observed: &Observed,
    step: &Step<'_>,
) -> kube::Result<Taken> {
    let (cluster, namespace) = (&consumers.cluster, &observed.address.namespace);
    let written = match step {
        Step::Enqueue(queue) => queue::write(cluster, namespace, queue).await,
        Step::KeepRevision { template, serial } => {
            revision::create(cluster, observed, template, *serial).await
        }
        Step::ForgetRevision(name) => {
            cluster.delete::<ControllerRevision>(namespace, name, Preconditions::default()).await
        }
        Step::Status(status, _) => {
            cluster.write_status::<SuperStreamConsumer>(&known.metadata, status).await.map(drop)
        }
        Step::Scale { replicas, .. } => {
            let patch =
                Patch::Merge(json!({"metadata": {"uid": observed.uid}, "spec": {"replicas": replicas}}));
            let api = cluster.api::<SuperStreamConsumer>(namespace);
            api.patch_scale(&observed.address.name, &PatchParams::default(), &patch).await.map(drop)
        }
        Step::Stop(Stop { pod, .. }) => {
            let only = Preconditions { uid: Some(pod.uid.clone()), resource_version: None };
            cluster.delete::<WatchedPod>(namespace, &pod.name, only).await
        }
        Step::Start(start) => {
            return judged(create_pod(consumers, observed, start, false).await.map(Taken::Started));
        }
        Step::Companion(kind, spec) => {
            let written = match kind {
                Companion::Budget => {
                    companion::write::<PodDisruptionBudget>(cluster, observed, spec.as_ref()).await
                }
                Companion::Autoscaler => {
                    companion::write::<HorizontalPodAutoscaler>(cluster, observed, spec.as_ref()).await
                }
                Companion::Service => companion::write::<Service>(cluster, observed, spec.as_ref()).await,
            };
            return judged(written.map(|()| Taken::Done));
        }
    };
    written.map(|()| Taken::Done)
}

/// Returns its uid.
pub(super) async fn create_pod(
    consumers: &Consumers,
    observed: &Observed,
    start: &Start<'_>,
    dry_run: bool,
) -> kube::Result<String> {
    let api = consumers.cluster.api::<Stored<k8s_openapi::api::core::v1::Pod>>(&observed.address.namespace);
    let created =
        api.create(&PostParams { dry_run, ..PostParams::default() }, &pod::build(observed, start)).await?;
    Ok(created.metadata.uid.unwrap_or_default())
}

fn judged(written: kube::Result<Taken>) -> kube::Result<Taken> {
    written.or_else(|error| refusal(&error).map(Taken::Refused).ok_or(error))
}

/// One event for each kind of thing done, however many pods it was done to.
fn notices(consumer: &str, taken: &[&Step]) -> Vec<Notice> {
    let (mut notices, mut started, mut stopped) = (Vec::new(), Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for step in taken {
        match step {
            Step::Status(_, told) => notices.extend(told.clone()),
            Step::Scale { replicas, why } => {
                notices.push(Notice::normal(
                    "Scaled",
                    format!("scaled to {}, as {why}", counted(*replicas as usize, "pod")),
                ));
            }
            Step::Start(start) => started.push(pod_name(consumer, start.number)),
            Step::Stop(stop) => stopped.entry(stop.cause).or_default().push(&stop.pod.name),
            _ => {}
        }
    }
    notices.extend(stopped.into_iter().map(|(cause, pods)| {
        let pods = some_of(pods);
        match cause {
            Cause::Update => Notice::normal("PodStopped", format!("stopped {pods} for the update")),
            Cause::Surplus => Notice::normal("PodStopped", format!("stopped {pods} as surplus")),
            Cause::Suspend => Notice::normal("PodStopped", format!("stopped {pods} to suspend the consumer")),
            Cause::Finished => Notice::warning("PodExited", format!("removed {pods}, which had exited")),
            Cause::WrongPartition => Notice::warning(
                "PodStopped",
                format!("stopped {pods}, whose partition has another position now"),
            ),
        }
    }));
    notices.extend(
        (!started.is_empty()).then(|| Notice::normal("PodStarted", format!("started {}", some_of(started)))),
    );
    notices
}
