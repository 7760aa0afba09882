//! Storing what was recorded. Whatever has happened since, the numbers stay the same.

use std::time::Duration;

use weir_shared::{
    condition::Why,
    reason::Reason,
    reset::{Move, Reset},
};

use super::{
    inputs::{BrokerQuestion, Inputs, Step},
    report,
    scope::{Scope, Trouble},
    stop,
};

const TIMEOUT: Duration = Duration::from_secs(60);

/// It is complete only when one look shows no pod, no subscription, and every offset.
pub(crate) fn plan(inputs: &Inputs, reset: &Reset) -> Result<Step, Step> {
    let recorded = &inputs.status.partitions;
    let keys = Vec::from_iter(recorded.iter().map(|it| it.routing_key.clone()));
    let scope = Scope::of(inputs, reset, Some(&keys))?.map_err(|trouble| match trouble {
        Trouble::Passing(why) => hindered(inputs, why, recorded.clone()),
        Trouble::Final(why) => report::failed(inputs, why, recorded.clone()),
    })?;
    let obstacle = stop::obstacle(inputs, &scope)?;
    let asked = inputs.answers.offsets.as_ref();
    let offsets = asked.ok_or_else(|| scope.ask(BrokerQuestion::Offsets))?;
    let offsets = offsets
        .as_ref()
        .map_err(|cause| hindered(inputs, Why::new(Reason::WaitingForBroker, cause), recorded.clone()))?;

    let (mut moves, mut missing) = (recorded.clone(), Vec::new());
    for ((it, found), partition) in moves.iter_mut().zip(offsets).zip(&scope.partitions) {
        let Some(to) = it.to.and_then(|to| u64::try_from(to).ok()) else { continue };
        it.stored = Some(*found == Some(to));
        missing.extend((*found != Some(to)).then(|| (partition.clone(), to)));
    }
    Ok(match (obstacle, inputs.last_store) {
        (Some(why), _) => hindered(inputs, why, moves),
        _ if missing.is_empty() => report::complete(inputs, Reason::OffsetsReset, moves),
        (None, Some(sent)) if is_overdue(inputs) => {
            let silence = "the broker silently refuses the store; before RabbitMQ 3.13, its user needs write permission";
            hindered(
                inputs,
                Why::new(Reason::Storing, sent.as_ref().err().map_or(silence, String::as_str)),
                moves,
            )
        }
        (None, _) => Step::Store(missing),
    })
}

fn is_overdue(inputs: &Inputs) -> bool {
    inputs.tried_for >= TIMEOUT
}

fn hindered(inputs: &Inputs, why: Why, moves: Vec<Move>) -> Step {
    if !is_overdue(inputs) {
        return report::waiting(inputs, why);
    }
    let message = format!("Weir gave up after {} s, as {}", TIMEOUT.as_secs(), why.message);
    report::failed(inputs, Why::new(Reason::StoreFailed, message), moves)
}
