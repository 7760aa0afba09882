//! Whether the caches have caught up with what we have read and written ourselves.

use std::collections::HashSet;

use super::plan::Observed;

#[derive(Default)]
pub struct Backlog(Option<Awaited>);

struct Awaited {
    /// The uids of the pods that the cache has yet to show.
    pods: HashSet<String>,
    revisions: Vec<String>,
}

fn revision_names(observed: &Observed) -> Vec<String> {
    observed.revisions.iter().map(|revision| revision.name.clone()).collect()
}

impl Backlog {
    pub fn note_fresh_read(&mut self, fresh: &Observed) {
        let pods = fresh.pods.iter().map(|pod| pod.uid.clone()).collect();
        self.0 = Some(Awaited { pods, revisions: revision_names(fresh) });
    }

    pub fn note_created(&mut self, pod_uid: String) {
        if let Some(awaited) = &mut self.0 {
            awaited.pods.insert(pod_uid);
        }
    }

    /// After a write whose outcome is not followed here, only a fresh read can tell.
    pub fn lose_track(&mut self) {
        self.0 = None;
    }

    pub fn is_cleared_by(&mut self, cached: &Observed) -> bool {
        self.0.as_mut().is_some_and(|awaited| {
            cached.pods.iter().for_each(|pod| _ = awaited.pods.remove(&pod.uid));
            awaited.pods.is_empty() && awaited.revisions == revision_names(cached)
        })
    }
}
