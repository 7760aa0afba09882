//! The condition `Consuming`.

use weir_shared::{
    condition::{self, ConditionType, Verdict, Why},
    fault::{some_of, word},
    reason::Reason,
};

use super::stages::Stages;
use crate::{
    consumer::observe::{
        Observed,
        partition::{Duty, Partition},
    },
    monitor::view::Subscriptions,
};

/// Nothing, when there is nothing that should be read.
pub(super) fn verdict(stages: &Stages) -> Option<Verdict> {
    if stages.observed.duty != Duty::Reading || stages.is_all_held() {
        return None;
    }
    Some(carried_over(stages).unwrap_or_else(|| judge(stages)))
}

/// A new leader has yet to ask the broker. Until it has, what the last one reported stands.
pub(super) fn carried_over(stages: &Stages) -> Option<Verdict> {
    if stages.observed.duty == Duty::Suspended
        || stages.cx.snapshot.view.subscriptions != Subscriptions::Pending
    {
        return None;
    }
    Verdict::of(condition::find(stages.stored_conditions(), ConditionType::Consuming)?)
}

pub(super) fn sidecars_advice(stages: &Stages) -> String {
    format!("`kubectl weir status {}` shows what the sidecar says", stages.cx.name())
}

fn judge(stages: &Stages) -> Verdict {
    let Observed { readers, partitions, .. } = stages.observed;
    if let Some(remedy) = readers.obstacle() {
        return Verdict::unknown(Why::new(Reason::StatsUnavailable, remedy));
    }
    let unread = names(partitions.iter().filter(|partition| partition.readers == Some(0)));
    if !unread.is_empty() {
        let advice = match stages.cx.consumer.has_delivery() {
            true => format!("check delivery.port and the connection Secret; {}", sidecars_advice(stages)),
            false => "check the pods' logs, and that they subscribe under the consumer name".to_owned(),
        };
        return Verdict::no(Why::new(Reason::NoReader, format!("nobody reads {unread}: {advice}")));
    }
    let contested = names(partitions.iter().filter(|partition| matches!(partition.readers, Some(2..))));
    if !contested.is_empty() {
        let advice =
            "stop the other program that uses this consumer name, or subscribe as a single active consumer";
        let message = format!("several readers are active on {contested}: {advice}");
        return Verdict::no(Why::new(Reason::SeveralReaders, message));
    }
    Verdict::yes(Why::new(Reason::AllPartitionsRead, "the broker shows one active reader on every partition"))
}

fn names<'p>(partitions: impl Iterator<Item = &'p Partition>) -> String {
    some_of(partitions.map(|partition| match &partition.pod {
        Some(pod) => format!("{} (pod {pod})", word(&partition.name)),
        None => word(&partition.name),
    }))
}
