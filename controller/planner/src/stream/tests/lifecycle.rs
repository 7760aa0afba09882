//! Building, repairing and deleting.

use jiff::Timestamp;
use serde_json::{Value, json};
use weir_shared::{condition::Why, object::ObjectKey, reason::Reason};

use super::fixture::{Case, check, declared_by_spring, empty, listed, made_by};
use crate::stream::{
    deletion::{self, Deletion, Obstacle},
    migrate, repair,
    round::Round,
    status::{self, Outcome},
    write::Write,
};

fn grown() -> Value {
    json!({"routingKeys": ["a", "b", "c"]})
}

#[test]
fn topology() {
    check([
        ("the exchange comes first", empty(), "declare the exchange"),
        ("then the streams", empty().after_rounds(1), "declare stream s-a, declare stream s-b"),
        (
            "first offsets are reserved before a binding lets a message in",
            empty().spec(json!({"reserveFirstOffsets": true})).after_rounds(2),
            "reserve s-a s-b",
        ),
        ("then the bindings", empty().after_rounds(2), "bind stream s-a, bind stream s-b"),
        ("a whole super stream is Ready", made_by("s"), "Ready"),
        ("growth is no repair", made_by("s").confirmed().spec(grown()), "declare stream s-c"),
        (
            "by index",
            empty().spec(json!({"partitionNaming": "Index"})).after_rounds(1),
            "declare stream s-0, declare stream s-1",
        ),
    ]);
}

#[test]
fn arguments() {
    let first = |case: Case| match case.writes().remove(0) {
        Write::DeclareStream { arguments, .. } => arguments,
        other => panic!("{other}"),
    };
    let own = |more: Value| {
        let mut arguments = json!({"x-queue-type": "stream", "x-weir-owner": "ns/s"});
        json_patch::merge(&mut arguments, &more);
        arguments
    };
    assert_eq!(first(empty().after_rounds(1)), own(json!({"x-queue-leader-locator": "balanced"})));
    assert_eq!(first(empty().spec(json!({"partitionNaming": "Index"})).after_rounds(1)), own(json!({})));
    let adopted = declared_by_spring(&["a", "b"]).adopting().after_rounds(1).confirmed();
    assert_eq!(
        first(adopted.spec(json!({"adopt": true, "routingKeys": ["a", "b", "c"]}))),
        own(json!({"x-max-age": "9D", "x-weir-added-to": 2}))
    );
}

#[test]
fn repair() {
    let ready = || made_by("s").confirmed();
    let doubled = || ready().bound("s-a", "a", json!(0));
    check([
        ("a lost exchange", ready().with(Write::DeleteExchange), "Repairing, then declare the exchange"),
        ("a lost partition", ready().without_stream("s-b"), "Repairing, then declare stream s-b"),
        ("a partition that was never confirmed", made_by("s").without_stream("s-b"), "declare stream s-b"),
        (
            "an application's second binding",
            doubled(),
            "Repairing, then unbind stream s-a: Restart the producers",
        ),
        ("that is not tried again", doubled().reported(Reason::Conflict), "Conflict: is bound twice"),
        (
            "neither binding is Weir's",
            doubled().edit(|it| it.attempts.has_unbound = true),
            "Conflict: is bound twice",
        ),
    ]);
}

#[test]
fn a_loss_is_told_once_and_only_if_it_was_real() {
    let loss = |case: &Case| repair::loss(&case.me, &case.stream, &case.status, &case.broker);
    let missed = made_by("s").confirmed().without_stream("s-b");
    let never_lost = made_by("s").confirmed().with(missed.writes().remove(0));
    assert_eq!(loss(&never_lost), None);

    let mut remade = missed.after_rounds(1);
    let found = loss(&remade).unwrap();
    assert!(found.event.unwrap().message.starts_with("s-b had vanished"));
    remade.status = found.status;
    assert_eq!(loss(&remade), None);

    let again = remade.without_stream("s-a").after_rounds(1);
    assert!(loss(&again).unwrap().event.unwrap().message.starts_with("s-a had vanished"));
    assert_eq!(loss(&again.edit(|it| it.status = Default::default())).unwrap().event, None);
}

#[test]
fn a_partition_that_has_lost_its_mark_was_made_anew_by_someone() {
    let loss = |case: &Case| repair::loss(&case.me, &case.stream, &case.status, &case.broker);
    let imported =
        || made_by("s").confirmed().edit(|it| it.broker.queues.get_mut("s-b").unwrap().arguments.clear());
    let of_version_2 = imported().edit(|it| it.status.marked_partitions = None);
    for mut case in [imported(), of_version_2] {
        let found = loss(&case).unwrap();
        assert!(found.event.unwrap().message.starts_with("s-b had vanished"));
        case.status = found.status;
        assert_eq!((case.status.recreations, loss(&case)), (Some(1), None));
    }
    let never_marked = imported().edit(|it| it.status.marked_partitions = Some(Default::default()));
    let elsewhere = imported().edit(|it| it.status.confirmed_through = Some("another Secret".to_owned()));
    assert_eq!((loss(&never_marked), loss(&elsewhere)), (None, None));
}

