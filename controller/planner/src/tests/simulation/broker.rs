//! The simulated broker, as one tenant's monitor and resets see it.
//!
//! Every message is a chunk of its own, and a store takes up no offset. So the store by which Weir confirms a node is
//! written together with a message.

use std::{cell::RefCell, collections::HashMap};

use jiff::{SignedDuration, Timestamp};
use weir_shared::{
    naming::{OWN_NAMES, RESERVING_NAME},
    partition::{Chunk, Extent, Peek, Row},
};

use super::world::World;
use crate::broker::{Answers, Broker, Node, WritableBroker};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Caller {
    /// It reaches only sound nodes, as the promises are checked against what the last poll could know.
    Poll,
    Chore,
    Reset,
}

pub(crate) struct Vhost<'w> {
    pub world: RefCell<&'w mut World>,
    pub tenant: usize,
    pub caller: Caller,
}

pub(crate) struct Connection<'v, 'w> {
    vhost: &'v Vhost<'w>,
    /// It leads to a leader that takes stores, reads them back, and commits nothing.
    is_cut_off: bool,
    uncommitted: u64,
}

impl Vhost<'_> {
    fn answer(&self) -> Result<(), String> {
        if self.world.borrow().is_broker_silent { Err("silent".to_owned()) } else { Ok(()) }
    }

    fn meets_a_fault(&self, once_in: u8) -> bool {
        let mut world = self.world.borrow_mut();
        self.caller != Caller::Poll && world.has_faults && world.rng.u8(..once_in) == 0
    }

    fn check_start(&self, partition: &String) {
        let world = &mut **self.world.borrow_mut();
        let tenant = &world.tenants[self.tenant];
        // A Balanced pod tells only by a hash what it reads, and that says nothing once the stream is made anew.
        let all = Vec::from_iter(tenant.monitor.subject.iter().flat_map(|it| it.topology.partitions()));
        let is_remade = tenant.is_balanced() && tenant.pods.iter().any(|it| !all.starts_with(&it.partitions));
        let is_excused = tenant.disturbed_at > tenant.monitor.planned_at || is_remade;
        assert!(
            is_excused || !tenant.is_read(partition),
            "seed {}: a start was stored under a pod",
            world.seed
        );
        assert!(!tenant.stored.contains_key(partition), "seed {}: a start replaced an offset", world.seed);
        world.tally.count("start stored", true);
    }
}

impl<'v, 'w> Broker for &'v Vhost<'w> {
    type Node = Connection<'v, 'w>;

    fn now(&self) -> Timestamp {
        self.world.borrow().now
    }

    async fn sleep(&self, _: SignedDuration) {}

    async fn dial(&self) -> Result<Self::Node, String> {
        self.answer()?;
        Ok(Connection { vhost: self, is_cut_off: self.meets_a_fault(6), uncommitted: 0 })
    }

    async fn subscriptions(&self, names_on_streams: &[(&str, &str)]) -> Result<Vec<Row>, String> {
        if !self.world.borrow().is_only_port_silent() {
            self.answer()?;
        }
        let world = self.world.borrow();
        let (tenant, mut rows) = (&world.tenants[self.tenant], Vec::new());
        for running in tenant.lingering.iter().chain(&tenant.pods) {
            let Some(subscribed_at) = running.subscribed_at else { continue };
            let is_wanted = |partition: &&String| names_on_streams.iter().any(|(_, it)| it == partition);
            rows.extend(running.partitions.iter().filter(is_wanted).map(|partition| Row {
                stream: partition.clone(),
                connection: Some(running.pod.uid.clone()),
                id: subscribed_at.as_second().to_string(),
                name: Some(tenant.consumer().consumer_name.clone()),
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

    async fn names_with_offsets(&self, _: &str) -> Result<Vec<String>, String> {
        self.answer().map(|()| Vec::new())
    }
}

impl WritableBroker for &Vhost<'_> {
    async fn store(&self, node: &mut Self::Node, offsets: &[(&str, &str, u64)]) -> Result<(), String> {
        let is_confirmation = offsets.iter().any(|(name, ..)| *name == RESERVING_NAME);
        // The node may be cut off just after it was confirmed.
        node.is_cut_off |= !is_confirmation && self.meets_a_fault(3);
        for (name, partition, offset) in offsets {
            let (key, is_own) = (((*name).to_owned(), (*partition).to_owned()), name.starts_with(OWN_NAMES));
            if !is_own && self.caller == Caller::Chore {
                self.check_start(&key.1);
            }
            let world = &mut **self.world.borrow_mut();
            world.tally.count("store on a node that is cut off", node.is_cut_off && !is_own);
            let tenant = &mut world.tenants[self.tenant];
            match (node.is_cut_off, is_own) {
                (true, _) => tenant.history.doomed_stores.insert(key, *offset),
                (false, true) => tenant.history.own_stores.insert(key, *offset),
                (false, false) => tenant.stored.insert(key.1, *offset),
            };
        }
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

impl Node for Connection<'_, '_> {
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
