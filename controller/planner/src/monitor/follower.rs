//! All that the monitor keeps of one consumer.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use jiff::{SignedDuration, Timestamp};

use super::{
    schedule::{Chore, end_of_wait},
    starts::Starts,
    target::{Period, Reader, Target, Watch},
    track::Track,
    view::{Names, Subscriptions, View},
};
use crate::driver::after;

/// Each recheck stores on the stream.
const RECHECK_INTERVAL: SignedDuration = SignedDuration::from_secs(15);

pub struct Follower {
    pub(super) target: Target,
    /// Empty if no offsets are read.
    pub(super) tracks: Vec<Track>,
    pub(super) view: View,
    /// When the subscriptions were last listed, or else when the wait for that began.
    listed_at: Timestamp,
    /// When a part of the view will be too old, unless it is confirmed.
    pub(super) expires_at: Timestamp,
    /// The positions of the partitions that wait for a nudge.
    pub(super) nudges: BTreeSet<u32>,
    pub(super) starts: Starts,
    /// For each missed start, the offset that was stored when its program was last not seen to have begun at the first.
    pub(super) doubted_beginnings: BTreeMap<u32, Option<u64>>,
    /// When listing the names first failed.
    pub(super) names_failing_since: Option<Timestamp>,
    pub(super) tried_at: BTreeMap<Chore, Timestamp>,
    pub(super) tally: Option<Tally>,
}

/// The count of the messages that were written in a period.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    pub period: Period,
    pub count: u64,
    /// No uncounted message lies before this offset.
    pub next: Option<u64>,
    /// A message has been found that came after the period.
    pub is_final: bool,
}

impl Follower {
    pub(super) fn new(target: Target, now: Timestamp) -> Self {
        let mut follower = Self {
            target: target.clone(),
            tracks: Vec::new(),
            view: View::default(),
            listed_at: now,
            expires_at: now,
            nudges: BTreeSet::new(),
            starts: Starts::default(),
            doubted_beginnings: BTreeMap::new(),
            names_failing_since: None,
            tried_at: BTreeMap::new(),
            tally: None,
        };
        follower.renew(target, now);
        follower
    }

    pub(super) fn renew(&mut self, target: Target, now: Timestamp) {
        if !(self.target.lists_readers && target.lists_readers) {
            (self.view.subscriptions, self.listed_at) = (Subscriptions::Pending, now);
        }
        match &target.watch {
            None => self.tracks.clear(),
            Some(watch) => {
                self.tracks.truncate(target.subject.topology.routing_keys.len());
                let new = (0..).zip(target.subject.topology.partitions()).skip(self.tracks.len());
                self.tracks.extend(new.map(|(index, stream)| Track::new(index, stream, watch, now)));
                self.tracks.iter_mut().for_each(|track| track.note_watch(watch, now));
            }
        }
        self.starts.renew(target.watch.as_ref(), now);
        let missed = target.watch.as_ref().and_then(|watch| watch.missed_starts.as_ref());
        let is_missed = |position: &u32| missed.is_some_and(|(positions, _)| positions.contains(position));
        self.doubted_beginnings.retain(|position, _| is_missed(position));
        Arc::make_mut(&mut self.view.begun_at_first).retain(is_missed);
        self.tally = target.counted_period.map(|period| match self.tally {
            Some(tally) if tally.period == period => tally,
            Some(tally) if tally.period.from == period.from => Tally { period, is_final: false, ..tally },
            _ => Tally { period, count: 0, next: None, is_final: false },
        });
        self.target = target;
    }

    /// It comes to another monitor, whose way to the broker has confirmed nothing yet.
    pub(super) fn arrive(&mut self, now: Timestamp) {
        self.view.subscriptions = Subscriptions::Pending;
        self.tried_at.clear();
        self.tracks.iter_mut().for_each(|track| track.fail(None, now));
    }

    /// The track at `index`, and how to judge it.
    pub(super) fn track(&mut self, index: u32) -> Option<(&mut Track, &Watch)> {
        self.tracks.get_mut(index as usize).zip(self.target.watch.as_ref())
    }

    /// Tells whether that is news to this consumer.
    pub(super) fn note_subscriptions(&mut self, new: &Subscriptions, now: Timestamp) -> bool {
        let is_news = match (&self.view.subscriptions, new) {
            (Subscriptions::Listed(old), Subscriptions::Listed(new)) if Arc::ptr_eq(old, new) => false,
            (Subscriptions::Listed(old), Subscriptions::Listed(new)) => {
                self.target.subject.topology.partitions().any(|stream| old.get(&stream) != new.get(&stream))
            }
            (old, new) => old != new,
        };
        (self.view.subscriptions, self.listed_at) = (new.clone(), now);
        is_news
    }

