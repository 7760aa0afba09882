//! Every decision about a super stream. Nothing here does I/O or reads a clock.
//!
//! A super stream is built, and deleted, in rounds. Each round is read back from the broker before the next is
//! planned, and every write is harmless to repeat. [`doubt`] decides whether to believe what was read.
//!
//! ```text
//! keep:    growth ─► reference ─► adoption ─► layout ─► claim ─► health ─► topology ─► producers ─► retention ─► status
//! delete:  the exchange ─► the streams ─► the policies
//! ```

pub(crate) mod adoption;
mod auto;
pub(crate) mod claim;
pub(crate) mod deletion;
pub(crate) mod doubt;
pub(crate) mod explain;
pub(crate) mod growth;
mod health;
mod inputs;
pub(crate) mod layout;
mod nodes;
pub(crate) mod operator_policies;
mod policies;
pub(crate) mod producers;
pub(crate) mod reference;
pub(crate) mod repair;
pub(crate) mod retention;
pub(crate) mod status;
#[cfg(test)]
mod tests;
mod tightening;
mod topology;
mod write;

use claim::Claim;
use doubt::Hiccup;
pub(crate) use inputs::{Attempts, Inputs, MarkOwner, Observed, Others, Publishers, Senior};
pub(crate) use policies::is_our_policy;
use status::{Confirmation, Outcome};
use weir_shared::{
    condition::Why, event::Event, fault::summarise, object::Subject, reason::Reason, stream::Stream,
};
pub(crate) use write::Write;

/// The next thing to do for a SuperStream that is not being deleted.
#[derive(Debug, PartialEq)]
pub(crate) enum Round {
    /// Plan again, knowing which nodes run.
    AskForNodes,
    /// Plan again, knowing this.
    AskForBarrier(producers::Question),
    /// Plan again, knowing what its consumers need it to keep.
    AskForNeeds,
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
    Wait(Hiccup),
    Report(Outcome),
}

pub(crate) fn parse(subject: Subject) -> Result<Stream, Why> {
    Stream::parse(subject).map_err(|faults| {
        let message =
            format!("nothing changes on the broker until the spec is corrected: {}", summarise(&faults));
        Why::new(Reason::InvalidSpec, message)
    })
}

pub(crate) fn keep(inputs: Inputs) -> Round {
    let wanted = inputs.stream.topology.routing_keys.len();
    let inputs = Inputs { stream: &growth::reachable(inputs), ..inputs };
    let (bound, claim) = match check_ownership(inputs) {
        Ok(found) => found,
        Err(why) => return Round::Report(Outcome::NotReady(why)),
    };
    if let Claim::ToStore(write) = claim {
        return Round::Claim(write);
    }
    if let Some(hiccup) = health::confirmed_down(inputs) {
        return Round::Wait(hiccup);
    }
    let mut writes = topology::declarations(inputs);
    if writes.is_empty() {
        writes = match health::new_ones_down(inputs) {
            Some(health::Cure::Wait(hiccup)) => return Round::Wait(hiccup),
            Some(health::Cure::Delete(writes)) => writes,
            None => match topology::to_reserve(inputs, &bound) {
                streams if streams.is_empty() => topology::bindings(&inputs.stream.topology, &bound),
                streams => return Round::Reserve(streams),
            },
        };
    }
    if !writes.is_empty() {
        return build(inputs, writes);
    }
    let growth = match producers::review(inputs, wanted) {
        Ok(standing) => standing,
        Err(question) => return Round::AskForBarrier(question),
    };
    let Some(retention) = retention::plan(inputs, &claim) else { return Round::AskForNeeds };
    let confirmation = Box::new(Confirmation {
        topology: inputs.stream.topology.clone(),
        through: inputs.stream.broker.to_string(),
        address_digest: inputs.observed.address.clone(),
        kept_retention: retention.kept,
        ownership: claim.ownership(),
        marked: repair::marked(&inputs.stream.topology, inputs.observed),
        retention: retention.condition,
        under_replicated: health::under_replicated(inputs.stream, inputs.observed),
        never_started: health::never_started(&inputs.stream.topology),
        growth,
    });
    if retention.writes.is_empty() {
        Round::Report(Outcome::Ready(confirmation))
    } else {
        Round::SetRetention(retention.writes, confirmation)
    }
}

/// Fails unless this is the right broker, and what it holds is this resource's and fits its spec.
fn check_ownership(inputs: Inputs) -> Result<(layout::Bound, Claim), Why> {
    let conflict =
        |problem| Why::new(Reason::Conflict, format!("{problem}; Weir changes nothing until then"));
    reference::check(inputs.stream, inputs.status, inputs.observed).map_err(conflict)?;
    adoption::check_rivals(inputs).map_err(conflict)?;
    let bound = layout::check(inputs).map_err(conflict)?;
    adoption::check_marks(inputs)?;
    Ok((bound, claim::plan(inputs).map_err(conflict)?))
}

fn build(inputs: Inputs, writes: Vec<Write>) -> Round {
    if inputs.observed.nodes.is_none() {
        return Round::AskForNodes;
    }
    match nodes::obstacle(inputs.stream, inputs.observed) {
        Some(why) => Round::Report(Outcome::NotReady(why)),
        None => Round::Build {
            report_first: repair::warning(inputs.status, &writes),
            event: adoption::nothing_to_adopt(inputs),
            writes,
        },
    }
}
