//! How fresh a snapshot must be for the plan that was made from it.
//!
//! Acting on the caches alone would be faster. But it would start a pod of a consumer that has just been suspended, and
//! stop more pods than `maxUnavailable` allows.

use super::{
    input::{Freshness, Snapshot},
    plan::Plan,
    status,
    writes::Write,
};

pub(crate) fn needed_for(snapshot: &Snapshot, plan: &Plan) -> Freshness {
    // A start position is stored only where there is no pod.
    let stores_a_start = plan.watch.as_ref().is_some_and(|watch| !watch.starts.is_empty());
    // Stalled fails a deploy, so it must not come of a cache that lacks a pod.
    let stalls = status::stalls(snapshot, &plan.status);
    if plan.writes.checkpoint.is_some() || stores_a_start || stalls {
        return Freshness::Fresh;
    }
    let needed = plan.writes.in_order().map(|write| match write {
        Write::Status(_) | Write::RestoreClaims(_) => Freshness::Cached,
        // The cache may lack a namesake's newest pod.
        Write::Start(_) if snapshot.stream.namesakes.is_empty() => Freshness::Complete,
        _ => Freshness::Fresh,
    });
    needed.max().unwrap_or(Freshness::Cached)
}
