//! Clusters in which not everything runs.

use std::time::Duration;

use serde_json::json;
use weir_shared::{
    management::{ClusterFacts, Error, Queue},
    reason::Reason,
};

use super::fixture::{Case, check, empty, made_by};
use crate::stream::{
    recheck::{self, Recheck},
    transient::TransientKind,
};

fn down_on(online: usize) -> impl Fn(&mut Queue) {
    move |queue| {
        queue.state = Some("down".into());
        queue.online.truncate(online);
    }
}

fn never_started(queue: &mut Queue) {
    (queue.state, queue.members, queue.online) = (Some("down".into()), Vec::new(), Vec::new());
}

fn ready() -> Case {
    made_by("s").confirmed()
}

fn growing() -> Case {
    ready().spec(json!({"routingKeys": ["a", "b", "c"], "adopt": true}))
}

#[test]
fn partitions_that_do_not_run() {
    let dead = || growing().after_rounds(1).queue("s-c", never_started);
    let foreign = |queue: &mut Queue| drop(queue.arguments.remove("x-weir-owner"));
    check([
        ("a new one that never started", dead(), "Repairing, then delete stream s-c: never started"),
        ("while a node is down", dead().running(2), "Starting PartitionDown: start rabbit@c"),
        (
            "while the nodes are unknown",
            dead().edit(|it| it.broker.nodes = Some(Default::default())),
            "Starting PartitionDown",
        ),
        (
            "somebody else's",
            dead().queue("s-c", foreign).after_rounds(1),
            "Starting PartitionDown: delete_queue --vhost / s-c",
        ),
        (
            "one with members",
            growing().after_rounds(1).queue("s-c", down_on(0)),
            "Starting PartitionDown: check rabbit@a",
        ),
        (
            "with nothing confirmed",
            empty().after_rounds(2).queue("s-a", never_started),
            "Starting PartitionDown: If nothing was ever",
        ),
        (
            "beside a confirmed one that is down",
            dead().queue("s-a", down_on(1)),
            "Lasting PartitionDown: s-a does not run",
        ),
        ("a confirmed one with no members", ready().queue("s-b", never_started), "Lasting PartitionDown"),
        ("a confirmed one between leaders", ready().queue("s-b", down_on(2)), "Election PartitionDown"),
    ]);
}

#[test]
fn a_routing_key_stays_one_word_of_a_command() {
    let (keys, partition) = (json!({"routingKeys": ["a", "$(touch pasted)"]}), "s-$(touch pasted)");
    let made = || empty().spec(keys.clone()).after_rounds(3).confirmed();
    let single_copy = made()
        .edit(|it| it.stream.initial_cluster_size = Some(2))
        .queue(partition, |queue| queue.members.truncate(1));
    check([
        (
            "add_replica",
            single_copy,
            "Ready, TooFewReplicas: add_replica --vhost / 's-$(touch pasted)' NODE`",
        ),
        (
            "delete_queue",
            made().queue(partition, never_started),
            "Lasting PartitionDown: delete_queue --vhost / 's-$(touch pasted)'`",
        ),
        (
            "stream_status",
            made().queue(partition, down_on(1)),
            "Lasting PartitionDown: stream_status --vhost / 's-$(touch pasted)'`",
        ),
    ]);
}

