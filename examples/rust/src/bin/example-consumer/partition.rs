//! How far one partition has been handled, and whether it is ours to handle.

use std::time::Duration;

use anyhow::{Context, Result};
use rabbitmq_stream_client::{
    Client,
    error::ClientError,
    types::{Message, OffsetSpecification, ResponseCode},
};
use tokio::time::{sleep, timeout};

use crate::options::Options;

const TIMEOUT: Duration = Duration::from_secs(10);

pub struct Partition<'a> {
    /// The subscription's connection. Offsets go over it too, which shows when its node has gone silent.
    pub client: Client,
    options: &'a Options,
    stream: String,
    pub is_active: bool,
    /// The first offset that is not yet handled.
    next: u64,
}

impl<'a> Partition<'a> {
    pub fn new(client: Client, options: &'a Options, stream: String) -> Self {
        Self { client, options, stream, is_active: false, next: 0 }
    }

    pub async fn handle(&mut self, offset: u64, message: &Message) -> Result<()> {
        if self.options.handler.always_fail {
            println!("failed {} {offset}", self.stream);
        } else if offset >= self.next {
            // The broker sends whole chunks, so the first may begin before our place.
            self.options.handler.handle(&self.stream, offset, message).await?;
            self.next = offset + 1;
        }
        Ok(())
    }

    /// Resumes after the stored offset, or else at the first message. Or steps aside, and stores the offset for
    /// whoever comes next.
    pub async fn set_active(&mut self, is_active: bool) -> Result<OffsetSpecification> {
        self.store().await?;
        if is_active {
            self.next = self.after_stored().await?;
        }
        self.is_active = is_active;
        Ok(match self.next {
            0 if self.options.start_at_next => OffsetSpecification::Next,
            next => OffsetSpecification::Offset(next),
        })
    }

    /// Asks until the broker has the offset, as a store is not acknowledged. With nothing to store it asks all the
    /// same, to find out when the broker has gone silent.
    pub async fn store(&self) -> Result<()> {
        let stored = async {
            while self.after_stored().await? < self.next && self.is_active {
                self.client.store_offset(&self.options.name, &self.stream, self.next - 1).await?;
                sleep(Duration::from_millis(10)).await;
            }
            Ok(())
        };
        timeout(TIMEOUT, stored).await.context("the broker did not store the offset")?
    }

    async fn after_stored(&self) -> Result<u64> {
        let stored =
            timeout(TIMEOUT, self.client.query_offset(self.options.name.clone(), &self.stream)).await;
        match stored.context("the broker does not answer")? {
            Ok(offset) => Ok(offset.saturating_add(1)),
            Err(ClientError::RequestError(ResponseCode::OffsetNotFound)) => Ok(0),
            Err(error) => Err(error.into()),
        }
    }
}
