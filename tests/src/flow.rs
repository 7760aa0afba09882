//! Numbered messages that keep flowing, whatever happens to the broker.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    time::Duration,
};

use jiff::Timestamp;
use tokio::{
    sync::{Mutex, MutexGuard, oneshot},
    time::{sleep, timeout},
};

use crate::{management::Management, messages};

const BATCH_TIMEOUT: Duration = Duration::from_secs(10);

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
            if is_confirmed(at.clone(), super_stream.to_owned(), numbers.clone()).await {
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

/// When the broker goes away, the client can panic, or block its thread for good. So each batch has a thread of its own,
/// which is not waited for beyond its time.
async fn is_confirmed(at: Management, super_stream: String, numbers: Range<u64>) -> bool {
    let (tell, outcome) = oneshot::channel();
    std::thread::spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let publish = async {
            timeout(BATCH_TIMEOUT, messages::publish_by_customer(&at, &super_stream, numbers)).await
        };
        let published = runtime.block_on(publish);
        // Its connections close first, so that a growth finds no old publisher.
        drop(runtime);
        tell.send(matches!(published, Ok(Ok(())))).unwrap_or_default();
        std::io::Result::Ok(())
    });
    matches!(timeout(2 * BATCH_TIMEOUT, outcome).await, Ok(Ok(true)))
}
