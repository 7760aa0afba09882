//! The edits that steer a release.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde_json::{Value, json};
use weir_shared::{consumer::SuperStreamConsumerStatus, naming::PROMOTE_ANNOTATION};

/// The one that `kubectl rollout restart` sets, so that other tools treat it as they do on a Deployment.
const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";

pub(crate) struct Edit {
    /// A merge patch of the consumer.
    pub patch: Value,
    pub outcome: String,
}

pub(crate) fn is_paused(spec: &Value) -> bool {
    spec["updateStrategy"]["paused"] == true
}

fn require_rolling(name: &str, spec: &Value) -> Result<()> {
    let rolls = spec["updateStrategy"]["type"] != "OnDelete";
    ensure!(rolls, "{name} has the strategy OnDelete, under which only you replace its pods");
    Ok(())
}

pub(crate) fn restart(name: &str, spec: &Value, now: Timestamp) -> Result<Edit> {
    require_rolling(name, spec)?;
    ensure!(!is_paused(spec), "{name} is paused: run `kubectl weir rollout resume {name}` first");
    Ok(Edit {
        patch: json!({"spec": {"podMetadata": {"annotations": {RESTARTED_AT: format!("{now:.3}")}}}}),
        outcome: format!("{name} is restarting: `kubectl weir rollout status {name}` follows it."),
    })
}

pub(crate) fn pause(name: &str, spec: &Value) -> Result<Edit> {
    require_rolling(name, spec)?;
    Ok(Edit {
        patch: json!({"spec": {"updateStrategy": {"paused": true}}}),
        outcome: format!("{name} is paused: no further pod is stopped for a release."),
    })
}

pub(crate) fn resume(name: &str) -> Edit {
    Edit {
        patch: json!({"spec": {"updateStrategy": {"paused": null}}}),
        outcome: format!("{name} is not paused."),
    }
}

pub(crate) fn promote(
    name: &str,
    spec: &Value,
    status: &SuperStreamConsumerStatus,
    generation: Option<i64>,
) -> Result<Edit> {
    require_rolling(name, spec)?;
    ensure!(
        !spec["updateStrategy"]["canary"].is_null(),
        "{name} has no canary, so there is nothing to promote"
    );
    ensure!(
        status.observed_generation == generation,
        "Weir has yet to see the newest spec of {name}: try again"
    );
    let record = status.update_progress.as_ref().with_context(|| format!("{name} has had no release"))?;
    let release = &record.release;
    ensure!(record.rolled_back.is_none(), "release {release} was rolled back: apply a fix");
    ensure!(record.update_ended_at.is_none(), "release {release} has ended, so there is nothing to promote");
    let pause = if is_paused(spec) {
        format!(" It stays paused until `kubectl weir rollout resume {name}`.")
    } else {
        String::new()
    };
    Ok(Edit {
        patch: json!({"metadata": {"annotations": {PROMOTE_ANNOTATION: release}}}),
        outcome: format!("Release {release} of {name} is promoted.{pause}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn told(edit: Result<Edit>) -> String {
        edit.map_or_else(|error| error.to_string(), |edit| edit.outcome)
    }

    #[test]
    fn an_edit_that_would_do_nothing_is_refused() {
        let with = |strategy| json!({"updateStrategy": strategy});
        let promoted = |strategy, seen, record: Value| {
            let status =
                serde_json::from_value(json!({"observedGeneration": seen, "updateProgress": record}))
                    .unwrap();
            told(promote("app", &with(strategy), &status, Some(2)))
        };
        let (canary, open) = (json!({"canary": {"pods": 1}}), json!({"release": "af6a"}));
        let answers = [
            told(restart("app", &with(json!({})), Timestamp::UNIX_EPOCH)),
            told(restart("app", &with(json!({"paused": true})), Timestamp::UNIX_EPOCH)),
            told(pause("app", &with(json!({"type": "OnDelete"})))),
            promoted(canary.clone(), 2, open.clone()),
            promoted(json!({"canary": {"pods": 1}, "paused": true}), 2, open.clone()),
            promoted(json!({}), 2, open.clone()),
            promoted(canary.clone(), 1, open),
            promoted(canary.clone(), 2, json!({"release": "af6a", "rolledBack": {"cause": ""}})),
            promoted(canary, 2, json!({"release": "af6a", "updateEndedAt": "2030-01-05T03:17:00Z"})),
        ];
        insta::assert_snapshot!(answers.join("\n"));
    }
}
