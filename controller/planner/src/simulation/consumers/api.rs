//! The simulated API server, as a consumer's environment. Any call may fail or be late.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    future::poll_fn,
    rc::Rc,
    sync::Arc,
    task::Poll,
};

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use weir_shared::{consumer::SuperStreamConsumerStatus, event::Event, object::ObjectKey};

use super::{
    promises,
    request::{Change, Reply, Request},
    tenant::{Owned, Running, Tenant, image_of},
    world::World,
};
use crate::{
    consumer::{
        execute::{Environment, Outcome},
        input::{Freshness, Queue, Refusal, Snapshot},
        plan::Plan,
        writes::{Start, Write},
    },
    driver::{self, Host},
    simulation::failure::Failure,
};

const GRACE_PERIOD: SignedDuration = SignedDuration::from_secs(3);

/// The world as one pass over one tenant sees it.
pub(crate) struct Api {
    pub world: Rc<RefCell<World>>,
    pub tenant: usize,
    /// The world's counter when the pass took its latest snapshot.
    pub read_at: Cell<u64>,
}

enum Fate {
    Prompt,
    Slow,
    Fails,
    /// It is made, and the pass is told that it failed.
    ReplyIsLost,
    /// The pass is told that it failed, and it is made some seconds later.
    TimesOut,
    /// As by a quota that is full for a moment.
    Refused,
}

impl Api {
    fn fate(&self) -> Fate {
        let mut world = self.world.borrow_mut();
        match if world.has_faults { world.rng.u8(..60) } else { u8::MAX } {
            0 | 1 => Fate::Slow,
            2 | 3 => Fate::Fails,
            4 => Fate::ReplyIsLost,
            5 => Fate::TimesOut,
            6 => Fate::Refused,
            _ => Fate::Prompt,
        }
    }

    fn truth(&self) -> Snapshot {
        let world = self.world.borrow();
        world.snapshot(self.tenant, &world.truth(), Freshness::Fresh)
    }

    fn read_all(&self) -> Snapshot {
        self.read_at.set(self.world.borrow_mut().next_id());
        self.truth()
    }

