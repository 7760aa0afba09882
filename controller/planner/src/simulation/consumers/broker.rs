//! The simulated broker, as one tenant's monitor and resets see it.
//!
//! Every message is a chunk of its own, and a store takes up no offset. So the store by which Weir confirms a node is
//! written together with a message.

use std::{cell::RefCell, collections::HashMap, future::poll_fn, rc::Rc, task::Poll};

use jiff::{SignedDuration, Timestamp};
use weir_shared::{
    naming::{OWN_NAMES, RESERVING_NAME},
    partition::{Chunk, Extent, Peek, Row},
};

use super::{names, resets, starts, world::World};
use crate::broker::{Answers, Broker, Node, WritableBroker};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Caller {
    /// It reaches only sound nodes, as the promises are checked against what the last poll could know.
    Poll,
    Chore,
    /// With the world's counter when its pass read the reset.
    Reset {
        read_at: u64,
    },
}

#[derive(Clone)]
pub(crate) struct Vhost {
    pub world: Rc<RefCell<World>>,
    pub tenant: usize,
    pub caller: Caller,
}

pub(crate) struct Connection {
    vhost: Vhost,
    /// It leads to a leader that takes stores, reads them back, and commits nothing.
    is_cut_off: bool,
    uncommitted: u64,
}

/// Lets the rest of the world go on.
pub(crate) async fn next_turn() {
    let mut has_waited = false;
    poll_fn(|_| if std::mem::replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending }).await;
}

impl Vhost {
    fn answer(&self) -> Result<(), String> {
        if self.world.borrow().is_broker_silent { Err("silent".to_owned()) } else { Ok(()) }
    }

    fn meets_a_fault(&self, once_in: u8) -> bool {
        let mut world = self.world.borrow_mut();
        self.caller != Caller::Poll && world.has_faults && world.rng.u8(..once_in) == 0
    }
}

impl Broker for Vhost {
    type Node = Connection;

    fn now(&self) -> Timestamp {
        self.world.borrow().now
    }

    async fn sleep(&self, _: SignedDuration) {}

    async fn dial(&self) -> Result<Self::Node, String> {
        self.answer()?;
        Ok(Connection { vhost: self.clone(), is_cut_off: self.meets_a_fault(6), uncommitted: 0 })
    }

    async fn subscriptions(&self, names_on_streams: &[(&str, &str)]) -> Result<Vec<Row>, String> {
        if !self.world.borrow().is_only_port_silent() {
            self.answer()?;
        }
        let world = self.world.borrow();
        let tenants = [self.tenant].into_iter().chain(world.namesake_of(self.tenant));
        let tenants = tenants.map(|index| &world.tenants[index]);
        let mut rows = Vec::new();
        for (tenant, running) in
            tenants.flat_map(|tenant| tenant.lingering.iter().chain(&tenant.pods).map(move |it| (tenant, it)))
        {
            let Some(subscribed_at) = running.subscribed_at else { continue };
            let is_wanted = |partition: &&String| names_on_streams.iter().any(|(_, it)| it == partition);
            rows.extend(running.partitions.iter().filter(is_wanted).map(|partition| Row {
                stream: partition.clone(),
                connection: Some(running.pod.uid.clone()),
                id: subscribed_at.as_second().to_string(),
                name: Some(running.name.clone()),
                peer: running.pod.addresses.first().copied(),
                is_active: tenant.active_reader(partition).is_some_and(|it| it.pod.uid == running.pod.uid),
                lag: Some(world.lag.get(partition).copied().unwrap_or(0)),
                has_filter: false,
            }));
        }
        Ok(rows)
    }

    async fn connection_times(&self) -> Result<HashMap<String, Timestamp>, String> {
        let tenant = &self.world.borrow().tenants[self.tenant];
        let all = tenant.lingering.iter().chain(&tenant.pods);
        Ok(all.filter_map(|running| Some((running.pod.uid.clone(), running.subscribed_at?))).collect())
    }

    /// A predecessor has handled every message.
    async fn all_offsets(&self, partition: &str) -> Result<HashMap<String, u64>, String> {
        self.answer()?;
        let world = self.world.borrow();
        let tenant = &world.tenants[self.tenant];
        let own =
            tenant.stored.get(partition).map(|offset| (tenant.consumer().consumer_name.clone(), *offset));
        Ok(tenant
            .history
            .predecessor
            .clone()
            .map(|name| (name, world.last_message))
            .into_iter()
            .chain(own)
            .collect())
    }

