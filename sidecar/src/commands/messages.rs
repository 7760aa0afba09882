//! The messages that a stream holds at one moment, in order.

use weir_broker::stream::Browser;

use super::error::Error;
use crate::decode::chunk::{Chunk, Message};

pub(super) struct Messages {
    max_chunk_bytes: u32,
    next: u64,
    /// Where the last chunk began at that moment. Absent if the stream was empty.
    end: Option<u64>,
    open: Option<Chunk>,
}

impl Messages {
    /// Those from this offset on, or else those after the offset of `name`.
    pub(super) async fn begin(
        browser: &mut Browser,
        name: &str,
        from: Option<u64>,
        max_chunk_bytes: u32,
    ) -> Result<Self, Error> {
        let stored = browser.stored(name).await?;
        let next = from.unwrap_or(stored.map_or(0, |stored| stored.saturating_add(1)));
        let end = browser.extent().await?.map(|extent| extent.committed);
        Ok(Self { max_chunk_bytes, next, end, open: None })
    }

    pub(super) async fn next(&mut self, browser: &mut Browser) -> Result<Option<Message>, Error> {
        if let Some(message) = self.take_open()? {
            return Ok(Some(message));
        }
        let chunk = browser.chunk_at(self.next).await?.filter(|chunk| Some(chunk.first) <= self.end);
        let chunk = chunk.map(|chunk| Chunk::open(chunk, self.max_chunk_bytes)).transpose();
        self.open = chunk.map_err(Error::Unreadable)?;
        self.take_open()
    }

    fn take_open(&mut self) -> Result<Option<Message>, Error> {
        let Some(mut chunk) = self.open.take() else { return Ok(None) };
        let message = chunk.next(self.next).map_err(Error::Unreadable)?;
        if let Some(message) = &message {
            (self.next, self.open) = (message.offset + 1, Some(chunk));
        }
        Ok(message)
    }
}
