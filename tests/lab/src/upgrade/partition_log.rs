//! Copies what a partition holds to data, and back. Barriers, starts and resets all name its offsets.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use futures::StreamExt;
use rabbitmq_stream_client::types::OffsetSpecification;
use serde::{Deserialize, Serialize};

use crate::{messages, scene::Scene};

/// No message of a story is this long.
const LAST_MESSAGE_BYTES: usize = 1234;

#[derive(Default, PartialEq, Deserialize, Serialize)]
pub struct PartitionLog {
    /// The offsets at which messages lie. Stores took those between them.
    pub messages: Vec<u64>,
    /// The stored offset of each name.
    pub stored: BTreeMap<String, u64>,
}

impl PartitionLog {
    /// A reader cannot tell that it is at the end, so this appends a message and reads up to that.
    pub async fn take(scene: &Scene, partition: &str) -> Result<Self> {
        let mut log = Self { messages: Vec::new(), stored: stored_offsets(scene, partition).await? };
        scene.publish(partition, 1, LAST_MESSAGE_BYTES).await?;
        let environment = messages::connect(&scene.broker).await?;
        let mut reader = environment.consumer().offset(OffsetSpecification::First).build(partition).await?;
        loop {
            let delivery = reader.next().await.context("the subscription ended")??;
            if delivery.message().data().unwrap_or_default().len() == LAST_MESSAGE_BYTES {
                reader.handle().close().await?;
                return Ok(log);
            }
            log.messages.push(delivery.offset());
        }
    }

    pub async fn restore(&self, scene: &Scene, partition: &str) -> Result<()> {
        let mut next = 0;
        for run in self.messages.chunk_by(|a, b| a + 1 == *b) {
            // Each store takes one offset. What these say is overwritten below.
            for gap in next..run[0] {
                let name = self.stored.keys().next().context("a gap that no name has stored in")?;
                scene.store(name, partition, [gap]).await?;
            }
            scene.publish(partition, run.len(), 1).await?;
            next = run[0] + run.len() as u64;
        }
        for (name, offset) in &self.stored {
            scene.store(name, partition, [*offset]).await?;
        }
        Ok(())
    }
}

pub async fn stored_offsets(scene: &Scene, partition: &str) -> Result<BTreeMap<String, u64>> {
    let offsets = scene.broker.get(&["stream", "%", partition, "tracking"]).await?["offsets"].take();
    // The broker writes an empty table as an empty list.
    Ok(if offsets.is_object() { serde_json::from_value(offsets)? } else { BTreeMap::new() })
}
