//! The plan for a consumer that has a valid spec and partitions to read.

use jiff::SignedDuration;
use weir_shared::{
    consumer::{Assignment, Consumer, Revisions},
    stream::Topology,
};

use super::{
    Answers, Cause, Memory, Observed, Plan, Question, Step, Stop, autoscale, companions,
    group::{self, Need, Turn},
    health::{self, Health},
    lag,
    readers::Readers,
    refill,
    release::{self, Release},
    rollout::{self, Limits},
    scale_in,
    slots::{self, Layout, Slot},
    status::{self, Counts},
    step::Alarm,
    verdict::Situation,
};

/// What made the API server refuse may be put right without any event reaching us.
const BETWEEN_DRY_RUNS: SignedDuration = SignedDuration::from_secs(10);

pub fn plan<'a>(
    observed: &'a Observed,
    consumer: &'a Consumer,
    topology: &'a Topology,
    memory: &Memory,
    answers: &Answers,
) -> Result<Plan<'a>, Question<'a>> {
    let alarm = &mut Alarm::new(observed.now);
    let strategy = &consumer.strategy;
    let mut release = Release::of(observed, consumer, topology);
    let layout = lay_out(observed, consumer, topology, &release, answers)?;
    let readers = Readers::of(observed, consumer, topology, alarm);
    let slots: Vec<_> =
        layout.slots.iter().map(|slot| (slot, health::assess(slot, strategy, &readers, alarm))).collect();
    release.review(strategy, &slots);

    let need = need(consumer, &release, &slots, alarm);
    let (turn, queues) = group::take_turn(observed, need);
    let is_waiting = need.joins && matches!(turn, Turn::Waiting { .. });
    release.pause_deadline((is_waiting || !layout.surplus.is_empty()) && !group::holds_former_turn(observed));

    let mut moves = Vec::new();
    if strategy.rolls() && release.is_open() && layout.surplus.is_empty() {
        let limits = Limits { strategy, release: &release, has_turn: turn == Turn::Ours };
        moves = rollout::choose(&slots, &limits, |slot| refill::is_stranded(slot, &release, memory));
    }
    let rejection = rollout::refusal(&moves, answers)?;
    if rejection.is_some() {
        moves.clear();
        alarm.has_passed(observed.now, BETWEEN_DRY_RUNS);
    }
    moves.iter().for_each(|slot| release.record_move(slot));
    let surplus = scale_in::pace(observed, &layout, &readers, alarm);
    let pod_steps =
        surplus.into_iter().map(Step::Stop).chain(pod_steps(&layout, &moves, &release, memory, alarm));

    let (companion_steps, companion_stall) =
        companions::steps(observed, consumer, slots.len(), memory, alarm);
    let partitions = readers.partitions(&layout.slots);
    let consuming = lag::consuming(partitions.as_deref().map_err(|remedy| *remedy));
    let partitions = partitions.unwrap_or_default();
    let partition_count = topology.routing_keys.len();
    let (scale, calm) =
        autoscale::decide(observed, consumer.assignment, partition_count, &partitions, memory.calm, alarm);

    let situation = Situation {
        observed,
        consumer,
        topology,
        memory,
        slots: &slots,
        has_surplus: !layout.surplus.is_empty(),
        release: &release,
        turn: is_waiting.then_some(&turn),
        rejection,
        companion_stall,
        consuming,
    };
    let verdict = situation.verdict(alarm);
    let counts =
        Counts { desired: slots.len(), updated: slots.iter().filter(|(slot, _)| slot.is_current()).count() };
    let record = release.into_record(&observed.address.name, &slots);
    let mut status = status::compose(observed, counts, &verdict, Some(record));
    lag::report(observed, &mut status, &partitions, memory, alarm);

    let mut steps: Vec<Step> = queues.into_iter().map(Step::Enqueue).collect();
    steps.extend(revision_steps(observed, consumer, &slots));
    let before_pods = steps.len();
    steps.extend(pod_steps);
    // A status that only reports need not hold up a start. One that a stop or a start rests on comes first.
    let is_relied_on = !moves.is_empty()
        || release::differ(observed.status.update_progress.as_ref(), status.update_progress.as_ref());
    let position = if is_relied_on { before_pods } else { steps.len() };
    steps.splice(position..position, status::step(observed, &status, memory, alarm));
    steps.extend(companion_steps.into_iter().chain(scale));
    Ok(Plan { steps, status, partitions, calm, wake_at: alarm.at })
}

fn lay_out<'a>(
    observed: &'a Observed,
    consumer: &'a Consumer,
    topology: &'a Topology,
    release: &Release,
    answers: &Answers,
) -> Result<Layout<'a>, Question<'a>> {
    let newest = Revisions::new(&consumer.template, topology);
    let last_good =
        observed.last_good().filter(|it| **it != consumer.template).map(|it| Revisions::new(it, topology));
    match (consumer.assignment, newest.for_balanced()) {
        (Assignment::PerPartition, _) => {
            Ok(slots::per_partition(observed, topology.routing_keys.len(), &newest, last_good.as_ref()))
        }
        (Assignment::Balanced { replicas, .. }, Some(wanted)) => {
            let last_good = last_good.and_then(|it| it.for_balanced());
            slots::balanced(observed, answers, replicas as usize, release.moved(), &wanted, last_good)
        }
        (Assignment::Balanced { .. }, None) => Ok(Layout::default()),
    }
}

fn need(consumer: &Consumer, release: &Release, slots: &[(&Slot, Health)], alarm: &mut Alarm) -> Need {
    let is_rolling = consumer.strategy.rolls() && release.is_open();
    let is_in_flight =
        |(slot, health): &(&Slot, Health)| *health != Health::Available && slot.outdated_pod().is_none();
    let is_landing = slots.iter().any(is_in_flight) && release.has_time_left(&consumer.strategy, alarm);
    Need {
        joins: is_rolling && slots.iter().any(|(slot, _)| slot.is_ready() && !slot.is_current()),
        stays: is_rolling,
        keeps_turn: is_landing,
        keeps_former_turn: is_landing,
    }
}

fn pod_steps<'a>(
    layout: &Layout<'a>,
    moves: &[&Slot<'a>],
    release: &Release,
    memory: &Memory,
    alarm: &mut Alarm,
) -> Vec<Step<'a>> {
    let outdated = moves.iter().filter_map(|slot| slot.live_pod());
    let mut steps: Vec<Step> = outdated.map(|pod| Step::Stop(Stop { pod, cause: Cause::Update })).collect();
    steps.extend(layout.slots.iter().filter_map(|slot| refill::step(slot, release, memory, alarm)));
    steps.sort_by_key(|step| matches!(step, Step::Start(_)));
    steps
}

/// Keeps the template once it has rolled out whole, and nothing older.
fn revision_steps<'a>(
    observed: &'a Observed,
    consumer: &'a Consumer,
    slots: &[(&Slot, Health)],
) -> Vec<Step<'a>> {
    let older = observed.revisions.iter().rev().skip(1);
    let mut steps: Vec<Step> = older.map(|revision| Step::ForgetRevision(&revision.name)).collect();
    let is_whole = slots.iter().all(|(slot, health)| slot.is_current() && *health == Health::Available);
    if is_whole && !slots.is_empty() && observed.last_good() != Some(&consumer.template) {
        let serial = observed.revisions.last().map_or(1, |revision| revision.serial.saturating_add(1));
        steps.push(Step::KeepRevision { template: &consumer.template, serial });
    }
    steps
}
