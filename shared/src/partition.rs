//! What a broker says of a partition. The broker's client gives these, and the planner judges them.

use std::{fmt, net::IpAddr};

use jiff::Timestamp;

/// Where the chunks of a stream begin, as one node has it. A stored offset takes up a chunk too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    pub first: u64,
    /// The last chunk that the stream's majority is known to have.
    pub committed: u64,
    /// The last chunk that this node has. It may lie before `committed`, or after it.
    pub last: u64,
}

impl Extent {
    /// The last chunk that this node can deliver.
    pub fn readable(self) -> u64 {
        self.committed.min(self.last)
    }

    /// Whether the node has every committed chunk, and no other.
    pub fn is_level(self) -> bool {
        self.committed == self.last
    }
}

/// Where to look for one chunk of messages.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Peek {
    /// The first that reaches this offset. It may begin earlier.
    Offset(u64),
    /// The same, but a chunk of stored offsets will do too.
    AnyChunk(u64),
    /// The broker walks back over every stored offset that follows the last message, which can take seconds.
    Last,
    /// The first that was written at or after this time.
    Time(Timestamp),
}

/// The first and the last offset of a chunk.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chunk {
    pub first: u64,
    pub last: u64,
    /// By the clock of the stream's leader.
    pub written_at: Timestamp,
}

/// Why one partition cannot be asked about. It says nothing of the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refusal {
    Missing,
    Forbidden,
    Down,
    NoReplica,
    /// The node lacks something that the stream is known to have had.
    Behind,
    NoMajority,
    NotStored,
    Other(u16),
}

impl Refusal {
    /// Whether another node might answer.
    pub fn is_of_one_node(self) -> bool {
        matches!(self, Self::Down | Self::NoReplica | Self::Behind | Self::NoMajority)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Missing => "it does not exist",
            Self::Forbidden => "the user lacks read permission on it",
            Self::Down => "it is down, or the node that answers is cut off from its leader",
            Self::NoReplica => {
                "the address leads to no node that has a replica of it: turn session affinity off, or add a replica"
            }
            Self::Behind => "the node that answers has yet to catch up",
            Self::NoMajority => "the node that answers is cut off from the majority, or has yet to catch up",
            Self::NotStored => {
                "the broker silently refuses to store an offset; before RabbitMQ 3.13, its user needs write permission"
            }
            Self::Other(code) => return write!(f, "the broker answers with code {code}"),
        })
    }
}

impl std::error::Error for Refusal {}

/// One row of the broker's list of subscriptions, over either protocol.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub stream: String,
    /// The broker fills this in, and `peer`, up to five seconds late.
    pub connection: Option<String>,
    /// Tells the subscriptions of one connection apart.
    pub id: String,
    pub name: Option<String>,
    pub peer: Option<IpAddr>,
    pub is_active: bool,
    pub lag: Option<u64>,
    pub has_filter: bool,
}
