//! From a SuperStream's reference to a way into its broker.

use kube::Client;
use weir_shared::stream::BrokerReference;

use crate::{
    client::{Broker, Pool},
    cluster,
    connection::{Endpoint, parse_uri},
    lookup::{Keys, Secret, Unresolved, check_allowed, fetch},
};

/// Reads the reference anew each time, so that changed credentials need no restart.
pub async fn resolve(
    kubernetes: &Client,
    pool: &Pool,
    reference: &BrokerReference,
    from: &str,
) -> Result<Broker, Unresolved> {
    let (connection, facts) = match reference {
        BrokerReference::Cluster(address) => {
            let (connection, facts) = cluster::connection(kubernetes, address, from).await?;
            (connection, Some(facts))
        }
        BrokerReference::Secret(address) => {
            let secret: Secret =
                fetch(kubernetes, address, "create it, with the keys uri, username and password").await?;
            check_allowed(reference, &secret.metadata, from)?;
            let keys = Keys::of(secret);
            let url = parse_uri(&keys.text("uri")?)
                .map_err(|problem| Unresolved::unusable(format!("the uri in Secret {address} {problem}")))?;
            (keys.connection(Endpoint { url, address: None, authority: keys.bytes("ca.crt") })?, None)
        }
    };
    pool.broker(connection, facts)
        .map_err(|problem| Unresolved::unusable(format!("{reference} cannot be used: {problem}")))
}
