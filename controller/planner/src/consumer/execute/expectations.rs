//! Whether the caches have caught up with what the passes have themselves read and written.

use std::{collections::HashSet, sync::Arc};

use jiff::{SignedDuration, Timestamp};

use super::environment::Outcome;
use crate::{
    consumer::{
        input::{Freshness, Pod, Snapshot},
        writes::Write,
    },
    driver::after,
};

/// The API server may hold a list for this long, so an event that comes sooner is worth waiting for.
const PATIENCE: SignedDuration = SignedDuration::from_millis(100);

#[derive(Default)]
pub(crate) struct Expectations {
    /// Absent while only a fresh read can tell.
    expected: Option<Expected>,
    /// The pods of the latest cached snapshot.
    shown: Vec<Arc<Pod>>,
    /// The uids of the stopped pods that the cache has yet to show as such.
    stopped: HashSet<String>,
    /// The consumer's version that our last status has replaced, while the cache may still have it.
    replaced: Option<String>,
    written_at: Timestamp,
}

struct Expected {
    /// The uids of the pods that the cache has yet to show.
    pods: HashSet<String>,
    revisions: Vec<String>,
}

impl Expectations {
    /// Takes note of a snapshot, and tells whether it is a cached one that misses none of our pods.
    pub(crate) fn observe(&mut self, snapshot: &Snapshot) -> bool {
        let revisions = Vec::from_iter(snapshot.revisions.iter().map(|revision| revision.name.clone()));
        match snapshot.freshness {
            Freshness::Fresh => {
                let shown = HashSet::<&str>::from_iter(self.shown.iter().map(|pod| pod.uid.as_str()));
                let unseen =
                    snapshot.pods.iter().map(|pod| &pod.uid).filter(|uid| !shown.contains(uid.as_str()));
                self.expected = Some(Expected { pods: unseen.cloned().collect(), revisions });
                false
            }
            Freshness::Complete => false,
            Freshness::Cached => {
                let pods = &snapshot.pods;
                self.shown.clone_from(pods);
                self.replaced.take_if(|version| *version != snapshot.version);
                self.stopped.retain(|uid| pods.iter().any(|pod| pod.uid == *uid && !pod.is_terminating()));
                let Some(expected) = &mut self.expected else { return false };
                if !expected.pods.is_empty() {
                    pods.iter().for_each(|pod| _ = expected.pods.remove(&pod.uid));
                }
                expected.pods.is_empty() && expected.revisions == revisions
            }
        }
    }

    /// `outcome` is absent if the write failed.
    pub(crate) fn note(
        &mut self,
        snapshot: &Snapshot,
        write: Write,
        outcome: Option<&Outcome>,
        now: Timestamp,
    ) {
        self.written_at = now;
        match (write, outcome) {
            (Write::Start(_), Some(Outcome::Started(uid))) => {
                if let Some(expected) = &mut self.expected {
                    expected.pods.insert(uid.clone());
                }
            }
            (Write::Stop(stop), Some(_)) => _ = self.stopped.insert(stop.pod.uid.clone()),
            (Write::Status(_), Some(_)) => self.replaced = Some(snapshot.version.clone()),
            // A start that failed may have been made all the same.
            (Write::Start(_) | Write::SaveRevision(_) | Write::DeleteRevision(_), _) => self.expected = None,
            _ => {}
        }
    }

    /// Until when it is quicker to wait for the events of our own writes than to read.
    pub(crate) fn awaited_until(&self, now: Timestamp) -> Option<Timestamp> {
        let is_behind = self.replaced.is_some()
            || !self.stopped.is_empty()
            || self.expected.as_ref().is_some_and(|expected| !expected.pods.is_empty());
        // The clock may have been set back.
        let wait = self.written_at..after(self.written_at, PATIENCE);
        (is_behind && wait.contains(&now)).then_some(wait.end)
    }
}
