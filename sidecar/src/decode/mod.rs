//! From the bytes of a chunk to the request for each message. Nothing here does I/O, and all of its input is untrusted.

pub(crate) mod chunk;
mod codec;
mod json;
pub(crate) mod key;
mod pointer;
pub(crate) mod request;
mod sections;
#[cfg(test)]
pub(crate) mod tests;
mod value;
