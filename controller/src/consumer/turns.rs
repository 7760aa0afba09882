//! The consumers of one name on one stream take turns, so that each pass sees the pods that the last one has started.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;
use weir_shared::object::ObjectKey;

type Turn = tokio::sync::Mutex<()>;

#[derive(Default)]
pub(super) struct Turns(Mutex<HashMap<ObjectKey, Weak<Turn>>>);

impl Turns {
    pub(super) async fn take(&self, reader_key: &ObjectKey) -> OwnedMutexGuard<()> {
        let turn = {
            let mut turns = self.0.lock();
            turns.retain(|_, turn| turn.strong_count() > 0);
            let turn = turns.get(reader_key).and_then(Weak::upgrade).unwrap_or_default();
            turns.insert(reader_key.clone(), Arc::downgrade(&turn));
            turn
        };
        turn.lock_owned().await
    }
}
