//! Growth that keeps order.

use jiff::Timestamp;
use serde_json::{Value, json};
use weir_shared::{
    condition::ConditionType::Ready,
    management::{Error, Publisher},
    reason::Reason,
};

use super::fixture::{Case, NOW, check, declared_by_spring, empty};
use crate::stream::{growth, inputs::Publishers, repair, write::Write};

fn spec(partitions: usize) -> Value {
    json!({"growth": "Ordered", "routingKeys": null, "partitions": partitions})
}

fn of_two() -> Case {
    empty().spec(spec(2)).after_rounds(3).confirmed()
}

fn grown() -> Case {
    of_two().spec(spec(4)).after_rounds(2).confirmed()
}

impl Case {
    fn restarted_on(self, count: &'static str) -> Self {
        Self { restarted_on: Some(count), ..self }
    }

    /// Each connected this many milliseconds after the growth.
    fn publishing(self, times: &[Option<i64>]) -> Self {
        let publisher = |time: &Option<i64>| Publisher {
            connection: "10.0.0.1:4000".to_owned(),
            user: "shop".to_owned(),
            connected_at_millis: time.map(|it| NOW.as_millisecond() + it),
        };
        let publishers = Publishers { shown: times.iter().map(publisher).collect(), are_all_shown: true };
        self.edit(|it| it.broker.publishers = Some(Ok(publishers)))
    }

    fn finished(self, count: &'static str, last_offsets: &[Option<u64>]) -> Self {
        let ready = self.restarted_on(count).publishing(&[]);
        ready.edit(|it| it.broker.last_offsets = Some(Ok(last_offsets.into()))).confirmed()
    }

    fn restored(self, partitions: usize) -> Self {
        Self { status: Default::default(), restarted_on: None, ..self }.spec(spec(partitions))
    }

    fn barriers(&self) -> Value {
        self.status.barriers.iter().map(|it| json!([it.from, it.to, it.last_offsets])).collect()
    }
}

fn grown_twice() -> Case {
    grown().finished("4", &[Some(9), None]).spec(spec(8)).after_rounds(2).confirmed()
}

