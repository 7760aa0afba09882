//! The state of one vhost's monitor: its consumers, what is due, and what there is to tell.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    sync::Arc,
};

use jiff::{SignedDuration, Timestamp};
use weir_shared::{event::Event, object::ObjectKey};

use super::{
    follower::Follower,
    schedule::{Chore, Job, Timer},
    subscriptions::{History, List},
    target::{Subject, Target},
    view::{Subscriptions, View},
};
use crate::driver::after;

/// A figure that has not been confirmed for this long is unknown.
const MAX_AGE: SignedDuration = SignedDuration::from_mins(1);
/// Of one kind at a time. A consumer has at most one of them, so that it cannot hold up the others'.
const MAX_CHORES: usize = 8;

pub struct Monitor {
    pub(super) interval: SignedDuration,
    pub(super) followers: BTreeMap<ObjectKey, Follower>,
    pub(super) history: History,
    list: Timer,
    poll: Timer,
    running: BTreeSet<(Chore, ObjectKey)>,
    news: News,
}

#[derive(Default)]
pub struct News {
    /// The consumers whose views have changed.
    pub changed: BTreeSet<ObjectKey>,
    pub events: Vec<(Arc<Subject>, Event)>,
}

impl Monitor {
    pub fn new(interval: SignedDuration) -> Self {
        Self {
            interval,
            followers: BTreeMap::new(),
            history: History::default(),
            list: Timer::default(),
            poll: Timer::default(),
            running: BTreeSet::new(),
            news: News::default(),
        }
    }

    /// Follows a consumer as its latest plan asks. Tells whether that differs from the last.
    pub fn follow(&mut self, target: Target, now: Timestamp) -> bool {
        let (subject, max_age) = (target.subject.clone(), self.max_age());
        match self.follower(&subject) {
            Some(follower) if follower.target == target => return false,
            Some(follower) => follower.renew(target, now),
            None => {
                let mut follower = Follower::new(target, now);
                // Its plan has already been made from a view that knows nothing.
                follower.refresh(max_age, now);
                self.followers.insert(subject.consumer.clone(), follower);
            }
        }
        self.refresh(&subject.consumer, now);
        true
    }

    /// Stops following a consumer. Another monitor may [`Self::take_over`] what is known of it.
    pub fn give_up(&mut self, consumer: &ObjectKey) -> Option<Follower> {
        self.followers.remove(consumer)
    }

    pub fn take_over(&mut self, mut follower: Follower, now: Timestamp) {
        let consumer = follower.target.subject.consumer.clone();
        follower.arrive(now);
        self.followers.insert(consumer.clone(), follower);
        self.refresh(&consumer, now);
        self.news.changed.insert(consumer);
    }

    pub fn is_empty(&self) -> bool {
        self.followers.is_empty()
    }

    /// What is known of a deleted consumer or super stream says nothing of its successor.
    pub fn view(&mut self, subject: &Subject, now: Timestamp) -> View {
        if self.follower(subject).is_some_and(|follower| follower.expires_at <= now) {
            self.refresh(&subject.consumer, now);
        }
        self.follower(subject).map(|follower| follower.view.clone()).unwrap_or_default()
    }

    /// The jobs that are to begin now. Each must be [`finish`](Self::finish)ed.
    pub(crate) fn start_jobs(&mut self, now: Timestamp) -> Vec<Job> {
        let mut jobs = Vec::new();
        if let Some(is_urgent) = self.needs_list(now) {
            jobs.extend(self.list.start(self.interval, is_urgent, now).map(|_| Job::List));
        }
        if let Some(is_urgent) = self.needs_poll(now) {
            jobs.extend(self.poll.start(self.interval, is_urgent, now).map(Job::Poll));
        }
        for chore in Chore::ALL {
            jobs.extend(self.start_chores(chore, now));
        }
        jobs
    }

    /// Those that have waited longest go first.
    fn start_chores(&mut self, chore: Chore, now: Timestamp) -> Vec<Job> {
        let room = MAX_CHORES.saturating_sub(self.running.iter().filter(|(kind, _)| *kind == chore).count());
        let mut due = Vec::new();
        for (consumer, follower) in &mut self.followers {
            if follower.is_due(chore, self.interval, now)
                && !self.running.contains(&(chore, consumer.clone()))
            {
                due.push(follower);
            }
        }
        due.sort_by_key(|follower| follower.tried_at.get(&chore).copied());
        let mut jobs = Vec::new();
        for follower in due.into_iter().take(room) {
            follower.tried_at.insert(chore, now);
            self.running.insert((chore, follower.target.subject.consumer.clone()));
            jobs.push(Job::Chore(chore, follower.target.subject.clone()));
        }
        jobs
    }

