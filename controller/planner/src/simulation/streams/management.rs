//! The simulated management API. Any call may fail, and each may reach another node.

use std::{cell::RefCell, collections::HashSet, rc::Rc, time::Duration};

use weir_shared::management::{Binding, ClusterFacts, Error, Exchange, Nodes, Policy, Queue};

use super::{
    broker::{Broker, NODES},
    promises,
    script::SECRETS,
    world::World,
};
use crate::stream::{execute::ManagementApi, inputs::Publishers, reservation::ReserveError, write::Write};

const TIMED_OUT: Error = Error::TimedOut(Duration::from_secs(10));

/// Comes before each call. The world may go on, and a controller that has crashed gets no further.
pub(super) async fn begin_call(world: &RefCell<World>) {
    if world.borrow().is_crashed {
        std::future::pending::<()>().await;
    }
    world.borrow_mut().perhaps_play(60);
}

pub(super) struct Management {
    pub world: Rc<RefCell<World>>,
    pub secret: String,
    /// Present on a connection of its own.
    pub node: Option<usize>,
}

impl Management {
    fn broker(&self) -> usize {
        usize::from(self.secret == SECRETS[2])
    }

    async fn node(&self) -> Result<usize, Error> {
        begin_call(&self.world).await;
        let world = &mut *self.world.borrow_mut();
        if world.meets_fault(80) {
            return Err(if world.rng.bool() { TIMED_OUT } else { Error::Closed });
        }
        Ok(self.node.unwrap_or_else(|| world.rng.usize(..NODES.len())))
    }

    async fn read<T>(&self, answer: impl FnOnce(&Broker, usize) -> T) -> Result<T, Error> {
        let node = self.node().await?;
        Ok(answer(&self.world.borrow().brokers[self.broker()], node))
    }
}

impl ManagementApi for Management {
    const PARALLEL: usize = 3;

    fn address(&self) -> String {
        self.secret.clone()
    }

    fn cluster(&self) -> Option<ClusterFacts> {
        None
    }

    fn has_answered_within(&self, _: Duration) -> bool {
        true
    }

    fn reconnected(&self) -> Result<Self, Error> {
        let world = &mut *self.world.borrow_mut();
        world.connections += 1;
        Ok(Self {
            world: self.world.clone(),
            secret: self.secret.clone(),
            node: Some(world.connections % NODES.len()),
        })
    }

    async fn exchange(&self, name: &str) -> Result<Option<Exchange>, Error> {
        self.read(|broker, node| broker.vhost_on(node).exchanges.get(name).cloned()).await
    }

    async fn bindings_from(&self, _: &str) -> Result<Vec<Binding>, Error> {
        self.read(|broker, node| broker.vhost_on(node).bindings.clone()).await
    }

    async fn queues(&self, names: &HashSet<String>) -> Result<Vec<Queue>, Error> {
        let queues = self.read(Broker::queues_on).await?;
        Ok(queues.into_iter().filter(|queue| names.contains(&queue.name)).collect())
    }

    async fn policies(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Policy>, Error> {
        let policies = self.read(|broker, node| broker.vhost_on(node).policies.clone()).await?;
        Ok(policies.into_values().filter(|policy| is_wanted(&policy.name)).collect())
    }

    async fn operator_policies(&self) -> Result<Vec<Policy>, Error> {
        self.read(|_, _| Vec::new()).await
    }

    async fn nodes(&self) -> Result<Nodes, Error> {
        self.read(Broker::nodes_on).await
    }

    async fn publishers(&self, _: &HashSet<String>) -> Result<Publishers, Error> {
        self.read(|_, _| Publishers { shown: Vec::new(), are_all_shown: true }).await
    }

    async fn last_offsets(&self, streams: &[String]) -> Result<Vec<Option<u64>>, String> {
        let last = |broker: &Broker, name| broker.truth.streams.get(name)?.messages.checked_sub(1);
        let offsets = self.read(|broker, _| streams.iter().map(|name| last(broker, name)).collect()).await;
        offsets.map_err(|error| error.to_string())
    }

    async fn reserve(&self, _: &[String], _: Option<Duration>) -> Result<(), ReserveError> {
        let reached = self.node().await;
        let world = &mut *self.world.borrow_mut();
        // In some histories the stream port is closed for as long as there are faults.
        if reached.is_err() || (world.has_faults && world.seed.is_multiple_of(7)) {
            return Err(ReserveError { cause: "no answer".to_owned(), is_final: false });
        }
        world.note_write();
        Ok(())
    }

    async fn write(&self, exchange: &str, write: &Write) -> Result<(), Error> {
        let node = self.node().await;
        let world = &mut *self.world.borrow_mut();
        world.tried_writes += 1;
        let broker = &world.brokers[self.broker()];
        if broker.is_cut_off(node?) {
            return Err(TIMED_OUT);
        }
        if let Write::Bind { stream, .. } = write
            && !(broker.truth.streams.contains_key(stream) && broker.truth.exchanges.contains_key(exchange))
        {
            return Err(Error::NotFound);
        }
        world.tell(format_args!("{write} on {}", self.secret));
        promises::check_write(world, self.broker(), write);

        let id = world.next_id();
        let confirmed = world.resource.as_ref().map(|resource| resource["status"]["partitions"].clone());
        let confirmed: Vec<String> =
            confirmed.and_then(|names| serde_json::from_value(names).ok()).unwrap_or_default();
        let is_stillborn = world.meets_fault(12) && !confirmed.is_empty();
        let vhost = &mut world.brokers[self.broker()].truth;
        vhost.take(exchange, write, id);
        // Only a growth's new partition can be made again without a person.
        if let Write::DeclareStream { name, .. } = write
            && let Some(stream) = vhost.streams.get_mut(name)
            && is_stillborn
            && stream.made_at == id
            && !confirmed.contains(name)
        {
            stream.queue = Queue {
                state: Some("down".to_owned()),
                members: Vec::new(),
                online: Vec::new(),
                ..stream.queue.clone()
            };
        }
        world.note_write();
        if world.meets_fault(40) { Err(TIMED_OUT) } else { Ok(()) }
    }
}
