//! From a SuperStream's reference to a way into its broker.

use kube::Client;
use weir_shared::{object::ObjectKey, stream::BrokerReference};

use crate::{
    client::{Broker, ConnectionPools},
    cluster,
    connection::{Connection, Endpoint, StreamPort, parse_uri},
    lookup::{Keys, Secret, Unresolved, fetch_allowed},
};

/// Reads the reference anew each time, so that changed credentials need no restart.
pub async fn resolve(
    kubernetes: &Client,
    pool: &ConnectionPools,
    reference: &BrokerReference,
    from: &str,
) -> Result<Broker, Unresolved> {
    let (connection, facts) = match reference {
        BrokerReference::Cluster(address) => {
            let (connection, facts) = cluster::connection(kubernetes, address, from).await?;
            (connection, Some(facts))
        }
        BrokerReference::Secret(address) => {
            let remedy = "create it, with the keys uri, username and password";
            let secret: Secret = fetch_allowed(kubernetes, address, from, remedy).await?;
            (from_secret(&Keys::of(secret), address)?, None)
        }
    };
    pool.broker(connection, facts)
        .map_err(|problem| Unresolved::unusable(format!("{reference} cannot be used: {problem}")))
}

fn from_secret(keys: &Keys, address: &ObjectKey) -> Result<Connection, Unresolved> {
    let url = parse_uri(&keys.text("uri")?)
        .map_err(|problem| Unresolved::unusable(format!("the uri in Secret {address} {problem}")))?;
    // A Secret may hold the broker's own tls.crt, which is no client certificate. Only the key tells of one.
    let identity = keys.bytes("tls.key").map(|_| keys.identity()).transpose()?;
    let stream_port = match keys.text("streamUri") {
        Ok(uri) => StreamPort::parse(&uri, &format!("the streamUri in Secret {address}")),
        Err(_) => StreamPort::OfListener,
    };
    keys.connection(Endpoint { authority: keys.bytes("ca.crt"), identity, ..Endpoint::at(url) }, stream_port)
}
