//! Whether the caches have caught up with what the executor has itself read and written.

use std::collections::HashSet;

use crate::snapshot::{Freshness, Snapshot};

/// Empty while only a fresh read can tell.
#[derive(Default)]
pub struct Expectations(Option<Expected>);

struct Expected {
    /// The uids of the pods that the cache has yet to show.
    pods: HashSet<String>,
    revisions: Vec<String>,
}

impl Expectations {
    /// Takes note of a snapshot, and tells whether it is a cached one that misses none of our pods.
    pub fn observe(&mut self, snapshot: &Snapshot) -> bool {
        let uids = snapshot.pods.iter().map(|pod| &pod.uid);
        let revisions: Vec<String> =
            snapshot.revisions.iter().map(|revision| revision.name.clone()).collect();
        match (snapshot.freshness, &mut self.0) {
            (Freshness::Fresh, _) => {
                self.0 = Some(Expected { pods: uids.cloned().collect(), revisions });
                false
            }
            (Freshness::Cached, Some(expected)) => {
                for uid in uids {
                    expected.pods.remove(uid);
                }
                expected.pods.is_empty() && expected.revisions == revisions
            }
            _ => false,
        }
    }

    pub fn expect_pod(&mut self, uid: String) {
        if let Some(expected) = &mut self.0 {
            expected.pods.insert(uid);
        }
    }

    /// For a write whose outcome is not followed here.
    pub fn invalidate(&mut self) {
        self.0 = None;
    }
}