    pub fn finish(&mut self, job: &Job, now: Timestamp) {
        match job {
            Job::List => self.list.stop(now),
            Job::Poll(_) => self.poll.stop(now),
            Job::Chore(chore, subject) => _ = self.running.remove(&(*chore, subject.consumer.clone())),
        }
    }

    /// When there will be a job or news, if nothing happens before.
    pub(crate) fn next_due(&self, now: Timestamp) -> Timestamp {
        let list = self.needs_list(now).and_then(|is_urgent| self.list.due_at(self.interval, is_urgent, now));
        let poll = self.needs_poll(now).and_then(|is_urgent| self.poll.due_at(self.interval, is_urgent, now));
        let expiries = self.followers.values().map(|follower| follower.expires_at);
        // A chore that is to be tried again has no timer of its own.
        expiries.chain(list).chain(poll).fold(after(now, self.interval), Timestamp::min)
    }

    pub fn take_news(&mut self, now: Timestamp) -> News {
        let expired = self.followers.iter().filter(|(_, follower)| follower.expires_at <= now);
        for consumer in Vec::from_iter(expired.map(|(consumer, _)| consumer.clone())) {
            self.refresh(&consumer, now);
        }
        std::mem::take(&mut self.news)
    }

    /// Whether a list is urgent; nothing, if none is needed at all.
    fn needs_list(&self, now: Timestamp) -> Option<bool> {
        let listed = self.followers.values().filter(|follower| follower.target.lists_readers);
        listed.map(|follower| follower.needs_list_soon(now)).max()
    }

    /// The same for a poll.
    fn needs_poll(&self, now: Timestamp) -> Option<bool> {
        let is_urgent = |follower: &Follower| {
            follower.tracks.iter().map(|track| follower.needs_poll_soon(track, now)).max()
        };
        self.followers.values().filter_map(is_urgent).max()
    }

    /// Whether every figure of the consumer has been confirmed by a poll that began at `moment` or later.
    pub fn is_measured_since(&mut self, subject: &Subject, moment: Timestamp) -> bool {
        self.follower(subject).is_some_and(|it| it.tracks.iter().all(|track| track.is_measured_since(moment)))
    }

    /// The names of the consumers that it follows on this SuperStream.
    pub(super) fn names_on(&self, stream: &ObjectKey) -> HashSet<String> {
        let subjects = self.followers.values().map(|follower| &follower.target.subject);
        subjects.filter(|subject| subject.stream == *stream).map(|subject| subject.name.clone()).collect()
    }

    pub(super) fn subjects_to_list(&self) -> Vec<Arc<Subject>> {
        let targets = self.followers.values().map(|follower| &follower.target);
        targets.filter(|target| target.lists_readers).map(|target| target.subject.clone()).collect()
    }

    /// Takes the subscriptions to the partitions of `subjects`.
    pub(super) fn note_list(
        &mut self,
        subjects: &[Arc<Subject>],
        list: Result<List, String>,
        now: Timestamp,
    ) {
        let subscriptions = match list {
            Ok(list) => Subscriptions::Listed(Arc::new(self.history.date(list, now))),
            Err(remedy) => Subscriptions::Failed(remedy),
        };
        for subject in subjects {
            let follower = self.follower(subject).filter(|follower| follower.target.lists_readers);
            if follower.is_some_and(|follower| follower.note_subscriptions(&subscriptions, now)) {
                self.tell(&subject.consumer);
            }
            self.refresh(&subject.consumer, now);
        }
    }

    /// Nothing, if the consumer or its stream has been replaced. Either of the two may know of more partitions.
    pub(super) fn follower(&mut self, subject: &Subject) -> Option<&mut Follower> {
        self.followers.get_mut(&subject.consumer).filter(|follower| {
            let known = &*follower.target.subject;
            std::ptr::eq(known, subject) || known.holds_for(subject) || subject.holds_for(known)
        })
    }

    pub(super) fn refresh(&mut self, consumer: &ObjectKey, now: Timestamp) {
        let max_age = self.max_age();
        if self.followers.get_mut(consumer).is_some_and(|follower| follower.refresh(max_age, now)) {
            self.tell(consumer);
        }
    }

    pub(super) fn tell(&mut self, consumer: &ObjectKey) {
        self.news.changed.insert(consumer.clone());
    }

    pub(super) fn record(&mut self, subject: &Arc<Subject>, event: Event) {
        self.news.events.push((subject.clone(), event));
    }

    /// However rare the polls are, a figure outlives one that fails.
    fn max_age(&self) -> SignedDuration {
        MAX_AGE.max(self.interval.saturating_mul(5) / 2)
    }
}
