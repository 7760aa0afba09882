//! One poll of all the stored offsets of a vhost. It only reads.
//!
//! One node is asked about every partition at once. Those that it cannot answer for go to the next node.

use std::{collections::HashMap, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use weir_shared::{
    naming::last_letter_name,
    partition::{Extent, Peek, Refusal},
};

use super::{
    report,
    schedule::Scope,
    state::Monitor,
    target::{Subject, Watch},
    track::{Reading, Track},
    view::Cause,
};
use crate::broker::{Broker, MAX_NODES, Node, offsets::witness_of, seek::Position};

/// A node that is cut off may look sound while nothing reaches it. Only another node shows that it lacks something.
const MAX_CONNECTION_AGE: SignedDuration = SignedDuration::from_secs(25);
/// For each consumer. A peek costs the broker about 4 ms, and 1000 busy partitions are each measured within 40 s.
const PEEKS_PER_SECOND: usize = 25;
/// For each consumer, in a look between two polls.
const URGENT_PEEKS: usize = 25;
const PEEKS_AT_ONCE: usize = 25;

/// The connections that are kept from one poll to the next, each with when it was made.
pub struct Connections<N>(Vec<(N, Timestamp)>);

impl<N> Default for Connections<N> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// One consumer's partition, in one poll.
struct Item {
    subject: Arc<Subject>,
    index: u32,
    stream: String,
    /// The name of its witness, where it matters who has stored the offset.
    witness: Option<Arc<str>>,
    /// The name under which its last dead letter is stored, if it may have one.
    letter_name: Option<Arc<str>>,
    /// Whether some node's reading was believed.
    is_observed: bool,
    /// Why the last node that was asked could not settle it.
    cause: Option<Cause>,
}

impl Item {
    fn is_open(&self) -> bool {
        match &self.cause {
            Some(Cause::Refused(refusal)) => refusal.is_of_one_node(),
            Some(_) => true,
            None => !self.is_observed,
        }
    }

    fn track<'m>(&self, monitor: &'m mut Monitor) -> Option<(&'m mut Track, &'m Watch)> {
        monitor.follower(&self.subject)?.track(self.index)
    }
}

struct Poll<'a, B> {
    monitor: &'a Mutex<Monitor>,
    broker: &'a B,
    began: Timestamp,
    /// How long it may peek on one node. Whatever is left then goes first in the next poll.
    time_for_peeks: SignedDuration,
    budget: usize,
    /// How many peeks each consumer has had, by its uid.
    peeks: HashMap<String, usize>,
}

pub(super) async fn poll<B: Broker>(
    monitor: &Mutex<Monitor>,
    broker: &B,
    connections: &mut Connections<B::Node>,
    scope: Scope,
) {
    let began = broker.now();
    let (mut items, interval) = {
        let monitor = monitor.lock();
        (items(&monitor, scope, began), monitor.interval.max(SignedDuration::from_secs(1)))
    };
    let budget = match scope {
        Scope::All => PEEKS_PER_SECOND.saturating_mul(interval.as_secs().try_into().unwrap_or(1)),
        Scope::Urgent => URGENT_PEEKS,
    };
    let mut poll = Poll { monitor, broker, began, time_for_peeks: interval, budget, peeks: HashMap::new() };
    poll.ask_in_turn(connections, &mut items).await;
    conclude(&mut monitor.lock(), items, scope, began, broker.now());
}

fn items(monitor: &Monitor, scope: Scope, now: Timestamp) -> Vec<Item> {
    let mut items = Vec::new();
    for follower in monitor.followers.values() {
        let subject = &follower.target.subject;
        let has_stored = follower.target.watch.as_ref().is_none_or(|watch| watch.has_stored);
        let has_letters = follower.target.watch.as_ref().is_some_and(|watch| watch.has_dead_letters);
        let letter_name = has_letters.then(|| Arc::from(last_letter_name(&subject.name)));
        for (index, track) in (0..).zip(&follower.tracks) {
            if scope == Scope::All || follower.needs_poll_soon(track, now) {
                let needs_witness = !has_stored || track.has_been_under_reset();
                let witness = needs_witness.then(|| Arc::from(witness_of(&subject.name)));
                let (subject, stream, letter_name) =
                    (subject.clone(), track.stream.clone(), letter_name.clone());
                items.push(Item {
                    subject,
                    index,
                    stream,
                    witness,
                    letter_name,
                    is_observed: false,
                    cause: None,
                });
            }
        }
    }
    items
}

