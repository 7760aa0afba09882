//! Reading, finding and storing a name's offsets on many partitions at once.

use jiff::SignedDuration;
use weir_shared::{
    digest,
    fault::word,
    naming::OWN_NAMES,
    partition::{Peek, Refusal},
    reset::Target,
};

use super::{
    current::CurrentNodes,
    seek::{Found, Position, Seek},
    traits::{Answers, Broker, Node, WritableBroker},
};

/// Each costs a peek, which downloads it.
pub(crate) const MAX_CHUNKS_COUNTED: u16 = 8;
/// A preview of a thousand partitions must not take minutes.
const COUNTING_TIME: SignedDuration = SignedDuration::from_secs(10);

#[derive(Clone, Copy, Debug)]
pub struct Resolved {
    pub from: Option<u64>,
    pub to: Found,
    /// The messages between the two, if they were counted.
    pub messages: Option<u64>,
}

/// Whenever Weir stores under a consumer's name, it stores the same under this one. That tells later whether an offset
/// is the program's own.
pub(crate) fn witness_of(name: &str) -> String {
    format!("{OWN_NAMES}placed-{}", digest::of_texts([name]))
}

/// The answers, unless one of the streams was refused.
pub fn all_of<T>(streams: &[&str], answers: Vec<Result<T, Refusal>>) -> Result<Vec<T>, String> {
    let mut all = Vec::new();
    for (stream, answer) in streams.iter().zip(answers) {
        all.push(answer.map_err(|refusal| format!("{} cannot be asked: {refusal}", word(stream)))?);
    }
    Ok(all)
}

pub async fn stored(node: &mut impl Node, name: &str, streams: &[&str]) -> Answers<Option<u64>> {
    let mut names_on_streams = Vec::new();
    for stream in streams {
        names_on_streams.push((name, *stream));
    }
    node.offsets(&names_on_streams).await
}

/// The offsets come first, so that none seems to lie beyond an extent that is older than it.
pub async fn positions(node: &mut impl Node, name: &str, streams: &[&str]) -> Answers<Position> {
    let stored = stored(node, name, streams).await?;
    let extents = node.extents(streams).await?;
    let answers = stored.into_iter().zip(extents);
    Ok(answers.map(|(stored, extent)| Ok(Position { stored: stored?, extent: extent? })).collect())
}

/// Stores each offset under a consumer's name. Whether the majority has it shows on nodes that are confirmed afterwards.
pub async fn place<B: WritableBroker>(
    broker: &B,
    nodes: &mut CurrentNodes<B::Node>,
    name: &str,
    offsets: &[(String, u64)],
) -> Result<(), String> {
    let witness = witness_of(name);
    let (mut stores, mut streams) = (Vec::new(), Vec::new());
    for (stream, offset) in offsets {
        streams.push(stream.as_str());
        stores.extend([(witness.as_str(), stream.as_str(), *offset), (name, stream.as_str(), *offset)]);
    }
    nodes.store(broker, &stores).await?;
    // Once this is answered, the leader has written the stores, so no later confirmation can overtake them.
    stored(nodes, name, &streams).await.map(drop)
}

/// Peeks until the offset to store on each stream is found.
pub async fn resolve(
    node: &mut impl Node,
    name: &str,
    streams: &[&str],
    target: Target,
) -> Answers<Resolved> {
    let mut seeks = Vec::new();
    for position in positions(node, name, streams).await? {
        seeks.push(position.map(|position| Seek::new(target, position)));
    }
    loop {
        let (mut peeks, mut open) = (Vec::new(), Vec::new());
        for (stream, seek) in streams.iter().zip(&mut seeks) {
            if let Some(peek) = seek.ok().and_then(|seek| seek.next_peek()) {
                peeks.push((*stream, peek));
                open.push(seek);
            }
        }
        if peeks.is_empty() {
            break;
        }
        let chunks = node.peek(&peeks).await?;
        for (index, seek) in open.into_iter().enumerate() {
            let chunk = chunks.get(index).copied().unwrap_or(Err(Refusal::Down));
            *seek = seek.and_then(|seek| Ok(seek.after(chunk?)));
        }
    }
    let messages = if let Target::Skip(count) = target { Some(count.into()) } else { None };
    let resolved =
        |seek: Seek| Resolved { from: seek.stored(), to: seek.found().unwrap_or(Ok(None)), messages };
    Ok(seeks.into_iter().map(|seek| seek.map(resolved)).collect())
}

/// Counts the messages that each move would skip or repeat, where they lie in few chunks.
pub async fn count<B: Broker>(
    broker: &B,
    node: &mut impl Node,
    streams: &[&str],
    moves: &mut [Resolved],
) -> Result<(), String> {
    let began = broker.now();
    for (stream, resolved) in streams.iter().zip(moves) {
        if let Resolved { from: Some(from), to: Ok(Some(to)), messages: None } = *resolved
            && broker.now().duration_since(began) < COUNTING_TIME
        {
            resolved.messages =
                messages_within(node, stream, from.min(to).saturating_add(1), from.max(to)).await?;
        }
    }
    Ok(())
}

async fn messages_within(
    node: &mut impl Node,
    stream: &str,
    mut next: u64,
    last: u64,
) -> Result<Option<u64>, String> {
    let mut messages = 0_u64;
    for _ in 0..=MAX_CHUNKS_COUNTED {
        if next > last {
            return Ok(Some(messages));
        }
        match node.peek(&[(stream, Peek::Offset(next))]).await?.pop() {
            Some(Ok(Some(chunk))) if chunk.first <= last && chunk.last >= next => {
                messages = messages.saturating_add(chunk.last.min(last) - chunk.first.max(next) + 1);
                next = chunk.last.saturating_add(1);
            }
            Some(Ok(_)) => return Ok(Some(messages)),
            Some(Err(_)) | None => break,
        }
    }
    Ok(None)
}

/// The offset of each stream's last message. Its extent will not do: that may end in a store, which no reader reaches.
pub async fn last_messages<B: WritableBroker>(
    broker: &B,
    streams: &[&str],
) -> Result<Vec<Option<u64>>, String> {
    let mut nodes = CurrentNodes::confirmed(broker, streams).await?;
    let mut peeks = Vec::new();
    for stream in streams {
        peeks.push((*stream, Peek::Last));
    }
    let chunks = all_of(streams, nodes.peek(&peeks).await?)?;
    Ok(chunks.into_iter().map(|chunk| Some(chunk?.last)).collect())
}
