//! Storing what was recorded. Whatever has happened since, the numbers stay the same.

use std::time::Duration;

use weir_shared::{
    condition::Why,
    reason::Reason,
    reset::{Move, Reset},
};

use super::{
    context::{BrokerQuestion, Context, Early, Question, Step},
    report,
    scope::{NoScope, Scope},
    stop,
};

const TIMEOUT: Duration = Duration::from_secs(60);

/// It is complete only when one look shows no pod, no subscription, and every offset.
pub(super) fn plan(cx: &Context, reset: &Reset) -> Result<Step, Early> {
    let recorded = &cx.status.partitions;
    let keys = Vec::from_iter(recorded.iter().map(|it| it.routing_key.clone()));
    let scope = match Scope::of(cx, reset, Some(&keys)) {
        Ok(scope) => scope,
        Err(NoScope::Unasked) => return Err(Question::Consumer.into()),
        Err(NoScope::ForNow(why)) => return Ok(hindered(cx, why, recorded.clone())),
        Err(NoScope::ForGood(why)) => return Ok(report::failed(cx, why, recorded.clone())),
    };
    let obstacle = stop::obstacle(cx, &scope)?;
    let asked = cx.answers.offsets.as_ref();
    let offsets = asked.ok_or_else(|| scope.ask(BrokerQuestion::Offsets))?;
    let offsets = offsets
        .as_ref()
        .map_err(|cause| hindered(cx, Why::new(Reason::WaitingForBroker, cause), recorded.clone()))?;

    let (mut moves, mut missing) = (recorded.clone(), Vec::new());
    for ((it, found), partition) in moves.iter_mut().zip(offsets).zip(&scope.partitions) {
        let Some(to) = it.to.and_then(|to| u64::try_from(to).ok()) else { continue };
        it.stored = Some(*found == Some(to));
        missing.extend((*found != Some(to)).then(|| (partition.clone(), to)));
    }
    Ok(match (obstacle, cx.last_store) {
        (Some(why), _) => hindered(cx, why, moves),
        _ if missing.is_empty() => report::complete(cx, Reason::OffsetsReset, moves),
        (None, Some(sent)) if is_overdue(cx) => {
            let silence = "the broker silently refuses the store; before RabbitMQ 3.13, its user needs write permission";
            hindered(
                cx,
                Why::new(Reason::Storing, sent.as_ref().err().map_or(silence, String::as_str)),
                moves,
            )
        }
        (None, _) => Step::Store(missing),
    })
}

fn is_overdue(cx: &Context) -> bool {
    cx.tried_for >= TIMEOUT
}

fn hindered(cx: &Context, why: Why, moves: Vec<Move>) -> Step {
    if !is_overdue(cx) {
        return report::waiting(cx, why);
    }
    let message = format!("Weir gave up after {} s, as {}", TIMEOUT.as_secs(), why.message);
    report::failed(cx, Why::new(Reason::StoreFailed, message), moves)
}
