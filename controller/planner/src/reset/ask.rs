//! A reset's calls to the broker. Each error is the cause, with its remedy.

use weir_shared::reset::Target;

use super::inputs::{Answers, BrokerQuestion, Subscriber};
use crate::broker::{
    WritableBroker,
    current::CurrentNodes,
    offsets::{self, Resolved, all_of},
};

/// Puts the answer into `answers`. `source` is the consumer's broker and its name there, or why it has none.
pub async fn ask<B: WritableBroker>(
    source: Result<(&B, &str), String>,
    question: BrokerQuestion,
    partitions: &[String],
    answers: &mut Answers,
) {
    let streams = &Vec::from_iter(partitions.iter().map(String::as_str));
    match question {
        BrokerQuestion::Subscribers => answers.subscribers = Some(subscribers(source, streams).await),
        BrokerQuestion::Targets(target) => answers.targets = Some(targets(source, streams, target).await),
        BrokerQuestion::Preview(target) => answers.targets = Some(preview(source, streams, target).await),
        BrokerQuestion::Offsets => answers.offsets = Some(stored(source, streams).await),
    }
}

pub async fn store<B: WritableBroker>(
    source: Result<(&B, &str), String>,
    offsets: &[(String, u64)],
) -> Result<(), String> {
    let (broker, name) = source?;
    let mut streams = Vec::new();
    for (stream, _) in offsets {
        streams.push(stream.as_str());
    }
    let mut nodes = CurrentNodes::confirmed(broker, &streams).await?;
    offsets::place(broker, &mut nodes, name, offsets).await
}

async fn subscribers<B: WritableBroker>(
    source: Result<(&B, &str), String>,
    streams: &[&str],
) -> Result<Vec<Subscriber>, String> {
    let (broker, name) = source?;
    let mut names_on_streams = Vec::new();
    for stream in streams {
        names_on_streams.push((name, *stream));
    }
    let rows = broker.subscriptions(&names_on_streams).await?;
    let named = rows.into_iter().filter(|row| row.name.as_deref() == Some(name));
    Ok(named.map(|row| Subscriber { partition: row.stream, peer: row.peer }).collect())
}

async fn targets<B: WritableBroker>(
    source: Result<(&B, &str), String>,
    streams: &[&str],
    target: Target,
) -> Result<Vec<Resolved>, String> {
    let (broker, name) = source?;
    let mut nodes = CurrentNodes::confirmed(broker, streams).await?;
    all_of(streams, offsets::resolve(&mut nodes, name, streams, target).await?)
}

async fn preview<B: WritableBroker>(
    source: Result<(&B, &str), String>,
    streams: &[&str],
    target: Target,
) -> Result<Vec<Resolved>, String> {
    let (broker, name) = source?;
    let mut nodes = CurrentNodes::unconfirmed(broker, streams).await?;
    let mut moves = all_of(streams, offsets::resolve(&mut nodes, name, streams, target).await?)?;
    offsets::count(broker, &mut nodes, streams, &mut moves).await?;
    Ok(moves)
}

async fn stored<B: WritableBroker>(
    source: Result<(&B, &str), String>,
    streams: &[&str],
) -> Result<Vec<Option<u64>>, String> {
    let (broker, name) = source?;
    let mut nodes = CurrentNodes::confirmed(broker, streams).await?;
    all_of(streams, offsets::stored(&mut nodes, name, streams).await?)
}
