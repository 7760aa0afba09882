//! The commands that help with the worst of a consumer's problems.

use serde::Serialize;
use weir_shared::{
    consumer::{PartitionState, Remedy},
    reason::Reason,
    sidecar::CONTAINER,
};

use super::report::{NOT_SEEN, Partition, PodFacts, Report};

#[derive(Debug, Serialize)]
pub(crate) struct Advice {
    pub purpose: String,
    pub command: Vec<String>,
}

impl Advice {
    pub(crate) fn new(purpose: &str, words: &[&str], namespace: &str, flags: &[String]) -> Self {
        let place = ["-n", namespace].into_iter().chain(flags.iter().map(String::as_str));
        let words = ["kubectl"].into_iter().chain(words.iter().copied()).chain(place);
        Self { purpose: purpose.to_owned(), command: words.map(str::to_owned).collect() }
    }
}

/// Empty if there is nothing to do.
pub(crate) fn of(report: &Report, flags: &[String]) -> Vec<Advice> {
    let here = |purpose: &str, words: &[&str]| Advice::new(purpose, words, &report.namespace, flags);
    let mut advice = for_worst_problem(report, flags);
    if report.waiting_letters().is_some() {
        advice.push(here("See the dead letters:", &["weir", "peek", &report.name, "--dead-letters"]));
        advice.push(here("After a fix, give them to the handler again:", &["weir", "redrive", &report.name]));
    }
    advice
}

/// A sidecar has told what the handler answers, and its offset is that of the very message.
fn for_stuck_sidecar(report: &Report, stuck: &Partition, flags: &[String]) -> Vec<Advice> {
    let here = |purpose: &str, words: &[&str]| Advice::new(purpose, words, &report.namespace, flags);
    let (name, key) = (report.name.as_str(), format!("--key={}", stuck.routing_key));
    let logs = stuck
        .pod
        .iter()
        .map(|pod| here("See what the handler fails on, or waits for:", &["logs", &pod.name, "--tail=20"]));
    let cure = match (&report.letter_stream, stuck.remedy) {
        (Some(_), _) => here(
            "If the message is at fault, release a fix, or set it aside until there is one:",
            &["weir", "set-aside", name, &key],
        ),
        (None, Some(Remedy::Skip)) => here(
            "If no fix can make the handler take it, skip it for good. With delivery.deadLetter you could keep it:",
            &["weir", "reset-offsets", name, &key, "--skip=1"],
        ),
        (None, _) => here(
            "If the message is at fault, release a fix, or add delivery.deadLetter to set it aside:",
            &["edit", "ssc", name],
        ),
    };
    logs.chain([here("See the message:", &["weir", "peek", name, &key]), cure]).collect()
}

