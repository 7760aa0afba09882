//! The stream planner on seeded brokers, with a crash after every write.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::json;
use weir_shared::{naming::OWNER_ARGUMENT, reason::Reason};

use super::fixture::{Case, empty, take};
use crate::stream::{
    deletion::{self, Deletion},
    round::Round,
    status::Outcome,
    write::Write,
};

/// Any subset of the parts, a few of them not ours or bound out of order; and whether all is ours, and sound.
fn some_case(rng: &mut Rng) -> (Case, bool, bool) {
    let keys = &["a", "b", "c", "d", "e"][..rng.usize(1..6)];
    let naming = rng.choice(["Key", "Index"]);
    let mut case = empty().spec(json!({"routingKeys": keys, "partitionNaming": naming, "adopt": rng.bool()}));
    let (mut is_ours, mut is_sound) = (true, true);
    let mut mark = |rng: &mut Rng| {
        let owner = (rng.u8(..8) > 0).then_some("ns/s");
        is_ours &= owner.is_some();
        json!({OWNER_ARGUMENT: owner.or(rng.bool().then_some("ns/gone"))})
    };
    if rng.bool() {
        case = case.with(Write::DeclareExchange { arguments: mark(rng) });
    }
    for (order, (name, key)) in case.stream.topology.clone().partitions().zip(keys).enumerate() {
        if rng.bool() {
            case = case.with(Write::DeclareStream { name: name.clone(), arguments: mark(rng) });
            if case.broker.exchange.is_some() && rng.bool() {
                let shift = usize::from(rng.u8(..8) == 0);
                is_sound &= shift == 0;
                case = case.bound(&name, key, json!(order + shift));
            }
        }
    }
    (case, is_ours, is_sound)
}

#[test]
fn keeping_a_stream_deletes_nothing_and_ends_with_each_partition_in_its_place() {
    for seed in 0..2000 {
        let (mut case, is_ours, is_sound) = some_case(&mut Rng::with_seed(seed));
        let refusals =
            [(!is_sound, Reason::Conflict), (!is_ours && !case.stream.adopt, Reason::AlreadyExists)];
        let refusal = refusals.into_iter().find(|it| it.0).map(|it| it.1);
        let found = match case.round() {
            Round::Report(Outcome::NotReady(why)) => Some(why.reason),
            _ => None,
        };
        assert_eq!(found, refusal, "seed {seed}");
        while let Some(write) = case.writes().into_iter().next() {
            assert!(!write.to_string().starts_with("delete"), "seed {seed}");
            take(&mut case.broker, write);
        }
        let placed =
            case.broker.bindings.iter().map(|it| {
                (it.arguments["x-stream-partition-order"].as_u64().unwrap(), it.destination.clone())
            });
        assert!(
            refusal.is_some()
                || BTreeSet::from_iter(placed).into_iter().eq((0..).zip(case.stream.topology.partitions())),
            "seed {seed}"
        );
    }
}

#[test]
fn deletion_removes_all_of_what_is_all_ours_and_otherwise_nothing() {
    for seed in 0..2000 {
        let rng = &mut Rng::with_seed(seed);
        let (Case { me, stream, mut broker, .. }, is_ours, _) = some_case(rng);
        while let Deletion::Continues(writes) = deletion::next_round(&me, &stream.topology, &broker) {
            assert!(is_ours, "seed {seed}");
            take(&mut broker, rng.choice(writes).unwrap());
        }
        assert_eq!(broker.exchange.is_none() && broker.queues.is_empty(), is_ours, "seed {seed}");
    }
}
