//! A SuperStream's status, and the events that go with a change in it.

use jiff::Timestamp;
use weir_shared::{
    condition::{self, Condition, Conditions, READY, RECONCILING, RETENTION_APPLIED, STALLED, Why},
    fault::{counted, quote},
    stream::{Stream, SuperStreamStatus, Topology},
};

use crate::{
    broker::Error,
    notice::{Notice, turned},
};

pub enum Outcome<'a> {
    /// Read back whole, with `RetentionApplied` if there is retention to apply.
    Ready(&'a Topology, Option<(bool, Why)>),
    NotReady(Why),
}

/// The reasons that time or Weir will cure. The others need a person.
const PASSING: [&str; 3] = ["BrokerNotFound", "BrokerUnreachable", "Repairing"];

pub fn status(
    old: &SuperStreamStatus,
    outcome: &Outcome,
    generation: i64,
    now: Timestamp,
) -> (SuperStreamStatus, Vec<Notice>) {
    let mut new = SuperStreamStatus { observed_generation: Some(generation), ..old.clone() };
    let mut conditions = Conditions::after(&old.conditions, generation, now);
    let mut unchecked = None;
    match outcome {
        Outcome::Ready(topology, retention) => {
            new.confirm(topology);
            let partitions = counted(topology.routing_keys.len(), "partition");
            conditions.set(
                READY,
                Some(true),
                &Why::new("Confirmed", format!("the broker holds the super stream, with {partitions}")),
            );
            if let Some((is_applied, why)) = retention {
                conditions.set(RETENTION_APPLIED, Some(*is_applied), why);
            }
        }
        Outcome::NotReady(why) => {
            conditions.set(READY, Some(false), why);
            conditions.raise(if PASSING.contains(&why.reason) { RECONCILING } else { STALLED }, Some(why));
            unchecked = condition::find(&old.conditions, RETENTION_APPLIED).cloned();
        }
    }
    new.conditions = conditions.finish().into_iter().chain(unchecked).collect();

    let notice = |it: &Condition| match (it.type_.as_str(), it.status == "True") {
        (READY | RETENTION_APPLIED, true) => Some(Notice::normal(&it.reason, &it.message)),
        (READY | RETENTION_APPLIED, false) => Some(Notice::warning(&it.reason, &it.message)),
        _ => None,
    };
    let mut notices: Vec<Notice> = turned(&old.conditions, &new.conditions).filter_map(notice).collect();
    let (from, to) = (old.partitions.len(), new.partitions.len());
    if from > 0 && to > from {
        notices.push(Notice::normal(
            "Grown",
            format!("grown from {from} to {to} partitions; restart producers to use them"),
        ));
    }
    (new, notices)
}

/// A failed call, as a reason and as something that a person can act on.
pub fn explain(stream: &Stream, error: &Error) -> Why {
    let (broker, vhost) = (&stream.broker, quote(&stream.topology.vhost));
    match error {
        Error::Unauthorized(_) => Why::new(
            "Unauthorized",
            format!(
                "the broker refuses the user of {broker}: {error}; check its password, its management tag, and its \
                 configure, write and read permissions in vhost {vhost}"
            ),
        ),
        Error::NotFound => Why::new(
            "VhostNotFound",
            format!(
                "the broker of {broker} has no vhost {vhost} that its user may see: create it, and give the user permissions in it"
            ),
        ),
        Error::Failed(..) => Why::new(
            "BrokerUnreachable",
            format!(
                "the broker of {broker} failed a call: {error}; check its log and its nodes. Weir keeps trying"
            ),
        ),
        Error::Unreachable(_) | Error::NotABroker => Why::new(
            "BrokerUnreachable",
            format!(
                "cannot use the broker of {broker}: {error}; check that it runs, and the address of its management API. Weir keeps trying"
            ),
        ),
    }
}
