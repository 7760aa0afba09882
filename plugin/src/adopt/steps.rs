//! The steps of a takeover. Each is harmless to repeat, and returns only once it has seen its own result.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, DynamicObject, Patch, PatchParams, PostParams, Preconditions},
    core::ObjectMeta,
};
use serde_json::{Value, json};
use weir_shared::{
    condition::{
        ConditionStatus,
        ConditionType::{Ready, Stalled},
        find, find_with,
    },
    fault::{some_of, word},
    object::Stored,
    stream::{Ownership, SuperStream, SuperStreamStatus},
};

use super::{
    operator::{self, CHILD_KINDS, Child},
    policy,
};
use crate::{
    cluster::{Cluster, FIELD_MANAGER},
    error::explain,
    wait::{self, Poll},
};

/// Each API server of a cluster loads a new policy by itself, once a second.
const POLICY_SPREAD: Duration = Duration::from_secs(3);

pub(crate) struct Takeover<'a> {
    pub cluster: &'a Cluster,
    pub name: &'a str,
    /// For each wait.
    pub timeout: Duration,
}

impl Takeover<'_> {
    fn operator_api(&self, kind: &str) -> Api<DynamicObject> {
        Api::namespaced_with(self.cluster.client(), &self.cluster.namespace, &operator::resource(kind))
    }

    fn policy_api(&self, kind: &str) -> Api<DynamicObject> {
        Api::all_with(self.cluster.client(), &policy::resource(kind))
    }

    pub(crate) fn policy_name(&self) -> String {
        policy::name(&self.cluster.namespace, self.name)
    }

    pub(crate) async fn theirs(&self) -> Result<Option<DynamicObject>> {
        match self.operator_api("SuperStream").get(self.name).await {
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(None),
            found => found.map(Some).map_err(explain),
        }
    }

    pub(crate) async fn ours(&self) -> Result<Option<Stored<SuperStream>>> {
        self.cluster.api().get_opt(self.name).await.map_err(explain)
    }

    pub(crate) async fn has_policy(&self) -> Result<bool> {
        let binding = self.policy_api(policy::KINDS[1]).get_opt(&self.policy_name()).await;
        Ok(binding.map_err(explain)?.is_some())
    }

    pub(crate) async fn children(&self) -> Result<Vec<Child>> {
        let mut children = Vec::new();
        for kind in CHILD_KINDS {
            let objects = crate::cluster::list(&self.operator_api(kind), "").await?;
            children.extend(objects.into_iter().map(|object| Child { kind, object }));
        }
        children.retain(|child| child.belongs_to(self.name));
        Ok(children)
    }

    pub(crate) async fn create_ours(&self, spec: &Value, dry_run: bool) -> Result<()> {
        let metadata = ObjectMeta { name: Some(self.name.to_owned()), ..ObjectMeta::default() };
        let params = PostParams { dry_run, field_manager: Some(FIELD_MANAGER.to_owned()) };
        let stream = Stored::<SuperStream>::new(metadata, spec.clone());
        self.cluster.api().create(&params, &stream).await.map(drop).map_err(explain)
    }

    /// Waits until Weir has found the operator's streams on the broker.
    pub(crate) async fn await_adoption(&self, children: &[Child]) -> Result<()> {
        let status = self.await_ready().await?;
        let ours = format!("Weir's SuperStream {}", self.name);
        let advice = format!("delete it with `kubectl delete sst {}`, which leaves the data", self.name);
        ensure!(
            status.ownership != Some(Ownership::Made),
            "{ours} found nothing to adopt, and made new streams: {advice}, and check its name, vhost and broker"
        );
        let streams = operator::streams(children);
        let missing = some_of(streams.iter().filter(|it| !status.partitions.contains(it)).map(|it| word(it)));
        ensure!(missing.is_empty(), "{ours} does not have the partitions {missing}: {advice}");
        Ok(())
    }

    pub(crate) async fn await_ready(&self) -> Result<SuperStreamStatus> {
        self.wait(async || {
            let (stream, status): (Stored<SuperStream>, SuperStreamStatus) =
                self.cluster.read(self.name, "kubectl get sst").await?;
            if status.observed_generation != stream.metadata.generation {
                return Ok(Poll::Pending("no controller has seen Weir's SuperStream yet".to_owned()));
            }
            if let Some(stalled) = find_with(&status.conditions, Stalled, ConditionStatus::True) {
                bail!("Weir's SuperStream is stalled, {}: {}", stalled.reason, stalled.message);
            }
            Ok(match find(&status.conditions, Ready) {
                Some(ready) if ConditionStatus::of(ready) != ConditionStatus::True => {
                    Poll::Pending(format!("{}: {}", ready.reason, ready.message))
                }
                Some(_) if status.ownership.is_some() => Poll::Ready(status),
                _ => Poll::Pending("Weir has yet to claim the super stream".to_owned()),
            })
        })
        .await
    }

    pub(crate) async fn add_policy(&self, children: &[Child]) -> Result<()> {
        let name = self.policy_name();
        for (kind, object) in
            policy::KINDS.into_iter().zip(policy::objects(&self.cluster.namespace, self.name))
        {
            let api = self.policy_api(kind);
            if api.get_opt(&name).await.map_err(explain)?.is_none() {
                api.create(&PostParams::default(), &serde_json::from_value(object)?)
                    .await
                    .map_err(explain)?;
            }
        }
        // Only a policy that is in force already can keep the operator from making any.
        let Some(child) = children.first() else { return Ok(()) };
        let mut last_admitted = Instant::now();
        self.wait(async || {
            match self.set_finalizers(child, json!(["weir.dev/trial"]), true).await {
                Ok(()) => last_admitted = Instant::now(),
                Err(kube::Error::Api(status)) if status.message.contains(&name) => {}
                // The time without an answer shows nothing of the policy.
                Err(error) => {
                    last_admitted = Instant::now();
                    return Err(explain(error));
                }
            }
            Ok(match last_admitted.elapsed() > POLICY_SPREAD {
                true => Poll::Ready(()),
                false => Poll::Pending(format!("the policy {name} is not in force")),
            })
        })
        .await
    }

    /// Returns once a fresh list shows no finalizer.
    pub(crate) async fn remove_finalizers(&self) -> Result<()> {
        self.wait(async || {
            let mut children = self.children().await?;
            children.retain(|child| !child.object.finalizers().is_empty());
            for child in &children {
                let removed = self.set_finalizers(child, Value::Null, false).await;
                removed.map_err(explain).with_context(|| format!("cannot edit {}", child.title()))?;
            }
            Ok(pending_on(&children, "the finalizers keep coming back on"))
        })
        .await
    }

    async fn set_finalizers(&self, child: &Child, finalizers: Value, dry_run: bool) -> kube::Result<()> {
        let params =
            PatchParams { dry_run, field_manager: Some(FIELD_MANAGER.to_owned()), ..PatchParams::default() };
        let patch = Patch::Merge(json!({"metadata": {"finalizers": finalizers}}));
        self.operator_api(child.kind).patch(&child.object.name_any(), &params, &patch).await.map(drop)
    }

    pub(crate) async fn delete(&self, theirs: &DynamicObject) -> Result<()> {
        let params = DeleteParams::background()
            .preconditions(Preconditions { uid: theirs.uid(), resource_version: None });
        self.operator_api("SuperStream").delete(self.name, &params).await.map(drop).map_err(explain)
    }

    pub(crate) async fn await_children_gone(&self) -> Result<()> {
        self.wait(async || Ok(pending_on(&self.children().await?, "Kubernetes has yet to delete"))).await
    }

    async fn wait<T>(&self, look: impl AsyncFnMut() -> Result<Poll<T>>) -> Result<T> {
        match wait::until(self.timeout + POLICY_SPREAD, look).await? {
            Poll::Ready(found) => Ok(found),
            Poll::Pending(why) => bail!("timed out: {why}"),
        }
    }
}

fn pending_on(children: &[Child], complaint: &str) -> Poll<()> {
    match children {
        [] => Poll::Ready(()),
        _ => Poll::Pending(format!("{complaint} {}", some_of(children.iter().map(Child::title)))),
    }
}
