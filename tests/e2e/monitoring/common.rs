//! What the tests of this folder share.

use crate::support::prelude::*;

/// The part of a spec that runs a program which is Ready and never subscribes.
pub(crate) fn mute(t: &Scene) -> Value {
    let container = json!({"name": "app", "image": "localhost/busybox:dev", "command": ["sh", "-c", "trap exit TERM; sleep 9999 & wait"]});
    merged(t.example(&[]), &json!({"consumerPodSpec": {"default": {"containers": [container]}}}))
}

/// The part of a spec that reads as `ours`, and is stuck after three seconds.
pub(crate) fn impatient(progress: Value) -> Value {
    json!({"consumerName": "ours", "progress": merged(json!({"stuckAfterSeconds": 3}), &progress)})
}
