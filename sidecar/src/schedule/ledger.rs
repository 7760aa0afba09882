//! What this process has done beyond the stored offset.
//!
//! After a lost connection or a handover, reading begins again at the stored offset, as only the broker knows whether
//! the partition is still the same one. The ledger then keeps the count of attempts, and spares the handler what it has
//! had, unless earlier messages may have come again since. Passing over the later ones would leave a key at an old value.

use std::{collections::BTreeMap, sync::Arc};

use crate::decode::chunk::{Message, Origin};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Record {
    Handled,
    Failed {
        attempts: u32,
    },
    /// It is to become a dead letter, for this reason.
    Condemned(Arc<str>),
    SetAside,
}

#[derive(Default)]
pub(super) struct Ledger {
    records: BTreeMap<u64, (Origin, Record)>,
    /// It knows nothing of the offsets before this.
    floor: u64,
}

impl Ledger {
    pub(super) fn get(&self, message: &Message) -> Option<Record> {
        let (origin, record) = self.records.get(&message.offset)?;
        (*origin == message.origin).then(|| record.clone())
    }

    pub(super) fn put(&mut self, message: &Message, record: Record) {
        self.records.insert(message.offset, (message.origin, record));
    }

    /// Moves the floor. If it moves down, what lay below it will be repeated.
    pub(super) fn begin_at(&mut self, offset: u64) {
        if offset < self.floor {
            self.forget_successes();
        }
        (self.records, self.floor) = (self.records.split_off(&offset), offset);
    }

    pub(super) fn forget_successes(&mut self) {
        self.records.retain(|_, (_, record)| *record != Record::Handled);
    }
}