    /// Lets the rest of the world go on until `ready` gives a value.
    async fn wait<T>(&self, mut ready: impl FnMut() -> Option<T>) -> T {
        poll_fn(|context| {
            context.waker().wake_by_ref();
            ready().map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    /// The way to the API server of a call that changes nothing.
    async fn ask(&self) -> Result<(), Failure> {
        let arrives_at = match self.fate() {
            Fate::Fails => return Err(Failure::NoAnswer),
            Fate::Slow => self.now() + SignedDuration::from_secs(2),
            _ => self.now(),
        };
        self.wait(|| (arrives_at <= self.now()).then_some(())).await;
        Ok(())
    }
}

impl Host for Api {
    type Snapshot = Snapshot;
    type Error = Failure;

    fn now(&self) -> Timestamp {
        self.world.borrow().now
    }

    fn explain(&self, error: &Failure) -> Option<driver::Failure> {
        error.explain()
    }

    fn cached(&self, _: &ObjectKey) -> Option<Snapshot> {
        let world = &mut *self.world.borrow_mut();
        self.read_at.set(world.next_id());
        world.tally.count("stale pass", !world.watches.is_current());
        Some(world.snapshot(self.tenant, &world.watches.cache, Freshness::Cached))
    }

    async fn read(&self, _: &ObjectKey) -> Result<Option<Snapshot>, Failure> {
        self.ask().await?;
        Ok(Some(self.read_all()))
    }

    fn record(&self, _: &Snapshot, events: Vec<Event>) {
        self.world.borrow().tell(format_args!("{} records {events:?}", self.tenant));
    }
}

impl Environment for Api {
    async fn read_reusing(&self, cached: &Snapshot) -> Result<Option<Snapshot>, Failure> {
        self.ask().await?;
        let fresh = self.truth();
        if fresh.uid != cached.uid {
            return Ok(Some(self.read_all()));
        }
        let Snapshot { pods, revisions, .. } = cached.clone();
        Ok(Some(Snapshot { freshness: Freshness::Complete, pods, revisions, ..fresh }))
    }

    async fn zones(&self, _: &[&str]) -> Result<HashMap<String, String>, Failure> {
        self.ask().await.map(|()| HashMap::new())
    }

    async fn dry_run(&self, _: &Snapshot, alike: &[&Start<'_>]) -> Result<Option<Refusal>, Failure> {
        self.ask().await.map(|()| refusal(&image_of(&alike[0].template)))
    }

    async fn write(&self, snapshot: &Snapshot, write: Write<'_>) -> Reply {
        let (fate, reply) = (self.fate(), Rc::new(Cell::new(None)));
        {
            let world = &mut *self.world.borrow_mut();
            let delay = match (&fate, write) {
                (Fate::Fails, _) => {
                    world.tally.count("failed write", true);
                    return Err(if world.rng.bool() { Failure::NoAnswer } else { Failure::Forbidden });
                }
                (Fate::Refused, Write::Start(_) | Write::Owned(_)) => {
                    return Ok(Outcome::Refused(Refusal::Rejected("exceeded quota".to_owned())));
                }
                (Fate::Slow | Fate::TimesOut, _) => world.rng.i64(1..8),
                _ => 0,
            };
            let is_from_cache = snapshot.freshness == Freshness::Complete && matches!(write, Write::Start(_));
            world.tally.count("start from cached pods", is_from_cache);
            let change = Change::of(write, snapshot, self.tenant, world.next_id());
            world.in_flight.push(Request {
                tenant: self.tenant,
                owner_uid: snapshot.uid.clone(),
                change,
                decided_at: (snapshot.now, self.read_at.get()),
                lands_at: world.now + SignedDuration::from_secs(delay),
                reply: reply.clone(),
            });
        }
        if matches!(fate, Fate::TimesOut) {
            return Err(Failure::NoAnswer);
        }
        let answer = self.wait(|| reply.take()).await;
        if matches!(fate, Fate::ReplyIsLost) {
            let mut world = self.world.borrow_mut();
            world.tally.count("lost reply", true);
            world.tenants[self.tenant].ledger.lag_written_at = None;
            return Err(Failure::NoAnswer);
        }
        answer
    }

    fn publish(&self, snapshot: &Snapshot, plan: &Plan) {
        let world = &mut *self.world.borrow_mut();
        let (monitor, target) = (&mut world.tenants[self.tenant].monitor, plan.target(snapshot));
        let subject = target.as_ref().map(|target| target.subject.clone());
        if subject != monitor.subject {
            monitor.blind_since = None;
        }
        (monitor.subject, monitor.planned_at, monitor.fast_poll_until) =
            (subject, self.read_at.get(), plan.fast_poll_until);
        monitor.planned_message = world.last_message;
        match target {
            Some(target) => _ = monitor.real.lock().follow(target, world.now),
            None => _ = monitor.real.lock().give_up(&snapshot.key),
        }
    }

    fn publish_status(&self, _: &Snapshot, _: &SuperStreamConsumerStatus) {}
}

pub(crate) fn refusal(image: &str) -> Option<Refusal> {
    image.starts_with("refused").then(|| Refusal::Rejected("refused".to_owned()))
}

/// Makes one of the writes that are due, if there is one.
pub(crate) fn land_one(world: &mut World) -> bool {
    let due = (0..world.in_flight.len()).filter(|at| world.in_flight[*at].lands_at <= world.now);
    let Some(at) = world.rng.choice(Vec::from_iter(due)) else { return false };
    let request = world.in_flight.remove(at);
    let reply = match is_conflict(world, &request) {
        true => Err(Failure::Conflict),
        false => {
            promises::check(world, &request);
            Ok(make(world, &request))
        }
    };
    let late = if request.is_awaited() { "" } else { ", late" };
    world.tell(format_args!("{} writes{late}: {reply:?}: {:?}", request.tenant, request.change));
    if !request.is_awaited() {
        world.tally.count("late write", true);
        world.tenants[request.tenant].ledger.lag_written_at = None;
        // A dead controller's giving up of the turn may land after its successor has used that turn.
        if matches!((&request.change, &reply), (Change::Queue(_), Ok(_))) {
            world.tenants[request.tenant].ledger.turn = None;
        }
        if let Ok(Outcome::Started(uid)) = &reply {
            world.tenants[request.tenant].ledger.late_pods.insert(uid.clone());
        }
        world.disturb(request.tenant);
    }
    request.reply.set(Some(reply));
    world.publish();
    true
}

fn is_conflict(world: &World, request: &Request) -> bool {
    let tenant = &world.tenants[request.tenant];
    let is_same_consumer = tenant.object.uid == request.owner_uid;
    match &request.change {
        Change::Queue(queue) => {
            let stored = world.queues.iter().find(|it| it.group == queue.group);
            stored.and_then(|it| it.version.as_ref()) != queue.version.as_ref()
        }
        Change::Status { version, .. } | Change::Scale { version, .. } => {
            !is_same_consumer || tenant.object.version != *version
        }
        Change::SaveRevision(new) => {
            !is_same_consumer || tenant.revisions.iter().any(|it| it.name == new.name)
        }
        Change::Adopt { .. } | Change::Owned(..) => !is_same_consumer,
        Change::DeleteRevision(_) | Change::Stop { .. } | Change::Start { .. } => false,
    }
}

fn make(world: &mut World, request: &Request) -> Outcome {
    let (now, id) = (world.now, world.next_id());
    let tenant = &mut world.tenants[request.tenant];
    match &request.change {
        Change::Start { running, .. } => return create_pod(tenant, running.clone(), now),
        Change::Queue(queue) => {
            world.queues.retain(|it| it.group != queue.group);
            if !queue.members.is_empty() {
                world.queues.push(Arc::new(Queue { version: Some(id.to_string()), ..queue.clone() }));
            }
        }
        Change::Adopt { uid } => {
            world.tally.count("adoption", true);
            for running in tenant.pods.iter_mut().filter(|it| it.pod.uid == *uid && it.pod.is_orphan()) {
                Arc::make_mut(&mut running.pod).owner_uid.clone_from(&request.owner_uid);
            }
        }
        Change::DeleteRevision(name) => tenant.revisions.retain(|revision| revision.name != *name),
        Change::SaveRevision(revision) => tenant.revisions.push(revision.clone().into()),
        // The API server gives no new version, and so no event, for a write that changes nothing.
        Change::Status { status, .. } if tenant.object.status == **status => {}
        Change::Status { status, .. } => tenant.write().status = *status.clone(),
        Change::Stop { uid, .. } => {
            for running in tenant.pods.iter_mut().filter(|it| it.pod.uid == *uid && !it.pod.is_terminating())
            {
                Arc::make_mut(&mut running.pod).terminating_until = Some(now + GRACE_PERIOD);
            }
        }
        Change::Owned(kind, spec) => {
            tenant.owned.retain(|owned| owned.kind != *kind);
            let (consumer, owner_uid) = (tenant.object.name.clone(), request.owner_uid.clone());
            tenant
                .owned
                .extend(spec.clone().map(|spec| Arc::new(Owned { consumer, owner_uid, kind: *kind, spec })));
        }
        Change::Scale { replicas, .. } => tenant.edit(&json!({"replicas": replicas})),
    }
    Outcome::Done
}

fn create_pod(tenant: &mut Tenant, mut running: Running, now: Timestamp) -> Outcome {
    if let Some(refusal) = refusal(&running.image) {
        return Outcome::Refused(refusal);
    }
    if tenant.pods.iter().any(|other| other.pod.name == running.pod.name) {
        return Outcome::Refused(Refusal::NameTaken);
    }
    Arc::make_mut(&mut running.pod).created_at = now;
    let uid = running.pod.uid.clone();
    tenant.history.ever_read.extend(running.partitions.iter().cloned());
    tenant.pods.push(running);
    Outcome::Started(uid)
}
