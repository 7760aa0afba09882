//! Making again what the broker had confirmed, and telling of it.

use weir_shared::{
    condition::{self, READY, Why},
    event::Event,
    fault::{some_of, word},
    object::Address,
    reason::Reason,
    stream::{SuperStreamStatus, Topology},
};

use super::{adoption::mark, inputs::Observed, write::Write};

/// Numbers a partition that Weir declares because it seems to have vanished. If it had not, it keeps the arguments
/// that it has. So finding the number proves the loss, even if the answer to the declaration never came.
pub(super) const RECREATION_ARGUMENT: &str = "x-weir-recreation";

pub(super) fn next_recreation(status: &SuperStreamStatus) -> i32 {
    status.recreations.unwrap_or(0).saturating_add(1)
}

/// What status must say before these writes are made, if they do more than build or grow.
pub(super) fn warning(status: &SuperStreamStatus, writes: &[Write]) -> Option<Why> {
    let is_ready = condition::is_true(&status.conditions, READY);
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

/// The partitions that were made again since status last counted.
pub(crate) fn loss(
    me: &Address,
    topology: &Topology,
    status: &SuperStreamStatus,
    observed: &Observed,
) -> Option<Loss> {
    let number_of = |name: &String| {
        let arguments = &observed.queues.get(name)?.arguments;
        let number = i32::try_from(arguments.get(RECREATION_ARGUMENT)?.as_i64()?).ok()?;
        (mark(arguments).as_ref() == Some(me) && Some(number) > status.recreations).then_some(number)
    };
    let number = topology.partitions().filter_map(|name| number_of(&name)).max()?;
    let lost =
        some_of(status.partitions.iter().filter(|name| number_of(name).is_some()).map(|name| word(name)));
    let message = format!(
        "{lost} had vanished from the broker and was made again, empty: its messages and stored offsets are gone"
    );
    let mut counted = SuperStreamStatus { recreations: Some(number), ..status.clone() };
    for (position, _) in status.partitions.iter().enumerate().filter(|(_, name)| number_of(name).is_some()) {
        counted.barriers.iter_mut().for_each(|barrier| barrier.forget(position));
    }
    Some(Loss {
        status: counted,
        event: (!lost.is_empty()).then(|| Event::warning(Reason::PartitionRecreated, message)),
    })
}
