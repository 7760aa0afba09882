mod amqp;
mod lag;
mod metrics;
mod readers;

use crate::support::prelude::*;

pub fn cases() -> Vec<Case> {
    [readers::cases(), lag::cases(), metrics::cases()].into_iter().flatten().collect()
}

/// The part of a spec that runs a program which is Ready and never subscribes.
fn mute(t: &Scene) -> Value {
    let container = json!({"name": "app", "image": "localhost/busybox:dev", "command": ["sh", "-c", "trap exit TERM; sleep 9999 & wait"]});
    merged(t.example(&[]), &json!({"consumerPodSpec": {"default": {"containers": [container]}}}))
}
