//! Working out the offsets: once before any pod is stopped, and again for the record.

use jiff::SignedDuration;
use weir_shared::{
    condition::{Why, stamp},
    fault::{some_of, word},
    reason::Reason,
    reset::{Move, OffsetResetStatus, Reset, Target},
};

use super::{
    context::{BrokerQuestion, Context, Early, Step},
    report,
    scope::Scope,
};
use crate::broker::seek::{Found, Miss};

/// The time may come from another machine's clock.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(1);

pub(super) fn plan(cx: &Context, reset: &Reset, scope: &Scope) -> Result<Step, Early> {
    // Pods that were stopped for a reset that can never see their subscriptions go would stay down until it expires.
    let asked = cx.answers.subscribers.as_ref();
    if let Err(cause) = asked.ok_or_else(|| scope.ask(BrokerQuestion::Subscribers))? {
        return Ok(report::waiting(cx, Why::new(Reason::WaitingForBroker, cause)));
    }
    if reset.is_dry_run {
        return Ok(report::complete(cx, Reason::DryRun, moves(cx, reset, scope)?));
    }
    let mut partitions = moves(cx, reset, scope)?;
    // A skip counts from the offset that is stored now, so that one must stay.
    partitions.retain(|_| matches!(reset.target, Target::Skip(_)));
    partitions.iter_mut().for_each(|it| it.to = None);
    let why = Why::new(Reason::WaitingForPods, "the consumer has yet to hold the partitions");
    let status = OffsetResetStatus {
        consumer_uid: Some(scope.snapshot.uid.clone()),
        partitions,
        ..report::reconciling(cx, &why)
    };
    Ok(Step::Report(Box::new(status), None))
}

/// Only once the pods and the subscriptions are gone.
pub(super) fn record(cx: &Context, reset: &Reset, scope: &Scope) -> Result<Step, Early> {
    let partitions = moves(cx, reset, scope)?;
    let status = report::reconciling(cx, &Why::new(Reason::Storing, "the offsets are being stored"));
    Ok(Step::Record(Box::new(OffsetResetStatus { storing_since: Some(stamp(cx.now)), partitions, ..status })))
}

fn moves(cx: &Context, reset: &Reset, scope: &Scope) -> Result<Vec<Move>, Early> {
    let refused = |reason, message: String| Early::Step(report::refused(cx, Why::new(reason, message)));
    // A mistyped year must not skip the whole backlog.
    if let Target::Time(time) = reset.target
        && time.duration_since(cx.now) > CLOCK_SKEW
    {
        return Err(refused(
            Reason::BeyondTheEnd,
            format!("{time} is in the future: to skip all, use position: End"),
        ));
    }
    let asked = cx.answers.targets.as_ref();
    let question = if reset.is_dry_run { BrokerQuestion::Preview } else { BrokerQuestion::Targets };
    let targets = asked.ok_or_else(|| scope.ask(question(reset.target)))?;
    let targets =
        targets.as_ref().map_err(|cause| report::waiting(cx, Why::new(Reason::WaitingForBroker, cause)))?;

    let figure = |offset: Option<u64>| offset.map(|it| i64::try_from(it).unwrap_or(i64::MAX));
    let seen = cx.status.partitions.first().map(|it| it.from);
    let expected = seen.or(reset.expected_from.map(|it| figure(Some(it))));
    if let Some((expected, found)) =
        expected.zip(targets.first().map(|it| figure(it.from))).filter(|(a, b)| a != b)
    {
        let (found, expected) = (report::offset(found), report::offset(expected));
        let message = format!(
            "the stored offset is {found}, and {expected} was expected: look again, and create a new OffsetReset"
        );
        return Err(refused(Reason::OffsetMoved, message));
    }
    let miss_of = |found: Found| match found {
        Ok(Some(0)) if !scope.snapshot.is_read_by_sidecars() => Some(Miss::BeforeFirstOffset),
        other => other.err(),
    };
    for miss in [Miss::BeyondTheEnd, Miss::BeforeFirstOffset] {
        let missed = scope.partitions.iter().zip(targets).filter(|(_, it)| miss_of(it.to) == Some(miss));
        let names = some_of(missed.map(|(name, _)| word(name)));
        if !names.is_empty() {
            return Err(report::refused(cx, explain(scope, miss, &names)).into());
        }
    }
    let moves = scope.keys.iter().zip(targets).map(|(key, it)| Move {
        routing_key: key.clone(),
        from: figure(it.from),
        to: figure(it.to.unwrap_or_default()),
        messages: figure(it.messages),
        stored: None,
    });
    Ok(moves.collect())
}

fn explain(scope: &Scope, miss: Miss, names: &str) -> Why {
    match miss {
        Miss::BeyondTheEnd => Why::new(
            Reason::BeyondTheEnd,
            format!(
                "the target lies beyond the last message of {names}, and clients would silently drop every message up to \
                 it: to skip all, use position: End"
            ),
        ),
        Miss::BeforeFirstOffset if scope.snapshot.is_read_by_sidecars() => Why::new(
            Reason::BeforeFirstOffset,
            format!(
                "a message lies at offset 0 of {names}, and no offset can be stored before it. To replay all, create the \
                 consumer with a new consumerName and startFrom: First"
            ),
        ),
        Miss::BeforeFirstOffset => Why::new(
            Reason::BeforeFirstOffset,
            format!(
                "the target needs a stored offset below 1 on {names}, which clients cannot resume from. To replay all, \
                 create the consumer with a new consumerName and startFrom: Program, and have the program start at `first`"
            ),
        ),
    }
}