fn for_worst_problem(report: &Report, flags: &[String]) -> Vec<Advice> {
    let (name, stream) = (report.name.as_str(), report.stream.as_str());
    let here = |purpose: &str, words: &[&str]| Advice::new(purpose, words, &report.namespace, flags);
    let at_stream =
        |purpose: &str, verb| Advice::new(purpose, &[verb, "sst", stream], &report.stream_namespace, flags);
    let logs = |purpose: &str, pod: &PodFacts| here(purpose, &["logs", &pod.name, "--tail=20"]);
    let first = |state| report.partitions.iter().find(|it| it.known_state() == Some(state));

    // A suspended consumer is not expected to store an offset.
    let problem = report
        .problems
        .iter()
        .find(|it| !report.is_suspended || it.reason != Reason::NoStoredOffset.as_ref());
    let Some(problem) = problem else {
        let keys = Vec::from_iter(report.suspended_routing_keys.iter().map(|key| format!("--key={key}")));
        let keys = keys.iter().map(String::as_str).filter(|_| !report.is_suspended);
        let words = Vec::from_iter(["weir", "resume", name].into_iter().chain(keys));
        let is_resting = report.is_suspended || !report.suspended_routing_keys.is_empty();
        return Vec::from_iter(is_resting.then(|| here("To start the suspended pods again:", &words)));
    };
    let stuck = report.partitions.iter().find(|it| it.remedy.is_some()).or(first(PartitionState::Stuck));
    let advice = match (
        problem.reason.parse().ok(),
        stuck,
        &report.offset_reset,
        report.troubled_pods.first(),
    ) {
        (Some(Reason::Stuck | Reason::NotMoving), ..)
            if let Some(stuck) = stuck.or(first(PartitionState::NotMoving))
                && stuck.lag > Some(0)
                && !report.pods_with_sidecars.is_empty() =>
        {
            return for_stuck_sidecar(report, stuck, flags);
        }
        (Some(Reason::Stuck), Some(stuck @ Partition { remedy: Some(remedy), .. }), ..) => {
            let look = stuck.pod.iter().map(|pod| logs("Find the message that it cannot handle:", pod));
            let key = format!("--key={}", stuck.routing_key);
            let cure = match remedy {
                Remedy::Skip => here(
                    "If that is the first unhandled one, skip it. For a later one, give --to-offset its offset plus one:",
                    &["weir", "reset-offsets", name, &key, "--skip=1"],
                ),
                Remedy::ToFirst => here(
                    "It has stored no offset. If it started at `next`, give it the backlog:",
                    &["weir", "reset-offsets", name, &key, "--to-first"],
                ),
            };
            return look.chain([cure]).collect();
        }
        (Some(Reason::Stuck | Reason::NotMoving), ..) => stuck
            .or(first(PartitionState::NotMoving))
            .and_then(|it| it.pod.as_ref())
            .map(|pod| logs("See what the handler waits for, or fails on:", pod)),
        (Some(Reason::ResettingOffsets), _, Some(reset), _) => {
            Some(here("See what the reset waits for:", &["describe", "offsetreset", reset]))
        }
        (Some(Reason::CanaryHolding), ..) => Some(here(
            "If the canary does well, let the release go on:",
            &["weir", "rollout", "promote", name],
        )),
        (Some(Reason::WaitingForProducers), ..) => Some(Advice::new(
            "Stop every producer, then start them again, and say so:",
            &["weir", "finish-growth", stream],
            &report.stream_namespace,
            flags,
        )),
        (Some(Reason::WaitingForParent), ..) => {
            Some(here("The pods start by themselves. To follow that:", &["weir", "status", name, "--watch"]))
        }
        (Some(Reason::Paused), ..) => {
            Some(here("Let the release go on:", &["weir", "rollout", "resume", name]))
        }
        (Some(Reason::RolledBack), ..) => {
            Some(here("Apply a fix, or return to the last good spec:", &["weir", "rollout", "undo", name]))
        }
        (Some(Reason::StartNotChosen), ..) => {
            Some(here("Set consumerName or startFrom, in its manifest too:", &["edit", "ssc", name]))
        }
        (Some(Reason::WaitingForDeadLetterStream | Reason::DeadLetterStreamUnusable), ..)
            if let Some(stream) = &report.letter_stream =>
        {
            Some(here("Look at the SuperStream:", &["describe", "sst", stream]))
        }
        (Some(Reason::NearRetention | Reason::MessagesLost), ..)
            if let (Some(stream), Some(letters)) = (&report.letter_stream, &report.dead_letters)
                && (letters.near_retention || letters.lost_until.is_some())
                && !report.has_lost_to_retention =>
        {
            Some(here("Raise spec.retention:", &["edit", "sst", stream]))
        }
        (Some(Reason::MessagesLost), ..) if !report.has_lost_to_retention => {
            Some(at_stream("Look at the SuperStream:", "describe"))
        }
        (Some(Reason::NearRetention | Reason::MessagesLost), ..) => {
            Some(at_stream("Raise spec.retention:", "edit"))
        }
        (
            Some(Reason::SuperStreamNotFound | Reason::SuperStreamNotReady | Reason::ReferenceNotAllowed),
            ..,
        ) => Some(at_stream("Look at the SuperStream:", "describe")),
        (
            Some(
                Reason::PodsNotReady
                | Reason::Updating
                | Reason::ProgressDeadlineExceeded
                | Reason::PodStuckTerminating,
            ),
            _,
            _,
            Some(pod),
        ) => Some(match pod.restarts {
            Some(1..) => here("See why the pod exits:", &["logs", &pod.name, "--previous", "--tail=20"]),
            _ => here("See why the pod is not Ready:", &["describe", "pod", &pod.name]),
        }),
        (Some(Reason::ProgressDeadlineExceeded), ..) if report.release.is_some() => {
            Some(here("Apply a fix, or return to the last good spec:", &["weir", "rollout", "undo", name]))
        }
        (Some(Reason::NoReader), ..) if let Some(pod) = report.pods_with_sidecars.first() => {
            let pod =
                first(PartitionState::NoReader).and_then(|it| it.pod.as_ref()).map_or(pod, |own| &own.name);
            Some(here(
                "See why the sidecar does not read:",
                &["logs", pod, "--container", CONTAINER, "--tail=20"],
            ))
        }
        (Some(Reason::NoReader), ..) => first(PartitionState::NoReader)
            .and_then(|it| it.pod.as_ref())
            .map(|pod| logs("See why the pod does not read:", pod)),
        _ if problem.reason == NOT_SEEN => {
            Some(here("Wait for the controller:", &["weir", "status", name, "--watch"]))
        }
        _ => None,
    };
    vec![advice.unwrap_or_else(|| here("See the conditions and the events:", &["describe", "ssc", name]))]
}
