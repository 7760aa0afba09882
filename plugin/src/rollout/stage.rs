//! How far a release has got.

use weir_shared::{
    condition::{self, READY, RECONCILING, STALLED},
    consumer::SuperStreamConsumerStatus,
    reason::Reason,
};

/// Each with what to tell the user.
#[derive(Debug, PartialEq)]
pub(crate) enum Stage {
    UnderWay(String),
    Stalled(String),
    Ended(String),
}

impl Stage {
    pub(crate) fn of(status: &SuperStreamConsumerStatus, generation: Option<i64>) -> Self {
        // The verdict on an older spec must neither pass nor fail a deploy.
        if status.observed_generation != generation {
            return Self::UnderWay("Weir has yet to see the newest spec".to_owned());
        }
        let told = |type_: &str, is: &str| {
            let found = condition::find(&status.conditions, type_).filter(|it| it.status == is)?;
            Some(format!("{}: {}", found.reason, found.message))
        };
        if let Some(message) = told(STALLED, "True") {
            return Self::Stalled(message);
        }
        let ended = status.update_progress.as_ref().filter(|it| it.update_ended_at.is_some());
        // A barrier may hold for hours after the release has ended.
        let is_barrier = Reason::find(&status.conditions, RECONCILING).is_some_and(Reason::is_of_barrier);
        match (told(RECONCILING, "True").filter(|_| !is_barrier).or_else(|| told(READY, "False")), ended) {
            (Some(message), _) => Self::UnderWay(message),
            (None, Some(release)) => {
                let (updated, desired) = (status.updated_replicas, status.desired_replicas);
                Self::Ended(format!(
                    "Release {} has ended: {updated} of {desired} pods are updated.",
                    release.release
                ))
            }
            (None, None) => {
                Self::UnderWay(told(READY, "True").unwrap_or_else(|| "Weir has yet to report".to_owned()))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_newest_spec_ends_or_stalls() {
        let stage = |generation, has_ended: bool, written: &str| {
            let [type_, is, reason] = Vec::from_iter(written.split(['=', '/']))[..] else {
                panic!("{written}")
            };
            let time = "2030-01-05T03:17:00Z";
            let status = json!({
                "observedGeneration": generation, "updatedReplicas": 2, "desiredReplicas": 2,
                "updateProgress": {"release": "af6a", "updateEndedAt": has_ended.then_some(time)},
                "conditions": [{"type": type_, "status": is, "reason": reason, "message": "why", "lastTransitionTime": time}],
            });
            format!("{:?}", Stage::of(&serde_json::from_value(status).unwrap(), Some(2)))
        };
        assert_eq!(
            stage(2, true, "Ready=True/PodsReady"),
            r#"Ended("Release af6a has ended: 2 of 2 pods are updated.")"#
        );
        assert_eq!(stage(2, true, "Stalled=True/RolledBack"), r#"Stalled("RolledBack: why")"#);
        assert_eq!(stage(2, false, "Reconciling=True/Paused"), r#"UnderWay("Paused: why")"#);
        assert_eq!(stage(2, false, "Ready=True/Suspended"), r#"UnderWay("Suspended: why")"#);
        assert_eq!(
            stage(2, true, "Ready=False/SuperStreamNotReady"),
            r#"UnderWay("SuperStreamNotReady: why")"#
        );
        assert!(stage(2, true, "Reconciling=True/WaitingForParent").starts_with("Ended"));
        for older in ["Ready=True/PodsReady", "Stalled=True/RolledBack"] {
            assert_eq!(stage(1, true, older), r#"UnderWay("Weir has yet to see the newest spec")"#);
        }
    }
}
