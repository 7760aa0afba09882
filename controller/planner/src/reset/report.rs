//! A reset's status, and its consumer's event.

use weir_shared::{
    condition::{
        ConditionType::{self, Complete, Failed, Reconciling, Stalled},
        Conditions, Verdict, Why,
    },
    event::Event,
    fault::{some_of, word},
    reason::Reason,
    reset::{Move, OffsetResetStatus},
};

use super::context::{Context, Step};

fn saying(cx: &Context, types: &[ConditionType], why: &Why) -> OffsetResetStatus {
    let mut conditions = Conditions::after(&cx.status.conditions, cx.reset.generation, cx.now);
    types.iter().for_each(|type_| conditions.set(*type_, Verdict::yes(why.clone())));
    let observed_generation = Some(cx.reset.generation);
    let first_version = Some(cx.reset.first_version().to_owned());
    OffsetResetStatus {
        observed_generation,
        first_version,
        conditions: conditions.finish(),
        ..cx.status.clone()
    }
}

pub(super) fn reconciling(cx: &Context, why: &Why) -> OffsetResetStatus {
    saying(cx, &[Reconciling], why)
}

pub(super) fn waiting(cx: &Context, why: Why) -> Step {
    let status = reconciling(cx, &why);
    if status == *cx.status { Step::Wait } else { Step::Report(Box::new(status), None) }
}

pub(super) fn complete(cx: &Context, reason: Reason, moves: Vec<Move>) -> Step {
    let verb = if reason == Reason::DryRun { "would move" } else { "moved" };
    let message = match listed(&moves, |it| it.to.is_some()) {
        list if list.is_empty() => "there are no messages, and so no offset to store".to_owned(),
        list => format!("{verb} the stored offset of {list}"),
    };
    end(cx, &[Complete], &Why::new(reason, message), moves)
}

/// A failure before the record.
pub(super) fn refused(cx: &Context, why: Why) -> Step {
    failed(cx, why, Vec::new())
}

pub(super) fn failed(cx: &Context, why: Why, moves: Vec<Move>) -> Step {
    let groups = [(Some(true), "stored"), (Some(false), "not stored"), (None, "perhaps stored")];
    let groups =
        groups.map(|(stored, words)| (words, listed(&moves, |it| it.to.is_some() && it.stored == stored)));
    let groups = groups.into_iter().filter(|(_, list)| !list.is_empty());
    let outcome = match Vec::from_iter(groups.map(|(words, list)| format!("{words}: {list}"))).join("; ") {
        lists if lists.is_empty() => "nothing was stored".to_owned(),
        lists => lists,
    };
    end(cx, &[Failed, Stalled], &Why::new(why.reason, format!("{}; {outcome}", why.message)), moves)
}

/// Under a finalizer the event goes with its removal, so that a crash in between does not lose it.
fn end(cx: &Context, types: &[ConditionType], why: &Why, partitions: Vec<Move>) -> Step {
    let status = OffsetResetStatus { partitions, ..saying(cx, types, why) };
    let is_dry_run = cx.reset.spec.as_ref().is_ok_and(|reset| reset.is_dry_run);
    let event = event(&cx.reset.name, &status).filter(|_| !cx.reset.has_finalizer && !is_dry_run);
    Step::Report(Box::new(status), event)
}

pub(super) fn event(name: &str, status: &OffsetResetStatus) -> Option<Event> {
    let ending = status.ending()?;
    Some(match ConditionType::of(ending) {
        Some(Complete) => {
            Event::normal(Reason::OffsetsReset, format!("OffsetReset {name}: {}", ending.message))
        }
        _ => Event::warning(
            Reason::OffsetResetFailed,
            format!("OffsetReset {name}, {}: {}", ending.reason, ending.message),
        ),
    })
}

fn listed(moves: &[Move], is_listed: impl Fn(&Move) -> bool) -> String {
    let listed = moves.iter().filter(|it| is_listed(it));
    some_of(
        listed.map(|it| format!("{} from {} to {}", word(&it.routing_key), offset(it.from), offset(it.to))),
    )
}

pub(super) fn offset(offset: Option<i64>) -> String {
    offset.map_or("none".to_owned(), |offset| offset.to_string())
}
