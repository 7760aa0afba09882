//! The promises, checked before each step against what the simulated cluster really holds.

use std::collections::BTreeSet;

use jiff::Timestamp;
use weir_shared::{
    condition::{self, READY},
    consumer::{Assignment, Consumer, SuperStreamConsumerStatus},
    stream::Topology,
};

use super::{
    Tally,
    world::{QUIET_WINDOW, Running, Tenant, World, image_for, image_of},
};
use crate::consumer::plan::{Companion, Start, Step, Stop};

/// What the checks remember of a consumer.
#[derive(Clone, Default)]
pub struct Ledger {
    /// Present while a release that began under RollingRecreate has stayed so: the widest limit it has had,
    /// and the pods of it that can never become available.
    release: Option<(usize, BTreeSet<u32>)>,
    /// The group in which it has had a healthy pod stopped, since it was last whole.
    turn: Option<String>,
    scaled_at: Option<Timestamp>,
    lag_written_at: Option<Timestamp>,
}

impl Ledger {
    pub fn begin_release(&mut self, consumer: &Consumer) {
        self.release = consumer.strategy.rolls().then(Default::default);
    }

    pub fn note_edit(&mut self, before: &Consumer, after: &Consumer) {
        if before.template != after.template || !after.strategy.rolls() {
            self.begin_release(after);
        }
        if after.suspend || !after.strategy.rolls() {
            self.release_turn();
        }
    }

    pub fn release_turn(&mut self) {
        self.turn = None;
    }

    pub fn note_crash(&mut self) {
        self.lag_written_at = None;
    }
}

fn is_whole(tenant: &Tenant, topology: &Topology) -> bool {
    tenant.own_pods().filter(|it| it.pod.is_ready() && tenant.is_current(it, topology)).count()
        >= tenant.slots(topology)
}

pub fn before(world: &mut World, index: usize, step: &Step, tally: &mut Tally) {
    if let Some(topology) = &world.topology {
        for tenant in &mut world.tenants {
            let limit = tenant.consumer.strategy.limit(tenant.slots(topology));
            tenant.ledger.release.iter_mut().for_each(|(widest, _)| *widest = limit.max(*widest));
            if tenant.ledger.turn.is_some() && is_whole(tenant, topology) {
                tenant.ledger.release_turn();
            }
        }
    }
    let verdict = match step {
        Step::Start(start) => check_start(world, index, start, tally),
        Step::Stop(stop) => check_stop(world, index, stop, tally),
        Step::Scale { replicas, .. } => check_scale(world, index, *replicas, tally),
        Step::Status(status, _) => check_status(world, index, status, tally),
        _ => Ok(()),
    };
    verdict.unwrap_or_else(|broken| panic!("seed {}: {broken}: {step:?}", world.seed));
}

type Verdict = Result<(), &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise) }
}

fn count(tally: &mut Tally, happening: &'static str, did_happen: bool) {
    *tally.entry(happening).or_default() += usize::from(did_happen);
}

fn check_start(world: &mut World, index: usize, start: &Start, tally: &mut Tally) -> Verdict {
    let topology = world.topology.clone().ok_or("a pod was started without a stream")?;
    let tenant = &mut world.tenants[index];
    let (key, image) = (start.template.routing_key, image_of(start.template.spec));
    require(!tenant.consumer.suspend, "a pod was started while suspended")?;
    require(
        tenant.pods.iter().all(|it| it.pod.number != start.number),
        "a pod was started under a name in use",
    )?;
    require(
        key.is_none() || tenant.pods.iter().all(|it| it.partitions[0] != start.template.reads),
        "a partition got two pods",
    )?;
    require(
        key.is_none_or(|key| topology.routing_keys[start.number as usize] == key),
        "a pod got another slot's partition",
    )?;

    let is_newest = image_for(&tenant.consumer.template, key) == Some(image);
    count(tally, "last good start", !is_newest);
    let is_doomed = image.starts_with("crashing")
        || (image.starts_with("mute") && tenant.consumer.strategy.wait_for_reader);
    let has_way_back =
        tenant.revisions.last().and_then(|it| image_for(&it.template, key)).is_some_and(|good| good != image);
    let running: BTreeSet<u32> = tenant
        .own_pods()
        .filter(|it| it.pod.is_live() && it.image == image)
        .map(|it| it.pod.number)
        .collect();
    let Some((limit, reached)) =
        tenant.ledger.release.as_mut().filter(|_| is_newest && is_doomed && has_way_back)
    else {
        return Ok(());
    };
    count(tally, "bad pod", true);
    reached.retain(|number| running.contains(number));
    reached.insert(start.number);
    require(reached.len() <= *limit, "a bad release spread")
}

