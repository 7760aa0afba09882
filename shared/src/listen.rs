//! Where both programs listen.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

/// The addresses to try in turn. `[::]` takes IPv4 connections as well, unless the network has `bindv6only` set. It
/// cannot be bound on a kernel without IPv6.
pub fn candidates(address: SocketAddr) -> Vec<SocketAddr> {
    let mut addresses = vec![address];
    if address.ip() == Ipv6Addr::UNSPECIFIED {
        addresses.push(SocketAddr::new(Ipv4Addr::UNSPECIFIED.into(), address.port()));
    }
    addresses
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_address_that_stands_for_all_has_a_fallback() {
        let tried = |address: &str| format!("{:?}", super::candidates(address.parse().unwrap()));
        assert_eq!(tried("[::]:80"), "[[::]:80, 0.0.0.0:80]");
        assert_eq!(tried("[::1]:80"), "[[::1]:80]");
        assert_eq!(tried("0.0.0.0:80"), "[0.0.0.0:80]");
    }
}
