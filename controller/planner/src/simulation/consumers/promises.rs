//! The promises, checked as each write arrives against what the simulated cluster really holds.
//!
//! No controller can allow for what happens between its read and its write. So a write is excused if an edit or
//! an accident reached its consumer in that gap, or if its pass had given it up. A cache that was already
//! behind at the read is no excuse.

use std::collections::BTreeSet;

use jiff::Timestamp;
use weir_shared::{
    condition::{
        self,
        ConditionType::{Advancing, Consuming, Ready},
    },
    consumer::{Assignment, Restart, StartFrom, SuperStreamConsumerStatus, UpdateProgress},
    reason::Reason,
};

use super::{
    auto_growth, growth, monitor, names, release_promises,
    request::{Change, Request},
    resets, starts,
    tenant::{Running, image_for},
    world::{STABILIZATION_WINDOW, World},
};
use crate::{
    consumer::{input::OwnedKind, status::figures, writes::StopCause},
    simulation::checked::{Checked, require},
};

pub(crate) fn check(world: &mut World, request: &Request) {
    update_ledgers(world);
    let (index, (decided_at, read_at)) = (request.tenant, request.decided_at);
    let broken = |world: &World, broken| panic!("seed {}: {broken}: {:?}", world.seed, request.change);
    check_invariants(world, request).unwrap_or_else(|promise| broken(world, promise));
    let is_excused = !request.is_awaited() || world.tenants[index].disturbed_at > read_at;
    world.tally.note_check(is_excused);
    if is_excused {
        return;
    }
    let checked = match &request.change {
        Change::Start { running, key } => check_start(world, index, running, key.as_deref())
            .and_then(|()| starts::check_pod(world, index, running))
            .and_then(|()| names::check_start(world, index, running))
            .and_then(|()| growth::check_start(world, index, running.pod.number)),
        Change::Stop { uid, cause } => check_stop(world, index, uid, cause, decided_at),
        Change::Scale { replicas, .. } => check_scale(world, index, *replicas, decided_at),
        Change::Status { status, .. } => check_status(world, index, status)
            .and_then(|()| growth::check_status(world, index, status))
            .and_then(|()| auto_growth::check_status(world, index, status)),
        _ => Ok(()),
    };
    let checked = checked.and_then(|()| release_promises::check(world, request));
    checked.unwrap_or_else(|promise| broken(world, promise));
}

/// What holds for every write, however late.
fn check_invariants(world: &World, request: &Request) -> Checked {
    let tenant = &world.tenants[request.tenant];
    let Change::Start { running: new, key: Some(_) } = &request.change else { return Ok(()) };
    // The API server refuses a name that is in use.
    let is_refused = tenant.pods.iter().any(|it| it.pod.number == new.pod.number);
    let is_rival = |it: &Running| it.name == new.name && it.partitions == new.partitions;
    require(is_refused || !tenant.pods.iter().any(is_rival), "a partition got two pods")
}

