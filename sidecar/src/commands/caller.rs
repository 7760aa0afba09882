//! The plugin, at the other end of stdin and stdout.

use std::io::{self, BufWriter, Write};

use serde::{Serialize, de::DeserializeOwned};
use tokio::io::{AsyncBufReadExt, BufReader, Lines, Stdin};
use weir_shared::sidecar::dialogue::Line;

use super::error::Error;

pub(crate) struct Caller(Lines<BufReader<Stdin>>);

impl Caller {
    pub(crate) fn new() -> Self {
        Self(BufReader::new(tokio::io::stdin()).lines())
    }

    /// It may be given up at any time, and called again.
    pub(super) async fn hear<T: DeserializeOwned>(&mut self) -> Result<T, Error> {
        let line = self.0.next_line().await?.ok_or(io::Error::from(io::ErrorKind::UnexpectedEof))?;
        serde_json::from_str(&line).or(Err(Error::Garbled))
    }

    pub(super) fn tell(&self, item: impl Serialize) -> io::Result<()> {
        write(&Line::Item(item))
    }

    pub(crate) fn end(self, outcome: Result<(), Error>) -> io::Result<()> {
        write(&outcome.map_or_else(|error| Line::<()>::Error(error.to_string()), |()| Line::End))
    }
}

fn write(line: &Line<impl Serialize>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    serde_json::to_writer(&mut out, line)?;
    out.write_all(b"\n")?;
    out.flush()
}
