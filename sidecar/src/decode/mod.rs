//! From the bytes of a chunk to the request for each message, or to its dead letter. Nothing here does I/O, and all of its input is untrusted.

pub(crate) mod chunk;
mod codec;
mod json;
pub(crate) mod key;
pub(crate) mod letter;
mod pointer;
pub(crate) mod request;
mod sections;
pub(crate) mod shown;
#[cfg(test)]
pub(crate) mod tests;
mod value;
