//! Gathers what the planner needs, from the caches or from the API server.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use futures::future::try_join_all;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Node;
use kube::{Api, ResourceExt, api::ListParams};
use weir_planner::{
    consumer::{
        input::{
            Freshness, LetterFacts, Membership, OwnedKind, Pod, Queue, Requested, ResetRequest, Revision,
            Snapshot,
        },
        letters,
        retention::Need,
    },
    monitor::view::View,
};
use weir_shared::{
    consumer::MAX_REPLICAS,
    naming::{CONSUMER_LABEL, PROMOTE_ANNOTATION, SKIP_BARRIER_ANNOTATION, is_label_value},
    object::{ObjectKey, Stored},
};

use super::{
    caches::Caches,
    facts,
    resources::{consumer::KnownConsumer, queue},
    sources::Sources,
};
use crate::{
    cli::Options,
    clock,
    monitor::Monitors,
    runtime::{api::ApiClient, cache::Cached},
    stream::KnownStream,
};

const MAX_PAGE_BYTES: usize = 4 << 20;
const ZONE_LABEL: &str = "topology.kubernetes.io/zone";

pub(crate) struct Observer {
    pub api_client: ApiClient,
    pub caches: Caches,
    pub monitors: Arc<Monitors>,
    pub(super) sources: Sources,
    pub options: Options,
    pub sidecar_image: String,
}

/// The objects around a consumer that a wrong decision could come from.
struct Surroundings {
    stream: Option<Arc<KnownStream>>,
    pods: Vec<Arc<Pod>>,
    revisions: Vec<Arc<Revision>>,
    queues: Vec<Queue>,
    departed: BTreeSet<String>,
    resets: Vec<ResetRequest>,
    /// Absent unless they were read from the API server.
    namesakes_pods: Option<facts::Pods>,
}

impl Observer {
    pub(crate) fn cached(&self, key: &ObjectKey) -> Option<Snapshot> {
        let caches = &self.caches;
        let known = caches.consumers.get(key)?;
        let queues = self.queue_keys(&known).filter_map(|it| caches.queues.get(&it));
        let queues: Vec<Queue> = queues.map(Arc::unwrap_or_clone).collect();
        let surroundings = Surroundings {
            stream: known.stream().and_then(|stream| caches.streams.get(stream)),
            pods: caches.pods.by_index(key),
            revisions: caches.revisions.by_index(key),
            departed: self.missing_members(&key.namespace, &queues).map(|(_, uid)| uid.clone()).collect(),
            queues,
            resets: self.cached_reset_requests(key),
            namesakes_pods: None,
        };
        self.assemble(&known, surroundings, Freshness::Cached)
    }

    /// The consumer is read first, so that what is read next is at least as new as its record of the rollout.
    ///
    /// The pods and the revisions of `reusable` spare a list, which grows with the pods. All is then read side by side:
    /// only the consumer's own pass offers one, and that has written every such record before it asks.
    pub(crate) async fn read(
        &self,
        key: &ObjectKey,
        reusable: Option<&Snapshot>,
    ) -> kube::Result<Option<Snapshot>> {
        let expected = reusable.and_then(|it| Some(&it.spec.as_ref().ok()?.stream));
        let (known, early) = tokio::try_join!(self.consumer(key), self.stream(expected))?;
        let Some(known) = known else { return Ok(None) };
        self.sources.refresh(&self.api_client, &known).await;
        let stream =
            async { if expected == known.stream() { Ok(early) } else { self.stream(known.stream()).await } };
        let queues = try_join_all(
            self.queue_keys(&known).map(async |it| self.caches.queues.read(&self.api_client, &it).await),
        );
        let reusable = reusable.filter(|snapshot| known.metadata.uid.as_ref() == Some(&snapshot.uid));
        let freshness = if reusable.is_some() { Freshness::Complete } else { Freshness::Fresh };
        let owned = async {
            match reusable {
                Some(snapshot) => Ok((snapshot.pods.clone(), snapshot.revisions.clone())),
                None => {
                    tokio::try_join!(self.list(key, self.page_size(&known)), self.list(key, None))
                }
            }
        };
        let (stream, (pods, revisions), queues, resets) =
            tokio::try_join!(stream, owned, queues, self.reset_requests(&known))?;
        let queues: Vec<Queue> = queues.into_iter().flatten().map(Arc::unwrap_or_clone).collect();
        let mut departed = BTreeSet::new();
        for (member, uid) in self.missing_members(&key.namespace, &queues).collect::<Vec<_>>() {
            let found = self.consumer(&member).await?;
            if found.is_none_or(|found| found.metadata.uid.as_ref() != Some(uid)) {
                departed.insert(uid.clone());
            }
        }
        let namesakes_pods = Some(self.namesakes_pods(&known, stream.as_deref()).await?);
        let snapshot = self.assemble(
            &known,
            Surroundings { stream, pods, revisions, queues, departed, resets, namesakes_pods },
            freshness,
        );
        snapshot.map(Some).ok_or_else(|| kube::Error::Service("its status cannot be read".into()))
    }

