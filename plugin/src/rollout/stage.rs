//! How far a release has got.

use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use weir_shared::{
    condition::{
        self, Condition,
        ConditionStatus::{False, True},
        ConditionType::{Ready, Reconciling, Stalled},
    },
    consumer::{SuperStreamConsumer, SuperStreamConsumerStatus},
    naming::PROMOTE_ANNOTATION,
    object::Stored,
    reason::Reason,
    stream::SuperStreamStatus,
};

/// A broker or a Secret that was applied along with its stream has come by then.
const STREAM_PATIENCE: SignedDuration = SignedDuration::from_mins(10);

type Consumer = Stored<SuperStreamConsumer>;

/// Each with what to tell the user.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Stage {
    UnderWay(String),
    /// Nothing has failed, but only a person can make it go on.
    Parked(String),
    Stalled(String),
    Ended(String),
}

impl Stage {
    pub(crate) fn of(consumer: &Consumer, status: &SuperStreamConsumerStatus) -> Self {
        // The verdict on an older spec must neither pass nor fail a deploy.
        if status.observed_generation != consumer.metadata.generation {
            return Self::UnderWay("Weir has yet to see the newest spec".to_owned());
        }
        let find = |type_, is| condition::find_with(&status.conditions, type_, is);
        let words = |found: &Condition| format!("{}: {}", found.reason, found.message);
        if let Some(stalled) = find(Stalled, True) {
            return Self::Stalled(words(stalled));
        }
        let ready = find(Ready, True);
        match ready.map(|ready| (Reason::of(ready), words(ready))) {
            Some((Some(Reason::Idle), words)) => return Self::Ended(words),
            // A release that has ended is then that of an older spec.
            Some((Some(Reason::Suspended), words)) => return Self::Parked(words),
            _ => {}
        }
        // A barrier may hold for hours after the release has ended.
        let reconciling =
            find(Reconciling, True).filter(|it| !Reason::of(it).is_some_and(Reason::is_of_barrier));
        // Without any pod there is nothing to scale to, though the release stays open.
        let reconciling = reconciling.filter(|it| {
            Reason::of(it) != Some(Reason::Scaling) || status.desired_replicas > 0 || status.replicas > 0
        });
        let ended = status.update_progress.as_ref().filter(|it| it.update_ended_at.is_some());
        let awaited = match (reconciling.or(find(Ready, False)), ended) {
            (Some(awaited), _) => awaited,
            (None, Some(release)) => {
                let (updated, desired) = (status.updated_replicas, status.desired_replicas);
                return Self::Ended(format!(
                    "Release {} has ended: {updated} of {desired} pods are updated.",
                    release.release
                ));
            }
            (None, None) => match ready {
                Some(ready) => ready,
                None => return Self::UnderWay("Weir has yet to report".to_owned()),
            },
        };
        match needs_a_person(Reason::of(awaited), consumer, status) {
            true => Self::Parked(words(awaited)),
            false => Self::UnderWay(words(awaited)),
        }
    }
}

fn needs_a_person(reason: Option<Reason>, consumer: &Consumer, status: &SuperStreamConsumerStatus) -> bool {
    match (reason, &status.update_progress) {
        (Some(Reason::CanaryHolding), Some(record)) => {
            // A promotion changes no generation, so status may be older than it.
            let is_promoted = consumer.annotations().get(PROMOTE_ANNOTATION) == Some(&record.release);
            let has_timer = !consumer.spec["updateStrategy"]["canary"]["holdSeconds"].is_null();
            let is_timer_running = has_timer && record.canary_available_since.is_some();
            !is_promoted && !is_timer_running
        }
        _ => matches!(
            reason,
            Some(
                Reason::Paused
                    | Reason::Suspended
                    | Reason::PartitionsUnread
                    | Reason::WaitingForProducers
                    | Reason::SuperStreamNotFound
                    | Reason::ReferenceNotAllowed
            )
        ),
    }
}

/// Why this consumer will not give up its update group's turn by itself.
pub(crate) fn keeps_turn(holder: &Consumer, status: &SuperStreamConsumerStatus) -> Option<String> {
    let is_returning = status.update_progress.as_ref().is_some_and(|record| record.rolled_back.is_some());
    match Stage::of(holder, status) {
        Stage::Parked(why) | Stage::Stalled(why) if !is_returning => {
            Some(format!("{} holds the turn of its update group. {why}", holder.name_any()))
        }
        _ => None,
    }
}

