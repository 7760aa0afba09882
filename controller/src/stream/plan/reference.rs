//! A changed reference must lead to the broker that holds the messages.

use weir_shared::{
    fault::{some_of, word},
    stream::{Stream, SuperStreamStatus},
};

use super::inputs::Observed;

/// What to record in a status that was confirmed before references were recorded.
pub(crate) fn inherited(
    stream: &Stream,
    status: &SuperStreamStatus,
    generation: Option<i64>,
) -> Option<String> {
    if status.partitions.is_empty() || status.confirmed_through.is_some() {
        return None;
    }
    let is_unedited = status.observed_generation == generation;
    Some(if is_unedited { stream.broker.to_string() } else { "its earlier reference".to_owned() })
}

/// The reference through which the partitions were confirmed, if the spec now has another.
pub(crate) fn former<'a>(stream: &Stream, status: &'a SuperStreamStatus) -> Option<&'a str> {
    status.confirmed_through.as_deref().filter(|former| *former != stream.broker.to_string())
}

pub(crate) fn check(stream: &Stream, status: &SuperStreamStatus, observed: &Observed) -> Result<(), String> {
    let Some(former) = former(stream, status) else { return Ok(()) };
    let missing = status.partitions.iter().filter(|name| !observed.queues.contains_key(*name));
    match some_of(missing.map(|name| word(name))) {
        missing if missing.is_empty() => Ok(()),
        missing => Err(format!(
            "the broker of {} lacks {missing}, so it is not the one that holds the messages: set \
             rabbitmqClusterReference back to {former}, or to another way to that broker. To begin anew on this \
             broker, create another SuperStream",
            stream.broker
        )),
    }
}
