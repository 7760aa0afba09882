//! The stream planner on seeded brokers, with a crash after every write.

use std::{collections::BTreeSet, ops::ControlFlow};

use fastrand::Rng;
use serde_json::{Map, Value, json};
use weir_broker::{Binding, Exchange, Queue};
use weir_shared::{
    naming::OWNER_ARGUMENT,
    object::{Address, Subject},
    reason::Reason,
    stream::{DeletionPolicy, Stream},
};

use super::{
    Observed, Write,
    adoption::{Claimant, Claims},
    deletion, missing_parts,
};

/// The claims of `ns/s`, which nobody contests.
pub fn uncontested() -> Claims {
    let me = Claimant { created_at: None, address: Address::new("ns", "s") };
    Claims { me, confirmed: Vec::new(), marks: Default::default() }
}

fn table(arguments: Value) -> Map<String, Value> {
    serde_json::from_value(arguments).unwrap()
}

pub fn take(broker: &mut Observed, write: Write) {
    match write {
        Write::DeclareExchange { arguments } => {
            broker.exchange =
                Some(Exchange { r#type: "direct".into(), durable: true, arguments: table(arguments) });
        }
        Write::DeclareStream { name, arguments } => {
            broker.queues.insert(
                name.clone(),
                Queue { name, r#type: "stream".into(), arguments: table(arguments), policy: None },
            );
        }
        Write::Bind { stream, key, arguments } => {
            assert!(broker.exchange.is_some() && broker.queues.contains_key(&stream));
            let (destination_type, arguments) = ("queue".into(), table(arguments));
            broker.bindings.push(Binding {
                destination: stream,
                destination_type,
                routing_key: key,
                arguments,
            });
        }
        Write::DeleteExchange => (broker.exchange, broker.bindings) = (None, Vec::new()),
        Write::DeleteStream(name) => drop(broker.queues.remove(&name)),
        Write::PutPolicy(_) | Write::DeletePolicy(_) => panic!("no policy was asked for"),
    }
}

/// Any subset of the parts, a few of them not ours or bound out of order; and whether all is ours, and sound.
fn some_broker(stream: &Stream, rng: &mut Rng) -> (Observed, bool, bool) {
    let (mut broker, mut is_ours, mut is_sound) = (Observed::default(), true, true);
    let mut mark = |rng: &mut Rng| {
        let owner = (rng.u8(..8) > 0).then_some("ns/s");
        is_ours &= owner.is_some();
        json!({OWNER_ARGUMENT: owner.or(rng.bool().then_some("ns/gone"))})
    };
    if rng.bool() {
        take(&mut broker, Write::DeclareExchange { arguments: mark(rng) });
    }
    for (order, (name, key)) in stream.topology.partitions().zip(&stream.topology.routing_keys).enumerate() {
        if rng.bool() {
            take(&mut broker, Write::DeclareStream { name: name.clone(), arguments: mark(rng) });
            if broker.exchange.is_some() && rng.bool() {
                let shift = usize::from(rng.u8(..8) == 0);
                is_sound &= shift == 0;
                take(
                    &mut broker,
                    Write::Bind {
                        stream: name,
                        key: key.clone(),
                        arguments: json!({"x-stream-partition-order": order + shift}),
                    },
                );
            }
        }
    }
    (broker, is_ours, is_sound)
}

fn some_stream(rng: &mut Rng) -> Stream {
    let spec =
        json!({"partitions": rng.u8(1..6), "adopt": rng.bool(), "rabbitmqClusterReference": {"name": "r"}});
    Stream::parse(Subject { name: Some("s"), namespace: "ns", spec: &spec, status: &Value::Null }).unwrap()
}

#[test]
fn keeping_a_stream_deletes_nothing_and_ends_with_each_partition_in_its_place() {
    for seed in 0..2000 {
        let rng = &mut Rng::with_seed(seed);
        let stream = some_stream(rng);
        let (mut broker, is_ours, is_sound) = some_broker(&stream, rng);
        let next = |broker: &Observed| {
            missing_parts(&stream, &Default::default(), broker, &uncontested())
                .map(|writes| writes.into_iter().next())
        };
        let refusal = [(!is_sound, Reason::Conflict), (!is_ours && !stream.adopt, Reason::AlreadyExists)]
            .into_iter()
            .find(|it| it.0);
        assert_eq!(next(&broker).err().map(|why| why.reason), refusal.map(|it| it.1), "seed {seed}");
        while let Ok(Some(write)) = next(&broker) {
            assert!(!matches!(write, Write::DeleteExchange | Write::DeleteStream(_)), "seed {seed}");
            take(&mut broker, write);
        }
        let placed = broker
            .bindings
            .iter()
            .map(|it| (it.arguments["x-stream-partition-order"].as_u64().unwrap(), it.destination.clone()));
        assert!(
            refusal.is_some()
                || BTreeSet::from_iter(placed).into_iter().eq((0..).zip(stream.topology.partitions())),
            "seed {seed}"
        );
    }
}

#[test]
fn deletion_removes_all_of_what_is_all_ours_and_otherwise_nothing() {
    for seed in 0..2000 {
        let rng = &mut Rng::with_seed(seed);
        let stream = some_stream(rng);
        let (mut broker, is_ours, _) = some_broker(&stream, rng);
        while let ControlFlow::Continue(writes) =
            deletion::next_round(&Address::new("ns", "s"), &stream.topology, DeletionPolicy::Delete, &broker)
        {
            assert!(is_ours, "seed {seed}");
            take(&mut broker, rng.choice(writes).unwrap());
        }
        assert_eq!(broker.exchange.is_none() && broker.queues.is_empty(), is_ours, "seed {seed}");
    }
}
