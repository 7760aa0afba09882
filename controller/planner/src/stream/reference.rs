//! A changed reference, or a new address behind the same one, must lead to the broker that holds the messages.

use weir_shared::{
    fault::{some_of, word},
    management::Error,
    stream::{Stream, SuperStreamStatus},
};

use super::{inputs::Observed, recheck::Look};

/// Whether the partitions were confirmed through another reference, or at another address than that of this digest.
pub(crate) fn has_changed(stream: &Stream, status: &SuperStreamStatus, address: &str) -> bool {
    former(stream, status).is_some() || status.address_digest.as_ref().is_some_and(|former| former != address)
}

/// A broker that lacks the vhost lacks the partitions, which after a change of reference is the news.
pub(crate) fn with_missing_vhost(
    stream: &Stream,
    status: &SuperStreamStatus,
    address: String,
    look: Look,
) -> Look {
    match look {
        Err(Error::NotFound) if has_changed(stream, status, &address) => {
            Ok(Observed { address, ..Observed::default() })
        }
        look => look,
    }
}

fn former<'a>(stream: &Stream, status: &'a SuperStreamStatus) -> Option<&'a str> {
    status.confirmed_through.as_deref().filter(|former| *former != stream.broker.to_string())
}

pub(crate) fn check(stream: &Stream, status: &SuperStreamStatus, observed: &Observed) -> Result<(), String> {
    let missing = status.partitions.iter().filter(|name| !observed.queues.contains_key(*name));
    let missing = some_of(missing.map(|name| word(name)));
    if missing.is_empty() || !has_changed(stream, status, &observed.address) {
        return Ok(());
    }
    let way_back = match former(stream, status) {
        Some(former) => format!("set rabbitmqClusterReference back to {former}"),
        None => "set the address in it back".to_owned(),
    };
    Err(format!(
        "the broker of {} lacks {missing}, so it is not the one that holds the messages: {way_back}, or to another way \
         to that broker. To begin anew on this broker, delete the SuperStream and apply it again",
        stream.broker
    ))
}