#[test]
fn nodes() {
    let operated = |case: Case, are_all_ready| {
        case.edit(|it| {
            it.broker.cluster = Some(ClusterFacts { replicas: 3, are_all_ready, ..Default::default() })
        })
    };
    let unlisted = |case: Case| case.edit(|it| it.broker.nodes.as_mut().unwrap().members.clear());
    let single_copy = |fields| ready().spec(fields).queue("s-b", |queue| queue.members.truncate(1));
    check([
        ("no write without knowing them", empty().edit(|it| it.broker.nodes = None), "ask for Nodes"),
        ("a majority will do", growing().running(2), "declare stream s-c"),
        ("a minority will not", growing().running(1), "WaitingForNodes: start rabbit@b, rabbit@c"),
        ("nor for a user who is not shown them", unlisted(growing().running(1)), "WaitingForNodes"),
        ("a minority's word is no loss", ready().without_stream("s-a").running(1), "WaitingForNodes"),
        (
            "a RabbitmqCluster that is forming",
            operated(empty().running(2), false),
            "WaitingForNodes: 2 of its 3 nodes",
        ),
        ("one whose nodes all run", operated(empty(), false), "declare the exchange"),
        ("one that has nothing to declare", operated(ready().running(2), false), "Ready"),
        (
            "one copy of a cluster's three",
            operated(single_copy(json!({})), true),
            "Ready, TooFewReplicas: add_replica --vhost / s-b",
        ),
        (
            "one copy of two",
            single_copy(json!({"initialClusterSize": 2})),
            "Ready, TooFewReplicas: s-b has 1 of 2",
        ),
        ("no number was asked for", single_copy(json!({})), "Ready"),
    ]);
}

#[test]
fn bad_news_is_asked_for_again() {
    let is_bad = |case: Case| recheck::is_bad_news(&Ok(case.broker), &case.status);
    assert!(is_bad(ready().without_stream("s-a")) && is_bad(ready().queue("s-a", down_on(1))));
    assert!(is_bad(ready().edit(|it| it.broker.exchange = None)));
    assert!(!is_bad(growing()) && !is_bad(ready().queue("s-a", down_on(2))));
    assert!(!is_bad(ready().reported(Reason::PartitionDown).queue("s-a", down_on(1))));
    let hides_the_exchange = ready().edit(|it| it.broker.exchange = None);
    assert!(recheck::is_partial(&Ok(hides_the_exchange.broker), &hides_the_exchange.status));
    let is_partial = |case: Case| recheck::is_partial(&Ok(case.broker), &case.status);
    assert!(is_partial(ready().queue("s-a", down_on(0))) && !is_partial(ready()));
    let lacks_the_vhost =
        |running| recheck::with_nodes(Err(Error::NotFound), empty().running(running).broker.nodes.unwrap());
    assert!(lacks_the_vhost(1).is_ok() && lacks_the_vhost(2).is_err());
    assert!(recheck::is_bad_news(&Err(Error::NotFound), &ready().status));

    let settle = |running: &[usize]| {
        let (mut recheck, mut looks) = (Recheck::after(Err(Error::NotFound)), 0);
        while !recheck.is_settled() {
            recheck.add(Ok(empty().running(running[looks % running.len()]).broker));
            looks += 1;
        }
        (looks, recheck.finding().unwrap().nodes.unwrap().running.len())
    };
    assert_eq!([settle(&[3]), settle(&[2, 1]), settle(&[1])], [(8, 3), (8, 2), (8, 1)]);

    let mut after_a_rejoining = Recheck::after(Err(Error::NotFound));
    after_a_rejoining.add(Ok(ready().without_stream("s-a").running(2).broker));
    after_a_rejoining.add(Ok(empty().running(3).broker));
    after_a_rejoining.add(Ok(ready().running(1).broker));
    assert_eq!(Vec::from_iter(after_a_rejoining.finding().unwrap().queues.into_keys()), ["s-b"]);

    let mut single_node = Recheck::after(Err(Error::NotFound));
    single_node.add(Ok(empty()
        .edit(|it| it.broker.nodes.as_mut().unwrap().members.retain(|it| it == "rabbit@a"))
        .broker));
    assert!(single_node.is_settled());
}

#[test]
fn some_troubles_are_given_time() {
    use TransientKind::{Election, Lasting, Starting, Timeout};
    let patience = |kind: TransientKind, is_ready, is_answering| {
        (0..).find(|seconds| kind.is_news(Duration::from_secs(*seconds), is_ready, is_answering)).unwrap()
    };
    assert_eq!(
        [Election, Timeout, Starting, Lasting].map(|kind| patience(kind, true, true)),
        [120, 120, 10, 0]
    );
    assert_eq!([Election, Timeout, Starting].map(|kind| patience(kind, false, true)), [0, 0, 10]);
    assert_eq!(patience(Timeout, true, false), 40);
}