fn conclude(monitor: &mut Monitor, items: Vec<Item>, scope: Scope, began: Timestamp, now: Timestamp) {
    for of_one_consumer in items.chunk_by(|a, b| Arc::ptr_eq(&a.subject, &b.subject)) {
        let mut found = Vec::new();
        for item in of_one_consumer {
            let Some((track, watch)) = item.track(monitor) else { continue };
            if !item.is_observed || (item.cause.is_some() && !track.is_counted()) {
                track.fail(item.cause.clone(), began);
            } else if scope == Scope::Urgent && track.has_been_judged() {
                track.judge_proof(watch, began);
            } else {
                found.push((item.index, track.judge(watch, began, now)));
            }
        }
        if let Some(Item { subject, .. }) = of_one_consumer.first() {
            report::findings(monitor, subject, &found);
            monitor.refresh(&subject.consumer, now);
        }
    }
}

impl<B: Broker> Poll<'_, B> {
    async fn ask_in_turn(&mut self, connections: &mut Connections<B::Node>, items: &mut [Item]) {
        let is_young = |made_at: Timestamp| self.began.duration_since(made_at).abs() < MAX_CONNECTION_AGE;
        connections.0.retain(|(_, made_at)| is_young(*made_at));
        let mut next = 0;
        for _ in 0..MAX_NODES {
            let mut open = Vec::from_iter(items.iter_mut().filter(|item| item.is_open()));
            if open.is_empty() {
                return;
            }
            let is_kept = next < connections.0.len();
            let asked = async {
                if !is_kept {
                    connections.0.push((self.broker.dial().await?, self.began));
                }
                let Some((node, _)) = connections.0.get_mut(next) else { return Ok(()) };
                self.ask(node, &mut open).await
            };
            let Err(remedy) = asked.await else {
                next += 1;
                continue;
            };
            // If one connection has fallen silent, all may have, and each would cost its timeout.
            connections.0.truncate(next);
            let cause = Cause::Port(remedy.into());
            for item in open {
                item.cause.get_or_insert_with(|| cause.clone());
            }
            if !is_kept {
                return;
            }
        }
    }

    async fn ask(&mut self, node: &mut B::Node, items: &mut [&mut Item]) -> Result<(), String> {
        let resting = self.resting_readings(items);
        let mut readings = vec![None; items.len()];
        let asked = Vec::from_iter((0..items.len()).filter(|at| resting[*at].is_none()));
        let extents = read(node, items, &asked, &mut readings).await?;

        let mut stirred = Vec::new();
        for (at, reading) in resting.iter().enumerate() {
            match reading {
                Some(reading) if extents.get(&items[at].stream) == Some(&reading.position.extent) => {
                    readings[at] = Some(Ok(*reading));
                }
                Some(_) => stirred.push(at),
                None => {}
            }
        }
        read(node, items, &stirred, &mut readings).await?;

        self.observe(items, readings, &[asked, stirred].concat());
        self.peek(node, items).await
    }

    /// For each item, the reading that holds unless its stream has grown. One name is asked for on each stream all the
    /// same, and they take turns. That shows whether the node still reaches the leader.
    fn resting_readings(&self, items: &[&mut Item]) -> Vec<Option<Reading>> {
        let monitor = &mut *self.monitor.lock();
        let mut resting = Vec::new();
        let mut next_in_turn = HashMap::<&str, ((bool, Option<Timestamp>), usize)>::new();
        for (at, item) in items.iter().enumerate() {
            let track = item.track(monitor).map(|(track, _)| &*track);
            let reading = track.and_then(Track::resting_reading);
            let turn = ((reading.is_some(), track.and_then(|track| track.asked_at)), at);
            let first = next_in_turn.entry(&item.stream).or_insert(turn);
            *first = turn.min(*first);
            resting.push(reading);
        }
        for (_, at) in next_in_turn.into_values() {
            resting[at] = None;
        }
        resting
    }

    fn observe(
        &self,
        items: &mut [&mut Item],
        readings: Vec<Option<Result<Reading, Refusal>>>,
        asked: &[usize],
    ) {
        let monitor = &mut *self.monitor.lock();
        for at in asked {
            if let Some((track, _)) = items[*at].track(monitor) {
                track.asked_at = Some(self.began);
            }
        }
        for (item, reading) in items.iter_mut().zip(readings) {
            let observed = match (item.track(monitor), reading) {
                (Some((track, watch)), Some(reading)) => {
                    reading.and_then(|reading| track.observe(reading, watch, self.began))
                }
                (None, _) => Ok(()),
                (_, None) => Err(Refusal::Down),
            };
            item.is_observed |= observed.is_ok();
            item.cause = observed.err().map(Cause::Refused);
        }
    }

    /// Peeks in waves. An item is in the next wave if its peek has found a chunk, and it wants another.
    async fn peek(&mut self, node: &mut B::Node, items: &mut [&mut Item]) -> Result<(), String> {
        let began = self.broker.now();
        let mut candidates = Vec::from_iter((0..items.len()).filter(|at| items[*at].cause.is_none()));
        while !candidates.is_empty() {
            let wave = self.choose_peeks(items, std::mem::take(&mut candidates));
            for batch in wave.chunks(PEEKS_AT_ONCE) {
                if self.broker.now().duration_since(began) > self.time_for_peeks {
                    return Ok(());
                }
                let mut peeks = Vec::new();
                for (at, offset) in batch {
                    // If this batch times out, others go first next time.
                    if let Some((track, _)) = items[*at].track(&mut self.monitor.lock()) {
                        track.peeked_at = Some(self.began);
                    }
                    peeks.push((items[*at].stream.as_str(), Peek::Offset(*offset)));
                }
                let chunks = node.peek(&peeks).await?;
                let monitor = &mut *self.monitor.lock();
                for (&(at, offset), chunk) in batch.iter().zip(chunks) {
                    let Some((track, watch)) = items[at].track(monitor) else { continue };
                    match chunk.and_then(|chunk| track.note_peek(offset, chunk, watch)) {
                        Ok(()) if track.next_peek(watch) != Some(offset) => candidates.push(at),
                        Ok(()) => {}
                        Err(refusal) => items[at].cause = Some(Cause::Refused(refusal)),
                    }
                }
            }
        }
        Ok(())
    }

    /// Each chosen item with its offset. Those that have no count go first, and then those that have waited longest.
    fn choose_peeks(&mut self, items: &[&mut Item], candidates: Vec<usize>) -> Vec<(usize, u64)> {
        let monitor = &mut *self.monitor.lock();
        let mut wanted = Vec::new();
        for at in candidates {
            let Some((track, watch)) = items[at].track(monitor) else { continue };
            wanted.extend(
                track.next_peek(watch).map(|offset| (track.is_counted(), track.peeked_at, at, offset)),
            );
        }
        wanted.sort_unstable();
        let mut chosen = Vec::new();
        for (.., at, offset) in wanted {
            let made = self.peeks.entry(items[at].subject.uid.clone()).or_default();
            if *made < self.budget {
                *made += 1;
                chosen.push((at, offset));
            }
        }
        chosen
    }
}

