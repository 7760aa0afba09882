//! Numbered messages that keep flowing, whatever happens to the broker.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use jiff::Timestamp;
use tokio::{
    sync::{Mutex, MutexGuard},
    time::{sleep, timeout},
};

use crate::{management::Management, messages};

#[derive(Default)]
pub struct Flow {
    next: Cell<u64>,
    confirmed: RefCell<BTreeMap<u64, Timestamp>>,
    /// Held for each batch.
    producer: Mutex<()>,
}

impl Flow {
    /// Publishes until it is dropped. Each batch has a new producer, which learns of any growth. A batch that
    /// fails may have been stored in part, and none of it counts as confirmed.
    pub async fn run(
        &self,
        at: &Management,
        super_stream: &str,
        batch: u64,
        pause: Duration,
    ) -> anyhow::Error {
        loop {
            let producer = self.producer.lock().await;
            let numbers = self.next.replace(self.next.get() + batch)..self.next.get();
            // The client can panic when the broker goes away, so it runs in a task of its own.
            let (at, super_stream, sent) = (at.clone(), super_stream.to_owned(), numbers.clone());
            let publish = async move {
                timeout(Duration::from_secs(10), messages::publish_by_customer(&at, &super_stream, sent))
                    .await
            };
            let run = move || {
                tokio::runtime::Builder::new_current_thread()
                    .enable_all()
                    .build()
                    .map(|it| it.block_on(publish))
            };
            if let Ok(Ok(Ok(Ok(())))) = tokio::task::spawn_blocking(run).await {
                self.confirmed.borrow_mut().extend(numbers.map(|number| (number, Timestamp::now())));
            }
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

    /// When each message was confirmed.
    pub fn confirmations(&self) -> BTreeMap<u64, Timestamp> {
        self.confirmed.borrow().clone()
    }

    pub fn count(&self) -> usize {
        self.confirmed.borrow().len()
    }
}
