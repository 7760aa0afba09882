//! The broker's side of each connection, and its choice of the single active consumer.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use fastrand::Rng;
use weir_broker::stream::{Command, Notice, Position};
use weir_shared::partition::Extent;

use super::{
    agenda::{Agenda, Happening},
    log::Log,
    tally::Tally,
};

/// The broker closes a connection that leaves an update unanswered for this long.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) struct Connection {
    is_active: bool,
    credit: u32,
    /// The offset to send from, once a reader has begun.
    cursor: Option<u64>,
    /// Each with whether it told of a standby, and when.
    unanswered: BTreeMap<u32, (bool, Instant)>,
    /// When the last notice will arrive. None overtakes another.
    last_arrival: Instant,
    /// Its node has yet to catch up, for so many more looks.
    pub looks_behind: u32,
    /// Its node's copy of the next chunk is damaged.
    pub is_damaged: bool,
    /// Its node is cut off for good, and this was committed by then.
    pub cut_off_at: Option<Option<u64>>,
}

#[derive(Default)]
pub(super) struct Broker {
    pub log: Log,
    pub connections: BTreeMap<usize, Connection>,
    pub is_single_active: bool,
    /// The partition's index, by which the active member is chosen.
    pub index: usize,
    pub refuses_stores: bool,
    pub last_letter: Option<u64>,
    pub max_latency_millis: u64,
    /// In the order of joining.
    members: Vec<usize>,
    /// The member whose answer the next activation waits for.
    stepping_down: Option<usize>,
    updates: u32,
}

/// What the broker acts on.
pub(super) struct Surroundings<'a> {
    pub agenda: &'a mut Agenda,
    pub rng: &'a mut Rng,
    pub tally: &'a mut Tally,
}

impl Broker {
    pub(super) fn open(&mut self, connection: usize, now: Instant) -> &mut Connection {
        self.connections.entry(connection).or_insert(Connection {
            is_active: false,
            credit: 0,
            cursor: None,
            unanswered: BTreeMap::new(),
            last_arrival: now,
            looks_behind: 0,
            is_damaged: false,
            cut_off_at: None,
        })
    }

    pub(super) fn close(&mut self, around: &mut Surroundings, connection: usize) {
        self.connections.remove(&connection);
        self.members.retain(|member| *member != connection);
        self.stepping_down.take_if(|member| *member == connection);
        self.choose(around);
    }

    pub(super) fn take(&mut self, around: &mut Surroundings, id: usize, command: Command) {
        let Some(connection) = self.connections.get_mut(&id) else { return };
        match command {
            Command::Locate => {
                let mut extent = self.log.extent();
                if connection.looks_behind > 0 {
                    connection.looks_behind -= 1;
                    extent = extent.map(|extent| Extent {
                        last: extent.first,
                        committed: extent.last + 1,
                        ..extent
                    });
                }
                self.tell(around, id, Notice::Located(Position { stored: self.log.stored, extent }));
            }
            Command::FindCommitted => {
                if connection.cut_off_at.is_some() {
                    around.tally.count("a look at a node that is cut off");
                }
                let committed = connection.cut_off_at.unwrap_or(self.committed());
                self.tell(around, id, Notice::Committed(committed));
            }
            Command::Subscribe { .. } if self.is_single_active => self.members.push(id),
            Command::Subscribe { from } => connection.cursor = Some(self.log.clamp(from)),
            Command::Credit(chunks) => {
                connection.credit += u32::from(chunks);
                assert!(connection.credit <= 16, "it has asked for {} chunks", connection.credit);
            }
            Command::Store(_) if self.refuses_stores => around.tally.count("a refused store"),
            Command::Store(offset) => self.log.store(offset),
            Command::StoreLastLetter(offset) => self.last_letter = Some(offset),
            Command::ReadBack => self.tell(around, id, Notice::Stored(self.log.stored)),
            Command::Answer { id: update, from } => {
                let (was_for_standby, _) = connection.unanswered.remove(&update).expect("it was not asked");
                if connection.is_active {
                    connection.cursor = Some(self.log.clamp(from));
                    if was_for_standby {
                        around.tally.count("an answer that was meant for a standby and began a reader");
                    }
                } else if was_for_standby && self.stepping_down.take_if(|member| *member == id).is_some() {
                    around.tally.count("a handover");
                }
            }
        }
        self.choose(around);
        self.deliver(around);
    }

    fn choose(&mut self, around: &mut Surroundings) {
        let Some(chosen) = self.index.checked_rem(self.members.len()).map(|index| self.members[index]) else {
            return;
        };
        match self.active() {
            Some(active) if active == chosen => {}
            Some(active) => {
                self.stepping_down = Some(active);
                self.update(around, active, false);
            }
            // A member that is chosen again is not waited for.
            None if self.stepping_down.is_none_or(|member| member == chosen) => {
                self.stepping_down = None;
                self.update(around, chosen, true);
            }
            None => {}
        }
    }

    pub(super) fn committed(&self) -> Option<u64> {
        self.log.extent().map(|extent| extent.committed)
    }

    pub(super) fn active(&self) -> Option<usize> {
        self.members.iter().copied().find(|member| self.connections[member].is_active)
    }

    pub(super) fn update(&mut self, around: &mut Surroundings, id: usize, is_active: bool) {
        let connection = self.connections.get_mut(&id).unwrap();
        self.updates += 1;
        connection.is_active = is_active;
        connection.cursor.take_if(|_| !is_active);
        connection.unanswered.insert(self.updates, (!is_active, around.agenda.now));
        self.tell(around, id, Notice::Update { id: self.updates, is_active });
    }

    /// Sends what each reader has credit for.
    pub(super) fn deliver(&mut self, around: &mut Surroundings) {
        for id in Vec::from_iter(self.connections.keys().copied()) {
            while let Some(connection) =
                self.connections.get_mut(&id).filter(|it| it.credit > 0 && it.cut_off_at.is_none())
                && let Some(mut chunk) =
                    connection.cursor.and_then(|cursor| self.log.chunk_from(cursor)).cloned()
            {
                connection.credit -= 1;
                connection.cursor = Some(chunk.first + u64::from(chunk.count));
                chunk.checksum ^= u32::from(std::mem::take(&mut connection.is_damaged));
                self.tell(around, id, Notice::Delivered(chunk));
            }
        }
    }

    /// The connections on which an update has gone unanswered for too long.
    pub(super) fn overdue(&self, now: Instant) -> impl Iterator<Item = usize> {
        let is_overdue =
            move |it: &Connection| it.unanswered.values().any(|(_, at)| now > *at + ANSWER_TIMEOUT);
        self.connections.iter().filter(move |(_, connection)| is_overdue(connection)).map(|(id, _)| *id)
    }

    fn tell(&mut self, around: &mut Surroundings, id: usize, notice: Notice) {
        let latency = Duration::from_millis(around.rng.u64(1..=self.max_latency_millis));
        let connection = self.connections.get_mut(&id).unwrap();
        connection.last_arrival = connection.last_arrival.max(around.agenda.now + latency);
        around.agenda.at(connection.last_arrival, Happening::ReachesSidecar { connection: id, notice });
    }
}