    /// Brings the view up to date, and tells whether it has changed.
    pub(super) fn refresh(&mut self, max_age: SignedDuration, now: Timestamp) -> bool {
        let figures = || self.tracks.iter().map(|track| track.figures(max_age, now));
        let mut has_changed = !figures().eq(self.view.partitions.iter().cloned());
        if has_changed {
            self.view.partitions = figures().collect();
        }
        self.starts.reopen(|position, since| {
            self.tracks.get(position as usize).is_some_and(|track| track.has_lacked_offset_since(since))
        });
        let starts = self.starts.outcomes(now);
        let requests = self.starts.requests(starts.keys());
        if (&starts, &requests) != (&self.view.starts, &self.view.start_requests) {
            (self.view.starts, self.view.start_requests) = (Arc::new(starts), Arc::new(requests));
            has_changed = true;
        }
        let can_be_overdue = self.target.lists_readers
            && matches!(self.view.subscriptions, Subscriptions::Pending | Subscriptions::Listed(_));
        let list_expires_at = can_be_overdue.then(|| after(self.listed_at, max_age));
        if list_expires_at.is_some_and(|moment| moment <= now) {
            self.view.subscriptions = Subscriptions::Overdue;
            has_changed = true;
        }
        let expiries = self.tracks.iter().map(|track| track.expires_at(max_age)).chain(list_expires_at);
        let expiries = expiries.chain(self.starts.deadlines());
        self.expires_at = expiries.filter(|moment| now < *moment).min().unwrap_or(Timestamp::MAX);
        has_changed
    }

    fn polls_fast(&self, now: Timestamp) -> bool {
        self.target.fast_poll_until.is_some_and(|until| now < until)
    }

    pub(super) fn needs_list_soon(&self, now: Timestamp) -> bool {
        self.target.lists_readers
            && (self.view.subscriptions == Subscriptions::Pending || self.polls_fast(now))
    }

    pub(super) fn needs_poll_soon(&self, track: &Track, now: Timestamp) -> bool {
        !track.has_been_polled() || (self.polls_fast(now) && track.awaits_proof())
    }

    /// The missed starts of which there is something new to judge by. Each has its stored offset, and since when it is read.
    pub(super) fn beginnings_to_check(&self) -> Vec<(u32, Option<u64>, Option<Timestamp>)> {
        let Some(watch @ Watch { missed_starts: Some((missed, _)), .. }) = &self.target.watch else {
            return Vec::new();
        };
        let mut due = Vec::new();
        for position in missed.difference(&self.view.begun_at_first) {
            let Some(measure) = self.view.figures(*position).confirmed() else { continue };
            let read_since =
                if let Reader::Since(since) = watch.reader(*position) { Some(since) } else { None };
            let is_news = match (self.doubted_beginnings.get(position), measure.stored) {
                (None, stored) => stored.is_some() || read_since.is_some(),
                (Some(judged), Some(stored)) => judged.is_none_or(|judged| stored < judged),
                (Some(_), None) => false,
            };
            due.extend(is_news.then_some((*position, measure.stored, read_since)));
        }
        due
    }

    pub(super) fn is_due(&self, chore: Chore, interval: SignedDuration, now: Timestamp) -> bool {
        let has_waited = |span| self.tried_at.get(&chore).is_none_or(|at| end_of_wait(*at, span, now) <= now);
        match chore {
            Chore::ListNames => {
                self.target.needs_names && self.view.names == Names::Pending && has_waited(interval)
            }
            Chore::Start => {
                self.starts.has_untried(now)
                    || (self.starts.open(now).next().is_some() && has_waited(interval))
            }
            Chore::CheckBeginning => has_waited(interval) && !self.beginnings_to_check().is_empty(),
            Chore::Tally => {
                let last_chunk = self.tracks.first().and_then(Track::last_chunk);
                let has_more =
                    |tally: Tally| !tally.is_final && last_chunk.is_some() && tally.next <= last_chunk;
                has_waited(interval) && self.tally.is_some_and(has_more)
            }
            Chore::Nudge => !self.nudges.is_empty(),
            Chore::Recheck => {
                has_waited(RECHECK_INTERVAL)
                    && self.tracks.iter().any(|track| track.doubted_memory().is_some())
            }
        }
    }
}
