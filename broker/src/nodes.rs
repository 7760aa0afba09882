//! Which of a cluster's nodes run, as the node that answers sees it.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Map, Value};
use weir_shared::management::{Error, Nodes, lenient::table};

use crate::client::{Broker, CLUSTER_CALL_TIMEOUT};

#[derive(Deserialize)]
struct Node {
    name: String,
    running: bool,
}

#[derive(Deserialize)]
pub(crate) struct Vhost {
    name: String,
    #[serde(default, deserialize_with = "table")]
    cluster_state: Map<String, Value>,
}

impl Broker {
    pub async fn nodes(&self, vhost: &str) -> Result<Nodes, Error> {
        let query = "?disable_stats=true&columns=name,running";
        let nodes = match self.list(&["nodes"], query, CLUSTER_CALL_TIMEOUT, |_: &Node| true).await {
            Ok(nodes) => Ok(Nodes {
                running: nodes.iter().filter(|node| node.running).map(|node| node.name.clone()).collect(),
                members: nodes.into_iter().map(|node| node.name).collect(),
            }),
            Err(Error::Unauthorized(_)) => self.vhost(vhost).await.map(|vhost| {
                let states = vhost.into_iter().flat_map(|vhost| vhost.cluster_state);
                let running = states.filter(|(_, state)| state == "running").map(|(node, _)| node);
                Nodes { running: running.collect(), members: BTreeSet::new() }
            }),
            Err(error) => Err(error),
        };
        match nodes {
            // A proxy may pass only some routes, and no super stream needs these.
            Err(Error::NotFound | Error::NotABroker | Error::Failed(..)) => Ok(Nodes::default()),
            nodes => nodes,
        }
    }

    /// Only an administrator may ask for one vhost, but anyone may list their own.
    pub(crate) async fn vhost(&self, name: &str) -> Result<Option<Vhost>, Error> {
        let is_named = |vhost: &Vhost| vhost.name == name;
        Ok(self.list(&["vhosts"], "?disable_stats=true", CLUSTER_CALL_TIMEOUT, is_named).await?.pop())
    }
}
