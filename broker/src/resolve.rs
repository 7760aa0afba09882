//! From a SuperStream's reference to a way into its broker.

use kube::Client;
use weir_shared::{object::ObjectKey, stream::BrokerReference};

use crate::{
    client::{Broker, ConnectionPools},
    cluster,
    connection::{Connection, Endpoint, StreamPort, parse_uri},
    keys::Keys,
    lookup::{Secret, Unresolved, fetch_allowed},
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
            (from_secret(&secret.into_keys(), address)?, None)
        }
    };
    pool.broker(connection, facts)
        .map_err(|problem| Unresolved::unusable(format!("{reference} cannot be used: {problem}")))
}

fn from_secret(keys: &Keys, address: &ObjectKey) -> Result<Connection, Unresolved> {
    let url = parse_uri(&keys.text("uri")?)
        .map_err(|problem| Unresolved::unusable(format!("the uri in Secret {address} {problem}")))?;
    let endpoint = Endpoint {
        authority: keys.bytes("ca.crt"),
        identity: keys.optional_identity()?,
        ..Endpoint::at(url)
    };
    Ok(keys.connection(endpoint, keys.stream_uri().unwrap_or(StreamPort::OfListener))?)
}
