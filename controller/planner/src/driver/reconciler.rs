//! What the driver needs of each kind, and of the world.

use jiff::Timestamp;
use weir_shared::{condition::Why, event::Event, object::ObjectKey};

use super::{
    clock::Clock,
    failure::{CallError, Failure, Obstacle},
};

/// The part that the environments of all kinds have in common.
pub trait Host {
    /// A call to the API server that got no verdict. A write that fails so may have been made, or be made later.
    type Error;
    /// An object, with whatever is read along with it.
    type Snapshot: Observation;

    fn now(&self) -> Timestamp;

    /// What the error means for the object. A lost compare-and-swap means nothing.
    fn explain(&self, error: &Self::Error) -> Option<Failure>;

    /// The object as the caches have it, if they do.
    fn cached(&self, key: &ObjectKey) -> Option<Self::Snapshot>;

    /// The object as the API server has it now.
    fn read(&self, key: &ObjectKey) -> impl Future<Output = Result<Option<Self::Snapshot>, Self::Error>>;

    /// Records events without waiting for them. One may be lost.
    fn record(&self, snapshot: &Self::Snapshot, events: Vec<Event>);
}

pub trait Observation {
    /// The step of reading one, in words that can follow "cannot".
    const READING: &'static str;

    fn uid(&self) -> &str;

    fn is_cached(&self) -> bool;
}

/// One kind's passes. `Self` is what it remembers of one object between them, and losing that must cost only a retry.
pub trait Reconciler<H: Host>: Default {
    /// What the questions of one pass have found out.
    type Answers: Default;
    /// What a plan must ask for, because it costs a call.
    type Question<'s>;
    type Plan<'s>;

    /// Takes note of each snapshot, before anything is planned from it. `obstacle` tells of passes that keep failing.
    fn observe(&mut self, snapshot: &mut H::Snapshot, answers: &mut Self::Answers, obstacle: Option<Why>);

    /// The moment to plan for.
    fn time(host: &H, _snapshot: &H::Snapshot) -> Timestamp {
        host.now()
    }

    /// What to do, or what must be found out first.
    fn plan<'s>(
        &self,
        snapshot: &'s H::Snapshot,
        answers: &Self::Answers,
        clock: &Clock,
    ) -> Result<Self::Plan<'s>, Self::Question<'s>>;

    fn ask<'s>(
        &mut self,
        host: &H,
        snapshot: &'s H::Snapshot,
        question: Self::Question<'s>,
        answers: &mut Self::Answers,
    ) -> impl Future<Output = Result<Next<H::Snapshot>, CallError<H::Error>>>;

    fn act<'s>(
        &mut self,
        host: &H,
        snapshot: &'s H::Snapshot,
        plan: Self::Plan<'s>,
        answers: &mut Self::Answers,
    ) -> impl Future<Output = Result<Next<H::Snapshot>, CallError<H::Error>>>;

    /// Writes into status that the passes fail. The snapshot is a cached one, as the pass may have read nothing.
    fn report(
        &mut self,
        host: &H,
        snapshot: &H::Snapshot,
        obstacle: &Obstacle,
    ) -> impl Future<Output = Result<(), CallError<H::Error>>>;
}

/// How a pass goes on.
#[derive(Debug)]
pub enum Next<S> {
    /// With the same snapshot.
    Plan,
    /// With this one, which a write has returned or a question has read.
    PlanFrom(S),
    /// With one that is read afresh.
    Read,
    Sleep(Pace),
    /// The object is gone, or needs no pass until it changes.
    Done,
}

/// How soon the next pass is due, if nothing wakes the object before. A broker sends no events, so waiting for one
/// means asking again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    AtOnce,
    /// This pass has made progress, so the back-off starts anew.
    Soon,
    /// After a back-off that grows.
    Retry,
    /// At the resync.
    Idle,
}