#[test]
fn waiting_for_the_producers() {
    let told = || grown().restarted_on("4");
    check([
        ("the first partitions are no growth", of_two(), "Ready"),
        ("without the word", grown(), "Ready, WaitingForProducers: kubectl weir finish-growth s"),
        ("with the word for another count", grown().restarted_on("2"), "Ready, WaitingForProducers"),
        ("with it", told(), "ask for Publishers"),
        (
            "an old publisher",
            told().publishing(&[Some(5), Some(-1)]),
            "Ready, WaitingForProducers: as \"10.0.0.1:4000\" of user shop: stop it",
        ),
        ("one of unknown age", told().publishing(&[None]), "Ready, WaitingForProducers: has yet to say"),
        (
            "the same, long after the growth",
            told()
                .publishing(&[None])
                .edit(|it| it.status.barriers[0].grown_at.as_mut().unwrap().0 = Timestamp::UNIX_EPOCH),
            r#"ask for LastOffsets(["s-0", "s-1"])"#,
        ),
        ("only new ones", told().publishing(&[Some(5)]), r#"ask for LastOffsets(["s-0", "s-1"])"#),
        (
            "the broker fails",
            told().edit(|it| it.broker.publishers = Some(Err(Error::Closed))),
            "Ready, WaitingForProducers: cannot be asked for its publishers",
        ),
        (
            "the stream port fails",
            told().publishing(&[]).edit(|it| it.broker.last_offsets = Some(Err("closed".into()))),
            "Ready, StreamPortUnreachable: closed",
        ),
        ("a recorded barrier", grown().finished("4", &[Some(9), None]), "Ready"),
    ]);
    let mistyped = grown().restarted_on("four").confirmed();
    let ready = weir_shared::condition::find(&mistyped.status.conditions, Ready).unwrap();
    assert!(ready.message.ends_with("holds \"four\", which matches no growth"), "{ready:?}");
}

#[test]
fn a_further_growth() {
    let by_spring = |case: Case, order: usize| {
        let (name, arguments) = (format!("s-{order}"), json!({"x-queue-type": "stream"}));
        case.with(Write::DeclareStream { name: name.clone(), arguments }).bound(
            &name,
            &order.to_string(),
            json!(order),
        )
    };
    let adopting = json!({"growth": "Ordered", "routingKeys": null, "partitions": 8, "adopt": true});
    check([
        ("it waits", grown().spec(spec(8)), "Ready, WaitingForProducers: The growth to 8 partitions follows"),
        (
            "even with the word for itself",
            grown().spec(spec(8)).restarted_on("8"),
            "Ready, WaitingForProducers: producers-restarted to 4",
        ),
        (
            "until the barrier is in status",
            grown().spec(spec(8)).finished("4", &[None, None]),
            "declare stream s-4, declare stream s-5, declare stream s-6, declare stream s-7",
        ),
    ]);
    assert_eq!(grown_twice().barriers(), json!([[2, 4, [9, -1]], [4, 8, []]]));

    let overtaken = (4..8).fold(grown().spec(adopting), by_spring).after_rounds(1).confirmed();
    let both = overtaken.finished("8", &[Some(1), Some(2), Some(3), None]);
    assert_eq!(both.barriers(), json!([[2, 4, [1, 2]], [4, 8, [1, 2, 3, -1]]]));
}

#[test]
fn without_a_status() {
    assert_eq!(grown_twice().restored(8).confirmed().barriers(), json!([[2, 4, []], [4, 8, []]]));
    assert_eq!(grown_twice().restored(8).confirmed().status.barriers[0].grown_at.as_ref().unwrap().0, NOW);
    let half_declared = || of_two().spec(spec(4)).after_rounds(1).without_stream("s-3").restored(4);
    let half_bound = |case: Case| {
        let first = case.writes().remove(0);
        case.with(first)
    };
    check([
        ("the spec is ahead of the broker", of_two().restored(4), "Ready, Growing: from 2 to 4"),
        ("a growth had begun", half_declared(), "Ready, Growing: from 2 to 4"),
        (
            "it was nearly done",
            half_bound(of_two().spec(spec(4)).after_rounds(1)).restored(4),
            "bind stream s-3",
        ),
        ("a first build is no growth", half_bound(empty().spec(spec(2)).after_rounds(2)), "bind stream s-1"),
    ]);
    assert_eq!(half_declared().confirmed().after_rounds(2).confirmed().barriers(), json!([[2, 4, []]]));

    for lost in ["s-2", "s-3"] {
        let repaired = grown().without_stream(lost).restored(4).after_rounds(2).confirmed();
        assert_eq!(repaired.barriers(), json!([[2, 4, []]]), "{lost}");
    }
    let from_old_backup = Case { status: of_two().status, ..grown_twice() };
    assert_eq!(from_old_backup.confirmed().barriers(), json!([[2, 4, []], [4, 8, []]]));

    let fields = json!({"growth": "Ordered", "adopt": true, "routingKeys": ["a", "b", "c", "d"]});
    let adopted = declared_by_spring(&["a", "b"]).spec(fields).after_rounds(1).confirmed();
    assert_eq!(adopted.after_rounds(2).confirmed().barriers(), json!([[2, 4, []]]));
}

#[test]
fn a_partition_that_is_made_again_has_no_barrier_and_is_still_a_child() {
    let remade = grown()
        .finished("4", &[Some(9), Some(7)])
        .without_stream("s-0")
        .without_stream("s-2")
        .after_rounds(2);
    let loss = repair::loss(&remade.me, &remade.stream, &remade.status, &remade.broker).unwrap();
    assert_eq!(loss.status.barriers[0].last_offsets, [-1, 7]);
    assert_eq!(remade.restored(4).confirmed().barriers(), json!([[2, 4, []]]));
}

#[test]
fn unordered_lets_go() {
    let unordered = grown().spec(json!({"growth": "Unordered", "routingKeys": null, "partitions": 5}));
    let (status, Some(event)) = growth::let_go(&unordered.stream, &unordered.status).unwrap() else {
        panic!()
    };
    assert!(status.barriers.is_empty() && event.is_warning && event.reason == Reason::OrderNotKept);
    assert_eq!(growth::let_go(&unordered.stream, &status), None);
    assert_eq!(growth::let_go(&grown().stream, &grown().status), None);
    let grown = unordered.after_rounds(2).confirmed();
    assert!(grown.status.barriers.is_empty() && grown.status.growths.is_empty());
}

#[test]
fn auto_adds_the_partitions_at_once_and_records_each_growth() {
    let of = |partitions: usize| json!({"routingKeys": null, "partitions": partitions});
    let growths = |case: Case| Vec::from_iter(case.status.growths.iter().map(|it| (it.from, it.to)));
    let two = || empty().spec(of(2)).after_rounds(3).confirmed();
    let five = || two().spec(of(4)).after_rounds(2).confirmed().spec(of(5)).after_rounds(2).confirmed();
    let without_status =
        |case: Case, partitions| Case { status: Default::default(), ..case }.spec(of(partitions));
    assert_eq!(growths(two()), []);
    assert_eq!(growths(five()), [(2, 4), (4, 5)]);
    assert_eq!(growths(without_status(five(), 5).confirmed()), [(2, 4), (4, 5)]);
    assert_eq!(growths(without_status(two(), 4).after_rounds(2).confirmed()), [(2, 4)]);
    let remade = five().without_stream("s-2").after_rounds(2);
    assert_eq!(growths(without_status(remade, 5).confirmed()), [(2, 4), (4, 5)]);

    let was_ordered = grown().spec(of(4));
    let (status, event) = growth::let_go(&was_ordered.stream, &was_ordered.status).unwrap();
    assert!(event.is_none() && status.barriers.is_empty());
    assert_eq!(growths(Case { status, ..was_ordered }), [(2, 4)]);
}
