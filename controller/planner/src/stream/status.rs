//! A SuperStream's status, and the events that go with a change in it.

use jiff::Timestamp;
use weir_shared::{
    condition::{
        self, Condition, ConditionStatus,
        ConditionType::{Ready, Reconciling, RetentionApplied, Stalled, UnderReplicated},
        Conditions, Verdict, Why, transitions,
    },
    consumer::Numbers,
    event::Event,
    fault::counted,
    reason::Reason,
    stream::{KeptRetention, Ownership, SuperStreamStatus, Topology},
};

use super::producers::Standing;
use crate::driver::Pace;

#[derive(Debug, PartialEq)]
pub(crate) enum Outcome {
    Ready(Box<Confirmation>),
    NotReady(Why),
}

/// A super stream that was read back whole, and that the broker lists as running.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Confirmation {
    pub topology: Topology,
    pub through: String,
    pub address_digest: String,
    pub ownership: Option<Ownership>,
    pub marked: Numbers,
    /// `RetentionApplied`, if there is retention to apply.
    pub retention: Option<Verdict>,
    /// Present while a tighter limit waits.
    pub kept_retention: Option<KeptRetention>,
    pub under_replicated: Option<Why>,
    /// It keeps the super stream from being Ready, and from nothing else.
    pub never_started: Option<Why>,
    pub growth: Standing,
}

impl Confirmation {
    /// How soon the broker is to be asked again.
    pub(crate) fn pace(&self) -> Pace {
        let has_more_partitions = self.growth.waits.as_ref().is_some_and(|why| why.reason == Reason::Growing);
        let is_retention_applied =
            self.retention.as_ref().is_none_or(|verdict| verdict.status == ConditionStatus::True);
        if has_more_partitions {
            Pace::Soon
        } else if self.ownership.is_some() && is_retention_applied && !self.growth.is_polled {
            Pace::Idle
        } else {
            Pace::Retry
        }
    }
}

/// Whether time or Weir will cure it. The other reasons need a person.
fn is_transient(reason: Reason, status: &SuperStreamStatus) -> bool {
    // Its target may be applied a moment later.
    let is_new_reference = reason == Reason::ReferenceNotAllowed && status.partitions.is_empty();
    is_new_reference
        || matches!(
            reason,
            Reason::BrokerNotFound
                | Reason::BrokerUnreachable
                | Reason::PartitionDown
                | Reason::Repairing
                | Reason::StreamPortUnreachable
                | Reason::WaitingForNodes
        )
}

/// An `obstacle` is the controller's own. It stalls a super stream that is Ready, whose consumers carry on.
pub(crate) fn compose(
    old: &SuperStreamStatus,
    outcome: &Outcome,
    obstacle: Option<&Why>,
    generation: i64,
    now: Timestamp,
) -> (SuperStreamStatus, Vec<Event>) {
    let mut new = SuperStreamStatus { observed_generation: Some(generation), ..old.clone() };
    let mut conditions = Conditions::after(&old.conditions, generation, now);
    let (mut unchecked, mut events) = (Vec::new(), Vec::new());
    match outcome {
        Outcome::Ready(confirmation) => {
            let Confirmation {
                topology,
                through,
                address_digest,
                kept_retention,
                ownership,
                marked,
                retention,
                under_replicated,
                never_started,
                growth,
            } = &**confirmation;
            new.confirm(topology);
            new.marked_partitions = Some(marked.clone());
            new.barriers.clone_from(&growth.barriers);
            new.growths.clone_from(&growth.growths);
            new.kept_retention.clone_from(kept_retention);
            new.address_digest = Some(address_digest.clone());
            events.extend(growth.event.clone());
            (new.confirmed_through, new.ownership) = (Some(through.clone()), *ownership);
            let partitions = counted(topology.routing_keys.len(), "partition");
            let remark = growth.remark.as_ref().map(|remark| format!("; {remark}")).unwrap_or_default();
            let message = format!("the broker holds the super stream, with {partitions}{remark}");
            let confirmed = Why::new(Reason::Confirmed, message);
            conditions.set(Ready, never_started.clone().map_or(Verdict::yes(confirmed), Verdict::no));
            let obstacle = obstacle.or(never_started.as_ref());
            conditions.raise(Reconciling, growth.waits.clone().filter(|_| obstacle.is_none()));
            conditions.raise(Stalled, obstacle.cloned());
            if let Some(retention) = retention {
                conditions.set(RetentionApplied, retention.clone());
            }
            conditions.raise(UnderReplicated, under_replicated.clone());
        }
        Outcome::NotReady(why) => {
            conditions.set(Ready, Verdict::no(why.clone()));
            conditions
                .raise(if is_transient(why.reason, old) { Reconciling } else { Stalled }, Some(why.clone()));
            unchecked.extend(
                [RetentionApplied, UnderReplicated]
                    .into_iter()
                    .filter_map(|it| condition::find(&old.conditions, it))
                    .cloned(),
            );
        }
    }
    new.conditions = conditions.finish().into_iter().chain(unchecked).collect();

    // Policies are pending after every growth, which is no cause for a warning.
    let is_told = |it: &&Condition| {
        condition::is_any_of(it, &[Ready, RetentionApplied, UnderReplicated])
            && Reason::of(it) != Some(Reason::PolicyPending)
    };
    let told = transitions(&old.conditions, &new.conditions).filter(is_told);
    events.extend(told.filter_map(|it| {
        Event::of(it, ConditionStatus::of(it) != ConditionStatus::True || UnderReplicated.is_type_of(it))
    }));
    let (from, to) = (old.partitions.len(), new.partitions.len());
    if from > 0 && to > from {
        let next = match new.waits_for_producers() {
            true => "stop every producer, then start them again, and run `kubectl weir finish-growth`",
            false => "restart producers to use them",
        };
        events.push(Event::normal(Reason::Grown, format!("grown from {from} to {to} partitions; {next}")));
    }
    (new, events)
}