/// Fills in the readings of the items at `asked`, and gives the extent of each stream that has answered.
///
/// The offsets come first, so that none seems to lie beyond an extent that is older than it.
async fn read(
    node: &mut impl Node,
    items: &[&mut Item],
    asked: &[usize],
    readings: &mut [Option<Result<Reading, Refusal>>],
) -> Result<HashMap<String, Option<Extent>>, String> {
    let (mut names_on_streams, mut streams) = (Vec::new(), Vec::new());
    for at in asked {
        let Item { subject, stream, witness, letter_name, .. } = &*items[*at];
        names_on_streams.push((subject.name.as_str(), stream.as_str()));
        for name in witness.iter().chain(letter_name) {
            names_on_streams.push((name, stream));
        }
        streams.push(stream.as_str());
    }
    streams.sort_unstable();
    streams.dedup();
    let mut offsets = node.offsets(&names_on_streams).await?.into_iter();
    let extents = node.extents(&streams).await?;
    let extents = HashMap::<_, _>::from_iter(streams.into_iter().zip(extents));

    let mut answered = HashMap::new();
    let mut next_offset = || offsets.next().unwrap_or(Err(Refusal::Down));
    for at in asked {
        let item = &*items[*at];
        let stored = next_offset();
        let placed = if item.witness.is_some() { next_offset() } else { Ok(None) };
        let last_letter = if item.letter_name.is_some() { next_offset() } else { Ok(None) };
        let extent = extents.get(item.stream.as_str()).copied().unwrap_or(Err(Refusal::Down));
        let reading = stored.and_then(|stored| {
            Ok(Reading {
                position: Position { stored, extent: extent? },
                placed: placed?,
                last_letter: last_letter?,
            })
        });
        if let Ok(reading) = reading {
            answered.insert(item.stream.clone(), reading.position.extent);
        }
        readings[*at] = Some(reading);
    }
    Ok(answered)
}
