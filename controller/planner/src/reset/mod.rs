//! Every decision about an OffsetReset. [`plan`] gives the one next step, and each is read back before another.
//!
//! ```text
//! check ──────────► stop ─────────────────────► record ─────────► store ─────────────► end
//! can the target    the consumer holds the      from and to, in   until the broker     Complete or Failed;
//! be met?           partitions; the pods and    status, under a   has them all         only then do the
//!                   the subscriptions are gone  finalizer                              pods return
//! ```
//!
//! Status tells the stage: `consumerUid` is set by the check, and `storingSince` with the record.

mod ask;
mod check;
mod inputs;
mod report;
mod scope;
mod stop;
mod store;
#[cfg(test)]
mod tests;
mod turn;

pub use ask::{ask, store};
pub use inputs::{Answers, BrokerQuestion, Inputs, Object, Question, Step, Subscriber};
use scope::Scope;
pub use turn::not_waiting;
use weir_shared::{
    condition::Why,
    fault::summarise,
    reason::Reason,
    reset::{Reset, check_expiry},
};

pub fn plan(inputs: &Inputs) -> Step {
    let (Ok(step) | Err(step)) = decide(inputs);
    step
}

/// The error is a step too: one that cuts the stages short.
fn decide(inputs: &Inputs) -> Result<Step, Step> {
    let Inputs { reset: object, status, .. } = inputs;
    if status.ending().is_some() {
        return Ok(if object.has_finalizer {
            Step::Release(report::event(&object.name, status))
        } else {
            Step::Rest
        });
    }
    let reset = valid(object).map_err(|why| report::failed(inputs, why, status.partitions.clone()))?;
    if status.storing_since.is_some() {
        return store::plan(inputs, reset);
    }
    if object.is_deleted {
        return Ok(report::refused(inputs, Why::new(Reason::Cancelled, "it was deleted")));
    }
    if let Some(expires_at) = reset.expires_at.filter(|expires_at| *expires_at <= inputs.now) {
        let waited =
            status.conditions.first().map(|it| format!(", while {}", it.message)).unwrap_or_default();
        let message = format!("it expired at {expires_at}{waited}");
        return Ok(report::refused(inputs, Why::new(Reason::Expired, message)));
    }
    if status.consumer_uid.is_none()
        && !reset.is_dry_run
        && let Some(why) = turn::wait(inputs)
    {
        return Ok(report::waiting(inputs, why));
    }
    let scope =
        Scope::of(inputs, reset, reset.routing_keys.as_deref())?.map_err(|trouble| match trouble {
            scope::Trouble::Passing(why) => report::waiting(inputs, why),
            scope::Trouble::Final(why) => report::refused(inputs, why),
        })?;
    if status.consumer_uid.is_none() {
        return check::plan(inputs, reset, &scope);
    }
    if let Some(why) = stop::obstacle(inputs, &scope)? {
        return Ok(report::waiting(inputs, why));
    }
    check::record(inputs, reset, &scope)
}

fn valid(object: &Object) -> Result<&Reset, Why> {
    let invalid =
        |faults: String| Why::new(Reason::InvalidSpec, format!("create a new OffsetReset: {faults}"));
    let reset = object.spec.as_ref().map_err(|faults| invalid(summarise(faults)))?;
    let expiry = reset.expires_at.map_or(Ok(()), |expires_at| check_expiry(expires_at, object.created_at));
    expiry.map(|()| reset).map_err(|fault| invalid(format!("spec.expiresAt: {fault}")))
}
