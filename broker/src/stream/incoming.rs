//! Frames from a socket, piece by piece, so that the wait for one can be given up at any time and nothing is lost.

use std::mem;

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use super::{
    error::{Error, failed},
    frame::{Frame, HEAD_BYTES, Head},
};

pub(super) struct Incoming<R> {
    reader: R,
    max_chunk_bytes: u32,
    /// Present once the frame's first bytes have come.
    head: Option<Head>,
    /// What has come of the head, or else of the rest. Each frame has its own, so a large one leaves nothing behind.
    bytes: Vec<u8>,
    /// How much of the last frame is yet to be dropped.
    surplus: usize,
}

impl<R: AsyncBufRead + Unpin> Incoming<R> {
    pub(super) fn new(reader: R, max_chunk_bytes: u32) -> Self {
        Self { reader, max_chunk_bytes, head: None, bytes: Vec::new(), surplus: 0 }
    }

    /// Reads once, and gives the frame that this completes, if any.
    pub(super) async fn read(&mut self) -> Result<Option<Frame>, Error> {
        if self.surplus > 0 {
            let count = self.reader.fill_buf().await.map_err(failed)?.len().min(self.surplus);
            self.reader.consume(count);
            self.surplus -= count;
            return if count == 0 { Err(Error::Closed) } else { Ok(None) };
        }
        let missing = self.head.map_or(HEAD_BYTES, |head| head.needed as usize) - self.bytes.len();
        self.bytes.reserve_exact(missing);
        let mut rest = (&mut self.reader).take(missing as u64);
        match rest.read_buf(&mut self.bytes).await.map_err(failed)? {
            count if count == missing => self.complete(),
            0 => Err(Error::Closed),
            _ => Ok(None),
        }
    }

    fn complete(&mut self) -> Result<Option<Frame>, Error> {
        let bytes = mem::take(&mut self.bytes);
        let Some(head) = self.head.take() else {
            self.head = Some(Head::parse(bytes.try_into().or(Err(Error::Garbled))?, self.max_chunk_bytes)?);
            return Ok(None);
        };
        self.surplus = head.surplus as usize;
        head.decode(bytes.into()).map(Some)
    }
}

/// One whole frame, for a caller that gives up the connection when it gives up the wait. Of a larger chunk, it keeps only the header.
pub(super) async fn read_frame(
    reader: &mut (impl AsyncBufRead + Unpin),
    max_chunk_bytes: u32,
) -> Result<Frame, Error> {
    let mut incoming = Incoming::new(reader, max_chunk_bytes);
    loop {
        if let Some(frame) = incoming.read().await? {
            while incoming.surplus > 0 {
                incoming.read().await?;
            }
            return Ok(frame);
        }
    }
}
