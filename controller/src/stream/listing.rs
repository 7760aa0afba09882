//! One listing of a vhost's queues serves all of its super streams. It costs the broker as much for one as for all.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Weak},
    time::Instant,
};

use parking_lot::Mutex;
use weir_broker::{Broker, Connection};
use weir_shared::management::{Error, Queue};

type Names = Arc<HashSet<String>>;
/// One user's view of one vhost.
type View = (Arc<Connection>, String);

#[derive(Default)]
pub(crate) struct Listings(Mutex<HashMap<View, Weak<Vhost>>>);

struct Vhost {
    view: View,
    /// The names that each of its super streams looks for.
    wanted: Mutex<Vec<Weak<HashSet<String>>>>,
    /// Locked during a call, so that the others wait for its answer.
    latest: tokio::sync::Mutex<Option<Listing>>,
}

struct Listing {
    began: Instant,
    served: Vec<Names>,
    queues: Result<HashMap<String, Queue>, Error>,
}

/// One super stream's part in its vhost's listings, for as long as it is kept.
pub(crate) struct Share {
    vhost: Arc<Vhost>,
    names: Names,
    /// When the last listing that it used began, or else when it joined.
    pub listed_at: Instant,
}

impl Listings {
    /// The share for these names, which is `previous` if that still fits.
    pub(crate) fn join(
        &self,
        previous: Option<Share>,
        broker: &Broker,
        vhost: &str,
        names: &HashSet<String>,
    ) -> Share {
        let view = (broker.connection.clone(), vhost.to_owned());
        if let Some(share) = previous.filter(|share| share.vhost.view == view && *share.names == *names) {
            return share;
        }
        let mut vhosts = self.0.lock();
        let vhost = vhosts.get(&view).and_then(Weak::upgrade).unwrap_or_else(|| {
            let vhost =
                Arc::new(Vhost { view: view.clone(), wanted: Mutex::default(), latest: Default::default() });
            vhosts.retain(|_, vhost| vhost.strong_count() > 0);
            vhosts.insert(view, Arc::downgrade(&vhost));
            vhost
        });
        let names = Arc::new(names.clone());
        vhost.wanted.lock().push(Arc::downgrade(&names));
        Share { vhost, names, listed_at: Instant::now() }
    }
}

impl Share {
    /// Its queues, from a listing that began after `since`.
    pub(crate) async fn queues(&mut self, broker: &Broker, since: Instant) -> Result<Vec<Queue>, Error> {
        let mut latest = self.vhost.latest.lock().await;
        let serves =
            |it: &Listing| it.began > since && it.served.iter().any(|names| Arc::ptr_eq(names, &self.names));
        let listing = match latest.take().filter(serves) {
            Some(listing) => latest.insert(listing),
            None => latest.insert(self.vhost.list(broker).await),
        };
        self.listed_at = listing.began;
        let queues = listing.queues.as_ref().map_err(Error::clone)?;
        Ok(self.names.iter().filter_map(|name| queues.get(name).cloned()).collect())
    }
}

impl Vhost {
    async fn list(&self, broker: &Broker) -> Listing {
        let served: Vec<Names> = {
            let mut wanted = self.wanted.lock();
            wanted.retain(|names| names.strong_count() > 0);
            wanted.iter().filter_map(Weak::upgrade).collect()
        };
        let (began, all) = (
            Instant::now(),
            HashSet::<&str>::from_iter(served.iter().flat_map(|it| it.iter()).map(String::as_str)),
        );
        let queues = broker.queues(&self.view.1, |name| all.contains(name)).await;
        let queues =
            queues.map(|queues| queues.into_iter().map(|queue| (queue.name.clone(), queue)).collect());
        Listing { began, served, queues }
    }
}
