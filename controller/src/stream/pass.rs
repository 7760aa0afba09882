//! One pass over a SuperStream, and what it reports if a call to the API server fails.

use weir_planner::driver::FailureStreak;
use weir_shared::{
    object::Stored,
    stream::{DeletionPolicy, SuperStream, SuperStreamStatus},
};

use super::{
    delete::delete,
    keep::{Progress, State, keep},
    plan::status::Outcome,
    resource::Resource,
};
use crate::runtime::{
    clock,
    errors::{StepError, failure},
    unreadable,
};

pub(crate) async fn run(
    mut resource: Resource<'_>,
    state: &mut State,
    failures: &mut FailureStreak,
) -> Result<Progress, StepError> {
    let ended = reconcile(&mut resource, state).await;
    match &ended {
        Ok(_) => _ = failures.end(),
        Err(error) => {
            if let Some(failure) = failure(&error.source) {
                failures.note(&error.step, failure, clock::now());
            }
            if let Some(why) = failures.obstacle(clock::now()).map(|obstacle| obstacle.why) {
                // If this fails too, the next failed pass tries again.
                drop(resource.report(&Outcome::NotReady(why)).await);
            }
        }
    }
    ended
}

async fn reconcile(resource: &mut Resource<'_>, state: &mut State) -> Result<Progress, StepError> {
    let (is_deleted, policy) =
        (resource.object.metadata.deletion_timestamp.is_some(), resource.deletion_policy());
    // Letting go of a resource under retain needs no status.
    let lets_go = is_deleted && policy == DeletionPolicy::Retain;
    if resource.status().is_err() && !lets_go {
        let (Stored { metadata, status, .. }, context) = (&resource.object, resource.context);
        let conditions =
            unreadable::report::<Stored<SuperStream>>(&context.cluster, metadata, status).await?;
        context
            .metrics
            .objects
            .set_stream(resource.address, &SuperStreamStatus { conditions, ..Default::default() });
        *state = State::default();
        return Ok(Progress::Settled);
    }
    if is_deleted {
        *state = State::default();
        return Ok(if delete(resource).await? { Progress::Settled } else { Progress::Failed });
    }
    resource.set_finalizer(policy == DeletionPolicy::Delete).await?;
    keep(resource, state).await
}
