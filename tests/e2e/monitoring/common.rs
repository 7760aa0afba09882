//! What the tests of this folder share.

use crate::support::prelude::*;

/// The part of a spec that runs a program which is Ready and never subscribes.
pub fn mute(t: &Scene) -> Value {
    let container = json!({"name": "app", "image": "localhost/busybox:dev", "command": ["sh", "-c", "trap exit TERM; sleep 9999 & wait"]});
    merged(t.example(&[]), &json!({"consumerPodSpec": {"default": {"containers": [container]}}}))
}

/// Stores each offset in turn, and returns once the broker has the last.
pub async fn store(
    t: &Scene,
    name: &str,
    stream: &str,
    offsets: impl IntoIterator<Item = u64>,
) -> Result<()> {
    let (client, mut last) = (messages::client(&t.broker).await?, None);
    for offset in offsets {
        client.store_offset(name, stream, offset).await?;
        last = Some(offset);
    }
    eventually("the offset", async || {
        ensure!(client.query_offset(name.to_owned(), stream).await.ok() == last);
        Ok(())
    })
    .await?;
    Ok(client.close().await?)
}

/// The part of a spec that reads as `ours`, and is stuck after three seconds.
pub fn impatient(progress: Value) -> Value {
    json!({"consumerName": "ours", "progress": merged(json!({"stuckAfterSeconds": 3}), &progress)})
}
