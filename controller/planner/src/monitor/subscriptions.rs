//! Dates the subscriptions, which tells an old pod's from its successor's.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use weir_shared::partition::Row;

use super::view::Subscription;

/// Every subscription to some streams.
pub(super) struct List {
    pub streams: HashSet<String>,
    pub rows: Vec<Row>,
    /// When each connection was made, by its name, if [`History::needs_times`].
    pub times: HashMap<String, Timestamp>,
}

/// What the last list had.
#[derive(Default)]
pub(super) struct History {
    streams: HashSet<String>,
    dates: HashMap<Identity, Dates>,
}

/// The same for as long as a subscription lasts, except that its connection gets a name.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Identity {
    stream: String,
    name: Option<String>,
    id: String,
    connection: Option<String>,
}

#[derive(Clone, Copy)]
struct Dates {
    first_seen: Timestamp,
    earliest: Option<Timestamp>,
}

impl History {
    /// Whether some row is of a stream that the last list left out, so that only its connection tells its age.
    pub(super) fn needs_times(&self, rows: &[Row]) -> bool {
        rows.iter().any(|row| !self.streams.contains(&row.stream))
    }

    /// Gives them by stream.
    pub(super) fn date(&mut self, list: List, now: Timestamp) -> HashMap<String, Vec<Subscription>> {
        let List { streams, rows, times } = list;
        let before = std::mem::replace(self, Self { streams, dates: HashMap::new() });
        let mut by_stream = HashMap::<_, Vec<_>>::new();
        for Row { stream, connection, id, name, peer, is_active, lag, has_filter } in rows {
            let identity = Identity { stream: stream.clone(), name: name.clone(), id, connection };
            let dates = before.dates_of(&identity, &times, now);
            self.dates.insert(identity, dates);
            let Dates { first_seen, earliest } = dates;
            let subscription = Subscription { name, peer, is_active, lag, has_filter, first_seen, earliest };
            by_stream.entry(stream).or_default().push(subscription);
        }
        by_stream
    }

    fn dates_of(&self, identity: &Identity, times: &HashMap<String, Timestamp>, now: Timestamp) -> Dates {
        if let Some(known) = self.dates.get(identity) {
            return *known;
        }
        // It may be one that was listed before its connection had a name, or that one's successor.
        let earliest = match self.dates.get(&Identity { connection: None, ..identity.clone() }) {
            Some(unnamed) => unnamed.earliest,
            None if self.streams.contains(&identity.stream) => Some(now),
            None => identity.connection.as_ref().and_then(|name| times.get(name)).copied(),
        };
        Dates { first_seen: now, earliest }
    }
}
