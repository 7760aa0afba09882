//! The consumer and the partitions that a reset is about.

use std::collections::HashMap;

use weir_shared::{
    condition::Why,
    consumer::Consumer,
    fault::{some_of, word},
    reason::Reason,
    reset::Reset,
};

use super::context::{BrokerQuestion, Context, Question};
use crate::consumer::{assignment::Assigner, input::Snapshot};

pub(super) struct Scope<'a> {
    pub snapshot: &'a Snapshot,
    pub consumer: &'a Consumer,
    pub assigner: Assigner,
    /// These three are in the same order.
    pub keys: &'a [String],
    pub positions: Vec<u32>,
    pub partitions: Vec<String>,
}

pub(super) enum NoScope {
    /// The consumer has yet to be read.
    Unasked,
    ForNow(Why),
    ForGood(Why),
}

impl<'a> Scope<'a> {
    /// Without `keys`, all partitions.
    pub(super) fn of(cx: &Context<'a>, reset: &Reset, keys: Option<&'a [String]>) -> Result<Self, NoScope> {
        let found = cx.answers.consumer.as_ref().ok_or(NoScope::Unasked)?;
        let checked_for = cx.status.consumer_uid.as_ref();
        let problem = match found {
            None => "does not exist",
            Some(snapshot) if snapshot.is_terminating => "is being deleted",
            Some(snapshot) if checked_for.is_some_and(|uid| *uid != snapshot.uid) => {
                "was deleted, and made anew"
            }
            Some(snapshot) => return Self::within(snapshot, keys),
        };
        let message = format!("SuperStreamConsumer {} {problem}", reset.consumer);
        Err(NoScope::ForGood(Why::new(Reason::ConsumerNotFound, message)))
    }

    pub(super) fn ask(&self, question: BrokerQuestion) -> Question {
        Question::Broker(question, self.partitions.clone())
    }

    fn within(snapshot: &'a Snapshot, keys: Option<&'a [String]>) -> Result<Self, NoScope> {
        let invalid = |_| {
            NoScope::ForNow(Why::new(Reason::InvalidSpec, "the consumer's spec is invalid: see its status"))
        };
        let consumer = snapshot.spec.as_ref().map_err(invalid)?;
        let topology = snapshot.topology.as_deref().map_err(|why| NoScope::ForNow(why.clone()))?;
        if consumer.progress.is_none() {
            let message =
                "the consumer has progress.enabled: false, so its offsets are not the broker's to move";
            return Err(NoScope::ForGood(Why::new(Reason::ProgressDisabled, message)));
        }
        if let Some(why) = &snapshot.stream.name_obstacle {
            return Err(NoScope::ForGood(why.clone()));
        }
        let (keys, known) = (keys.unwrap_or(&topology.routing_keys), &topology.routing_keys);
        let position: HashMap<&String, u32> = known.iter().zip(0..).collect();
        let listed = |keys: &mut dyn Iterator<Item = &String>| some_of(keys.map(|key| word(key)));
        let Some(positions) = keys.iter().map(|key| position.get(key).copied()).collect::<Option<Vec<u32>>>()
        else {
            let unknown = listed(&mut keys.iter().filter(|key| !position.contains_key(key)));
            let message =
                format!("no partition has the key {unknown}: the keys are {}", listed(&mut known.iter()));
            return Err(NoScope::ForGood(Why::new(Reason::PartitionNotFound, message)));
        };
        let partitions = positions.iter().filter_map(|it| topology.partition(*it as usize)).collect();
        Ok(Self {
            snapshot,
            consumer,
            assigner: Assigner::of(consumer, topology),
            keys,
            positions,
            partitions,
        })
    }
}
