//! What a vhost holds, and what each of the broker's nodes shows of it.

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use weir_shared::management::{Binding, Exchange, Nodes, Policy, Queue};

use crate::stream::write::Write;

pub(super) const NODES: [&str; 3] = ["rabbit@a", "rabbit@b", "rabbit@c"];
/// The node that can be wrong.
pub(super) const LAST_NODE: usize = 2;

#[derive(Clone, Default)]
pub(super) struct Vhost {
    pub exchanges: BTreeMap<String, Exchange>,
    pub streams: BTreeMap<String, Stream>,
    /// From the super stream's exchange.
    pub bindings: Vec<Binding>,
    pub policies: BTreeMap<String, Policy>,
}

#[derive(Clone)]
pub(super) struct Stream {
    pub queue: Queue,
    pub messages: u64,
    /// By the world's counter.
    pub made_at: u64,
}

#[derive(Default)]
pub(super) struct Broker {
    pub truth: Vhost,
    pub wrong: Option<WrongNode>,
}

pub(super) enum WrongNode {
    /// It answers from its own old copy, and takes no write.
    CutOff(Vhost),
    /// It sees the others, and has yet to learn of the streams of these names.
    Rejoined(Vec<String>),
}

impl Broker {
    pub(super) fn is_cut_off(&self, node: usize) -> bool {
        node == LAST_NODE && matches!(self.wrong, Some(WrongNode::CutOff(_)))
    }

    pub(super) fn vhost_on(&self, node: usize) -> &Vhost {
        match &self.wrong {
            Some(WrongNode::CutOff(copy)) if node == LAST_NODE => copy,
            _ => &self.truth,
        }
    }

    pub(super) fn queues_on(&self, node: usize) -> Vec<Queue> {
        let vhost = self.vhost_on(node);
        let shown = |stream: &Stream| {
            let queue = vhost.with_policy(&stream.queue);
            match &self.wrong {
                Some(WrongNode::Rejoined(lacking)) if node == LAST_NODE && lacking.contains(&queue.name) => {
                    None
                }
                _ if self.is_cut_off(node) => Some(Queue {
                    state: Some("down".to_owned()),
                    members: Vec::new(),
                    online: Vec::new(),
                    ..queue
                }),
                _ => Some(queue),
            }
        };
        vhost.streams.values().filter_map(shown).collect()
    }

    pub(super) fn nodes_on(&self, node: usize) -> Nodes {
        let is_seen = |other: &usize| self.is_cut_off(node) == self.is_cut_off(*other);
        let running = (0..NODES.len()).filter(is_seen).map(|other| NODES[other].to_owned());
        Nodes { running: running.collect(), members: NODES.map(str::to_owned).into() }
    }
}

impl Vhost {
    /// As RabbitMQ does, it lets a second declaration succeed and keeps the first.
    pub(super) fn take(&mut self, exchange: &str, write: &Write, id: u64) {
        match write.clone() {
            Write::DeclareExchange { arguments } => self.declare_exchange(exchange, arguments),
            Write::Claim { name, arguments } => self.declare_exchange(&name, arguments),
            Write::DeclareStream { name, arguments } => {
                let members = Vec::from(NODES.map(str::to_owned));
                let queue = Queue {
                    name: name.clone(),
                    r#type: "stream".to_owned(),
                    arguments: table(arguments),
                    online: members.clone(),
                    members,
                    ..Queue::default()
                };
                self.streams.entry(name).or_insert(Stream { queue, messages: 0, made_at: id });
            }
            Write::Bind { stream, key, arguments } => {
                let binding = Binding {
                    destination: stream,
                    destination_type: "queue".to_owned(),
                    routing_key: key,
                    arguments: table(arguments),
                };
                let is_same = |other: &Binding| {
                    (&other.destination, &other.arguments) == (&binding.destination, &binding.arguments)
                };
                if !self.bindings.iter().any(is_same) {
                    self.bindings.push(binding);
                }
            }
            Write::Unbind { stream, .. } => self.bindings.retain(|binding| binding.destination != stream),
            Write::PutPolicy(policy) => drop(self.policies.insert(policy.name.clone(), policy)),
            Write::DeletePolicy(name) => drop(self.policies.remove(&name)),
            Write::DeleteExchange => {
                self.exchanges.remove(exchange);
                self.bindings.clear();
            }
            Write::DeleteStream(name) | Write::DeleteDeadStream(name) => {
                self.streams.remove(&name);
                self.bindings.retain(|binding| binding.destination != name);
            }
        }
    }

    fn declare_exchange(&mut self, name: &str, arguments: Value) {
        let exchange = Exchange { r#type: "direct".to_owned(), durable: true, arguments: table(arguments) };
        self.exchanges.entry(name.to_owned()).or_insert(exchange);
    }

    pub(super) fn with_policy(&self, queue: &Queue) -> Queue {
        // Weir's patterns list the endings of the names.
        let applies = |policy: &&Policy| {
            policy.pattern.split([':', '|', ')']).any(|ending| queue.name == format!("s-{ending}"))
        };
        let policy = self.policies.values().find(applies);
        Queue {
            policy: policy.map(|policy| policy.name.clone()),
            effective_policy_definition: policy.map(|policy| policy.definition.clone()).unwrap_or_default(),
            ..queue.clone()
        }
    }

    /// The partitions as a client lists them, each with its position.
    pub(super) fn partitions(&self) -> BTreeMap<u64, &str> {
        let position = |binding: &Binding| binding.arguments["x-stream-partition-order"].as_u64().unwrap();
        self.bindings.iter().map(|binding| (position(binding), binding.destination.as_str())).collect()
    }
}

fn table(arguments: Value) -> Map<String, Value> {
    serde_json::from_value(arguments).unwrap()
}
