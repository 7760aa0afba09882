//! Whether the partitions that exist run, and have their copies.

use weir_shared::{
    condition::Why,
    fault::{some_of, word},
    management::Queue,
    naming::check_stream_path,
    reason::Reason,
    stream::{Stream, Topology},
    text::shell_word,
};

use super::{
    adoption::mark,
    inputs::{Context, Observed},
    nodes::{Census, node_name},
    recheck::awaits_a_leader,
    topology::CLUSTER_SIZE_ARGUMENT,
    transient::{TransientError, TransientKind},
    write::Write,
};

/// RabbitMQ's own default is at least this, where there are as many nodes.
const USUAL_REPLICAS: usize = 3;

pub(crate) enum Cure {
    Wait(TransientError),
    /// These streams never started, and so hold nothing.
    Delete(Vec<Write>),
}

fn down(observed: &Observed, names: impl Iterator<Item = String>) -> Vec<&Queue> {
    names.filter_map(|name| observed.queues.get(&name)).filter(|queue| !queue.is_running()).collect()
}

/// A confirmed partition holds messages, so Weir only reports it.
pub(crate) fn confirmed_down(Context { stream, status, observed, .. }: Context) -> Option<TransientError> {
    let down = down(observed, status.partitions.iter().cloned());
    let why = explain(stream, &down, observed)?;
    let kind = if down.iter().all(|it| awaits_a_leader(it)) {
        TransientKind::Election
    } else {
        TransientKind::Lasting
    };
    Some(TransientError { kind, why })
}

/// The broker lists such a partition as running. Only an earlier version can have made one, and the others are kept as ever.
pub(crate) fn never_started(topology: &Topology) -> Option<Why> {
    let why = topology.partitions().find_map(|name| check_stream_path(&topology.vhost, &name).err())?;
    Some(Why::new(
        Reason::PartitionDown,
        format!("partition {why}: move to a new SuperStream with shorter names"),
    ))
}

/// Clients can publish to a stream that is not bound. So a new partition is made again only if it is certain never to
/// have run. The confirmed ones, which do run, show that the node knows the members of its streams.
pub(crate) fn new_ones_down(Context { me, stream, status, observed, .. }: Context) -> Option<Cure> {
    let down = down(observed, stream.topology.partitions().skip(status.partitions.len()));
    let why = explain(stream, &down, observed)?;
    let all_nodes_run = Census::of(observed).running > 0 && Census::of(observed).stopped.is_empty();
    let never_ran = |queue: &&&Queue| queue.members.is_empty() && mark(&queue.arguments).as_ref() == Some(me);
    let dead = down.iter().filter(never_ran).map(|queue| Write::DeleteDeadStream(queue.name.clone()));
    let dead: Vec<Write> = dead.collect();
    if all_nodes_run && !status.partitions.is_empty() && !dead.is_empty() {
        return Some(Cure::Delete(dead));
    }
    Some(Cure::Wait(TransientError { kind: TransientKind::Starting, why }))
}

fn explain(stream: &Stream, down: &[&Queue], observed: &Observed) -> Option<Why> {
    let first = down.first()?;
    let (names, census) = (some_of(down.iter().map(|queue| word(&queue.name))), Census::of(observed));
    let offline =
        some_of(first.members.iter().filter(|it| !first.online.contains(it)).map(|it| node_name(it)));
    let target = command_target(stream, first);
    let remedy = if !census.stopped.is_empty() {
        format!("start {}", census.stopped_names())
    } else if first.members.is_empty() {
        format!(
            "it has no members, as happens to a stream that is declared while most nodes are down. If nothing was ever \
             published to it, run `rabbitmqctl delete_queue {target}`, and Weir makes it again"
        )
    } else if !offline.is_empty() {
        format!("check {offline}, and `rabbitmq-streams stream_status {target}`")
    } else {
        format!("check `rabbitmq-streams stream_status {target}`, and the broker's log")
    };
    Some(Why::new(Reason::PartitionDown, format!("{names} does not run on the broker: {remedy}")))
}

/// How RabbitMQ's commands name this partition.
fn command_target(stream: &Stream, partition: &Queue) -> String {
    format!("--vhost {} {}", shell_word(&stream.topology.vhost), shell_word(&partition.name))
}

pub(crate) fn under_replicated(stream: &Stream, observed: &Observed) -> Option<Why> {
    let asked_of = |queue: &Queue| {
        let declared =
            queue.arguments.get(CLUSTER_SIZE_ARGUMENT).and_then(|size| size.as_u64()?.try_into().ok());
        let asked = declared.into_iter().chain(stream.initial_cluster_size.map(|size| size as usize)).min();
        asked.or(observed.cluster.map(|cluster| cluster.replicas.min(USUAL_REPLICAS))).unwrap_or(1)
    };
    let queues = stream.topology.partitions().filter_map(|name| observed.queues.get(&name));
    let short: Vec<&Queue> = queues.filter(|it| (1..asked_of(it)).contains(&it.members.len())).collect();
    let first = short.first()?;
    let message = format!(
        "{} has too few replicas. {} has {} of {}, on {}. For each partition and each node that it lacks, run \
         `rabbitmq-streams add_replica {} NODE`; or lower initialClusterSize",
        some_of(short.iter().map(|queue| word(&queue.name))),
        word(&first.name),
        first.members.len(),
        asked_of(first),
        some_of(first.members.iter().map(|node| node_name(node))),
        command_target(stream, first),
    );
    Some(Why::new(Reason::TooFewReplicas, message))
}
