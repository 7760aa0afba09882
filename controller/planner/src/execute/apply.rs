//! Makes a plan's writes, batch by batch.

use futures::{StreamExt, stream};
use jiff::Timestamp;
use weir_shared::event::Event;

use super::{
    environment::{Environment, Error, Outcome},
    expectations::Expectations,
    narrate,
};
use crate::{
    plan::{Stop, StopCause, Write, Writes},
    snapshot::Snapshot,
    state::{ReconcileState, Refusal},
};

/// Half of the client's calls, so that one large consumer leaves room for the others.
const MAX_WRITES_AT_ONCE: usize = 16;

pub struct Applied<E> {
    pub events: Vec<Event>,
    pub was_refused: bool,
    /// The first.
    pub error: Option<Error<E>>,
}

/// Only a failure to write the status ends the plan, as the stops rest on that record. After any other the
/// rest is still written: a pod's replacement waits for no group and no budget.
pub async fn apply<E: Environment>(
    environment: &E,
    snapshot: &Snapshot,
    writes: &Writes<'_>,
    state: &mut ReconcileState,
    expectations: &mut Expectations,
) -> Applied<E::Error> {
    let consumer = &snapshot.address.name;
    let mut applied = Applied { events: Vec::new(), was_refused: false, error: None };
    for batch in Vec::from_iter(writes.batches()) {
        let calls: Vec<_> = batch.iter().map(|write| environment.write(snapshot, *write)).collect();
        let results: Vec<_> = stream::iter(calls).buffered(MAX_WRITES_AT_ONCE).collect().await;
        let mut made = Vec::new();
        for (write, result) in batch.into_iter().zip(results) {
            expect(expectations, write, result.as_ref().ok());
            match result {
                Ok(Outcome::Done | Outcome::Started(_)) => {
                    narrate::log(snapshot, write);
                    remember(state, snapshot, write, None, environment.now());
                    made.push(write);
                }
                Ok(Outcome::Refused(refusal)) => {
                    narrate::log_refusal(consumer, write, &refusal);
                    remember(state, snapshot, write, Some(refusal), environment.now());
                    applied.was_refused = true;
                }
                Err(source) => {
                    applied.error.get_or_insert_with(|| Error::new(narrate::step(consumer, write), source));
                    if matches!(write, Write::Status(_)) {
                        return applied;
                    }
                }
            }
        }
        applied.events.extend(narrate::events(consumer, &made));
    }
    applied
}

fn expect(expectations: &mut Expectations, write: Write, outcome: Option<&Outcome>) {
    match (write, outcome) {
        (Write::Start(_), Some(Outcome::Started(uid))) => expectations.expect_pod(uid.clone()),
        // A start that failed may have been made all the same.
        (Write::Start(_) | Write::SaveRevision(_) | Write::DeleteRevision(_), _) => expectations.invalidate(),
        _ => {}
    }
}

fn remember(
    state: &mut ReconcileState,
    snapshot: &Snapshot,
    write: Write,
    refusal: Option<Refusal>,
    now: Timestamp,
) {
    match write {
        Write::Start(start) => state.starts.note(start.number, &start.template.revision, now, refusal),
        // A pod that Weir stopped on purpose says nothing against its successor.
        Write::Stop(Stop { pod, cause }) if *cause != StopCause::Finished => state.starts.reset(pod.number),
        Write::Owned(update) => state.note_owned(update.kind, now, refusal),
        Write::Status(update) => state.note_status(&snapshot.status, &update.status, now),
        _ => {}
    }
}
