//! Which partition takes the letters.
//!
//! A pod is told its name when it is made. So the name is recorded before the first such pod starts, and then stays for as
//! long as a spec names that SuperStream, whatever becomes of it.

use std::sync::Arc;

use weir_shared::{
    condition::Why,
    consumer::{DeadLetterStream, PodTemplate},
    fault::word,
    naming::redrive_name,
    object::ObjectKey,
    reason::Reason,
    stream::Topology,
};

use crate::{
    consumer::{checkpoint::Checkpoint, input::Snapshot},
    monitor::target::Subject,
};

#[derive(Default)]
pub(crate) struct Destinations {
    /// Those that are known.
    pub records: Vec<DeadLetterStream>,
    /// What is wrong with that of the newest spec.
    pub trouble: Option<Why>,
}

impl Destinations {
    pub(crate) fn review(snapshot: &Snapshot, recorded: &[DeadLetterStream]) -> Self {
        let mut found = Self::default();
        for name in snapshot.letter_stream_names() {
            let known =
                recorded.iter().find(|record| record.super_stream == name).map(|it| it.partition.clone());
            let usable = first_partition(snapshot, name, known.as_deref());
            if snapshot.spec.as_ref().is_ok_and(|newest| newest.dead_letter_stream() == Some(name)) {
                found.trouble = usable.clone().err();
            }
            let record = |partition| DeadLetterStream { super_stream: name.to_owned(), partition };
            found.records.extend(known.or(usable.ok()).map(record));
        }
        found
    }

    pub(crate) fn partition_of(&self, super_stream: &str) -> Option<&str> {
        Some(&self.records.iter().find(|record| record.super_stream == super_stream)?.partition)
    }

    /// Whether such a pod could be told where to write, or need not be.
    pub(crate) fn allow(&self, pod: &PodTemplate) -> bool {
        let name = pod.delivery.and_then(|delivery| delivery.dead_letter_stream());
        name.is_none_or(|name| self.partition_of(name).is_some())
    }
}

fn first_partition(snapshot: &Snapshot, name: &str, known: Option<&str>) -> Result<String, Why> {
    let effect =
        if known.is_some() { "its letters are not counted" } else { "no pod of the newest spec starts" };
    let why = |reason, problem: &str| {
        Why::new(
            reason,
            format!("SuperStream {name}, which deadLetter names, {problem}; until then {effect}"),
        )
    };
    let unusable = |problem: &str| why(Reason::DeadLetterStreamUnusable, problem);
    // A new one may simply have been applied after its consumer.
    let lacking =
        if known.is_some() { Reason::DeadLetterStreamUnusable } else { Reason::WaitingForDeadLetterStream };

    let stream =
        snapshot.letters.streams.get(name).ok_or_else(|| why(lacking, "does not exist: create it"))?;
    let partition = stream.topology.as_ref().and_then(|topology| Some((topology, topology.partition(0)?)));
    let ((topology, partition), Ok(source)) = (
        partition.ok_or_else(|| why(lacking, "has yet to confirm its partitions: see its status"))?,
        &snapshot.topology,
    ) else {
        return Err(why(lacking, "cannot be checked without the stream that is read: see to that"));
    };
    if stream.has_other_address {
        return Err(unusable(
            "is on another broker than the stream that is read, or reaches it by another address: give both the same",
        ));
    }
    if topology.vhost != source.vhost {
        let vhosts = (word(&topology.vhost), word(&source.vhost));
        return Err(unusable(&format!("is in vhost {}: create it anew in {}", vhosts.0, vhosts.1)));
    }
    if source.partitions().any(|own| own == partition) {
        return Err(unusable("is the stream that is read, on the broker: name another"));
    }
    if let Some(rival) = &stream.serves {
        return Err(unusable(&format!(
            "serves SuperStreamConsumer {rival}: give each consumer name one of its own"
        )));
    }
    match known.filter(|known| *known != partition) {
        Some(known) => Err(unusable(&format!(
            "no longer begins with {}, which the pods write to: create it as it was, or name another SuperStream",
            word(known)
        ))),
        None => Ok(partition),
    }
}

fn of_snapshot(snapshot: &Snapshot) -> Destinations {
    Destinations::review(snapshot, &Checkpoint::read(snapshot).decided.letter_streams)
}

/// The partition that a pod writes to whose spec names this SuperStream.
pub fn partition_for(snapshot: &Snapshot, super_stream: &str) -> Option<String> {
    of_snapshot(snapshot).partition_of(super_stream).map(str::to_owned)
}

/// What the monitor of letters knows the consumer by. To it, the letters that wait are the backlog of a redrive.
pub fn subject(snapshot: &Snapshot) -> Option<Subject> {
    let consumer = snapshot.spec.as_ref().ok()?;
    let name = consumer.dead_letter_stream().filter(|_| of_snapshot(snapshot).trouble.is_none())?;
    let whole = snapshot.letters.streams.get(name)?.topology.as_deref()?;
    let first = Topology { routing_keys: whole.routing_keys.get(..1)?.to_vec(), ..whole.clone() };
    Some(Subject {
        consumer: snapshot.key.clone(),
        uid: snapshot.uid.clone(),
        name: redrive_name(&consumer.consumer_name),
        stream: ObjectKey::new(&snapshot.key.namespace, name),
        topology: Arc::new(first),
    })
}
