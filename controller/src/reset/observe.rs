//! Answers the questions of a reset's plan.

use weir_broker::{
    Broker,
    stream::{Error, Probe, all_of},
};
use weir_planner::{
    reset::{Answers, Question},
    snapshot::Snapshot,
};
use weir_shared::object::Address;

use crate::{
    consumer::Observer,
    readers::{self, Interest},
    runtime::errors::StepError,
};

pub(crate) async fn answer(
    observer: &Observer,
    consumer: &Address,
    question: Question,
    answers: &mut Answers,
) -> Result<(), StepError> {
    let source = Source::of(observer, answers.consumer.as_ref().and_then(Option::as_ref));
    match question {
        Question::Consumer => {
            let read = observer.read(consumer, None).await;
            answers.consumer =
                Some(read.map_err(|error| StepError::new("read the consumer and its pods", error))?);
        }
        Question::Subscribers(partitions) => {
            let asked = async {
                let Source { broker, interest } = source?;
                readers::subscribers(&broker, &interest, &partitions).await
            };
            answers.subscribers = Some(asked.await);
        }
        Question::Targets(partitions, target) => {
            let asked = async {
                let source = source?;
                let mut probe = source.connect().await?;
                let resolved = readers::resolve(&mut probe, source.name(), &partitions, target).await;
                finish(probe, resolved.and_then(|resolved| all_of(&partitions, resolved))).await
            };
            answers.targets = Some(asked.await);
        }
        Question::Offsets(partitions) => {
            let asked = async {
                let source = source?;
                let mut probe = source.connect().await?;
                let offsets = probe.stored_offsets(source.name(), &partitions).await;
                finish(probe, offsets.and_then(|offsets| all_of(&partitions, offsets))).await
            };
            answers.offsets = Some(asked.await);
        }
    }
    Ok(())
}

/// A consumer's broker, and its name there. Each error is the cause, with its remedy.
pub(crate) struct Source {
    broker: Broker,
    interest: Interest,
}

impl Source {
    pub(crate) fn of(observer: &Observer, snapshot: Option<&Snapshot>) -> Result<Self, String> {
        let found = snapshot.and_then(Interest::of).and_then(|interest| {
            let (broker, _) = observer.poller.source(&interest.stream)?;
            Some(Self { broker, interest })
        });
        found.ok_or_else(|| "the SuperStream has yet to reach its broker: see its status".to_owned())
    }

    pub(crate) fn name(&self) -> &str {
        &self.interest.consumer_name
    }

    pub(crate) async fn connect(&self) -> Result<Probe<'_>, String> {
        Probe::connect(&self.broker, &self.interest.topology.vhost)
            .await
            .map_err(|error| readers::explain(&error))
    }
}

pub(crate) async fn finish<T>(probe: Probe<'_>, result: Result<T, Error>) -> Result<T, String> {
    let value = result.map_err(|error| readers::explain(&error))?;
    probe.close().await;
    Ok(value)
}
