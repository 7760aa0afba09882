//! The loop of one pass.

use weir_shared::{event::Event, object::ObjectKey};

use super::{
    clock::{Clock, WakeUp},
    failure::{CallError, FailureStreak},
    reconciler::{Host, Next, Observation, Pace, Reconciler},
};

/// Runs the passes over the objects of one key, one after another.
#[derive(Default)]
pub struct Driver<R> {
    /// The object that the rest is about. Its successor of the same name starts afresh.
    uid: String,
    reconciler: R,
    failures: FailureStreak,
}

/// The next pass is due by `pace` or at `wake_up`, whichever comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sleep {
    pub pace: Pace,
    pub wake_up: WakeUp,
}

impl<R: Default> Driver<R> {
    #[cfg(test)]
    pub(crate) fn reconciler(&self) -> &R {
        &self.reconciler
    }

    /// One pass. It gives nothing if no other is due until the object changes.
    pub async fn reconcile<H: Host>(
        &mut self,
        host: &H,
        key: &ObjectKey,
    ) -> Result<Option<Sleep>, CallError<H::Error>>
    where
        R: Reconciler<H>,
    {
        match self.pass(host, key).await {
            // This pass may have planned with the failure still open. One more leaves no trace of it in status.
            Ok(Some(sleep)) if self.failures.end() => Ok(Some(Sleep { pace: Pace::AtOnce, ..sleep })),
            Ok(sleep) => Ok(sleep),
            Err(error) => {
                if let Some(failure) = host.explain(&error.source) {
                    self.failures.note(&error.step, failure, host.now());
                    self.report_failure(host, key).await;
                }
                Err(error)
            }
        }
    }

    async fn pass<H: Host>(&mut self, host: &H, key: &ObjectKey) -> Result<Option<Sleep>, CallError<H::Error>>
    where
        R: Reconciler<H>,
    {
        let mut answers = R::Answers::default();
        let mut next_snapshot = host.cached(key);
        while let Some(mut snapshot) = next_snapshot {
            let mut next = self.observe(host, &mut snapshot, &mut answers);
            let mut wake_up = WakeUp::Never;
            next_snapshot = loop {
                match next {
                    Next::Plan => {}
                    Next::PlanFrom(newer) => break Some(newer),
                    Next::Read => break read(host, key).await?,
                    Next::Sleep(pace) => return Ok(Some(Sleep { pace, wake_up })),
                    Next::Done => return Ok(None),
                }
                let decision = {
                    let clock = Clock::at(R::time(host, &snapshot));
                    let decision = self.reconciler.plan(&snapshot, &answers, &clock);
                    wake_up = clock.wake_up();
                    decision
                };
                next = match decision {
                    Ok(plan) => self.reconciler.act(host, &snapshot, plan, &mut answers).await?,
                    Err(question) => self.reconciler.ask(host, &snapshot, question, &mut answers).await?,
                };
            };
        }
        Ok(None)
    }

    fn observe<H: Host>(
        &mut self,
        host: &H,
        snapshot: &mut H::Snapshot,
        answers: &mut R::Answers,
    ) -> Next<H::Snapshot>
    where
        R: Reconciler<H>,
    {
        let obstacle = self.failures.obstacle(R::time(host, snapshot));
        if self.uid != snapshot.uid() {
            // The cache may still show the predecessor of the object that we know.
            if snapshot.is_cached() && !self.uid.is_empty() {
                return Next::Read;
            }
            *self = Self { uid: snapshot.uid().to_owned(), ..Self::default() };
            *answers = R::Answers::default();
        }
        self.reconciler.observe(snapshot, answers, obstacle.map(|obstacle| obstacle.why));
        // Only a pass that has really read can show that a failure is over.
        if self.failures.is_open() && snapshot.is_cached() { Next::Read } else { Next::Plan }
    }

    async fn report_failure<H: Host>(&mut self, host: &H, key: &ObjectKey)
    where
        R: Reconciler<H>,
    {
        let Some(obstacle) = self.failures.obstacle(host.now()) else { return };
        let Some(snapshot) = host.cached(key).filter(|snapshot| snapshot.uid() == self.uid) else { return };
        let reported = self.reconciler.report(host, &snapshot, &obstacle).await;
        // Where status itself cannot be written, an event must tell. The next failed pass tries again.
        let has_failed = reported.is_err_and(|error| host.explain(&error.source).is_some());
        if has_failed && self.failures.take_news() {
            host.record(&snapshot, vec![Event::warning(obstacle.why.reason, obstacle.why.message)]);
        }
    }
}

async fn read<H: Host>(host: &H, key: &ObjectKey) -> Result<Option<H::Snapshot>, CallError<H::Error>> {
    host.read(key).await.map_err(|source| CallError::new(H::Snapshot::READING, source))
}
