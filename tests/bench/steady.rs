//! Numbered messages at a steady pace, so that any longer pause is the consumer's.

use std::{cell::Cell, collections::HashMap, mem::ManuallyDrop, pin::pin, time::Duration};

use anyhow::Result;
use jiff::Timestamp;
use rabbitmq_stream_client::types::Message;
use weir_lab::{
    consumed::{Consumed, Line},
    messages,
    scene::Scene,
};

/// On each partition.
const MESSAGE_INTERVAL: Duration = Duration::from_millis(50);

pub(crate) struct SteadyProducer {
    partitions: usize,
    sent: Cell<u64>,
}

impl SteadyProducer {
    pub(crate) fn new(partitions: usize) -> Self {
        Self { partitions, sent: Cell::new(0) }
    }

    pub(crate) async fn during<T>(&self, t: &Scene, work: impl Future<Output = Result<T>>) -> Result<T> {
        let (broker, mut producers) = (messages::connect(&t.broker).await?, Vec::new());
        for index in 0..self.partitions {
            // Dropped while open, it would block this thread.
            producers.push(ManuallyDrop::new(broker.producer().build(&format!("orders-{index}")).await?));
        }
        let (mut work, mut ticks) = (pin!(work), tokio::time::interval(MESSAGE_INTERVAL));
        loop {
            tokio::select! {
                outcome = &mut work => return outcome,
                _ = ticks.tick() => for producer in &mut producers {
                    let number = self.sent.replace(self.sent.get() + 1);
                    producer.send(Message::builder().body(number.to_string()).build(), async |_| {}).await?;
                },
            }
        }
    }

    /// The log, once it has the messages of this many more seconds.
    pub(crate) async fn handled(&self, log: &Consumed, seconds: u64) -> Result<Vec<Line>> {
        let more = self.partitions as u64 * seconds * 1000 / MESSAGE_INTERVAL.as_millis() as u64;
        log.all_of(self.sent.get() + more).await
    }

    /// The seconds that `work` gives, and each partition's longest pause between two handled messages meanwhile.
    pub(crate) async fn unread(
        &self,
        log: &Consumed,
        work: impl Future<Output = Result<f64>>,
    ) -> Result<(f64, Vec<f64>)> {
        self.handled(log, 2).await?;
        let began = Timestamp::now();
        let seconds = work.await?;
        let (mut last, mut longest) = (HashMap::new(), HashMap::new());
        for line in self.handled(log, 2).await? {
            if let Some(before) = last.insert(line.partition.clone(), line.at).filter(|_| line.at > began) {
                let known = longest.entry(line.partition).or_insert(0.0);
                *known = line.at.duration_since(before).as_secs_f64().max(*known);
            }
        }
        Ok((seconds, longest.into_values().collect()))
    }
}