    /// Namesakes' passes never overlap, so this misses no pod that one of them has started.
    async fn namesakes_pods(
        &self,
        known: &KnownConsumer,
        stream: Option<&KnownStream>,
    ) -> kube::Result<facts::Pods> {
        let mut found = Vec::new();
        for namesake in facts::namesakes(&self.caches, known, stream) {
            let pods = self.list(&namesake.key, self.page_size(&namesake)).await?;
            found.extend(pods.into_iter().map(|pod| (namesake.key.namespace.clone(), pod)));
        }
        Ok(found)
    }

    pub(crate) async fn needs(&self, stream: &ObjectKey, since: Timestamp) -> Vec<(ObjectKey, Need)> {
        self.caches.listed().await;
        let need = |known: Arc<KnownConsumer>| {
            let need = self.cached(&known.key).map_or(Some(Need::Unknown), |snapshot| {
                let Monitors { partitions, letters: of_letters } = &*self.monitors;
                if known.stream() == Some(stream) {
                    Need::of(
                        &snapshot,
                        snapshot.subject().is_some_and(|it| partitions.is_measured_since(&it, since)),
                    )
                } else {
                    let subject = letters::subject(&snapshot);
                    Need::of_letters(
                        &snapshot,
                        subject.is_some_and(|it| of_letters.is_measured_since(&it, since)),
                    )
                }
            });
            Some((known.key.clone(), need?))
        };
        let mut needs = Vec::from_iter(self.caches.consumers.by_index(stream).into_iter().filter_map(need));
        needs.sort_by(|a, b| a.0.cmp(&b.0));
        needs
    }

    fn cached_reset_requests(&self, consumer: &ObjectKey) -> Vec<ResetRequest> {
        self.caches.resets.by_index(consumer).iter().filter_map(|reset| reset.request()).collect()
    }

    /// A hold ends only on the API server's word that its reset has ended, or is gone.
    async fn reset_requests(&self, known: &KnownConsumer) -> kube::Result<Vec<ResetRequest>> {
        let record = known.status.as_ref().ok().and_then(|status| status.offset_reset.as_ref());
        let cached = self.cached_reset_requests(&known.key).into_iter().map(|request| request.name);
        let mut requests = Vec::new();
        for name in
            BTreeSet::from_iter(cached.chain(record.map(|it| it.name.clone())).filter(|it| !it.is_empty()))
        {
            let unread = record.filter(|it| it.name == name).map(|it| ResetRequest {
                name: it.name.clone(),
                uid: it.uid.clone(),
                created_at: Timestamp::MAX,
                partitions: Requested::AsRecorded,
            });
            let key = ObjectKey::new(&known.key.namespace, name);
            requests.extend(match self.caches.resets.read(&self.api_client, &key).await? {
                Some(reset) if reset.status.is_none() => unread,
                Some(reset) if reset.consumer() == Some(&known.key.name) => reset.request(),
                _ => None,
            });
        }
        Ok(requests)
    }

    /// Nodes are read only at scale-in, and by name: a watch of them all would cost far more.
    pub(crate) async fn zones(&self, nodes: &[&str]) -> kube::Result<HashMap<String, String>> {
        let api = Api::<Stored<Node>>::all(self.api_client.client.clone());
        let nodes = try_join_all(nodes.iter().map(|name| api.get_opt(name))).await?;
        Ok(nodes
            .iter()
            .flatten()
            .filter_map(|node| Some((node.name_any(), node.labels().get(ZONE_LABEL)?.clone())))
            .collect())
    }

    async fn consumer(&self, key: &ObjectKey) -> kube::Result<Option<Arc<KnownConsumer>>> {
        self.caches.consumers.read(&self.api_client, key).await
    }

    async fn stream(&self, key: Option<&ObjectKey>) -> kube::Result<Option<Arc<KnownStream>>> {
        match key.filter(|it| self.api_client.watches(&it.namespace)) {
            Some(key) => self.caches.streams.read(&self.api_client, key).await,
            None => Ok(None),
        }
    }

    /// A list is in memory several times over, so the pods of a large spec are read a few at a time.
    fn page_size(&self, known: &KnownConsumer) -> Option<u32> {
        let revisions = self.caches.revisions.by_index(&known.key);
        let last_good =
            revisions.iter().filter_map(|revision| serde_json::to_string(&revision.template).ok());
        let spec_bytes = last_good.map(|text| text.len()).fold(known.spec_bytes, usize::max);
        let pods = (MAX_PAGE_BYTES / spec_bytes.max(1)).max(1);
        u32::try_from(pods).ok().filter(|pods| *pods < MAX_REPLICAS)
    }