pub(crate) fn update_ledgers(world: &mut World) {
    let Some(topology) = &world.topology else { return };
    for tenant in &mut world.tenants {
        tenant.note_offsets();
        let limit = tenant.consumer().strategy.limit(tenant.slots(topology));
        if let Some((widest, _)) = &mut tenant.ledger.release {
            *widest = limit.max(*widest);
        }
        let has_ended = tenant.record().is_some_and(|it| it.update_ended_at.is_some() && !it.suspended);
        let status = &tenant.object.status;
        let is_recorded = status.observed_generation == Some(tenant.object.generation);
        tenant.ledger.has_unrecorded_spec &= !is_recorded || tenant.object.consumer.suspend;
        if has_ended && is_recorded && tenant.is_whole(topology) {
            (tenant.ledger.may_start_at_once, tenant.ledger.may_be_blind) = (false, world.is_broker_silent);
        }
        let held = &tenant.object.status.held_partitions.0;
        let is_back = |number: u32, old: &str| {
            tenant.pods.iter().any(|it| it.pod.number == number && it.pod.uid != old && it.pod.is_ready())
        };
        tenant.ledger.restarted.retain(|number, old| {
            (*number as usize) < topology.routing_keys.len()
                && !is_back(*number, old)
                && !held.contains(number)
        });
        // A release that waits for a person, and has no pod down or on trial, lets its group go on. So does one that waits
        // for a start position, as its empty slots are held.
        let is_parked = || {
            let counts = |number: &u32| !tenant.is_held(*number) && !tenant.is_suspended(*number, topology);
            let has_moves = tenant.record().is_some_and(|it| it.moved.0.iter().any(counts));
            let slots = (0..).take(tenant.all_slots(topology)).filter(counts).count();
            let ready = tenant.own_pods().filter(|it| it.pod.is_ready() && counts(&it.pod.number)).count();
            let consumer = tenant.consumer();
            let awaits_start = tenant.is_balanced()
                && (consumer.start_from.is_some() || !tenant.object.status.held_partitions.is_empty())
                && tenant.object.status.started_partitions.0.len() < topology.routing_keys.len();
            let may_wait = consumer.strategy.is_paused || consumer.canary.is_some();
            awaits_start || (may_wait && !has_moves && ready >= slots)
        };
        // So does one whose remaining slots are suspended or claimed by a reset, which status may not say yet.
        let is_done_or_held = |number: u32| {
            let key = tenant.key_of(number, topology);
            let mut pods = tenant.own_pods().filter(|it| it.pod.number == number);
            tenant.is_held(number)
                || tenant.is_suspended(number, topology)
                || tenant.is_claimed(key)
                || (key.is_some() && pods.any(|it| it.pod.is_ready() && tenant.is_current(it, topology)))
        };
        let is_rest_held = || (0..).take(tenant.all_slots(topology)).all(is_done_or_held);
        if tenant.ledger.turn.is_some()
            && (tenant.is_whole(topology) || tenant.is_rolled_back() || is_parked() || is_rest_held())
        {
            tenant.ledger.turn = None;
        }
    }
}

fn check_start(world: &mut World, index: usize, new: &Running, key: Option<&str>) -> Checked {
    let topology = world.topology.as_ref().ok_or("a pod was started without a stream")?;
    let tenant = &mut world.tenants[index];
    let (number, image) = (new.pod.number, new.image.as_str());
    require(!tenant.consumer().suspend, "a pod was started while suspended")?;
    let is_suspended = key.is_some_and(|key| tenant.consumer().suspended_routing_keys.contains(key));
    require(!is_suspended, "a suspended key got a pod")?;
    require(
        new.partitions.iter().all(|it| !resets::is_storing(tenant, it)),
        "a pod was started before a reset ended",
    )?;
    // The controller cannot expect a pod whose start it had given up. The name then does its work as a lock.
    let mut expected = tenant.pods.iter().filter(|it| !tenant.ledger.late_pods.contains(&it.pod.uid));
    require(expected.all(|it| it.pod.number != number), "a pod was started under a name in use")?;
    require(key == tenant.key_of(number, topology), "a pod got another slot's partition")?;

    let is_newest = image_for(&tenant.consumer().template, key).as_deref() == Some(image);
    world.tally.count("last good start", !is_newest);
    let is_doomed = image.starts_with("crashing")
        || (image.starts_with("mute") && tenant.consumer().strategy.wait_for_reader);
    let has_way_back = tenant.last_good().and_then(|it| image_for(it, key)).is_some_and(|good| good != image);
    let alike = tenant.own_pods().filter(|it| it.pod.is_live() && it.image == image);
    let mut counted: BTreeSet<u32> = alike.map(|it| it.pod.number).collect();
    // A slot that the release has reached counts through a hold, and until it is filled again.
    let is_empty = |number: &u32| tenant.own_pods().all(|it| it.pod.number != *number || !it.pod.is_live());
    let slots = (0..).take(topology.routing_keys.len()).filter(|_| !tenant.is_balanced());
    counted.extend(slots.filter(is_empty));
    // Edits during a suspension may also come back to a spec that OnDelete had let through.
    let is_unguarded = |record: &UpdateProgress| record.all_at_once || record.update_ended_at.is_some();
    let is_at_once = tenant.ledger.may_start_at_once && tenant.record().is_none_or(is_unguarded);
    world.tally.count("spec started at once", is_at_once && is_newest && has_way_back);
    let has_way_back = has_way_back && !is_at_once && !tenant.ledger.inherited.contains(&number);
    let Some((limit, reached)) =
        tenant.ledger.release.as_mut().filter(|_| is_newest && is_doomed && has_way_back)
    else {
        return Ok(());
    };
    world.tally.count("bad pod", true);
    reached.retain(|number| counted.contains(number));
    world.tally.count("bad pod resumed", !reached.insert(number));
    require(reached.len() <= *limit, "a bad release spread")
}

