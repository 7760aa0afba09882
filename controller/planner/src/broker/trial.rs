//! Whether one node is current on a stream.
//!
//! A store is an entry in the stream's log. So Weir stores under a name of its own, and waits for the node to have that
//! entry and to see it committed. The majority then has all that came before.
//!
//! The broker does not say where the entry lies, and a replica that is catching up gains entries too. So the node must
//! also show that it has reached the end: its newest chunk was written since the trial began, or it has come to rest.

use jiff::{SignedDuration, Timestamp};
use weir_shared::{
    naming::RESERVING_NAME,
    partition::{Extent, Peek, Refusal},
};

use super::traits::{Broker, Node, WritableBroker};

/// In milliseconds, between the looks at a node. A commit takes about one.
const PAUSES: [i64; 8] = [2, 10, 30, 100, 150, 300, 300, 600];
/// A replica that is catching up is never level for this long.
const REST: SignedDuration = SignedDuration::from_millis(250);

pub(super) struct Trial {
    pub stream: String,
    began_at: Timestamp,
    /// What Weir's own name had stored.
    own_offset: Option<u64>,
    /// The node must have this chunk, and see it committed. It is absent while the stream is empty.
    goal: Option<u64>,
    extent: Option<Extent>,
    unchanged_since: Timestamp,
    verdict: Option<Result<(), Refusal>>,
    /// The verdict, if time runs out.
    suspicion: Refusal,
}

impl Trial {
    pub(super) async fn begin(
        node: &mut impl Node,
        streams: &[String],
        now: Timestamp,
    ) -> Result<Vec<Self>, String> {
        let streams = Vec::from_iter(streams.iter().map(String::as_str));
        let own_offsets = node.offsets(&own_name_on(&streams)).await?;
        let extents = node.extents(&streams).await?;
        let mut trials = Vec::new();
        for ((stream, own_offset), extent) in streams.into_iter().zip(own_offsets).zip(extents) {
            trials.push(Self {
                stream: stream.to_owned(),
                // The broker dates a chunk in whole milliseconds.
                began_at: Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now),
                own_offset: own_offset.unwrap_or_default(),
                goal: extent.unwrap_or_default().map(|extent| extent.committed.max(extent.last)),
                extent: extent.unwrap_or_default(),
                unchanged_since: now,
                verdict: own_offset.and(extent).err().map(Err),
                suspicion: Refusal::NoMajority,
            });
        }
        Ok(trials)
    }

    pub(super) fn is_open(&self) -> bool {
        self.verdict.is_none()
    }

    pub(super) fn outcome(&self) -> Result<(), Refusal> {
        self.verdict.unwrap_or(Err(self.suspicion))
    }

    fn has_reached_goal(&self) -> bool {
        self.extent.map(Extent::readable) >= self.goal
    }

    fn note_extent(&mut self, extent: Result<Option<Extent>, Refusal>, now: Timestamp) {
        match extent {
            Ok(extent) if extent == self.extent => {}
            Ok(extent) => (self.extent, self.unchanged_since) = (extent, now),
            // So it is for a moment after a stream's first entry.
            Err(Refusal::Behind) => self.unchanged_since = now,
            Err(refusal) => self.verdict = Some(Err(refusal)),
        }
    }

    fn has_come_to_rest(&self, now: Timestamp) -> bool {
        self.extent.is_none_or(Extent::is_level) && now.duration_since(self.unchanged_since) >= REST
    }
}

fn own_name_on<'s>(streams: &[&'s str]) -> Vec<(&'static str, &'s str)> {
    streams.iter().map(|stream| (RESERVING_NAME, *stream)).collect()
}

pub(super) async fn store_entries<B: WritableBroker>(
    broker: &B,
    node: &mut B::Node,
    trials: &mut [Trial],
) -> Result<(), String> {
    // A verdict from before the store is no proof.
    let mut trials = Vec::from_iter(trials.iter_mut().filter(|trial| !matches!(trial.verdict, Some(Err(_)))));
    let mut stores = Vec::new();
    let mut streams = Vec::new();
    for trial in &trials {
        let next = trial.own_offset.map_or(1, |offset| offset.wrapping_add(1));
        stores.push((RESERVING_NAME, trial.stream.as_str(), next));
        streams.push(trial.stream.as_str());
    }
    broker.store(node, &stores).await?;
    let read_back = node.offsets(&own_name_on(&streams)).await?;
    for (trial, found) in trials.iter_mut().zip(read_back) {
        trial.goal = Some(trial.goal.map_or(0, |end| end.saturating_add(1)));
        trial.verdict = found.err().map(Err);
        if found == Ok(trial.own_offset) {
            trial.suspicion = Refusal::NotStored;
        }
    }
    Ok(())
}

pub(super) async fn await_entries<B: Broker>(
    broker: &B,
    node: &mut B::Node,
    trials: &mut [Trial],
) -> Result<(), String> {
    let mut pauses = PAUSES.into_iter();
    loop {
        let mut open = Vec::from_iter(trials.iter_mut().filter(|trial| trial.is_open()));
        let mut streams = Vec::new();
        for trial in &open {
            streams.push(trial.stream.as_str());
        }
        let extents = node.extents(&streams).await?;
        let now = broker.now();
        for (trial, extent) in open.iter_mut().zip(extents) {
            trial.note_extent(extent, now);
        }
        look(node, trials, now, Trial::has_reached_goal).await?;
        match pauses.next() {
            Some(pause) if trials.iter().any(Trial::is_open) => {
                broker.sleep(SignedDuration::from_millis(pause)).await;
            }
            _ => return Ok(()),
        }
    }
}

/// Ends the trials of the streams that the node has no replica of.
pub(super) async fn rule_out(
    node: &mut impl Node,
    trials: &mut [Trial],
    now: Timestamp,
) -> Result<(), String> {
    look(node, trials, now, |_| true).await
}

/// Peeks at the newest chunk of each chosen trial, which also shows whether the node has a replica.
async fn look(
    node: &mut impl Node,
    trials: &mut [Trial],
    now: Timestamp,
    is_chosen: fn(&Trial) -> bool,
) -> Result<(), String> {
    let mut chosen = Vec::from_iter(trials.iter_mut().filter(|trial| trial.is_open() && is_chosen(trial)));
    let mut peeks = Vec::new();
    for trial in &chosen {
        peeks.push((trial.stream.as_str(), Peek::AnyChunk(trial.extent.map_or(0, Extent::readable))));
    }
    let chunks = node.peek(&peeks).await?;
    for (trial, chunk) in chosen.iter_mut().zip(chunks) {
        trial.verdict = match chunk {
            Err(refusal) => Some(Err(refusal)),
            Ok(Some(chunk)) if chunk.written_at >= trial.began_at => Some(Ok(())),
            Ok(_) => trial.has_come_to_rest(now).then_some(Ok(())),
        };
    }
    Ok(())
}
