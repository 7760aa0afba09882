//! The codecs of a sub-entry batch. Snappy and LZ4 are in their framed formats, as the clients write them.

use std::io::{self, Read};

use bytes::Bytes;

/// At most `limit` bytes of what `packed` holds. A batch declares its length, but that is only the publisher's word.
pub(super) fn unpack(codec: u8, packed: Bytes, limit: u64) -> io::Result<Bytes> {
    let source = &packed[..];
    let decoder: Box<dyn Read> = match codec {
        0 => return Ok(packed),
        1 => Box::new(flate2::bufread::MultiGzDecoder::new(source)),
        2 => Box::new(snap::read::FrameDecoder::new(source)),
        3 => Box::new(lz4_flex::frame::FrameDecoder::new(source)),
        4 => Box::new(ruzstd::decoding::StreamingDecoder::new(source).map_err(io::Error::other)?),
        _ => return Err(io::ErrorKind::Unsupported.into()),
    };
    let mut unpacked = Vec::new();
    decoder.take(limit).read_to_end(&mut unpacked)?;
    Ok(unpacked.into())
}

pub(super) fn name(codec: u8) -> &'static str {
    ["no codec", "gzip", "Snappy", "LZ4", "zstd"].get(usize::from(codec)).unwrap_or(&"an unknown codec")
}
