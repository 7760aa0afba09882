//! How fresh a snapshot must be for the plan that was made from it.

use weir_shared::condition::{ConditionType::Stalled, transitions};

use crate::{
    plan::{Plan, Question, Write},
    release::record,
    snapshot::{Freshness, Snapshot},
    status,
};

/// What must be read before `decided` can stand, if anything.
pub(crate) fn lacking<'a>(snapshot: &'a Snapshot, decided: &Result<Plan, Question>) -> Option<Question<'a>> {
    let needed = decided.as_ref().map_or(Freshness::Fresh, |plan| needed_for(snapshot, plan));
    (snapshot.freshness < needed).then_some(Question::Read(needed))
}

fn needed_for(snapshot: &Snapshot, plan: &Plan) -> Freshness {
    let (old, new) = (&snapshot.status, &plan.status);
    if record::differs(old.update_progress.as_ref(), new.update_progress.as_ref())
        || old.restarting_since != new.restarting_since
        || status::holds_differ(old, new)
        // A start position is stored only where there is no pod.
        || plan.watch.as_ref().is_some_and(|watch| !watch.starts.is_empty())
        // Stalled fails a deploy, so it must not come of a cache that lacks a pod.
        || transitions(&old.conditions, &new.conditions).any(|it| Stalled.is_type_of(it))
    {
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
