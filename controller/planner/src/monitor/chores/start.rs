//! Stores the starts that a consumer's plan asks for.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use parking_lot::Mutex;
use weir_shared::{
    fault::word,
    partition::{Peek, Refusal},
    reset::Target,
};

use crate::{
    broker::{
        Node, WritableBroker,
        current::CurrentNodes,
        offsets::{self, Resolved},
    },
    monitor::{
        state::Monitor,
        target::{Permit, StartRequest, StartWait, Subject},
        view::StartOutcome,
    },
};

/// By the partition's name, its position and what is asked for there.
type Requests = BTreeMap<String, (u32, StartRequest)>;

pub(super) async fn store(monitor: &Mutex<Monitor>, broker: &impl WritableBroker, subject: &Arc<Subject>) {
    let mut start =
        Start { monitor, broker, subject, open: Requests::new(), settled: Vec::new(), has_looked: false };
    start.open = start.due();
    if let Err(remedy) = start.run().await {
        for stream in start.open_streams() {
            start.fail(&stream, remedy.clone());
        }
    }
    start.report().await;
}

struct Start<'a, B> {
    monitor: &'a Mutex<Monitor>,
    broker: &'a B,
    subject: &'a Arc<Subject>,
    /// Those that have no outcome yet.
    open: Requests,
    settled: Vec<(u32, StartRequest, StartOutcome)>,
    /// Whether a node has said where the name has offsets.
    has_looked: bool,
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
            if stored == Ok(None) && due.get(&stream) == self.open.get(&stream) {
                stores.extend(starts.remove_entry(&stream));
            } else if stored == Ok(None) {
                self.fail(&stream, "the broker answers too slowly: check its load".to_owned());
            }
        }
        offsets::place(self.broker, &mut nodes, &self.subject.name, &stores).await?;
        for (partition, offset) in &stores {
            let (object, name) = (&self.subject.consumer, &self.subject.name);
            tracing::info!(%object, partition, name, offset, cause = "the name had no offset", "stored a start position");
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
        for ((stream, stored), placed) in streams.into_iter().zip(stored).zip(placed) {
            let Some((_, request)) = self.open.get(&stream) else { continue };
            let outcome = match (stored, without_store(request)) {
                (Ok(Some(_)), _) if stored != placed => StartOutcome::Found,
                // Weir's own start may be one that the majority lacks.
                (Ok(Some(_)), _) => continue,
                (Err(refusal), _) if refusal != Refusal::Missing && request.wait == StartWait::IfGone => {
                    StartOutcome::Needless
                }
                (_, Some(outcome)) => outcome,
                (_, None) => {
                    lacking.push(stream);
                    continue;
                }
            };
            self.settle(&stream, outcome);
        }
        self.has_looked = true;
        let mut peeks = Vec::new();
        for stream in &lacking {
            if self.target(stream) == Target::First {
                peeks.push((stream.as_str(), Peek::Offset(0)));
            }
        }
        let first_chunks = node.peek(&peeks).await?;
        for ((stream, _), chunk) in peeks.into_iter().zip(first_chunks) {
            if matches!(chunk, Ok(Some(chunk)) if chunk.first < 2) {
                self.settle(stream, StartOutcome::TooLate);
            }
        }
        Ok(lacking)
    }

    /// Settles those of `streams` that are known to have a subscription under the name.
    async fn mind_readers(&mut self, streams: &[String]) {
        let name = self.subject.name.as_str();
        let mut names_on_streams = Vec::new();
        for stream in streams.iter().filter(|stream| self.open.contains_key(*stream)) {
            names_on_streams.push((name, stream.as_str()));
        }
        if names_on_streams.is_empty() {
            return;
        }
        // Without a start messages would be skipped. One that is stored beside a reader at worst repeats some.
        let rows = self.broker.subscriptions(&names_on_streams).await.unwrap_or_default();
        let addresses = self.monitor.lock().follower(self.subject).map(|it| it.target.addresses.clone());
        for row in rows.iter().filter(|row| row.name.as_deref() == Some(name)) {
            // A Balanced pod whose container restarts finds a new partition by itself.
            let outcome = match addresses.iter().flatten().any(|key| row.peer == Some(*key)) {
                true => StartOutcome::AlreadyRead,
                false => StartOutcome::Hindered(
                    "another program is subscribed under the consumer name: stop it".into(),
                ),
            };
            self.settle(&row.stream, outcome);
        }
    }

    /// Finds the offset to store on each open partition, or settles it. An empty one stays open.
    async fn find(&mut self) -> Result<Found<B::Node>, String> {
        let mut nodes = CurrentNodes::confirmed(self.broker, &borrowed(&self.open_streams())).await?;
        let mut starts = HashMap::new();
        for target in [Target::First, Target::End] {
            let mut streams = self.open_streams();
            streams.retain(|stream| self.target(stream) == target);
            let resolved =
                offsets::resolve(&mut nodes, &self.subject.name, &borrowed(&streams), target).await?;
            for (stream, resolved) in streams.into_iter().zip(resolved) {
                let forbidden = self.open.get(&stream).and_then(|(_, request)| without_store(request));
                match resolved {
                    Ok(Resolved { from: Some(_), .. }) => self.settle(&stream, StartOutcome::Stored),
                    Ok(_) if let Some(outcome) = forbidden => self.settle(&stream, outcome),
                    Ok(Resolved { to: Ok(Some(offset @ 1..)), .. }) => _ = starts.insert(stream, offset),
                    Ok(Resolved { to: Ok(None), .. }) => {}
                    // The only message lies at 0, which some clients take for no offset. The confirmation lies at 1.
                    Ok(_) if target == Target::End => _ = starts.insert(stream, 1),
                    Ok(_) => self.settle(&stream, StartOutcome::TooLate),
                    Err(refusal) => self.refuse(&stream, refusal),
                }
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
    fn due(&self) -> Requests {
        let mut monitor = self.monitor.lock();
        let Some(follower) = monitor.follower(self.subject) else { return Requests::new() };
        let named = |(position, request): (u32, &StartRequest)| {
            Some((follower.tracks.get(position as usize)?.stream.clone(), (position, request.clone())))
        };
        follower.starts.open(self.broker.now()).filter_map(named).collect()
    }

    fn target(&self, stream: &str) -> Target {
        let is_at_end = self.open.get(stream).is_some_and(|(_, request)| request.is_at_end);
        if is_at_end { Target::End } else { Target::First }
    }

    fn open_streams(&self) -> Vec<String> {
        self.open.keys().cloned().collect()
    }

    fn settle(&mut self, stream: &str, outcome: StartOutcome) {
        if let Some((position, request)) = self.open.remove(stream) {
            self.settled.push((position, request, outcome));
        }
    }

    fn refuse(&mut self, stream: &str, refusal: Refusal) {
        self.fail(stream, format!("on {}, {refusal}", word(stream)));
    }

    /// A pod whose offset was there at the last look does not wait for a broker that cannot be asked.
    fn fail(&mut self, stream: &str, remedy: String) {
        let is_presumed = !self.has_looked
            && self.open.get(stream).is_some_and(|(_, request)| request.wait == StartWait::IfGone);
        self.settle(
            stream,
            if is_presumed { StartOutcome::Needless } else { StartOutcome::Hindered(remedy) },
        );
    }

    async fn report(self) {
        let is_missed = |(_, request, outcome): &(u32, StartRequest, StartOutcome)| {
            request.wait == StartWait::Limited && !outcome.has_offset()
        };
        let is_too_old =
            self.has_looked && self.settled.iter().any(is_missed) && self.broker.is_too_old().await;
        let mut monitor = self.monitor.lock();
        let Some(follower) = monitor.follower(self.subject) else { return };
        for settled in self.settled {
            let outcome = if is_too_old && is_missed(&settled) { StartOutcome::Needless } else { settled.2 };
            follower.starts.note(settled.0, &settled.1, outcome, self.broker.now());
        }
        monitor.refresh(&self.subject.consumer, self.broker.now());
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

/// The outcome where the name has no offset, if Weir may not store one.
fn without_store(request: &StartRequest) -> Option<StartOutcome> {
    match &request.permit {
        Permit::NotNow(cause) => Some(StartOutcome::Hindered(cause.clone())),
        Permit::Never(cause) => Some(StartOutcome::Refused(cause.clone())),
        Permit::Store | Permit::Undecided => None,
    }
}
