//! Choosing ports.

use std::net::TcpListener;

use anyhow::{Context, Result};

/// Ports that nothing listens on. They lie below the range that outgoing connections take theirs from.
pub fn free_ports<const N: usize>() -> Result<[u16; N]> {
    let candidates =
        (0..1000).filter_map(|_| TcpListener::bind(("127.0.0.1", fastrand::u16(16_000..32_000))).ok());
    let held: Vec<TcpListener> = candidates.take(N).collect();
    let ports: Vec<u16> = held.iter().filter_map(|it| Some(it.local_addr().ok()?.port())).collect();
    ports.try_into().ok().context("no free ports")
}