fn check_stop(world: &mut World, index: usize, stop: &Stop, tally: &mut Tally) -> Verdict {
    let tenant = &world.tenants[index];
    let running =
        tenant.own_pods().find(|it| it.pod.uid == stop.pod.uid).ok_or("another's pod was stopped")?;
    if tenant.consumer.suspend {
        return Ok(());
    }
    let topology = world.topology.as_ref().ok_or("a pod was stopped without a stream")?;
    let (slots, strategy) = (tenant.slots(topology), tenant.consumer.strategy);
    let is_placed = |it: &Running| {
        tenant.is_balanced()
            || topology.partitions().nth(it.pod.number as usize).as_ref() == it.partitions.first()
    };
    let is_surplus = tenant.own_pods().filter(|it| it.pod.is_live() && is_placed(it)).count() > slots;
    if !running.pod.is_live() || !is_placed(running) || is_surplus {
        return Ok(());
    }
    require(strategy.rolls(), "OnDelete stopped a pod")?;
    require(!tenant.is_current(running, topology), "a current pod was stopped")?;
    let key = topology.routing_keys.get(running.pod.number as usize).filter(|_| !tenant.is_balanced());
    let successor = image_for(&tenant.consumer.template, key.map(String::as_str)).unwrap_or_default();
    require(!successor.starts_with("refused"), "a pod was stopped for one that the API server refuses")?;
    // Unrecorded, a crash here would bring the slot back on the last good spec, to be stopped a second time.
    let is_recorded =
        tenant.status.update_progress.as_ref().is_some_and(|it| it.moved.0.contains(&stop.pod.number));
    require(is_recorded, "a pod was stopped before that was recorded")?;
    if !running.pod.is_ready() {
        return Ok(());
    }
    count(tally, "healthy stop", true);
    let ready = tenant.own_pods().filter(|it| it.pod.is_ready() && is_placed(it)).count();
    require(slots - ready < strategy.limit(slots), "an update took too many pods down")?;
    let group = tenant.group.clone();
    count(tally, "grouped stop", group.is_some() && world.tenants.len() > 1);
    let mut others = world.tenants.iter().filter(|other| other.uid != tenant.uid);
    require(
        group.is_none() || others.all(|other| other.ledger.turn != group),
        "two of a group updated at once",
    )?;
    world.tenants[index].ledger.turn = group;
    Ok(())
}

fn check_scale(world: &mut World, index: usize, to: u32, tally: &mut Tally) -> Verdict {
    let partitions = world.topology.as_ref().ok_or("scaled without a stream")?.routing_keys.len() as u32;
    let tenant = &mut world.tenants[index];
    let Assignment::Balanced { replicas, autoscaling: Some(_) } = tenant.consumer.assignment else {
        return Err("scaled unasked");
    };
    require((1..=partitions.min(5)).contains(&to), "scaled out of bounds")?;
    let scaled_at = tenant.ledger.scaled_at.replace(world.now);
    if replicas > partitions {
        return Ok(());
    }
    count(tally, if to > replicas { "scale up" } else { "scale down" }, true);
    require(!world.is_broker_silent, "scaled while lag was unknown")?;
    require(
        to < replicas || to as usize <= world.lag.values().filter(|lag| **lag > 0).count(),
        "scaled beyond the partitions that lag",
    )?;
    require(
        to > replicas || scaled_at.is_none_or(|at| world.now.duration_since(at) >= QUIET_WINDOW),
        "scaled down too soon",
    )
}

fn check_status(
    world: &mut World,
    index: usize,
    new: &SuperStreamConsumerStatus,
    tally: &mut Tally,
) -> Verdict {
    let tenant = &mut world.tenants[index];
    let old = &tenant.status;
    count(
        tally,
        "refusal",
        condition::find(&new.conditions, READY).is_some_and(|it| it.reason == "PodSpecRejected"),
    );
    let ended = |status: &SuperStreamConsumerStatus| {
        status.update_progress.clone().and_then(|it| Some((it.release, it.update_ended_at?)))
    };
    if let Some(topology) = world
        .topology
        .as_ref()
        .filter(|_| tenant.consumer.strategy.rolls() && ended(new).is_some() && ended(new) != ended(old))
    {
        require(is_whole(tenant, topology), "a release was reported finished early")?;
    }
    if new.lag.is_some() && (new.lag, &new.worst_partitions) != (old.lag, &old.worst_partitions) {
        let previous = tenant.ledger.lag_written_at.replace(world.now);
        require(
            previous.is_none_or(|at| world.now.duration_since(at).as_secs() >= 30),
            "lag was written too often",
        )?;
    }
    Ok(())
}

pub fn at_rest(world: &World) {
    let (seed, topology) = (world.seed, world.topology.as_ref().unwrap());
    assert!(world.queues.is_empty(), "seed {seed}: a queue is left");
    for tenant in &world.tenants {
        let slots = tenant.slots(topology);
        assert!(
            is_whole(tenant, topology) && tenant.pods.len() == slots,
            "seed {seed}: the pods are not as they should be"
        );
        assert!(
            tenant.revisions.len() == 1 && tenant.revisions[0].template == tenant.consumer.template,
            "seed {seed}: wrong revisions"
        );
        assert_eq!(tenant.companions[&Companion::Budget]["minAvailable"], slots - 1, "seed {seed}");
    }
}
