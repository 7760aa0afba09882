//! Makes a plan's writes, batch by batch.

use std::sync::atomic::{AtomicBool, Ordering};

use futures::{StreamExt, stream};
use jiff::Timestamp;
use weir_shared::event::Event;

use super::{
    environment::{Environment, Outcome},
    expectations::Expectations,
    narrate,
};
use crate::{
    consumer::{
        input::{Memory, Mutation, Refusal, Snapshot},
        owned,
        writes::{OwnedUpdate, Stop, StopCause, Write, Writes},
    },
    driver::CallError,
};

/// Half of a namespace's calls, so that one large consumer leaves room for the others.
const MAX_WRITES_AT_ONCE: usize = 16;

pub(crate) struct Applied<E> {
    pub events: Vec<Event>,
    /// A refusal or a mutation may bring no event, so the pass that reports it must be asked for.
    pub needs_another_pass: bool,
    /// The first.
    pub error: Option<CallError<E>>,
}

/// Only a failure to write the status ends the plan, as the stops rest on that record. After any other the
/// rest is still written: a pod's replacement waits for no group and no budget.
pub(crate) async fn apply<E: Environment>(
    environment: &E,
    snapshot: &Snapshot,
    writes: &Writes<'_>,
    memory: &mut Memory,
    expectations: &mut Expectations,
) -> Applied<E::Error> {
    let consumer = &snapshot.key.name;
    let mut applied = Applied { events: Vec::new(), needs_another_pass: false, error: None };
    for batch in Vec::from_iter(writes.batches()) {
        // Our own status has replaced the version that this write must find.
        if matches!(batch[..], [Write::Scale(_)]) && (writes.checkpoint.is_some() || writes.report.is_some())
        {
            applied.needs_another_pass = true;
            continue;
        }
        let mut made = Vec::new();
        for (write, result) in send(environment, snapshot, &batch).await {
            if let Write::Scale(_) = write {
                // It may have been made, whatever the answer.
                memory.stabilization = None;
            }
            expectations.note(snapshot, write, result.as_ref().ok(), environment.now());
            match result {
                Ok(outcome @ (Outcome::Done | Outcome::Started(_) | Outcome::Stored(_))) => {
                    applied.needs_another_pass |= remember_mutation(memory, write, outcome);
                    narrate::log(snapshot, write);
                    remember(memory, snapshot, write, None, environment.now());
                    made.push(write);
                }
                Ok(Outcome::Refused(refusal)) => {
                    narrate::log_refusal(consumer, write, &refusal);
                    remember(memory, snapshot, write, Some(refusal), environment.now());
                    applied.needs_another_pass = true;
                }
                Err(source) => {
                    applied
                        .error
                        .get_or_insert_with(|| CallError::new(narrate::step(consumer, write), source));
                    match write {
                        Write::Status(_) => return applied,
                        Write::Start(start) => memory.starts.note_failure(start.number, environment.now()),
                        _ => {}
                    }
                }
            }
        }
        applied.events.extend(narrate::events(consumer, &made));
    }
    applied
}

/// Makes the writes of one batch, and gives the result of each that was begun.
///
/// Starts go out in waves of 1, 2, 4 and so on, and end at the first that is rejected or fails. A webhook that
/// hangs then holds one call of this consumer's, and a thousand pods do not meet a full quota a thousand times.
async fn send<'w, E: Environment>(
    environment: &E,
    snapshot: &Snapshot,
    mut batch: &[Write<'w>],
) -> Vec<(Write<'w>, Result<Outcome, E::Error>)> {
    let are_starts = matches!(batch, [Write::Start(_), ..]);
    let (is_halted, mut results) = (AtomicBool::new(false), Vec::new());
    let mut wave_size = if are_starts { 1 } else { batch.len() };
    while !batch.is_empty() {
        let (wave, rest) = batch.split_at(wave_size.min(batch.len()));
        let is_halted = &is_halted;
        let call = |&write: &Write<'w>| async move {
            if is_halted.load(Ordering::Relaxed) {
                return None;
            }
            let result = environment.write(snapshot, write).await;
            if are_starts && matches!(result, Err(_) | Ok(Outcome::Refused(Refusal::Rejected(_)))) {
                is_halted.store(true, Ordering::Relaxed);
            }
            Some((write, result))
        };
        let calls: Vec<_> = wave.iter().map(call).collect();
        let ended: Vec<_> = stream::iter(calls).buffered(MAX_WRITES_AT_ONCE).collect().await;
        results.extend(ended.into_iter().flatten());
        (batch, wave_size) = (rest, wave_size * 2);
    }
    results
}

/// Whether the API server stored an owned resource otherwise than it was written.
fn remember_mutation(memory: &mut Memory, write: Write, outcome: Outcome) -> bool {
    let (Write::Owned(OwnedUpdate { kind, spec: Some(written) }), Outcome::Stored(stored)) = (write, outcome)
    else {
        return false;
    };
    if owned::is_right(Some(written), Some(&stored)) {
        memory.mutated.remove(kind);
        return false;
    }
    let mutation = Mutation { written: written.clone(), stored };
    // Until the cache shows the result, the write may be repeated. That is no further news.
    memory.mutated.insert(*kind, mutation.clone()).is_none_or(|previous| previous.written != mutation.written)
}

fn remember(
    memory: &mut Memory,
    snapshot: &Snapshot,
    write: Write,
    refusal: Option<Refusal>,
    now: Timestamp,
) {
    if let Write::Stop(Stop { cause: StopCause::Restart(reason), .. }) = write
        && let Some(progress) = snapshot.spec.as_ref().ok().and_then(|consumer| consumer.progress)
    {
        memory.restarts.note(&reason.partition, progress.stuck_after, now);
    }
    match write {
        Write::Start(start) => {
            memory.refused_claims.remove(&start.number);
            memory.starts.note(start.number, &start.template.revision, now, refusal);
        }
        // A pod that Weir stopped on purpose says nothing against its successor.
        Write::Stop(Stop { pod, cause }) if *cause != StopCause::Finished => memory.starts.reset(pod.number),
        Write::SaveRevision(good) => memory.saved_serial = Some(good.serial),
        Write::RestoreClaims(start) => memory.note_claims(start.number, now, refusal),
        Write::Owned(update) => memory.note_owned(update.kind, now, refusal),
        Write::Status(update) => memory.note_status(&snapshot.status, &update.status, now),
        _ => {}
    }
}
