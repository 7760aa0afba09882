//! What a broker says of its readers.

use std::{collections::HashMap, net::IpAddr, sync::Arc};

use jiff::Timestamp;

/// The latest word from one vhost.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Reading {
    #[default]
    Pending,
    /// With the cause and the remedy.
    Failed(String),
    Taken {
        by_stream: Arc<HashMap<String, Vec<Subscription>>>,
        /// No stage requeues for this moment, as the next reading nearly always comes first. Whoever takes
        /// the readings wakes the consumers if it does not.
        stale_at: Timestamp,
    },
}

impl Reading {
    /// Whether replacing `previous` with this reading may change a plan.
    pub fn is_news(&self, previous: &Self, now: Timestamp) -> bool {
        match (previous, self) {
            (Self::Taken { by_stream: old, stale_at }, Self::Taken { by_stream: new, .. }) => {
                old != new || *stale_at <= now
            }
            _ => previous != self,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Subscription {
    pub name: Option<String>,
    pub peer: Option<IpAddr>,
    pub is_active: bool,
    pub lag: Option<u64>,
    pub has_filter: bool,
    pub first_seen: Timestamp,
    /// Whether it was there at our first look, so that its age is unknown.
    pub predates_us: bool,
}

impl Subscription {
    /// The broker shows nothing of a reader that speaks AMQP 1.0.
    pub(crate) fn is_anonymous(&self) -> bool {
        self.name.is_none() && self.peer.is_none() && self.lag.is_none()
    }
}
