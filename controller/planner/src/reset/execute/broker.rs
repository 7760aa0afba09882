//! A reset's calls to the broker. Each error is the cause, with its remedy.

use crate::{
    broker::{WritableBroker, moves},
    reset::context::{Answers, BrokerQuestion, Subscriber},
};

/// The consumer's vhost and its name there, or why it has none.
pub(super) type Source<B> = Result<(B, String), String>;

/// Puts the answer into `answers`.
pub(super) async fn ask<B: WritableBroker>(
    source: &Source<B>,
    question: BrokerQuestion,
    partitions: &[String],
    answers: &mut Answers,
) {
    let (broker, name) = match source {
        Ok(source) => source,
        Err(cause) => return answers.fail(question, cause),
    };
    let streams = &Vec::from_iter(partitions.iter().map(String::as_str));
    match question {
        BrokerQuestion::Subscribers => answers.subscribers = Some(subscribers(broker, name, streams).await),
        BrokerQuestion::Targets(to) => {
            answers.targets = Some(moves::targets(broker, name, streams, to).await)
        }
        BrokerQuestion::Preview(to) => {
            answers.targets = Some(moves::preview(broker, name, streams, to).await)
        }
        BrokerQuestion::Offsets => answers.offsets = Some(moves::stored(broker, name, streams).await),
    }
}

pub(super) async fn store<B: WritableBroker>(
    source: &Source<B>,
    offsets: &[(String, u64)],
) -> Result<(), String> {
    let (broker, name) = source.as_ref()?;
    moves::store(broker, name, offsets).await
}

async fn subscribers<B: WritableBroker>(
    broker: &B,
    name: &str,
    streams: &[&str],
) -> Result<Vec<Subscriber>, String> {
    let mut names_on_streams = Vec::new();
    for stream in streams {
        names_on_streams.push((name, *stream));
    }
    let rows = broker.subscriptions(&names_on_streams).await?;
    let named = rows.into_iter().filter(|row| row.name.as_deref() == Some(name));
    Ok(named.map(|row| Subscriber { partition: row.stream, peer: row.peer }).collect())
}