fn check_stop(
    world: &mut World,
    index: usize,
    uid: &str,
    cause: &StopCause,
    decided_at: Timestamp,
) -> Checked {
    let tenant = &world.tenants[index];
    let running = tenant.own_pods().find(|it| it.pod.uid == uid).ok_or("another's pod was stopped")?;
    if tenant.consumer().suspend {
        return Ok(());
    }
    let topology = world.topology.as_ref().ok_or("a pod was stopped without a stream")?;
    let (slots, strategy) = (tenant.slots(topology), tenant.consumer().strategy);
    let is_placed = |it: &Running| {
        tenant.is_balanced()
            || topology.partitions().nth(it.pod.number as usize).as_ref() == it.partitions.first()
    };
    let is_surplus =
        tenant.own_pods().filter(|it| it.pod.is_live() && is_placed(it)).count() > tenant.all_slots(topology);
    if !running.pod.is_live() || !is_placed(running) || is_surplus {
        return Ok(());
    }
    if tenant.is_held(running.pod.number) {
        let is_suspended = tenant.is_suspended(running.pod.number, topology);
        let is_reset = tenant.object.status.offset_reset.is_some();
        world.tally.count("held stop", true);
        let is_bad = tenant.ledger.release.as_ref().is_some_and(|(_, bad)| bad.contains(&running.pod.number));
        world.tally.count("bad pod held", is_bad);
        let runs_newest = image_for(&tenant.consumer().template, tenant.key_of(running.pod.number, topology))
            .is_some_and(|newest| newest == running.image);
        let number = running.pod.number;
        world.tenants[index].ledger.inherited.extend((runs_newest && !is_bad).then_some(number));
        return require(is_suspended || is_reset, "a pod was stopped for a start position");
    }
    if matches!(cause, StopCause::Restart(_)) {
        return check_restart(world, index, uid, decided_at);
    }
    require(strategy.rolls(), "OnDelete stopped a pod")?;
    require(!tenant.is_current(running, topology), "a current pod was stopped")?;
    let is_renewal = matches!(cause, StopCause::Renewal(_));
    let successor = tenant.last_good().filter(|_| is_renewal).unwrap_or(tenant.template());
    let successor = image_for(successor, tenant.key_of(running.pod.number, topology));
    let is_refused = successor.is_some_and(|image| image.starts_with("refused"));
    require(!is_refused, "a pod was stopped for one that the API server refuses")?;
    // Unrecorded, a crash here would bring the slot back on the last good spec, to be stopped a second time.
    let progress = tenant.object.status.update_progress.as_ref();
    let is_recorded = progress.is_some_and(|it| it.moved.0.contains(&running.pod.number));
    require(is_recorded != is_renewal, "a pod was stopped before that was recorded")?;
    // It may have turned Ready while the stop was on its way.
    if running.pod.ready_since.is_none_or(|since| since > decided_at) {
        return Ok(());
    }
    world.tally.count("healthy stop", true);
    let ready = tenant
        .own_pods()
        .filter(|it| it.pod.is_ready() && is_placed(it) && !tenant.is_held(it.pod.number))
        .count();
    require(slots - ready < strategy.limit(slots), "an update took too many pods down")?;
    let group = tenant.object.group.clone();
    world.tally.count("grouped stop", group.is_some() && world.tenants.len() > 1);
    let mut others = world.tenants.iter().filter(|other| other.object.uid != tenant.object.uid);
    require(
        group.is_none() || others.all(|other| other.ledger.turn != group),
        "two of a group updated at once",
    )?;
    world.tenants[index].ledger.turn = group;
    Ok(())
}

