//! Stores the start position of `startFrom: First`.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use parking_lot::Mutex;
use weir_shared::{
    event::Event,
    fault::{some_of, word},
    partition::{Peek, Refusal},
    reason::Reason,
    reset::Target,
};

use crate::{
    broker::{
        Node, WritableBroker,
        current::CurrentNodes,
        offsets::{self, Resolved},
    },
    monitor::{state::Monitor, target::Subject, view::StartOutcome},
};

pub(super) async fn store(monitor: &Mutex<Monitor>, broker: &impl WritableBroker, subject: &Arc<Subject>) {
    let mut start = Start { monitor, broker, subject, open: BTreeMap::new(), outcomes: BTreeMap::new() };
    start.open = start.due();
    if let Err(remedy) = start.run().await {
        for stream in start.open_streams() {
            start.settle(&stream, StartOutcome::Hindered(remedy.clone()));
        }
    }
    start.report();
}

struct Start<'a, B> {
    monitor: &'a Mutex<Monitor>,
    broker: &'a B,
    subject: &'a Arc<Subject>,
    /// The partitions that have no outcome yet, each with its position.
    open: BTreeMap<String, u32>,
    outcomes: BTreeMap<u32, StartOutcome>,
}

impl<B: WritableBroker> Start<'_, B> {
    /// Confirming a node costs a store. So whatever can be told without one comes first, lest a wait keep storing.
    async fn run(&mut self) -> Result<(), String> {
        let lacking = self.first_look().await?;
        self.mind_readers(&lacking).await;

        let mut found = self.find().await?;
        // Each confirmation uses up an offset, so after the second there is room before any first message.
        if found.starts.len() < self.open.len() {
            found = self.find().await?;
        }
        let Found { mut nodes, mut starts } = found;
        self.mind_readers(&Vec::from_iter(starts.keys().cloned())).await;

        // Those calls take time, in which a reset may have come and gone.
        let streams = self.open_streams();
        let stored = offsets::stored(&mut nodes, &self.subject.name, &borrowed(&streams)).await?;
        let due = self.due();
        let mut stores = Vec::new();
        for (stream, stored) in streams.into_iter().zip(stored) {
            if stored == Ok(None) && due.contains_key(&stream) {
                stores.extend(starts.remove_entry(&stream));
            }
        }
        offsets::place(self.broker, &mut nodes, &self.subject.name, &stores).await?;
        for (partition, offset) in &stores {
            let (object, name) = (&self.subject.consumer, &self.subject.name);
            tracing::info!(%object, partition, name, offset, cause = "startFrom is First", "stored a start position");
        }
        self.confirm().await
    }

    /// Settles what any node can tell. Gives the partitions on which the name has no offset.
    async fn first_look(&mut self) -> Result<Vec<String>, String> {
        let streams = self.open_streams();
        let names = borrowed(&streams);
        let mut node = self.broker.dial().await?;
        let stored = offsets::stored(&mut node, &self.subject.name, &names).await?;
        let placed = offsets::stored(&mut node, &offsets::witness_of(&self.subject.name), &names).await?;
        let mut lacking = Vec::new();
        for (index, stream) in streams.into_iter().enumerate() {
            match stored.get(index) {
                Some(own @ Ok(Some(_))) if Some(own) != placed.get(index) => {
                    self.settle(&stream, StartOutcome::Stored)
                }
                Some(Ok(Some(_))) => {}
                _ => lacking.push(stream),
            }
        }
        let mut peeks = Vec::new();
        for stream in &lacking {
            peeks.push((stream.as_str(), Peek::Offset(0)));
        }
        let first_chunks = node.peek(&peeks).await?;
        for (stream, chunk) in lacking.iter().zip(first_chunks) {
            if matches!(chunk, Ok(Some(chunk)) if chunk.first < 2) {
                self.settle(stream, StartOutcome::TooLate);
            }
        }
        Ok(lacking)
    }

    /// Settles those of `streams` that have a subscription under the name, or may have.
    async fn mind_readers(&mut self, streams: &[String]) {
        let name = self.subject.name.as_str();
        let mut names_on_streams = Vec::new();
        for stream in streams.iter().filter(|stream| self.open.contains_key(*stream)) {
            names_on_streams.push((name, stream.as_str()));
        }
        if names_on_streams.is_empty() {
            return;
        }
        let rows = match self.broker.subscriptions(&names_on_streams).await {
            Ok(rows) => rows,
            Err(remedy) => {
                return streams.iter().for_each(|it| self.settle(it, StartOutcome::Hindered(remedy.clone())));
            }
        };
        let addresses = self.monitor.lock().follower(self.subject).map(|it| it.target.addresses.clone());
        for row in rows.iter().filter(|row| row.name.as_deref() == Some(name)) {
            // A Balanced pod whose container restarts finds a new partition by itself.
            let outcome = match addresses.iter().flatten().any(|address| row.peer == Some(*address)) {
                true => StartOutcome::TooLate,
                false => StartOutcome::Hindered(
                    "another program is subscribed under the consumer name: stop it".into(),
                ),
            };
            self.settle(&row.stream, outcome);
        }
    }

    /// Finds the offset before the first message of each open partition, or settles it. An empty one stays open.
    async fn find(&mut self) -> Result<Found<B::Node>, String> {
        let streams = self.open_streams();
        let names = borrowed(&streams);
        let mut nodes = CurrentNodes::confirmed(self.broker, &names).await?;
        let resolved = offsets::resolve(&mut nodes, &self.subject.name, &names, Target::First).await?;
        let mut starts = HashMap::new();
        for (stream, resolved) in streams.into_iter().zip(resolved) {
            match resolved {
                Ok(Resolved { from: Some(_), .. }) => self.settle(&stream, StartOutcome::Stored),
                Ok(Resolved { to: Ok(Some(offset)), .. }) => _ = starts.insert(stream, offset),
                Ok(Resolved { to: Ok(None), .. }) => {}
                Ok(Resolved { to: Err(_), .. }) => self.settle(&stream, StartOutcome::TooLate),
                Err(refusal) => self.refuse(&stream, refusal),
            }
        }
        Ok(Found { nodes, starts })
    }

    /// Settles every open partition by the majority's word.
    async fn confirm(&mut self) -> Result<(), String> {
        let streams = self.open_streams();
        let names = borrowed(&streams);
        let mut nodes = CurrentNodes::confirmed(self.broker, &names).await?;
        let stored = offsets::stored(&mut nodes, &self.subject.name, &names).await?;
        for (stream, stored) in streams.iter().zip(stored) {
            match stored {
                Ok(Some(_)) => self.settle(stream, StartOutcome::Stored),
                Ok(None) => self.refuse(stream, Refusal::NotStored),
                Err(refusal) => self.refuse(stream, refusal),
            }
        }
        Ok(())
    }

    /// By the latest plan.
    fn due(&self) -> BTreeMap<String, u32> {
        let mut monitor = self.monitor.lock();
        let Some(follower) = monitor.follower(self.subject) else { return BTreeMap::new() };
        let named = |index: u32| Some((follower.tracks.get(index as usize)?.stream.clone(), index));
        follower.due_starts().filter_map(named).collect()
    }

    fn open_streams(&self) -> Vec<String> {
        self.open.keys().cloned().collect()
    }

    fn settle(&mut self, stream: &str, outcome: StartOutcome) {
        if let Some(index) = self.open.remove(stream) {
            self.outcomes.insert(index, outcome);
        }
    }

    fn refuse(&mut self, stream: &str, refusal: Refusal) {
        self.settle(stream, StartOutcome::Hindered(format!("on {}, {refusal}", word(stream))));
    }

    fn report(self) {
        let mut monitor = self.monitor.lock();
        let Some(follower) = monitor.follower(self.subject) else { return };
        let too_late = self.outcomes.iter().filter(|(_, outcome)| **outcome == StartOutcome::TooLate);
        let too_late = too_late.filter_map(|(index, _)| follower.tracks.get(*index as usize));
        let too_late = some_of(too_late.map(|track| word(&track.stream)));
        let before = follower.view.starts.clone();
        Arc::make_mut(&mut follower.view.starts).extend(self.outcomes);
        if follower.view.starts != before {
            monitor.tell(&self.subject.consumer);
        }
        if !too_late.is_empty() {
            let message = format!(
                "no start position is stored on {too_late}, as a message lies at offset 0 or 1, or a pod reads \
                 already. The program skips the backlog there unless it starts at `first`. Set reserveFirstOffsets on \
                 the SuperStream for the future"
            );
            monitor.record(self.subject, Event::warning(Reason::StartNotStored, message));
        }
    }
}

struct Found<N> {
    nodes: CurrentNodes<N>,
    /// The offset to store on each stream.
    starts: HashMap<String, u64>,
}

fn borrowed(streams: &[String]) -> Vec<&str> {
    streams.iter().map(String::as_str).collect()
}