/// Why the consumer's SuperStream will not become Ready by itself.
pub(crate) fn stream_obstacle(name: &str, status: &SuperStreamStatus, now: Timestamp) -> Option<String> {
    let ready = condition::find_with(&status.conditions, Ready, False)?;
    let is_lasting = condition::is_true(&status.conditions, Stalled)
        || now.duration_since(ready.last_transition_time.0) > STREAM_PATIENCE;
    is_lasting.then(|| format!("SuperStream {name} is not Ready, {}: {}", ready.reason, ready.message))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const TIME: &str = "2030-01-05T03:17:00Z";

    /// A consumer of two pods whose release is open, with these conditions and with `fields` merged in.
    fn stage(conditions: &str, fields: Value) -> String {
        let conditions = conditions.split(' ').map(|written| {
            let [type_, is, reason] = Vec::from_iter(written.split(['=', '/']))[..] else { panic!("{written}") };
            json!({"type": type_, "status": is, "reason": reason, "message": "why", "lastTransitionTime": TIME})
        });
        let status = json!({
            "observedGeneration": 2, "updatedReplicas": 2, "desiredReplicas": 2,
            "updateProgress": {"release": "af6a"}, "conditions": Vec::from_iter(conditions),
        });
        let mut consumer = json!({"metadata": {"generation": 2}, "spec": {}, "status": status});
        json_patch::merge(&mut consumer, &fields);
        let consumer: Consumer = serde_json::from_str(&consumer.to_string()).unwrap();
        format!("{:?}", Stage::of(&consumer, &consumer.subject().read_status().unwrap()))
    }

    #[test]
    fn a_stream_gets_ten_minutes_to_find_its_broker() {
        let ready = json!({"type": "Ready", "status": "False", "reason": "BrokerNotFound", "message": "why", "lastTransitionTime": TIME});
        let status = serde_json::from_value(json!({"conditions": [ready]})).unwrap();
        let found = ["2030-01-05T03:26:00Z", "2030-01-05T03:28:00Z"]
            .map(|now| stream_obstacle("s", &status, now.parse().unwrap()));
        assert_eq!(found, [None, Some("SuperStream s is not Ready, BrokerNotFound: why".to_owned())]);
    }

    #[test]
    fn it_goes_on_only_while_the_release_can_by_itself() {
        let open = || json!({});
        let ended = || json!({"status": {"updateProgress": {"updateEndedAt": TIME}}});
        let no_pods = || json!({"status": {"desiredReplicas": 0}});
        let older = || json!({"metadata": {"generation": 3}, "status": ended()["status"]});
        let timer = |since: Option<&str>| {
            let spec = json!({"updateStrategy": {"canary": {"holdSeconds": 60}}});
            json!({"spec": spec, "status": {"updateProgress": {"canaryAvailableSince": since}}})
        };
        let promoted = |release| json!({"metadata": {"annotations": {PROMOTE_ANNOTATION: release}}});
        let holding = "Reconciling=True/CanaryHolding";
        let examples = [
            ("Ready=True/PodsReady", ended(), r#"Ended("Release af6a has ended: 2 of 2 pods are updated.")"#),
            ("Ready=True/PodsReady", older(), r#"UnderWay("Weir has yet to see the newest spec")"#),
            ("Stalled=True/RolledBack", older(), "UnderWay"),
            ("Stalled=True/RolledBack", ended(), r#"Stalled("RolledBack: why")"#),
            ("Reconciling=True/Updating Ready=False/PartitionsUnread", open(), "UnderWay"),
            ("Ready=False/SuperStreamNotReady", ended(), "UnderWay"),
            ("Ready=False/SuperStreamNotFound", open(), "Parked"),
            ("Reconciling=True/Paused", open(), r#"Parked("Paused: why")"#),
            ("Reconciling=True/Suspended", open(), "Parked"),
            ("Ready=True/Suspended", ended(), "Parked"),
            ("Ready=False/PartitionsUnread", ended(), "Parked"),
            ("Reconciling=True/Scaling Ready=False/PartitionsUnread", no_pods(), "Parked(\"PartitionsUnread"),
            ("Reconciling=True/Scaling Ready=True/Idle", no_pods(), "Ended"),
            ("Reconciling=True/WaitingForProducers Ready=True/WaitingForProducers", ended(), "Ended"),
            ("Reconciling=True/WaitingForProducers Ready=True/WaitingForProducers", open(), "Parked"),
            ("Reconciling=True/WaitingForParent Ready=True/WaitingForParent", open(), "UnderWay"),
            (holding, open(), "Parked"),
            (holding, timer(Some(TIME)), "UnderWay"),
            (holding, timer(None), "Parked"),
            (holding, promoted("af6a"), "UnderWay"),
            (holding, promoted("older"), "Parked"),
        ];
        for (conditions, fields, expected) in examples {
            let found = stage(conditions, fields.clone());
            assert!(found.starts_with(expected), "{conditions} with {fields}: {found}");
        }
    }
}