fn check_restart(world: &mut World, index: usize, uid: &str, decided_at: Timestamp) -> Checked {
    world.tally.count("restart", true);
    let (topology, tenant) =
        (world.topology.as_ref().ok_or("restarted without a stream")?, &mut world.tenants[index]);
    let progress =
        tenant.consumer().progress.filter(|it| it.restart != Restart::Never).ok_or("restarted unasked")?;
    let pod =
        tenant.pods.iter().find(|it| it.pod.uid == uid).ok_or("another's pod was restarted")?.pod.clone();
    require(
        tenant.ledger.suspect_at.get(uid) >= Some(&decided_at),
        "a pod that reads and is caught up was restarted",
    )?;
    require(decided_at.duration_since(pod.created_at) >= progress.stuck_after, "a new pod was restarted")?;
    require(tenant.object.status.restarting_since.is_some(), "a pod was restarted before that was recorded")?;
    let (limit, others) =
        (tenant.consumer().strategy.limit(tenant.slots(topology)), tenant.ledger.restarted.len());
    if !tenant.is_balanced() {
        tenant.ledger.restarted.insert(pod.number, uid.to_owned());
    }
    require(others < limit, "restarts took too many pods down")
}

fn check_scale(world: &mut World, index: usize, to: u32, decided_at: Timestamp) -> Checked {
    let partitions = world.topology.as_ref().ok_or("scaled without a stream")?.routing_keys.len() as u32;
    let is_known = monitor::knows_something(world, index);
    let tenant = &mut world.tenants[index];
    let Assignment::Balanced { replicas, autoscaling: Some(autoscaling) } = tenant.consumer().assignment
    else {
        return Err("scaled unasked");
    };
    require((autoscaling.min_replicas..=partitions.min(5)).contains(&to), "scaled out of bounds")?;
    let scaled_at = tenant.ledger.scaled_at.replace(world.now);
    if replicas > partitions {
        return Ok(());
    }
    world.tally.count(if to > replicas { "scale up" } else { "scale down" }, true);
    world.tally.count("scale from zero", replicas == 0);
    world.tally.count("scale to zero", to == 0);
    if replicas == 0 && to == 1 {
        return Ok(());
    }
    // A poll may have come between the decision and its write, so these hold only for one that arrives at once. And
    // messages may have come since the last poll.
    if decided_at == world.now && !tenant.monitor.is_between_polls {
        require(is_known, "scaled while lag was unknown")?;
        let is_caught_up =
            |partition: String| tenant.stored.get(&partition) >= Some(&tenant.monitor.planned_message);
        require(
            to > 0 || world.topology.iter().flat_map(|it| it.partitions()).all(is_caught_up),
            "it went to sleep on messages",
        )?;
    }
    let lagging = world.lag.values().filter(|lag| **lag > 0).count();
    let goes_by_offsets = !tenant.history.furthest.is_empty();
    require(
        to < replicas || goes_by_offsets || world.is_broker_silent || to as usize <= lagging,
        "scaled beyond the partitions that lag",
    )?;
    let has_waited = scaled_at.is_none_or(|at| world.now.duration_since(at) >= STABILIZATION_WINDOW);
    require(to > replicas || has_waited, "scaled down too soon")
}

