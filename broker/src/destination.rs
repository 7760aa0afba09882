//! Which addresses Weir dials. A tenant chooses the host, and a cloud's metadata service is at a link-local address.

use std::{
    io,
    net::{IpAddr, SocketAddr},
};

use reqwest::dns::{Name, Resolve, Resolving};

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("its address is link-local, and Weir dials none such: give the broker's own address")]
pub(crate) struct LinkLocal;

pub(crate) fn check(address: IpAddr) -> Result<(), LinkLocal> {
    let is_link_local = match address.to_canonical() {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    };
    if is_link_local { Err(LinkLocal) } else { Ok(()) }
}

fn allowed(found: impl IntoIterator<Item = SocketAddr>) -> Result<Vec<SocketAddr>, LinkLocal> {
    found.into_iter().map(|address| check(address.ip()).map(|()| address)).collect()
}

/// The very addresses that were checked are dialled, so a name cannot lead elsewhere in between.
pub(crate) async fn resolve(host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
    allowed(tokio::net::lookup_host((host, port)).await?).map_err(io::Error::other)
}

/// The HTTP client asks it for a name, and never for an address that is written out.
pub(crate) struct Resolver;

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move { Ok(Box::new(resolve(name.as_str(), 0).await?.into_iter()) as _) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_form_of_a_link_local_address_is_allowed() {
        let found =
            |hosts: &[&str]| allowed(hosts.iter().map(|host| SocketAddr::new(host.parse().unwrap(), 80)));
        for host in ["169.254.0.7", "::ffff:169.254.0.7", "fe80::7", "febf::7"] {
            assert_eq!(found(&["10.0.0.7", host]), Err(LinkLocal), "{host}");
        }
        assert_eq!(found(&["127.0.0.1", "169.253.0.7", "fd00::7", "::1"]).unwrap().len(), 4);
    }
}
