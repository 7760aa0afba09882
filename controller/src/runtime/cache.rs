//! Watched objects, kept in the form that we use, and found without a scan.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

use futures::StreamExt;
use kube::{
    Api, Resource,
    runtime::watcher::{self, Event},
};
use parking_lot::Mutex;
use tokio::sync::watch;
use weir_planner::driver::{Failure, FailureKind};
use weir_shared::object::ObjectKey;

use super::{
    api::{ApiClient, Namespaced},
    backoff::Backoff,
    errors::failure,
    watches::{Watch, Watches},
};

/// Each watch is renewed this often, and given up five seconds later if its connection has fallen silent.
const WATCH_SECONDS: u32 = 20;
/// A page is in memory several times over, and each object in it may have 1.5 MiB.
const PAGE_SIZE: u32 = 25;
const FIRST_RETRY: Duration = Duration::from_millis(500);
const MAX_RETRY: Duration = Duration::from_secs(20);
/// A watch that has not failed for this long starts its back-off anew.
const BACKOFF_RESET: Duration = Duration::from_secs(120);

pub(crate) trait Cached: Sized {
    type Watched: Namespaced;
    /// Only the objects with this label are watched.
    const LABEL: Option<&'static str>;

    /// Our form of `object`, unless it is none of our business.
    fn from_watched(object: Self::Watched) -> Option<Self>;

    /// The same, for a kind that can take what has not changed from `_known`, which has the same name.
    fn from_watched_after(object: Self::Watched, _known: &Self) -> Option<Self> {
        Self::from_watched(object)
    }

    /// Whether another change to `_object` is sure to follow at once. A pass over this state would only delay the pass
    /// over that one, so it wakes nobody.
    fn is_fleeting(_object: &Self::Watched) -> bool {
        false
    }

    /// The objects that this one matters to. [`Cache::by_index`] finds it by them.
    fn index_keys(&self, own: &ObjectKey) -> Vec<ObjectKey>;
}

pub(crate) struct Cache<T> {
    contents: Mutex<Contents<T>>,
    /// How many of the watches have yet to deliver their first list.
    unlisted: watch::Sender<usize>,
}

struct Contents<T> {
    objects: HashMap<ObjectKey, Arc<T>>,
    index: HashMap<ObjectKey, HashSet<ObjectKey>>,
}

impl<T> Default for Cache<T> {
    fn default() -> Self {
        let contents = Contents { objects: HashMap::new(), index: HashMap::new() };
        Self { contents: Mutex::new(contents), unlisted: watch::Sender::new(usize::MAX) }
    }
}

impl<T: Cached> Cache<T> {
    pub(crate) fn get(&self, object_key: &ObjectKey) -> Option<Arc<T>> {
        self.contents.lock().objects.get(object_key).cloned()
    }

    /// The object as the API server has it now, which is not stored. The cache only spares some parsing.
    pub(crate) async fn read(
        &self,
        api_client: &ApiClient,
        object_key: &ObjectKey,
    ) -> kube::Result<Option<Arc<T>>> {
        let found = api_client.api(&object_key.namespace).get_opt(&object_key.name).await?;
        Ok(found.and_then(|object| self.parse(object)).map(Arc::new))
    }

    fn parse(&self, object: T::Watched) -> Option<T> {
        match self.get(&ObjectKey::of(object.meta())) {
            Some(known) => T::from_watched_after(object, &known),
            None => T::from_watched(object),
        }
    }

    pub(crate) fn by_index(&self, key: &ObjectKey) -> Vec<Arc<T>> {
        self.map_index(key, |_, object| object.clone())
    }

    /// The same, for a kind that does not know its own key.
    pub(crate) fn map_index<U>(&self, key: &ObjectKey, map: impl Fn(&ObjectKey, &Arc<T>) -> U) -> Vec<U> {
        let contents = self.contents.lock();
        let object_keys = contents.index.get(key).into_iter().flatten();
        object_keys
            .filter_map(|object_key| Some(map(object_key, contents.objects.get(object_key)?)))
            .collect()
    }

    pub(crate) fn keys(&self) -> Vec<ObjectKey> {
        self.contents.lock().objects.keys().cloned().collect()
    }

    /// Returns once the cache holds everything that existed when it began to watch.
    pub(crate) async fn listed(&self) {
        drop(self.unlisted.subscribe().wait_for(|unlisted| *unlisted == 0).await);
    }

    /// Watches until it is dropped, calling `changed` with each object's key, old form and new form.
    pub(crate) async fn watch(
        &self,
        api_client: &ApiClient,
        changed: impl Fn(&ObjectKey, Option<&T>, Option<&T>),
    ) {
        let apis = api_client.watched_apis();
        self.unlisted.send_replace(apis.len());
        futures::future::join_all(
            apis.into_iter().map(|api| self.follow(api, &api_client.watch_health, &changed)),
        )
        .await;
    }