fn check_status(world: &mut World, index: usize, new: &SuperStreamConsumerStatus) -> Checked {
    let tenant = &world.tenants[index];
    let old = &tenant.object.status;
    let reason = condition::reason(&new.conditions, Ready);
    world.tally.count("refusal", reason == Some(Reason::PodSpecRejected));
    world.tally.count("failure reported", reason == Some(Reason::Forbidden));
    world.tally.count("successor stalled", reason == Some(Reason::StartNotChosen));
    world.tally.count("shared name reported", reason == Some(Reason::NameShared));
    let has_predecessor = tenant.history.predecessor.is_some();
    require(
        reason != Some(Reason::StartNotChosen) || has_predecessor,
        "a new consumer was taken for a successor",
    )?;
    // Nobody else takes a name here.
    require(reason != Some(Reason::NameConflict), "a consumer's own pod was reported as a NameConflict")?;
    let ended = |status: &SuperStreamConsumerStatus| {
        status.update_progress.clone().and_then(|it| Some((it.release, it.update_ended_at?)))
    };
    let ends_release = tenant.consumer().strategy.rolls() && ended(new).is_some() && ended(new) != ended(old);
    if let Some(topology) = world.topology.as_ref().filter(|_| ends_release) {
        require(
            tenant.is_whole(topology) || new.held_partitions != old.held_partitions,
            "a release was reported finished early",
        )?;
        require(tenant.last_good() == Some(tenant.template()), "a release ended without a last good spec")?;
    }
    for position in new.held_partitions.0.difference(&old.held_partitions.0) {
        let key = world
            .topology
            .as_ref()
            .and_then(|it| it.routing_keys.get(*position as usize))
            .ok_or("no such partition")?;
        let is_claimed = tenant.is_claimed((!tenant.is_balanced()).then_some(key));
        let consumer = tenant.consumer();
        let awaits_start =
            consumer.start_from != Some(StartFrom::Program) && !old.started_partitions.0.contains(position);
        let may_be_read = world.namesake_of(index).is_some()
            || tenant.pods.len() > tenant.own_pods().count()
            || (tenant.history.ever_read.contains(&format!("s-{key}"))
                && !old.started_partitions.0.contains(position));
        let was_claimed = old.offset_reset.as_ref().is_some_and(|it| it.partitions.0.contains(position));
        require(
            is_claimed
                || was_claimed
                || awaits_start
                || may_be_read
                || growth::may_hold(world, tenant, old, *position)
                || consumer.suspended_routing_keys.contains(key),
            "a partition was held for no reason",
        )?;
    }
    world.tally.count("stuck reported", condition::reason(&new.conditions, Advancing) == Some(Reason::Stuck));
    if figures::has_turned(old, new) {
        world.tenants[index].ledger.lag_written_at = None;
    } else if new.lag.is_some() && (new.lag, &new.worst_partitions) != (old.lag, &old.worst_partitions) {
        let previous = world.tenants[index].ledger.lag_written_at.replace(world.now);
        require(
            previous.is_none_or(|at| world.now.duration_since(at).as_secs() >= 30),
            "lag was written too often",
        )?;
    }
    Ok(())
}

/// Promise 15, for a consumer that has nothing more to write.
pub(crate) fn check_figures(world: &mut World, index: usize) {
    let tenant = &world.tenants[index];
    if tenant.monitor.blind_since.is_none_or(|since| world.now.duration_since(since).as_secs() < 60) {
        return;
    }
    let status = &tenant.object.status;
    let has_verdict =
        |type_| condition::find(&status.conditions, type_).is_some_and(|it| it.status != "Unknown");
    let has_verdict = has_verdict(Advancing) || (has_verdict(Consuming) && !world.is_only_port_silent());
    // Until the program has stored, the lag is from the list of subscriptions.
    let has_lag = status.lag.is_some() && (status.has_stored == Some(true) || !world.is_only_port_silent());
    let has_figure = has_lag || status.partitions.iter().any(|it| it.stored_offset.is_some());
    assert!(!has_verdict && !has_figure, "seed {}: a figure is over a minute old: {status:#?}", world.seed);
    world.tally.count("unknown checked", true);
}

pub(crate) fn at_rest(world: &mut World) {
    let (seed, topology) = (world.seed, world.topology.as_ref().unwrap());
    assert!(world.queues.is_empty(), "seed {seed}: a queue is left");
    for tenant in &world.tenants {
        if tenant.consumer().suspend {
            assert!(tenant.pods.is_empty(), "seed {seed}: a suspended consumer has a pod");
            continue;
        }
        let slots = tenant.slots(topology);
        assert!(
            tenant.is_whole(topology) && tenant.pods.len() == slots,
            "seed {seed}: the pods are not as they should be"
        );
        assert!(tenant.object.status.held_partitions.is_empty(), "seed {seed}: a partition is still held");
        let is_saved = tenant.last_good() == Some(&tenant.consumer().template);
        assert!(is_saved && tenant.revisions.len() <= 2, "seed {seed}: wrong revisions");
        world.tally.count("earlier revision kept", tenant.revisions.len() == 2);
        assert!(tenant.pods.iter().all(|it| !it.pod.is_orphan()), "seed {seed}: an orphan is left");
        let budget = tenant.owned.iter().find(|owned| owned.kind == OwnedKind::Budget).unwrap();
        assert_eq!(budget.spec["minAvailable"], slots.saturating_sub(1), "seed {seed}");
    }
}
