//! Watched objects, kept in the form that we use, and found without a scan.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use futures::StreamExt;
use kube::{
    Api,
    runtime::{
        WatchStreamExt,
        watcher::{self, Event},
    },
};
use tokio::sync::watch;
use weir_shared::{fault::root_cause, object::Address};

use super::api::{Cluster, Namespaced};

pub trait Cached: Sized {
    type Watched: Namespaced;
    /// Only the objects with this label are watched.
    const LABEL: Option<&'static str>;

    /// Our form of `object`, unless it is none of our business.
    fn from_watched(object: Self::Watched) -> Option<Self>;

    /// The objects that this one matters to. [`Cache::by_index`] finds it by them.
    fn index_keys(&self, own: &Address) -> Vec<Address>;
}

pub struct Cache<T> {
    contents: Mutex<Contents<T>>,
    /// How many of the watches have yet to deliver their first list.
    unlisted: watch::Sender<usize>,
}

struct Contents<T> {
    objects: HashMap<Address, Arc<T>>,
    index: HashMap<Address, HashSet<Address>>,
}

impl<T> Default for Cache<T> {
    fn default() -> Self {
        let contents = Contents { objects: HashMap::new(), index: HashMap::new() };
        Self { contents: Mutex::new(contents), unlisted: watch::Sender::new(usize::MAX) }
    }
}

impl<T: Cached> Cache<T> {
    pub fn get(&self, address: &Address) -> Option<Arc<T>> {
        self.contents().objects.get(address).cloned()
    }

    pub fn by_index(&self, key: &Address) -> Vec<Arc<T>> {
        let contents = self.contents();
        let addresses = contents.index.get(key).into_iter().flatten();
        addresses.filter_map(|address| contents.objects.get(address).cloned()).collect()
    }

    /// Returns once the cache holds everything that existed when it began to watch.
    pub async fn listed(&self) {
        drop(self.unlisted.subscribe().wait_for(|unlisted| *unlisted == 0).await);
    }

    /// Watches until it is dropped, calling `changed` with each object's address, old form and new form.
    pub async fn watch(&self, cluster: &Cluster, changed: impl Fn(&Address, Option<&T>, Option<&T>)) {
        let apis = cluster.watched_apis();
        self.unlisted.send_replace(apis.len());
        futures::future::join_all(apis.into_iter().map(|api| self.follow(api, &changed))).await;
    }

    async fn follow(&self, api: Api<T::Watched>, changed: &impl Fn(&Address, Option<&T>, Option<&T>)) {
        use kube::Resource;
        let namespace = api.namespace().map(str::to_owned);
        let config =
            watcher::Config { label_selector: T::LABEL.map(str::to_owned), ..watcher::Config::default() };
        let mut events = watcher::watcher(api, config.page_size(250)).default_backoff().boxed();
        let put = |address: Address, new: Option<T>| {
            let new = new.map(Arc::new);
            let old = self.contents().put(&address, new.clone());
            changed(&address, old.as_deref(), new.as_deref());
        };
        let (mut unseen, mut has_listed) = (HashSet::new(), false);
        while let Some(event) = events.next().await {
            // A namespace that we may not list holds up no other.
            let is_forbidden = matches!(&event, Err(watcher::Error::InitialListFailed(kube::Error::Api(status))) if status.code == 403);
            let is_listed = is_forbidden || matches!(event, Ok(Event::InitDone));
            match event {
                Ok(Event::Init) => {
                    let is_here =
                        |address: &&Address| namespace.as_ref().is_none_or(|it| *it == address.namespace);
                    unseen = self.contents().objects.keys().filter(is_here).cloned().collect();
                }
                Ok(Event::Apply(object) | Event::InitApply(object)) => {
                    let address = Address::of(object.meta());
                    unseen.remove(&address);
                    put(address, T::from_watched(object));
                }
                Ok(Event::Delete(object)) => put(Address::of(object.meta()), None),
                Ok(Event::InitDone) => {
                    std::mem::take(&mut unseen).into_iter().for_each(|address| put(address, None));
                }
                Err(error) => {
                    tracing::warn!(kind = %T::Watched::kind(&()), error = root_cause(&error), "watch broke off")
                }
            }
            if is_listed && !std::mem::replace(&mut has_listed, true) {
                self.unlisted.send_modify(|unlisted| *unlisted -= 1);
            }
        }
    }

    fn contents(&self) -> MutexGuard<'_, Contents<T>> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T: Cached> Contents<T> {
    fn put(&mut self, address: &Address, new: Option<Arc<T>>) -> Option<Arc<T>> {
        let old = self.objects.remove(address);
        for key in old.iter().flat_map(|old| old.index_keys(address)) {
            if self.index.get_mut(&key).is_some_and(|found| found.remove(address) && found.is_empty()) {
                self.index.remove(&key);
            }
        }
        if let Some(new) = new {
            for key in new.index_keys(address) {
                self.index.entry(key).or_default().insert(address.clone());
            }
            self.objects.insert(address.clone(), new);
        }
        old
    }
}
