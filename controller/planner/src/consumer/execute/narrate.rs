//! Puts writes into words: for errors, for the log, and for events.

use std::collections::BTreeMap;

use weir_shared::{
    condition::transitions,
    event::Event,
    fault::{counted, some_of, word},
    naming::pod_name,
    reason::Reason,
};

use crate::{
    consumer::{
        input::{Refusal, Snapshot},
        writes::{OwnedUpdate, Scale, Stop, StopCause, Write},
    },
    driver::{Step, log_reported},
};

/// The write, in words that can follow "cannot".
pub(crate) fn step(consumer: &str, write: Write) -> Step {
    match write {
        Write::Adopt(pod) => Step::on("adopt pod {}", &pod.name),
        Write::Queue(queue) => format!("write the queue of update group {}", word(&queue.group)).into(),
        Write::DeleteRevision(name) => Step::on("delete ControllerRevision {}", name),
        Write::SaveRevision(_) => "save the last good spec in a ControllerRevision".into(),
        Write::Status(_) => "write the status".into(),
        Write::Stop(stop) => Step::on("stop pod {}", &stop.pod.name),
        Write::Start(start) => Step::on("start pod {}", &pod_name(consumer, start.number)),
        Write::RestoreClaims(start) => {
            Step::on("make the claims of pod {} again", &pod_name(consumer, start.number))
        }
        Write::Owned(OwnedUpdate { kind, spec: Some(_) }) => {
            format!("write {} {consumer}", kind.kind()).into()
        }
        Write::Owned(OwnedUpdate { kind, spec: None }) => format!("delete {} {consumer}", kind.kind()).into(),
        Write::Scale(scale) => Step::on("scale to {}", &counted(scale.replicas as usize, "pod")),
    }
}

/// One line for a write that was made, with its cause. A status gets one for each condition that has turned.
pub(crate) fn log(snapshot: &Snapshot, write: Write) {
    match write {
        Write::Adopt(pod) => tracing::info!(pod = pod.name, cause = "it had no owner", "adopted a pod"),
        Write::Queue(queue) => {
            let members = some_of(queue.members.iter().map(|member| &member.name));
            tracing::info!(group = queue.group, members, "wrote the update group's queue");
        }
        Write::DeleteRevision(name) => {
            tracing::info!(
                revision = name,
                cause = "it is no longer the way back",
                "deleted a ControllerRevision"
            );
        }
        Write::SaveRevision(good) => {
            let cause = if good.is_copy {
                "its ControllerRevision had no owner, or could not be orphaned"
            } else {
                "every pod is available on it"
            };
            tracing::info!(serial = good.serial, cause, "saved the last good spec");
        }
        Write::Status(update) => {
            log_reported(transitions(&snapshot.status.conditions, &update.status.conditions));
        }
        Write::Stop(Stop { pod, cause }) => {
            tracing::info!(
                pod = pod.name,
                revision = pod.revision,
                cause = cause.to_string(),
                "stopped a pod"
            );
        }
        Write::Start(start) => {
            let (pod, revision) = (pod_name(&snapshot.key.name, start.number), &start.template.revision);
            tracing::info!(pod, revision, cause = start.cause.to_string(), "started a pod");
        }
        // It mostly finds them all there. A claim is logged as it is made.
        Write::RestoreClaims(_) => {}
        Write::Owned(OwnedUpdate { kind, spec: Some(_) }) => {
            tracing::info!(cause = "it was missing, or differed from the spec", "wrote the {}", kind.kind());
        }
        Write::Owned(OwnedUpdate { kind, spec: None }) => {
            tracing::info!(cause = "the spec no longer asks for it", "deleted the {}", kind.kind());
        }
        Write::Scale(Scale { replicas, cause }) => {
            tracing::info!(replicas, cause = cause.to_string(), "scaled")
        }
    }
}

pub(crate) fn log_refusal(consumer: &str, write: Write, refusal: &Refusal) {
    let cause = match refusal {
        Refusal::NameTaken => "another object has its name",
        Refusal::ClaimTaken(_) => "another's volume claim has the name of its own",
        Refusal::Rejected(message) => message,
    };
    tracing::warn!(cause, "cannot {}", step(consumer, write));
}

/// One event for each kind of thing done, however many pods it was done to.
pub(crate) fn events(consumer: &str, made: &[Write]) -> Vec<Event> {
    let (mut events, mut started, mut stopped) = (Vec::new(), Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for write in made {
        match write {
            Write::Status(update) => events.extend(update.events.clone()),
            Write::Scale(Scale { replicas, cause }) => {
                let pods = counted(*replicas as usize, "pod");
                events.push(Event::normal(Reason::Scaled, format!("scaled to {pods}, as {cause}")));
            }
            Write::Start(start) => started.push(pod_name(consumer, start.number)),
            Write::Stop(stop) => stopped.entry(&stop.cause).or_default().push(&stop.pod.name),
            _ => {}
        }
    }
    events.extend(stopped.into_iter().map(|(cause, pods)| stopped_event(cause, &some_of(pods))));
    if !started.is_empty() {
        events.push(Event::normal(Reason::PodStarted, format!("started {}", some_of(started))));
    }
    events
}

fn stopped_event(cause: &StopCause, pods: &str) -> Event {
    let stopped = |how: &str| Event::normal(Reason::PodStopped, format!("stopped {pods} {how}"));
    match cause {
        StopCause::Outdated(change) => stopped(&format!("for the update: {change}")),
        StopCause::Renewal(change) => stopped(&format!("to renew it on the last good spec: {change}")),
        StopCause::Surplus => stopped("as surplus"),
        StopCause::Suspended => stopped("to suspend the consumer"),
        StopCause::KeySuspended | StopCause::Reset => stopped(&format!("as {cause}")),
        StopCause::Restart(reason) => {
            Event::warning(Reason::PodRestarted, format!("stopped {pods}, as {reason}"))
        }
        StopCause::Finished => Event::warning(Reason::PodExited, format!("removed {pods}, which had exited")),
        StopCause::WrongPartition => Event::warning(
            Reason::PodStopped,
            format!("stopped {pods}, whose partition has another position now"),
        ),
    }
}