    async fn is_too_old(&self) -> bool {
        false
    }
}

impl WritableBroker for Vhost {
    async fn store(&self, node: &mut Self::Node, offsets: &[(&str, &str, u64)]) -> Result<(), String> {
        let is_confirmation = offsets.iter().any(|(name, ..)| *name == RESERVING_NAME);
        if !is_confirmation && matches!(self.caller, Caller::Reset { .. }) {
            next_turn().await;
        }
        // The node may be cut off just after it was confirmed.
        node.is_cut_off |= !is_confirmation && self.meets_a_fault(3);
        for (name, partition, offset) in offsets {
            let (key, is_own) = (((*name).to_owned(), (*partition).to_owned()), name.starts_with(OWN_NAMES));
            if !is_own && self.caller == Caller::Chore {
                let world = &mut *self.world.borrow_mut();
                let checked = starts::check_store(world, self.tenant, &key.1, *offset);
                checked.unwrap_or_else(|broken| {
                    panic!("seed {}: {broken}: {offset} on {partition}", world.seed)
                });
            }
            let world = &mut *self.world.borrow_mut();
            if let (Caller::Reset { read_at }, false) = (self.caller, is_own) {
                resets::check_store(world, self.tenant, &key.1, *offset, read_at);
            }
            world.tally.count("store on a node that is cut off", node.is_cut_off && !is_own);
            let tenant = &mut world.tenants[self.tenant];
            match (node.is_cut_off, is_own) {
                (true, _) => tenant.history.doomed_stores.insert(key, *offset),
                (false, true) => tenant.history.own_stores.insert(key, *offset),
                (false, false) => tenant.stored.insert(key.1, *offset),
            };
        }
        names::share_offsets(&mut self.world.borrow_mut(), self.tenant);
        node.uncommitted += u64::from(node.is_cut_off);
        self.world.borrow_mut().last_message += u64::from(is_confirmation && !node.is_cut_off);
        Ok(())
    }

    async fn nudge(
        &self,
        _: &mut Self::Node,
        _: &str,
        _: (&str, &str),
        _: usize,
    ) -> Result<Option<bool>, String> {
        Ok(Some(true))
    }
}

impl Node for Connection {
    async fn offsets(&mut self, names_on_streams: &[(&str, &str)]) -> Answers<Option<u64>> {
        let world = self.vhost.world.borrow();
        let tenant = &world.tenants[self.vhost.tenant];
        let stored = |&(name, partition): &(&str, &str)| {
            let key = || (name.to_owned(), partition.to_owned());
            let doomed = if self.is_cut_off { tenant.history.doomed_stores.get(&key()) } else { None };
            let committed = match name.starts_with(OWN_NAMES) {
                true => tenant.history.own_stores.get(&key()),
                false => tenant.stored.get(partition),
            };
            Ok(doomed.or(committed).copied())
        };
        Ok(names_on_streams.iter().map(stored).collect())
    }

    async fn extents(&mut self, streams: &[&str]) -> Answers<Option<Extent>> {
        let world = self.vhost.world.borrow();
        let (first, committed) = (world.growths.first_kept, world.last_message);
        Ok(vec![Ok(Some(Extent { first, committed, last: committed + self.uncommitted })); streams.len()])
    }

    async fn peek(&mut self, peeks: &[(&str, Peek)]) -> Answers<Option<Chunk>> {
        let world = self.vhost.world.borrow();
        let find = |(_, peek): &(&str, Peek)| {
            let (offset, written_at) = match *peek {
                Peek::Offset(offset) => (offset, Timestamp::UNIX_EPOCH),
                Peek::AnyChunk(offset) => (offset, world.now),
                Peek::Last | Peek::Time(_) => (world.last_message, Timestamp::UNIX_EPOCH),
            };
            let first = offset.max(world.first_message).max(world.growths.first_kept);
            Ok((first <= world.last_message).then_some(Chunk { first, last: first, written_at }))
        };
        Ok(peeks.iter().map(find).collect())
    }
}
