//! What is asked of a broker. Reading and writing are two traits, so that a poll cannot write.
//!
//! Each `String` error is the cause with its remedy.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use weir_shared::partition::{Chunk, Extent, Peek, Refusal, Row};

/// How often the address is dialled for a node that can answer. Of three nodes picked at random, a given one would be
/// missed once in 130 times.
pub const MAX_NODES: usize = 12;

/// Each answer is in the place of its question. After an error the node is of no further use.
pub type Answers<T> = Result<Vec<Result<T, Refusal>>, String>;

/// A connection to the stream port of one node.
pub trait Node {
    /// What each name has stored on its stream.
    fn offsets(&mut self, names_on_streams: &[(&str, &str)]) -> impl Future<Output = Answers<Option<u64>>>;

    /// An empty stream has none.
    fn extents(&mut self, streams: &[&str]) -> impl Future<Output = Answers<Option<Extent>>>;

    /// Finds only what is committed, and what this node has.
    fn peek(&mut self, peeks: &[(&str, Peek)]) -> impl Future<Output = Answers<Option<Chunk>>>;
}

pub trait Broker {
    type Node: Node;

    fn now(&self) -> Timestamp;

    fn sleep(&self, span: SignedDuration) -> impl Future<Output = ()>;

    /// Connects to whichever node the address leads to.
    fn dial(&self) -> impl Future<Output = Result<Self::Node, String>>;

    /// Every subscription to these streams, under any name. It costs least while each has one under the name beside it.
    fn subscriptions(
        &self,
        names_on_streams: &[(&str, &str)],
    ) -> impl Future<Output = Result<Vec<Row>, String>>;

    /// When each connection to the stream port was made, by its name. The broker's clock tells that.
    fn connection_times(&self) -> impl Future<Output = Result<HashMap<String, Timestamp>, String>>;

    /// The offset of every name on the stream. A broker that is too old to list them gives none.
    fn all_offsets(&self, stream: &str) -> impl Future<Output = Result<HashMap<String, u64>, String>>;

    /// Whether it is known to be too old to tell a stream's extent.
    fn is_too_old(&self) -> impl Future<Output = bool>;
}

pub trait WritableBroker: Broker {
    /// Sends each name's offset for its stream, in order. Only a later question shows whether it was taken.
    fn store(
        &self,
        node: &mut Self::Node,
        offsets: &[(&str, &str, u64)],
    ) -> impl Future<Output = Result<(), String>>;

    /// Joins a group of single active consumers for a moment. Tells whether one is active afterwards; nothing, if the
    /// group cannot be joined on this node.
    fn nudge(
        &self,
        node: &mut Self::Node,
        super_stream: &str,
        name_on_stream: (&str, &str),
        subscriptions: usize,
    ) -> impl Future<Output = Result<Option<bool>, String>>;
}
