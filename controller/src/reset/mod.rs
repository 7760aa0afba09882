//! The OffsetReset reconciler. A pass takes one step, which `weir_planner::reset` decides.

mod apply;
mod observe;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use weir_planner::reset::{self, Answers, Inputs, Object, Step};
use weir_shared::{
    object::{ObjectKey, Stored},
    reset::OffsetReset,
};

use crate::{
    consumer::{Consumers, stored_reset},
    metrics::Metrics,
    runtime::{
        backoff::Backoff,
        clock,
        errors::StepError,
        events::Recorder,
        queue::{Next, Reconciler, WorkQueue},
        unreadable,
    },
};

/// Nothing tells when a subscription ends or a store arrives, so the broker is asked again, soon at first.
const FIRST_RETRY: Duration = Duration::from_millis(50);

pub(crate) struct Resets {
    consumers: Arc<Consumers>,
    recorder: Recorder,
    queue: Arc<WorkQueue>,
}

#[derive(Default)]
pub(crate) struct State {
    backoff: Backoff,
    /// The reset that is storing, by its uid, and when this controller first saw that.
    storing: Option<(String, Instant)>,
    last_store: Option<Result<(), String>>,
}

impl State {
    fn tried_for(&mut self, uid: &str, is_storing: bool) -> Duration {
        let known = self.storing.take().filter(|(known, _)| known == uid);
        self.last_store.take_if(|_| known.is_none());
        self.storing = is_storing.then(|| known.unwrap_or_else(|| (uid.to_owned(), Instant::now())));
        self.storing.as_ref().map_or(Duration::ZERO, |(_, since)| since.elapsed())
    }
}

impl Resets {
    pub(crate) fn new(consumers: Arc<Consumers>, recorder: Recorder) -> Self {
        Self { consumers, recorder, queue: Arc::default() }
    }

    pub(crate) fn wake_those_of(&self, consumer: &ObjectKey) {
        for reset in reset::not_waiting(&self.consumers.observer().caches.resets.by_index(consumer)) {
            self.queue.wake(&ObjectKey::new(&consumer.namespace, &reset.name));
        }
    }

    /// Runs until it is dropped.
    pub(crate) async fn run(self: Arc<Self>, metrics: Arc<Metrics>) {
        let observer = self.consumers.observer();
        let watch = observer.caches.resets.watch(&observer.cluster, |key, old, new| {
            self.queue.wake(key);
            let standing = |reset: &Object| (reset.request(), reset.has_ended());
            if old.map(standing) != new.map(standing) {
                for consumer in old.into_iter().chain(new).filter_map(Object::consumer) {
                    let consumer = ObjectKey::new(&key.namespace, consumer);
                    self.consumers.wake(&consumer);
                    self.wake_those_of(&consumer);
                }
            }
        });
        let work = async {
            // A half-filled cache would not show that a consumer name is shared.
            observer.caches.listed().await;
            self.queue.clone().run(self.clone(), metrics).await;
        };
        tokio::join!(watch, work);
    }
}

impl Reconciler for Resets {
    const NAME: &'static str = "resets";
    const MAX_PASSES: Option<usize> = Some(4);
    type State = State;

    async fn reconcile(&self, key: &ObjectKey, state: &mut State) -> Result<Next, StepError> {
        let observer = self.consumers.observer();
        let Some(cached) = observer.caches.resets.get(key) else { return Ok(Next::Never) };
        let consumer = ObjectKey::new(&key.namespace, cached.consumer().unwrap_or_default());
        if waits_for_its_turn(&cached, &observer.caches.resets.by_index(&consumer)) {
            return Ok(Next::Within(observer.options.poll_interval));
        }
        let api = observer.cluster.api::<Stored<OffsetReset>>(&key.namespace);
        let stored = api.get_opt(&key.name).await.map_err(|error| StepError::new("read the reset", error))?;
        let Some(stored) = stored else { return Ok(Next::Never) };
        let object = stored_reset::read(&stored);
        let Some(status) = &object.status else {
            unreadable::report::<Stored<OffsetReset>>(&observer.cluster, &stored.metadata, &stored.status)
                .await?;
            return Ok(Next::Within(observer.options.resync));
        };
        let tried_for = state.tried_for(&object.uid, status.storing_since.is_some());

        let consumer = ObjectKey::new(&key.namespace, object.consumer().unwrap_or_default());
        let others = observer.caches.resets.by_index(&consumer);
        let mut answers = Answers::default();
        let step = loop {
            let now = clock::now();
            match reset::plan(&Inputs {
                now,
                reset: &object,
                status,
                others: &others,
                answers: &answers,
                tried_for,
                last_store: state.last_store.as_ref(),
            }) {
                Step::Ask(question) => observe::answer(observer, &consumer, question, &mut answers).await?,
                step => break step,
            }
        };
        let snapshot = answers.consumer.flatten();
        let is_first_store = state.last_store.is_none();
        apply::Apply { observer, recorder: &self.recorder, stored: &stored, consumer: &consumer, snapshot }
            .make(&step, &mut state.last_store)
            .await?;
        if matches!(step, Step::Report(..) | Step::Record(_)) {
            state.backoff.reset();
        }
        Ok(match step {
            Step::Store(_) if is_first_store => Next::Within(Duration::ZERO),
            Step::Rest | Step::Release(_) => Next::Never,
            _ => Next::Within(state.backoff.next(FIRST_RETRY, observer.options.poll_interval)),
        })
    }
}

/// Whether its status says so already. The cache can tell that, and spares a long line its calls.
fn waits_for_its_turn(reset: &Object, others: &[Arc<Object>]) -> bool {
    let Some(status) = &reset.status else { return false };
    let (now, answers) = (clock::now(), &Answers::default());
    let inputs = Inputs { now, reset, status, others, answers, tried_for: Duration::ZERO, last_store: None };
    reset::plan(&inputs) == Step::Wait
}
