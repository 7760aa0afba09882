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

impl Identity {
    fn of(Row { stream, name, id, connection, .. }: &Row) -> Self {
        Self { stream: stream.clone(), name: name.clone(), id: id.clone(), connection: connection.clone() }
    }

    fn unnamed(&self) -> Self {
        Self { connection: None, ..self.clone() }
    }
}

#[derive(Clone, Copy)]
struct Dates {
    first_seen: Timestamp,
    earliest: Option<Timestamp>,
}

impl History {
    /// Whether only its connection tells some row's age: the last list left out its stream, or had no name for the connection.
    pub(super) fn needs_times(&self, rows: &[Row]) -> bool {
        let may_be_newly_named = |identity: Identity| {
            !self.dates.contains_key(&identity) && self.dates.contains_key(&identity.unnamed())
        };
        rows.iter().any(|row| !self.streams.contains(&row.stream) || may_be_newly_named(Identity::of(row)))
    }

    /// Gives them by stream.
    pub(super) fn date(&mut self, list: List, now: Timestamp) -> HashMap<String, Vec<Subscription>> {
        let List { streams, rows, times } = list;
        let before = std::mem::replace(self, Self { streams, dates: HashMap::new() });
        let mut by_stream = HashMap::<_, Vec<_>>::new();
        for row in rows {
            let identity = Identity::of(&row);
            let Row { stream, name, peer, is_active, lag, has_filter, .. } = row;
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
        let connected_at = identity.connection.as_ref().and_then(|name| times.get(name)).copied();
        let earliest = match self.dates.get(&identity.unnamed()) {
            // It may be the one that was listed before its connection had a name, or another pod's that came later.
            Some(unnamed) => unnamed.earliest.max(connected_at),
            None if self.streams.contains(&identity.stream) => Some(now),
            None => connected_at,
        };
        Dates { first_seen: now, earliest }
    }
}
