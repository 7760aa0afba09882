//! Chunks, as a broker would deliver them.

use std::io::Write;

use jiff::Timestamp;
use weir_broker::stream::Delivery;

use crate::decode::chunk::{Message, Origin};

pub(crate) fn plain(message: &[u8]) -> Vec<u8> {
    [&(message.len() as u32).to_be_bytes(), message].concat()
}

pub(crate) fn batch(codec: u8, messages: &[Vec<u8>]) -> Vec<u8> {
    let entries = Vec::from_iter(messages.iter().flat_map(|message| plain(message)));
    let (count, length) = ((messages.len() as u16).to_be_bytes(), (entries.len() as u32).to_be_bytes());
    [&[0x80 | codec << 4], &count[..], &length, &plain(&pack(codec, &entries))].concat()
}

fn pack(codec: u8, bytes: &[u8]) -> Vec<u8> {
    fn fed<W: Write>(mut encoder: W, bytes: &[u8]) -> W {
        encoder.write_all(bytes).unwrap();
        encoder
    }
    match codec {
        1 => fed(flate2::write::GzEncoder::new(Vec::new(), Default::default()), bytes).finish().unwrap(),
        2 => fed(snap::write::FrameEncoder::new(Vec::new()), bytes).into_inner().unwrap(),
        3 => fed(lz4_flex::frame::FrameEncoder::new(Vec::new()), bytes).finish().unwrap(),
        4 => ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest),
        _ => bytes.to_vec(),
    }
}

pub(crate) fn delivery(first: u64, count: u32, data: Vec<u8>) -> Delivery {
    let (checksum, size) = (crc32fast::hash(&data), data.len() as u32);
    Delivery { first, count, written_at: Timestamp::UNIX_EPOCH, checksum, size, data: Some(data.into()) }
}

/// As if it were alone in its chunk.
pub(crate) fn message(offset: u64, bytes: Vec<u8>) -> Message {
    let origin = Origin { written_at: Timestamp::UNIX_EPOCH, checksum: crc32fast::hash(&bytes) };
    Message { offset, origin, bytes: bytes.into() }
}