    async fn follow(
        &self,
        api: Api<T::Watched>,
        health: &Watches,
        changed: &impl Fn(&ObjectKey, Option<&T>, Option<&T>),
    ) {
        let namespace = api.namespace().map(str::to_owned);
        let resource = T::Watched::plural(&()).into_owned();
        let watch = Watch { path: api.resource_url().to_owned(), resource, namespace: namespace.clone() };
        let config =
            watcher::Config { label_selector: T::LABEL.map(str::to_owned), ..watcher::Config::default() };
        let begin = || {
            watcher::watcher(api.clone(), config.clone().page_size(PAGE_SIZE).timeout(WATCH_SECONDS)).boxed()
        };
        let (mut events, mut backoff, mut failed_at) = (begin(), Backoff::default(), Instant::now());
        let put = |object_key: ObjectKey, new: Option<T>| {
            let new = new.map(Arc::new);
            let old = self.contents.lock().put(&object_key, new.clone());
            changed(&object_key, old.as_deref(), new.as_deref());
        };
        let mut unseen = HashSet::new();
        let mut has_listed = false;
        while let Some(event) = events.next().await {
            let event = event.map_err(explain);
            // A namespace that we may not list holds up no other.
            let is_forbidden = matches!(event, Err(Failure { kind: FailureKind::Forbidden, .. }));
            let has_failed = event.is_err();
            let is_listed = is_forbidden || matches!(event, Ok(Event::InitDone));
            match event {
                Ok(Event::Init) => {
                    let is_here = |object_key: &&ObjectKey| {
                        namespace.as_ref().is_none_or(|it| *it == object_key.namespace)
                    };
                    unseen = self.contents.lock().objects.keys().filter(is_here).cloned().collect();
                }
                Ok(Event::Apply(object)) if T::is_fleeting(&object) => {
                    let (object_key, new) = (ObjectKey::of(object.meta()), self.parse(object).map(Arc::new));
                    self.contents.lock().put(&object_key, new);
                }
                Ok(Event::Apply(object)) => put(ObjectKey::of(object.meta()), self.parse(object)),
                Ok(Event::InitApply(object)) => {
                    let object_key = ObjectKey::of(object.meta());
                    unseen.remove(&object_key);
                    put(object_key, self.parse(object));
                }
                Ok(Event::Delete(object)) => put(ObjectKey::of(object.meta()), None),
                Ok(Event::InitDone) => {
                    std::mem::take(&mut unseen).into_iter().for_each(|object_key| put(object_key, None));
                }
                Err(failure) => {
                    tracing::warn!(
                        resource = watch.resource,
                        namespace,
                        error = failure.message,
                        "a watch broke off"
                    );
                    health.note_failure(&watch, failure, Instant::now());
                }
            }
            if is_listed && !std::mem::replace(&mut has_listed, true) {
                self.unlisted.send_modify(|unlisted| *unlisted -= 1);
            }
            if has_failed {
                if failed_at.elapsed() > BACKOFF_RESET {
                    backoff.reset();
                }
                failed_at = Instant::now();
                tokio::time::sleep(backoff.next(FIRST_RETRY, MAX_RETRY)).await;
            }
            // If only the watch is forbidden, a list at each retry still follows the changes.
            if is_forbidden {
                events = begin();
            }
        }
    }
}

fn explain(error: watcher::Error) -> Failure {
    let transient = |message| Failure { kind: FailureKind::Transient, message };
    let error = match error {
        watcher::Error::InitialListFailed(error)
        | watcher::Error::WatchStartFailed(error)
        | watcher::Error::WatchFailed(error) => error,
        watcher::Error::WatchError(status) => kube::Error::Api(status),
        other => return transient(other.to_string()),
    };
    failure(&error).unwrap_or_else(|| transient(error.to_string()))
}

impl<T: Cached> Contents<T> {
    fn put(&mut self, object_key: &ObjectKey, new: Option<Arc<T>>) -> Option<Arc<T>> {
        let old = self.objects.remove(object_key);
        for key in old.iter().flat_map(|old| old.index_keys(object_key)) {
            if self.index.get_mut(&key).is_some_and(|found| found.remove(object_key) && found.is_empty()) {
                self.index.remove(&key);
            }
        }
        if let Some(new) = new {
            for key in new.index_keys(object_key) {
                self.index.entry(key).or_default().insert(object_key.clone());
            }
            self.objects.insert(object_key.clone(), new);
        }
        old
    }
}
