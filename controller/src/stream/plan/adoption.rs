//! Whose a super stream is. Weir marks each part that it makes, and takes over any other only under `adopt`.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::Timestamp;
use serde_json::{Map, Value};
use weir_shared::{
    condition::Why,
    fault::{some_of, word},
    naming::{OWNER_ARGUMENT, is_dns_label, is_dns_subdomain},
    object::Address,
    reason::Reason,
    stream::{Stream, SuperStreamStatus, Topology},
};

use super::observed::Observed;

/// The SuperStreams that may have a claim to one super stream.
#[derive(Debug)]
pub struct Claims {
    pub me: Claimant,
    /// Those whose status confirms a super stream of this name, in this vhost, on this broker.
    pub confirmed: Vec<Claimant>,
    /// The others whose marks are on its parts.
    pub marks: BTreeMap<Address, MarkOwner>,
}

/// Ordered from the oldest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Claimant {
    pub created_at: Option<Timestamp>,
    pub address: Address,
}

#[derive(Debug)]
pub enum MarkOwner {
    Gone,
    /// It may not be read, or its spec is invalid. It may well still want its parts.
    Unknown,
    Keeps(Topology),
}

/// Fails if another SuperStream has the better claim.
pub fn check_rivals(stream: &Stream, status: &SuperStreamStatus, claims: &Claims) -> Result<(), String> {
    let marked = claims.marks.iter().filter(|(_, owner)| match owner {
        MarkOwner::Gone => false,
        MarkOwner::Unknown => true,
        MarkOwner::Keeps(theirs) => overlap(&stream.topology, theirs),
    });
    let rivals = marked.map(|(address, _)| address).chain(earlier_adopter(stream, status, claims));
    match rivals.min() {
        None => Ok(()),
        Some(rival) => {
            let name = word(&stream.topology.name);
            Err(format!("a part of {name} belongs to SuperStream {rival}: use that one, or another name"))
        }
    }
}

/// Adoption leaves no mark, so two resources could adopt one super stream and fight over its retention.
/// The one that confirmed it first keeps it; if both have, the older.
fn earlier_adopter<'c>(
    stream: &Stream,
    status: &SuperStreamStatus,
    claims: &'c Claims,
) -> Option<&'c Address> {
    if !stream.adopt {
        return None;
    }
    let others = claims.confirmed.iter().filter(|other| other.address != claims.me.address);
    let oldest = others.min()?;
    let has_confirmed = !status.partitions.is_empty();
    if has_confirmed && claims.me < *oldest { None } else { Some(&oldest.address) }
}

/// `a` with the key `b-c` and `a-b` with the key `c` share a partition, though not a name.
fn overlap(ours: &Topology, theirs: &Topology) -> bool {
    let partitions: HashSet<String> = ours.partitions().collect();
    ours.vhost == theirs.vhost
        && (ours.name == theirs.name || theirs.partitions().any(|it| partitions.contains(&it)))
}

/// Fails if some part is not `owner`'s, and it was not told to adopt.
pub fn check_marks(owner: &Address, stream: &Stream, observed: &Observed) -> Result<(), Why<Reason>> {
    let unmarked = unmarked(owner, &stream.topology, observed);
    if stream.adopt || unmarked.is_empty() {
        return Ok(());
    }
    let message = format!(
        "{} already exists on the broker and was not made by this SuperStream: set adopt: true to take it over, \
         or create a SuperStream with another name",
        some_of(unmarked)
    );
    Err(Why::new(Reason::AlreadyExists, message))
}

fn mark(arguments: &Map<String, Value>) -> Option<Address> {
    let (namespace, name) = arguments.get(OWNER_ARGUMENT)?.as_str()?.split_once('/')?;
    (is_dns_label(namespace) && is_dns_subdomain(name)).then(|| Address::new(namespace, name))
}

/// The existing parts that lack `owner`'s mark, each with its kind.
pub(super) fn unmarked(owner: &Address, topology: &Topology, observed: &Observed) -> Vec<String> {
    let is_foreign = |arguments| mark(arguments).as_ref() != Some(owner);
    let exchange = observed.exchange.iter().filter(|exchange| is_foreign(&exchange.arguments));
    let queues = topology
        .partitions()
        .filter(|name| observed.queues.get(name).is_some_and(|it| is_foreign(&it.arguments)));
    let exchange = exchange.map(|_| format!("exchange {}", word(&topology.name)));
    exchange.chain(queues.map(|name| format!("stream {}", word(&name)))).collect()
}

/// The other resources whose marks are on the parts.
pub fn foreign_marks(owner: &Address, observed: &Observed) -> BTreeSet<Address> {
    let arguments = observed
        .exchange
        .iter()
        .map(|it| &it.arguments)
        .chain(observed.queues.values().map(|it| &it.arguments));
    arguments.filter_map(mark).filter(|mark| mark != owner).collect()
}
