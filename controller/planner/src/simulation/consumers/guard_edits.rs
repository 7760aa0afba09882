//! The edits that guard a release, or that give some pods more than a pod spec.

use fastrand::Rng;
use serde_json::{Value, json};

/// The other histories keep releases quick, so that more of them end.
pub(crate) fn are_used(seed: u64) -> bool {
    seed % 5 < 2
}

pub(crate) fn edit(is_balanced: bool, rng: &mut Rng) -> Value {
    let (key, hold) = (rng.u8(..5).to_string(), rng.choice([None, None, Some(5), Some(30)]));
    let strategy = match rng.u8(..16) {
        0..=2 if !is_balanced => json!({"canary": {"routingKeys": [key], "pods": null, "holdSeconds": hold}}),
        0..=3 => json!({"canary": {"pods": rng.u8(1..3), "routingKeys": null, "holdSeconds": hold}}),
        4 => json!({"canary": null, "paused": null}),
        5 | 6 => json!({"paused": rng.bool()}),
        7..=9 => {
            json!({"onFailure": if rng.u8(..5) > 0 { "Rollback" } else { "Hold" }, "progressDeadlineSeconds": 20})
        }
        10..=12 => json!({"waitForProgress": rng.u8(..5) > 0}),
        13 if !is_balanced => {
            let hot = json!({"routingKeys": [key], "patch": {"containers": [{"name": "app", "workingDir": "/hot"}]}});
            let disk =
                json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
            return json!({
                "consumerPodSpec": {"overrides": (rng.u8(..4) > 0).then_some([hot])},
                "volumeClaimTemplates": rng.bool().then(|| [json!({"metadata": {"name": "disk"}, "spec": disk})]),
            });
        }
        _ => return json!({"restartOn": (rng.u8(..5) > 0).then(|| json!({"secrets": ["login"]}))}),
    };
    json!({"updateStrategy": strategy})
}
