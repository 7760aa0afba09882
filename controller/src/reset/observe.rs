//! Answers the questions of a reset's plan.

use weir_planner::{
    consumer::input::Snapshot,
    reset::{self, Answers, Question},
};
use weir_shared::object::ObjectKey;

use crate::{consumer::Observer, monitor::Vhost, runtime::errors::StepError};

pub(crate) async fn answer(
    observer: &Observer,
    consumer: &ObjectKey,
    question: Question,
    answers: &mut Answers,
) -> Result<(), StepError> {
    match question {
        Question::Consumer => {
            let read = observer.read(consumer, None).await;
            answers.consumer =
                Some(read.map_err(|error| StepError::new("read the consumer and its pods", error))?);
        }
        Question::Broker(question, partitions) => {
            let source = Source::of(observer, answers.consumer.as_ref().and_then(Option::as_ref));
            reset::ask(source.get(), question, &partitions, answers).await;
        }
    }
    Ok(())
}

/// A consumer's vhost, and its name there.
pub(crate) struct Source(Option<(Vhost, String)>);

impl Source {
    pub(crate) fn of(observer: &Observer, snapshot: Option<&Snapshot>) -> Self {
        let subject = snapshot.and_then(Snapshot::subject);
        Self(subject.and_then(|subject| Some((observer.monitors.source(&subject.stream)?, subject.name))))
    }

    pub(crate) fn get(&self) -> Result<(&Vhost, &str), String> {
        let found = self.0.as_ref().map(|(vhost, name)| (vhost, name.as_str()));
        found.ok_or_else(|| "the SuperStream has yet to reach its broker: see its status".to_owned())
    }
}
