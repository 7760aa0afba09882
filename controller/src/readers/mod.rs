//! What the brokers see of their readers. It is polled apart from reconciling, which only ever reads the
//! latest result, so a slow broker delays no pod.

mod poll;
mod poller;

use std::{collections::HashMap, net::IpAddr, sync::Arc};

use jiff::Timestamp;
pub(crate) use poller::{Interest, Poller};

/// The latest word from one vhost.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Reading {
    #[default]
    Pending,
    /// With the cause and the remedy.
    Failed(String),
    Taken {
        by_stream: Arc<HashMap<String, Vec<Subscription>>>,
        stale_at: Timestamp,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Subscription {
    pub name: Option<String>,
    pub peer: Option<IpAddr>,
    pub is_active: bool,
    pub lag: Option<u64>,
    pub first_seen: Timestamp,
    /// Whether it was there at our first look, so that its age is unknown.
    pub predates_us: bool,
}
