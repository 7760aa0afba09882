//! The next round for a SuperStream that is not being deleted.

use weir_shared::{condition::Why, event::Event, reason::Reason};

use super::{
    adoption,
    answers::Detail,
    claim::{self, Claim},
    growth, health,
    inputs::Context,
    layout, nodes, producers, reference, repair, retention,
    status::{Confirmation, Outcome},
    topology,
    transient::TransientError,
    write::Write,
};

#[derive(Debug, PartialEq)]
pub(crate) enum Round {
    Claim(Write),
    /// Uses up the first offsets of these streams.
    Reserve(Vec<String>),
    Build {
        /// What status must say before the writes are made.
        report_first: Option<Why>,
        event: Option<Event>,
        writes: Vec<Write>,
    },
    /// The super stream is Ready whatever becomes of these writes.
    SetRetention(Vec<Write>, Box<Confirmation>),
    Wait(TransientError),
    Report(Outcome),
}

pub(crate) fn next(cx: Context) -> Result<Round, Detail> {
    let wanted = cx.stream.topology.routing_keys.len();
    let cx = Context { stream: &growth::reachable(cx), ..cx };
    let (bound, claim) = match check_ownership(cx) {
        Ok(found) => found,
        Err(why) => return Ok(Round::Report(Outcome::NotReady(why))),
    };
    if let Claim::ToStore(write) = claim {
        return Ok(Round::Claim(write));
    }
    if let Some(error) = health::confirmed_down(cx) {
        return Ok(Round::Wait(error));
    }
    let mut writes = topology::declarations(cx);
    if writes.is_empty() {
        writes = match health::new_ones_down(cx) {
            Some(health::Cure::Wait(error)) => return Ok(Round::Wait(error)),
            Some(health::Cure::Delete(writes)) => writes,
            None => match topology::to_reserve(cx, &bound) {
                streams if streams.is_empty() => topology::bindings(&cx.stream.topology, &bound),
                streams => return Ok(Round::Reserve(streams)),
            },
        };
    }
    if !writes.is_empty() {
        return build(cx, writes);
    }
    let growth = producers::review(cx, wanted)?;
    let retention = retention::plan(cx, &claim).ok_or(Detail::Needs)?;
    let confirmation = Box::new(Confirmation {
        topology: cx.stream.topology.clone(),
        through: cx.stream.broker.to_string(),
        address_digest: cx.observed.address.clone(),
        kept_retention: retention.kept,
        ownership: claim.ownership(),
        marked: repair::marked(&cx.stream.topology, cx.observed),
        retention: retention.condition,
        under_replicated: health::under_replicated(cx.stream, cx.observed),
        never_started: health::never_started(&cx.stream.topology),
        growth,
    });
    Ok(match retention.writes.is_empty() {
        true => Round::Report(Outcome::Ready(confirmation)),
        false => Round::SetRetention(retention.writes, confirmation),
    })
}

/// Fails unless this is the right broker, and what it holds is this resource's and fits its spec.
fn check_ownership(cx: Context) -> Result<(layout::Bound, Claim), Why> {
    let conflict =
        |problem| Why::new(Reason::Conflict, format!("{problem}; Weir changes nothing until then"));
    reference::check(cx.stream, cx.status, cx.observed).map_err(conflict)?;
    adoption::check_rivals(cx).map_err(conflict)?;
    let bound = layout::check(cx).map_err(conflict)?;
    adoption::check_marks(cx)?;
    Ok((bound, claim::plan(cx).map_err(conflict)?))
}

fn build(cx: Context, writes: Vec<Write>) -> Result<Round, Detail> {
    if cx.observed.nodes.is_none() {
        return Err(Detail::Nodes);
    }
    Ok(match nodes::obstacle(cx.stream, cx.observed) {
        Some(why) => Round::Report(Outcome::NotReady(why)),
        None => Round::Build {
            report_first: repair::warning(cx.status, &writes),
            event: adoption::nothing_to_adopt(cx),
            writes,
        },
    })
}
