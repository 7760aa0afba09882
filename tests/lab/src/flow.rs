//! Numbered messages that keep flowing, whatever happens to the broker.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    time::Duration,
};

use anyhow::Result;
use jiff::Timestamp;
use tokio::{
    sync::{Mutex, MutexGuard},
    time::{sleep, timeout},
};

use crate::{
    command::{Run, command},
    management::Management,
    messages,
    scene::Scene,
};

const BATCH_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Flow {
    next: Cell<u64>,
    confirmed: RefCell<BTreeMap<u64, Timestamp>>,
    failure: RefCell<Option<String>>,
    /// Held for each batch.
    producer: Mutex<()>,
}

impl Flow {
    /// Publishes until it is dropped. Each batch has a new producer, which learns of any growth. A batch that
    /// fails may have been stored in part, and none of it counts as confirmed.
    pub async fn run(&self, t: &Scene, super_stream: &str, batch: u64, pause: Duration) -> anyhow::Error {
        loop {
            let producer = self.producer.lock().await;
            let numbers = self.next.replace(self.next.get() + batch)..self.next.get();
            let published = publish_in_a_process(t, super_stream, &numbers).await;
            if published.is_ok() {
                self.confirmed.borrow_mut().extend(numbers.map(|number| (number, Timestamp::now())));
            }
            self.failure.replace(published.err().map(|error| format!("{error:#}")));
            drop(producer);
            sleep(pause).await;
        }
    }

    /// Ends the batch that is under way, and begins no other until the guard is dropped.
    pub async fn hold(&self) -> MutexGuard<'_, ()> {
        self.producer.lock().await
    }

    pub fn confirmed(&self) -> BTreeSet<u64> {
        self.confirmed.borrow().keys().copied().collect()
    }

    /// The number after the last that is confirmed.
    pub fn end(&self) -> u64 {
        self.confirmed.borrow().last_key_value().map_or(0, |(number, _)| number + 1)
    }

    /// The confirmed messages from this number on.
    pub fn confirmed_from(&self, first: u64) -> Vec<u64> {
        self.confirmed.borrow().range(first..).map(|(number, _)| *number).collect()
    }

    /// When each message was confirmed.
    pub fn confirmations(&self) -> BTreeMap<u64, Timestamp> {
        self.confirmed.borrow().clone()
    }

    /// Why the last batch was not confirmed.
    pub fn failure(&self) -> Option<String> {
        self.failure.borrow().clone()
    }

    pub fn count(&self) -> usize {
        self.confirmed.borrow().len()
    }
}

/// The client leaks the sockets of every producer, even a closed one. When the broker goes away, it can also panic, or
/// block its thread for good. So each batch has a process of its own.
#[derive(clap::Args)]
pub struct Batch {
    /// As JSON
    broker: String,
    vhost: String,
    super_stream: String,
    start: u64,
    end: u64,
}

impl Batch {
    /// Returns once all of it is confirmed.
    pub async fn publish(&self) -> Result<()> {
        let at = Management::new(&serde_json::from_str(&self.broker)?, &self.vhost)?;
        messages::publish_by_customer(&at, &self.super_stream, self.start..self.end).await
    }
}

async fn publish_in_a_process(t: &Scene, super_stream: &str, numbers: &Range<u64>) -> Result<()> {
    let broker = serde_json::to_string(&t.broker.broker)?;
    let mut process = command(&t.lab.binaries.lab, ["publish", &broker, &t.broker.vhost, super_stream]);
    process.args([numbers.start, numbers.end].map(|number| number.to_string()));
    timeout(BATCH_TIMEOUT, process.run()).await?.map(drop)
}