    async fn list<T: Cached>(&self, consumer: &ObjectKey, limit: Option<u32>) -> kube::Result<Vec<Arc<T>>> {
        // Such a consumer is invalid, and has nothing; the API server would refuse the selector.
        if !is_label_value(&consumer.name) {
            return Ok(Vec::new());
        }
        let mut params = ListParams {
            limit,
            ..ListParams::default().labels(&format!("{CONSUMER_LABEL}={}", consumer.name))
        };
        let mut found = Vec::new();
        loop {
            let page = self.api_client.api(&consumer.namespace).list(&params).await?;
            found.extend(page.items.into_iter().filter_map(T::from_watched).map(Arc::new));
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(found);
            }
        }
    }

    fn group(&self, known: &KnownConsumer) -> Option<String> {
        known.annotation(&self.options.update_sync_group_key)
    }

    fn queue_keys(&self, known: &KnownConsumer) -> impl Iterator<Item = ObjectKey> + use<> {
        let standing_in = self.caches.queues.by_index(&known.key);
        let groups = standing_in.iter().map(|queue| queue.group.clone()).chain(self.group(known));
        let addresses = groups.map(|group| ObjectKey::new(&known.key.namespace, queue::lease_name(&group)));
        addresses.collect::<BTreeSet<_>>().into_iter()
    }

    /// The members that the cache does not have, with their uids.
    fn missing_members<'q>(
        &self,
        namespace: &str,
        queues: &'q [Queue],
    ) -> impl Iterator<Item = (ObjectKey, &'q String)> {
        let members = queues.iter().flat_map(|queue| &queue.members);
        members.map(move |member| (ObjectKey::new(namespace, &member.name), &member.uid)).filter(
            |(key, uid)| {
                self.caches.consumers.get(key).is_none_or(|found| found.metadata.uid.as_ref() != Some(uid))
            },
        )
    }

    /// Nothing, if the status cannot be read.
    fn assemble(
        &self,
        known: &KnownConsumer,
        surroundings: Surroundings,
        freshness: Freshness,
    ) -> Option<Snapshot> {
        let Surroundings { stream, pods, mut revisions, queues, departed, resets, namesakes_pods } =
            surroundings;
        let (key, uid) = (known.key.clone(), known.metadata.uid.clone().unwrap_or_default());
        revisions.retain(|revision| revision.owner_uid == uid || revision.owner_uid.is_empty());
        revisions.sort_by_key(|revision| revision.serial);
        let owned = [
            (OwnedKind::Budget, self.caches.budgets.get(&key).and_then(|it| it.spec_if_owned_by(&uid))),
            (
                OwnedKind::Autoscaler,
                self.caches.autoscalers.get(&key).and_then(|it| it.spec_if_owned_by(&uid)),
            ),
            (OwnedKind::Service, self.caches.services.get(&key).and_then(|it| it.spec_if_owned_by(&uid))),
        ];
        let mut snapshot = Snapshot {
            now: clock::now(),
            freshness,
            generation: known.metadata.generation.unwrap_or(0),
            is_terminating: known.metadata.deletion_timestamp.is_some(),
            is_orphaning: known.metadata.deletion_timestamp.is_some()
                && known.metadata.finalizers.iter().flatten().any(|it| it == "orphan"),
            is_suspended: known.is_suspended,
            version: known.metadata.resource_version.clone().unwrap_or_default(),
            spec: known.spec.clone(),
            status: known.status.as_ref().ok()?.clone(),
            topology: facts::topology(&self.api_client, known, stream.as_deref()),
            pods,
            revisions,
            membership: Membership { group: self.group(known), queues, departed },
            owned: owned.into_iter().filter_map(|(kind, spec)| Some((kind, spec?))).collect(),
            view: View::default(),
            stream: facts::gather(&self.caches, known, stream.as_deref(), namesakes_pods),
            letters: LetterFacts::default(),
            resets,
            promote: known.annotation(PROMOTE_ANNOTATION),
            skip_barrier: known.annotation(SKIP_BARRIER_ANNOTATION),
            sources: self.sources.digests(known),
            stabilization_window: SignedDuration::try_from(self.options.quiet_window)
                .unwrap_or(SignedDuration::MAX),
            sidecar_image: self.sidecar_image.clone(),
            obstacle: self.api_client.watch_health.obstacle(&key.namespace, None),
            key,
            uid,
        };
        if let Some(subject) = snapshot.subject() {
            let view = self.monitors.partitions.view(&subject, snapshot.now);
            snapshot.view = match facts::trouble(stream.as_deref()) {
                Some(trouble) => view.blaming(&trouble, subject.topology.routing_keys.len()),
                None => view,
            };
            snapshot.stream.name_owners = facts::name_owners(&self.caches, &snapshot, stream.as_deref());
        }
        snapshot.letters.streams = facts::letter_streams(&self.caches, known, &snapshot, stream.as_deref());
        if let Some(subject) = letters::subject(&snapshot) {
            snapshot.letters.view = self.monitors.letters.view(&subject, snapshot.now);
        }
        Some(snapshot)
    }
}
