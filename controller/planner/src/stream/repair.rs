//! Making again what the broker had confirmed, and telling of it.

use weir_shared::{
    condition::Why,
    consumer::Numbers,
    event::Event,
    fault::{some_of, word},
    object::ObjectKey,
    reason::Reason,
    stream::{Stream, SuperStreamStatus, Topology},
};

use super::{adoption::mark, checkpoint, inputs::Observed, migrate, reference, write::Write};

/// Numbers a partition that Weir declares because it seems to have vanished. If it had not, it keeps the arguments
/// that it has. So finding the number proves the loss, even if the answer to the declaration never came.
pub(super) const RECREATION_ARGUMENT: &str = "x-weir-recreation";

pub(super) fn next_recreation(status: &SuperStreamStatus) -> i32 {
    status.recreations.unwrap_or(0).saturating_add(1)
}

/// What status must say before these writes are made, if they do more than build or grow.
pub(super) fn warning(status: &SuperStreamStatus, writes: &[Write]) -> Option<Why> {
    let is_ready = checkpoint::was_ready(status);
    let missing =
        || "a part of the super stream is missing from the broker; Weir is making it again".to_owned();
    let message = writes.iter().find_map(|write| match write {
        Write::DeleteDeadStream(name) => Some(format!("the new partition {} never started; Weir is making it again", word(name))),
        Write::Unbind { stream, .. } => Some(format!(
            "an application has bound {} a second time, so clients list it twice; Weir is removing its own binding. \
             Restart the producers that have started since",
            word(stream)
        )),
        Write::DeclareStream { name, .. } | Write::Bind { stream: name, .. } => {
            (is_ready && status.partitions.contains(name)).then(missing)
        }
        _ => is_ready.then(missing),
    });
    Some(Why::new(Reason::Repairing, message?))
}

#[derive(Debug, PartialEq)]
pub(crate) struct Loss {
    /// It counts the loss, so that it is told once, and has no barrier on what is gone.
    pub status: SuperStreamStatus,
    /// Absent for a resource that was restored without its status.
    pub event: Option<Event>,
}

/// The partitions that were made again since status last counted, by Weir or by anyone.
pub(crate) fn loss(
    me: &ObjectKey,
    stream: &Stream,
    status: &SuperStreamStatus,
    observed: &Observed,
) -> Option<Loss> {
    reference::check(stream, status, observed).ok()?;
    let number_of = |name: &String| {
        let arguments = &observed.queues.get(name)?.arguments;
        let number = i32::try_from(arguments.get(RECREATION_ARGUMENT)?.as_i64()?).ok()?;
        (mark(arguments).as_ref() == Some(me) && Some(number) > status.recreations).then_some(number)
    };
    // Behind another reference, a stream without the mark is not the same one made anew.
    let is_same_broker = !reference::has_changed(stream, status, &observed.address);
    let mut marked = migrate::marked_partitions(status);
    let mut lost = Vec::new();
    for (position, name) in (0..).zip(&status.partitions) {
        let is_unmarked = observed.queues.get(name).is_some_and(|queue| mark(&queue.arguments).is_none());
        if (is_same_broker && is_unmarked && marked.remove(&position)) || number_of(name).is_some() {
            lost.push((position, name));
        }
    }
    let own_number = stream.topology.partitions().filter_map(|name| number_of(&name)).max();
    let number = own_number.or((!lost.is_empty()).then(|| next_recreation(status)))?;

    let marked_partitions = Some(Numbers(marked));
    let mut counted = SuperStreamStatus { recreations: Some(number), marked_partitions, ..status.clone() };
    for (position, _) in &lost {
        counted.barriers.iter_mut().for_each(|barrier| barrier.forget(*position as usize));
    }
    let message = format!(
        "{} had vanished from the broker and was made again, empty: its messages and stored offsets are gone",
        some_of(lost.iter().map(|(_, name)| word(name)))
    );
    Some(Loss {
        status: counted,
        event: (!lost.is_empty()).then(|| Event::warning(Reason::PartitionRecreated, message)),
    })
}

/// The positions of the partitions that bear a mark.
pub(super) fn marked(topology: &Topology, observed: &Observed) -> Numbers {
    let is_marked =
        |name: &String| observed.queues.get(name).is_some_and(|queue| mark(&queue.arguments).is_some());
    Numbers((0..).zip(topology.partitions()).filter(|(_, name)| is_marked(name)).map(|(it, _)| it).collect())
}