#[test]
fn a_changed_reference() {
    let moved = |case: Case| case.spec(json!({"rabbitmqClusterReference": {"name": "new"}}));
    check([
        ("it leads to the same broker", moved(made_by("s").confirmed()), "Ready"),
        (
            "it leads to another",
            moved(made_by("s").confirmed().without_stream("s-a")),
            "Conflict: back to RabbitmqCluster ns/r",
        ),
        ("nothing was confirmed", moved(empty()), "declare the exchange"),
    ]);
    let older = made_by("s").confirmed().edit(|it| it.status.confirmed_through = None);
    let inherited = |generation| migrate::confirmed_through(&older.stream, &older.status, Some(generation));
    assert_eq!(
        [inherited(1).unwrap(), inherited(2).unwrap()],
        ["RabbitmqCluster ns/r", "its earlier reference"]
    );
}

fn ending(deletion: Deletion) -> String {
    match deletion {
        Deletion::Continues(writes) => listed(&writes),
        Deletion::Waits(why) => format!("waits: {:?}", why.reason),
        Deletion::Ends(event) => format!("{:?}", event.reason),
    }
}

#[test]
fn deletion() {
    let without_exchange = || made_by("s").with(Write::DeleteExchange);
    let examples = [
        ("the exchange goes first", made_by("s"), "delete the exchange"),
        ("then the streams", without_exchange(), "delete stream s-a, delete stream s-b"),
        ("nothing is left", empty(), "Deleted"),
        ("a node that is cut off shows nothing", empty().running(1), "waits: WaitingForNodes"),
        ("an adopted super stream stays", made_by("other").adopting(), "DeletionSkipped"),
        (
            "another has adopted it",
            made_by("s").edit(|it| it.broker.claims.push(Some(ObjectKey::new("ns", "x")))),
            "DeletionSkipped",
        ),
    ];
    for (name, case, expected) in examples {
        let found = ending(deletion::next_round(&case.me, &case.stream.topology, &case.broker));
        assert_eq!(found, expected, "{name}");
    }
}

#[test]
fn obstacles_to_deletion() {
    let why = |reason| Why::new(reason, "");
    let examples = [
        ("a deleted Secret", Obstacle::ReferenceGone(why(Reason::BrokerNotFound)), "DeletionSkipped"),
        (
            "an incomplete Secret",
            Obstacle::BrokerUnusable(why(Reason::BrokerNotFound)),
            "waits: BrokerNotFound",
        ),
        ("a deleted vhost", Obstacle::ReadFailed(why(Reason::VhostNotFound)), "DeletionSkipped"),
        (
            "a broker that is down",
            Obstacle::ReadFailed(why(Reason::BrokerUnreachable)),
            "waits: BrokerUnreachable",
        ),
        ("another broker", Obstacle::OtherBroker, "DeletionSkipped"),
    ];
    for (name, obstacle, expected) in examples {
        assert_eq!(ending(deletion::meeting(obstacle)), expected, "{name}");
    }
}

#[test]
fn status() {
    let not_ready = |reason| Outcome::NotReady(Why::new(reason, ""));
    let ready = |case: Case| match case.round() {
        Round::Report(outcome) => outcome,
        other => panic!("{other:?}"),
    };
    let single_copy =
        made_by("s").spec(json!({"initialClusterSize": 3})).queue("s-a", |it| it.members.truncate(1));
    let examples = [
        ("nothing has changed", ready(made_by("s")), "Ready", vec![]),
        ("growth", ready(made_by("s").spec(grown()).after_rounds(2)), "Ready", vec![Reason::Grown]),
        ("too few copies", ready(single_copy), "Ready UnderReplicated", vec![Reason::TooFewReplicas]),
        ("time may cure it", not_ready(Reason::PartitionDown), "Reconciling", vec![Reason::PartitionDown]),
        ("it needs a person", not_ready(Reason::LimitReached), "Stalled", vec![Reason::LimitReached]),
    ];
    for (name, outcome, true_conditions, reasons) in examples {
        let (new, events) =
            status::compose(&made_by("s").confirmed().status, &outcome, None, 1, Timestamp::UNIX_EPOCH);
        let found = new.conditions.iter().filter(|it| it.status == "True").map(|it| it.type_.as_str());
        assert_eq!(Vec::from_iter(found).join(" "), true_conditions, "{name}");
        assert_eq!(Vec::from_iter(events.iter().map(|event| event.reason)), reasons, "{name}");
        assert!(new.partitions.len() >= 2, "{name}: a confirmed partition was dropped");
    }
}
