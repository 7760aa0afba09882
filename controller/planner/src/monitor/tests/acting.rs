//! Barriers and resets, which take no one node's word.

use jiff::SignedDuration;
use weir_shared::reset::Target;

use super::{
    fake::State,
    rig::{Rig, empty, stored},
};
use crate::{
    broker::{moves, offsets::last_messages},
    testing::check,
};

const NO_MAJORITY: &str =
    "s-0 cannot be asked: the node that answers is cut off from the majority, or has yet to catch up";

pub(super) fn pinned(rig: Rig) -> Rig {
    rig.broker(|cluster| cluster.pinned = Some(0))
}

/// The messages end at 6000, and were written a second ago.
fn long() -> Rig {
    empty().on("s-0", |log, now| {
        (0..6000).for_each(|_| log.publish(1, now - SignedDuration::from_secs(1)));
        log.store("ours", 5994, now - SignedDuration::from_secs(1));
    })
}

/// The first node needs 18 s for those.
fn catching_up(rig: Rig, had: usize, is_needed: bool) -> Rig {
    let (since, step) = (rig.now(), SignedDuration::from_millis(3));
    rig.broker(|cluster| cluster.nodes[0] = State::CatchingUp { since, had, step, is_needed })
}

#[test]
fn the_end_of_a_stream_is_the_majoritys() {
    let end = |rig: Rig| {
        let barrier = rig.run(async |fake| last_messages(fake, &["s-0"]).await).map(|it| it[0]);
        let targets = rig.run(async |fake| moves::targets(fake, "ours", &["s-0"], Target::End).await);
        assert_eq!(targets.map(|it| it[0].to.unwrap()), barrier, "a reset to the end agrees");
        barrier.map_or_else(|cause| cause, |last| format!("{last:?}"))
    };
    let cut_off = |rig: Rig| rig.broker(|it| it.cut_off(0)).publishes(100);
    let skewed = |seconds| long().broker(|it| it.skew = SignedDuration::from_secs(seconds));
    check(
        end,
        [
            ("a sound cluster", long(), "Some(5999)"),
            ("a leader is cut off", cut_off(long()), "Some(6100)"),
            ("and the address is pinned to it", cut_off(pinned(long())), NO_MAJORITY),
            ("a replica is catching up", catching_up(long(), 469, false), "Some(5999)"),
            ("one that holds the commit back", catching_up(long(), 469, true), "Some(5999)"),
            ("one that has nothing yet", catching_up(long(), 0, true), "Some(5999)"),
            ("pinned to such a replica", catching_up(pinned(long()), 10, true), NO_MAJORITY),
            ("which is nearly there", catching_up(pinned(long()), 5900, true), "Some(5999)"),
            (
                "a node has no replica",
                long().broker(|it| it.nodes[0] = State::NoReplicaOf("s-0")),
                "Some(5999)",
            ),
            ("one hangs", long().broker(|it| it.nodes[0] = State::Hanging), "Some(5999)"),
            ("the broker's clock is slow", skewed(-3600), "Some(5999)"),
            ("or fast", skewed(3600), "Some(5999)"),
            ("the port is closed", long().broker(|it| it.is_port_closed = true), "closed"),
            (
                "stores are refused",
                long().broker(|it| it.refuses_stores = true),
                "s-0 cannot be asked: the broker silently refuses to store an offset; before RabbitMQ 3.13, its user \
                 needs write permission",
            ),
        ],
    );
    let lacking = pinned(long()).broker(|it| it.nodes[0] = State::NoReplicaOf("s-0"));
    assert!(
        lacking.run(async |fake| last_messages(fake, &["s-0"]).await).unwrap_err().contains("has a replica")
    );
    assert_eq!(lacking.calls().stores, 1, "it does not store at each dial");
}

#[test]
fn a_store_that_only_a_cut_off_leader_has_is_not_read_back() {
    for (rig, expected) in
        [(stored(41), Ok(vec![Some(41)])), (pinned(stored(41)), Err(NO_MAJORITY.to_owned()))]
    {
        let rig = rig.broker(|it| it.cut_off_at = Some("ours"));
        rig.run(async |fake| moves::store(fake, "ours", &[("s-0".to_owned(), 53)]).await).unwrap();
        for _ in 0..3 {
            assert_eq!(rig.run(async |fake| moves::stored(fake, "ours", &["s-0"]).await), expected);
        }
    }
}

#[test]
fn a_preview_stores_nothing_and_counts_a_few_chunks_exactly() {
    let messages = |(rig, target): (Rig, Target)| {
        let moves = rig.run(async |fake| moves::preview(fake, "ours", &["s-0"], target).await).unwrap();
        assert_eq!(rig.calls().stores, 0);
        format!("{:?} to {:?}", moves[0].messages, moves[0].to.unwrap())
    };
    let scattered = |chunks| (0..chunks).fold(stored(99), |rig, _| rig.others_store(50).publishes(1));
    check(
        messages,
        [
            ("a skip", (scattered(2), Target::Skip(1)), "Some(1) to Some(151)"),
            ("a long one", (scattered(20), Target::Skip(20)), "Some(20) to Some(1120)"),
            ("to the end", (scattered(8), Target::End), "Some(8) to Some(508)"),
            ("a far end", (scattered(20), Target::End), "None to Some(1120)"),
            ("back", (stored(99), Target::Offset(95)), "Some(5) to Some(94)"),
            (
                "beside a replica that is catching up",
                (catching_up(long(), 469, true), Target::End),
                "Some(5) to Some(5999)",
            ),
        ],
    );
}
