//! A program written against version 0.1.0, which must go on compiling and working.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use weir_shared::{
    condition::Why,
    consumer::{Consumer, MOST_REPLICAS},
    object::{Address, Subject},
    stream::{MOST_PARTITIONS, Topology},
};

use crate::{
    consumer::plan::{
        Answers, Cause, Companion, Decision, Freshness, Memory, Observed, Pod, Refusal, Step, Stop, plan,
    },
    notice::{Notice, turned},
    readers::Reading,
};

fn observed() -> Observed {
    let pod = json!({"containers": [{"name": "app", "image": "app:1"}]});
    let spec = json!({"superStreamReference": {"name": "orders"}, "consumerPodSpec": {"default": pod}});
    let topology = Topology {
        name: "orders".into(),
        vhost: "/".into(),
        routing_keys: vec!["eu".into()],
        naming: Default::default(),
    };
    Observed {
        now: Timestamp::UNIX_EPOCH,
        freshness: Freshness::Fresh,
        address: Address::new("ns", "app"),
        uid: "1".into(),
        generation: 1,
        is_terminating: false,
        is_suspended: false,
        group: None,
        spec: Consumer::parse(Subject {
            name: Some("app"),
            namespace: "ns",
            spec: &spec,
            status: &Value::Null,
        }),
        status: Default::default(),
        topology: Ok(Arc::new(topology)),
        pods: Vec::new(),
        revisions: Vec::new(),
        queues: Vec::new(),
        departed: Default::default(),
        companions: Default::default(),
        reading: Reading::Pending,
        quiet_window: SignedDuration::ZERO,
    }
}

fn steps<'a>(observed: &'a Observed, memory: &Memory) -> (Vec<Step<'a>>, Option<Timestamp>) {
    let Decision::Act(plan) = plan(observed, memory, &Answers::default()) else { panic!("it asks") };
    (plan.steps, plan.wake_at)
}

#[test]
fn a_pod_is_started_and_its_refusal_is_backed_off() {
    let (observed, mut memory) = (observed(), Memory::default());
    let (first, _) = steps(&observed, &memory);
    let [Step::Status(..), Step::Start(start), Step::Companion(Companion::Budget, Some(_))] = &first[..]
    else {
        panic!("{first:?}")
    };
    assert_eq!((start.number, start.template.reads.as_str()), (0, "orders-eu"));

    memory.note_start(start, observed.now, Some(Refusal::NameTaken));
    let (second, wake_at) = steps(&observed, &memory);
    assert!(!second.iter().any(|step| matches!(step, Step::Start(_))));
    assert_eq!(wake_at, Timestamp::from_second(1).ok());
}

#[test]
fn a_suspended_consumers_pod_is_stopped() {
    let pod = Arc::new(Pod { owner_uid: "1".into(), ..Pod::default() });
    let observed = Observed { is_suspended: true, pods: vec![pod.clone()], ..observed() };
    let stop = Step::Stop(Stop { pod: &pod, cause: Cause::Suspend });
    assert!(steps(&observed, &Memory::default()).0.contains(&stop));
}

#[test]
fn a_missing_stream_is_reported_with_a_notice() {
    let observed = Observed { topology: Err(Why::new("SuperStreamNotFound", "create it")), ..observed() };
    let (steps, _) = steps(&observed, &Memory::default());
    let [Step::Status(status, notices)] = &steps[..] else { panic!("{steps:?}") };
    assert_eq!(notices, &[Notice::warning("SuperStreamNotFound", "create it")]);
    assert_eq!(turned(&[], &status.conditions).count(), 1);
}

#[test]
fn the_limits_keep_their_former_names() {
    assert_eq!((MOST_PARTITIONS, MOST_REPLICAS), (1000, 1000));
}
