//! A SuperStream's status, and the events that go with a change in it.

use jiff::Timestamp;
use weir_shared::{
    condition::{
        self, Condition, Conditions, READY, RECONCILING, RETENTION_APPLIED, STALLED, Why, transitions,
    },
    event::Event,
    fault::counted,
    reason::Reason,
    stream::{SuperStreamStatus, Topology},
};

#[derive(Debug, PartialEq)]
pub enum Outcome {
    /// Read back whole, with `RetentionApplied` if there is retention to apply.
    Ready(Topology, Option<(bool, Why<Reason>)>),
    NotReady(Why<Reason>),
}

impl Outcome {
    /// Whether there is nothing to retry before the next resync.
    pub fn is_settled(&self) -> bool {
        matches!(self, Self::Ready(_, None | Some((true, _))))
    }
}

/// Whether time or Weir will cure it. The other reasons need a person.
fn is_transient(reason: Reason) -> bool {
    matches!(reason, Reason::BrokerNotFound | Reason::BrokerUnreachable | Reason::Repairing)
}

/// An `obstacle` is the controller's own. It stalls a super stream that is Ready, whose consumers carry on.
pub fn compose(
    old: &SuperStreamStatus,
    outcome: &Outcome,
    obstacle: Option<&Why<Reason>>,
    generation: i64,
    now: Timestamp,
) -> (SuperStreamStatus, Vec<Event>) {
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
                &Why::new(Reason::Confirmed, format!("the broker holds the super stream, with {partitions}")),
            );
            conditions.raise(STALLED, obstacle);
            if let Some((is_applied, why)) = retention {
                conditions.set(RETENTION_APPLIED, Some(*is_applied), why);
            }
        }
        Outcome::NotReady(why) => {
            conditions.set(READY, Some(false), why);
            conditions.raise(if is_transient(why.reason) { RECONCILING } else { STALLED }, Some(why));
            unchecked = condition::find(&old.conditions, RETENTION_APPLIED).cloned();
        }
    }
    new.conditions = conditions.finish().into_iter().chain(unchecked).collect();

    let is_told = |it: &&Condition| [READY, RETENTION_APPLIED].contains(&it.type_.as_str());
    let told = transitions(&old.conditions, &new.conditions).filter(is_told);
    let mut events: Vec<Event> = told.filter_map(|it| Event::of(it, it.status != "True")).collect();
    let (from, to) = (old.partitions.len(), new.partitions.len());
    if from > 0 && to > from {
        events.push(Event::normal(
            Reason::Grown,
            format!("grown from {from} to {to} partitions; restart producers to use them"),
        ));
    }
    (new, events)
}
