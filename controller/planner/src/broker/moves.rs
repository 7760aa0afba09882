//! Reading and moving a consumer name's offsets for a reset. Each error is the cause, with its remedy.

use weir_shared::reset::Target;

use super::{
    WritableBroker,
    current::CurrentNodes,
    offsets::{self, Resolved, all_of},
};

/// The offsets to store, by the majority's word.
pub(crate) async fn targets<B: WritableBroker>(
    broker: &B,
    name: &str,
    streams: &[&str],
    target: Target,
) -> Result<Vec<Resolved>, String> {
    let mut nodes = CurrentNodes::confirmed(broker, streams).await?;
    all_of(streams, offsets::resolve(&mut nodes, name, streams, target).await?)
}

/// The same for a dry run. It stores nothing to hear the majority, and counts the messages.
pub(crate) async fn preview<B: WritableBroker>(
    broker: &B,
    name: &str,
    streams: &[&str],
    target: Target,
) -> Result<Vec<Resolved>, String> {
    let mut nodes = CurrentNodes::unconfirmed(broker, streams).await?;
    let mut moves = all_of(streams, offsets::resolve(&mut nodes, name, streams, target).await?)?;
    offsets::count(broker, &mut nodes, streams, &mut moves).await?;
    Ok(moves)
}

/// The stored offsets, by the majority's word.
pub(crate) async fn stored<B: WritableBroker>(
    broker: &B,
    name: &str,
    streams: &[&str],
) -> Result<Vec<Option<u64>>, String> {
    let mut nodes = CurrentNodes::confirmed(broker, streams).await?;
    all_of(streams, offsets::stored(&mut nodes, name, streams).await?)
}

pub(crate) async fn store<B: WritableBroker>(
    broker: &B,
    name: &str,
    offsets: &[(String, u64)],
) -> Result<(), String> {
    let mut streams = Vec::new();
    for (stream, _) in offsets {
        streams.push(stream.as_str());
    }
    let mut nodes = CurrentNodes::confirmed(broker, &streams).await?;
    offsets::place(broker, &mut nodes, name, offsets).await
}
