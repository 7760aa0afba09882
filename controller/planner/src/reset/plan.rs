//! The next step of a reset.

use super::{
    check,
    context::{Context, Early, Object, Question, Step},
    report,
    scope::{NoScope, Scope},
    stop, store, turn,
};
use weir_shared::{
    condition::Why,
    fault::summarise,
    reason::Reason,
    reset::{Reset, check_expiry},
};

pub(super) fn next_step(cx: &Context) -> Result<Step, Question> {
    match run_stages(cx) {
        Ok(step) | Err(Early::Step(step)) => Ok(step),
        Err(Early::Ask(question)) => Err(question),
    }
}

fn run_stages(cx: &Context) -> Result<Step, Early> {
    let Context { reset: object, status, .. } = cx;
    if status.ending().is_some() {
        return Ok(if object.has_finalizer {
            Step::RemoveFinalizer(report::event(&object.name, status))
        } else {
            Step::Rest
        });
    }
    let reset = valid(object).map_err(|why| report::failed(cx, why, status.partitions.clone()))?;
    if status.storing_since.is_some() {
        return store::plan(cx, reset);
    }
    if object.is_deleted {
        return Ok(report::refused(cx, Why::new(Reason::Cancelled, "it was deleted")));
    }
    if let Some(expires_at) = reset.expires_at.filter(|expires_at| *expires_at <= cx.now) {
        let waited =
            status.conditions.first().map(|it| format!(", while {}", it.message)).unwrap_or_default();
        let message = format!("it expired at {expires_at}{waited}");
        return Ok(report::refused(cx, Why::new(Reason::Expired, message)));
    }
    if status.consumer_uid.is_none()
        && !reset.is_dry_run
        && let Some(why) = turn::wait(cx)
    {
        return Ok(report::waiting(cx, why));
    }
    let scope = match Scope::of(cx, reset, reset.routing_keys.as_deref()) {
        Ok(scope) => scope,
        Err(NoScope::Unasked) => return Err(Question::Consumer.into()),
        Err(NoScope::ForNow(why)) => return Ok(report::waiting(cx, why)),
        Err(NoScope::ForGood(why)) => return Ok(report::refused(cx, why)),
    };
    if status.consumer_uid.is_none() {
        return check::plan(cx, reset, &scope);
    }
    if let Some(why) = stop::obstacle(cx, &scope)? {
        return Ok(report::waiting(cx, why));
    }
    check::record(cx, reset, &scope)
}

fn valid(object: &Object) -> Result<&Reset, Why> {
    let invalid =
        |faults: String| Why::new(Reason::InvalidSpec, format!("create a new OffsetReset: {faults}"));
    let reset = object.spec.as_ref().map_err(|faults| invalid(summarise(faults)))?;
    let expiry = reset.expires_at.map_or(Ok(()), |expires_at| check_expiry(expires_at, object.created_at));
    expiry.map(|()| reset).map_err(|fault| invalid(format!("spec.expiresAt: {fault}")))
}
