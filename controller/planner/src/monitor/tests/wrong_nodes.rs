//! What a poll makes of a node that is wrong, and of a broker that does not answer.

use jiff::SignedDuration;

use super::{
    fake::{Cluster, State},
    rig::{Rig, describe, empty, stored, target},
};
use crate::{
    monitor::{target::Reader, view::Subscriptions},
    testing::check,
};

fn pinned(rig: Rig) -> Rig {
    rig.broker(|cluster| cluster.pinned = Some(0))
}

/// It has 10 chunks, and gains one a second.
fn catching_up(rig: Rig, is_needed: bool) -> Rig {
    let (since, step) = (rig.now(), SignedDuration::from_secs(1));
    rig.broker(|cluster| cluster.nodes[0] = State::CatchingUp { since, had: 10, step, is_needed })
}

#[test]
fn one_reply_without_a_committed_chunk_changes_nothing() {
    let elected = |rig: Rig| rig.broker(|it| it.nodes.fill(State::Elected)).polls(1);
    let hung = || stored(41).polls(6);
    check(
        Rig::describe,
        [
            ("meanwhile", elected(hung()), "59 from 42, stuck, unconfirmed"),
            (
                "afterwards",
                elected(hung()).broker(|it| it.nodes.fill(State::Sound)).polls(1),
                "59 from 42, stuck",
            ),
            (
                "another node answers",
                hung().broker(|it| it.nodes[1] = State::Elected).polls(1),
                "59 from 42, stuck",
            ),
            ("at the first poll", elected(stored(41)), "pending"),
        ],
    );
}

#[test]
fn a_replica_that_is_catching_up_is_not_believed() {
    let known = || stored(94).read(Reader::Held).polls(1);
    let new = || pinned(stored(94).read(Reader::Held));
    check(
        Rig::describe,
        [
            ("another node answers", catching_up(known(), false).polls(2), "5 from 95"),
            ("there is no other", catching_up(pinned(known()), false).polls(5), "5 from 95, unconfirmed"),
            (
                "it holds the commit back",
                catching_up(pinned(known()), true).polls(5),
                "5 from 95, unconfirmed",
            ),
            ("for over a minute", catching_up(pinned(known()), true).polls(13), "unknown: Refused(Behind)"),
            ("and then has caught up", catching_up(pinned(known()), true).polls(30), "5 from 95"),
            ("a new leader meets it", catching_up(new(), false).polls(5), "pending"),
            ("as it holds the commit back", catching_up(new(), true).polls(5), "pending"),
        ],
    );
}

#[test]
fn a_leader_that_is_cut_off_is_found_out() {
    let cut_off = |rig: Rig| rig.read(Reader::Held).polls(1).broker(|it| it.cut_off(0)).publishes(3);
    let is_written_to = |cluster: &mut Cluster| {
        let State::CutOff(copies) = &mut cluster.nodes[0] else { panic!() };
        copies.get_mut("s-0").unwrap().0.publish(1, jiff::Timestamp::UNIX_EPOCH);
    };
    check(
        Rig::describe,
        [
            ("by the next connection", cut_off(stored(99)).polls(6), "3 from 101"),
            ("and is not believed again", cut_off(stored(99)).polls(16), "3 from 101"),
            ("nor is its old offset a rewind", cut_off(stored(41)).stores(103).polls(30), "Empty"),
            (
                "or by what it cannot commit",
                cut_off(pinned(stored(99))).broker(is_written_to).polls(14),
                "unknown: Refused(NoMajority)",
            ),
        ],
    );
    let lacks_the_offset = pinned(empty().publishes(5).broker(|it| it.cut_off(0)).stores(4));
    let rig = lacks_the_offset.watch(|it| it.had_offsets = [0].into()).polls(14);
    assert_eq!(rig.describe(), "unknown: Refused(Behind)", "it is taken for no loss");
}

#[test]
fn a_node_without_a_replica_leaves_only_that_partition_unknown() {
    let two = |rig: Rig| {
        let rig = rig.and(|it| it.target = target("app", "s", 2)).read(Reader::Held).on("s-1", |_, _| {});
        let rig = rig.broker(|it| it.nodes[0] = State::NoReplicaOf("s-0")).polls(1);
        rig.publishes(5).on("s-1", |log, now| log.publish(7, now))
    };
    let both = |rig: Rig| Vec::from_iter(rig.view().partitions.iter().map(describe)).join("; ");
    check(
        both,
        [
            ("under round robin", two(empty()).polls(1), "5 from 0; 7 from 0"),
            ("pinned", two(pinned(empty())).polls(11), "Empty, unconfirmed; 7 from 0"),
            ("for a minute", two(pinned(empty())).polls(12), "unknown: Refused(NoReplica); 7 from 0"),
        ],
    );
}

#[test]
fn a_figure_is_unknown_after_a_minute_and_its_consumer_is_woken_for_that() {
    type Fault = fn(&mut Cluster);
    let faults: [(Fault, &str); 2] = [
        (|it| it.is_port_closed = true, r#"unknown: Port("closed")"#),
        (|it| it.nodes.fill(State::Hanging), r#"unknown: Port("no answer")"#),
    ];
    for (fault, unknown) in faults {
        let rig = stored(99).polls(1).broker(fault).polls(11);
        assert_eq!(describe(rig.view().figures(0)), "Empty, unconfirmed");
        rig.wakes();
        rig.calls();
        let rig = rig.polls(1);
        assert_eq!(
            (rig.wakes(), rig.calls().lists),
            (vec!["app".to_owned()], 1),
            "the list goes on meanwhile"
        );
        assert_eq!(rig.describe(), unknown);
    }

    let rig = stored(99).polls(1).broker(|it| it.is_list_hanging = true).publishes(1).polls(11);
    assert!(matches!(rig.view().subscriptions, Subscriptions::Listed(_)));
    rig.wakes();
    let rig = rig.polls(1);
    assert_eq!((rig.wakes().len(), rig.view().subscriptions), (1, Subscriptions::Overdue));
    assert_eq!(rig.describe(), "1 from 101, stuck", "the polls go on meanwhile");
}

#[test]
fn a_kept_connection_that_has_fallen_silent_costs_one_timeout() {
    let rig = stored(99).polls(1).broker(|it| it.nodes[0] = State::Hanging).publishes(1).polls(3);
    assert_eq!(rig.describe(), "1 from 101");
}
