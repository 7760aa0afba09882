//! Choosing ports.

use std::{net::TcpListener, ops::Range, sync::LazyLock};

use anyhow::{Context, Result};
use parking_lot::Mutex;

/// These lie below the range that outgoing connections take theirs from.
const PORTS: Range<u16> = 16_000..32_000;

/// A port looks free until its program has started, so each is tried only once. The order is random, to keep clear of
/// other labs.
static UNTRIED: LazyLock<Mutex<Vec<u16>>> = LazyLock::new(|| {
    let mut ports = Vec::from_iter(PORTS);
    fastrand::shuffle(&mut ports);
    Mutex::new(ports)
});

/// Ports that nothing listens on, and that this process has not been given before.
pub fn free_ports<const N: usize>() -> Result<[u16; N]> {
    let mut untried = UNTRIED.lock();
    let free =
        std::iter::from_fn(|| untried.pop()).filter(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok());
    Vec::from_iter(free.take(N)).try_into().ok().context("no free ports")
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_port_is_given_twice() {
        let ports = HashSet::<u16>::from_iter((0..500).flat_map(|_| free_ports::<2>().unwrap()));
        assert_eq!(ports.len(), 1000);
    }
}
