use std::{sync::Arc, time::Duration};

use serde_json::{Value, json};
use weir_shared::{
    condition::{Why, stamp},
    object::{ObjectKey, Subject},
    reason::Reason,
    reset::{OffsetResetStatus, Reset},
};

use crate::{
    broker::{offsets::Resolved, seek::Miss},
    consumer::{
        input::Snapshot,
        tests::fixture::{Fixture, balanced, plain},
    },
    reset::{
        context::{Answers, Context, Object, Question, Step, Subscriber},
        execute, plan,
    },
    testing::{at, check},
};

/// The reset `r` moves `b` from 41 to 53.
struct Case {
    reset: Object,
    others: Vec<Arc<Object>>,
    answers: Answers,
    tried_for: Duration,
    last_store: Option<Result<(), String>>,
}

fn object(name: &str, fields: Value) -> Object {
    let mut spec = json!({"consumerReference": {"name": "app"}, "routingKeys": ["b"], "to": {"offset": 54}, "expiresAt": at(60)});
    json_patch::merge(&mut spec, &fields);
    Object {
        name: name.into(),
        uid: name.into(),
        generation: 1,
        version: "100".into(),
        created_at: at(-9),
        is_deleted: false,
        has_finalizer: false,
        other_finalizers: Vec::new(),
        spec: Reset::parse(Subject::new("ns", Some(name), &spec)),
        status: Some(OffsetResetStatus::default()),
    }
}

fn new(fields: Value) -> Case {
    let answers = Answers {
        consumer: Some(Some(plain("new new new").snapshot)),
        subscribers: Some(Ok(Vec::new())),
        targets: Some(Ok(vec![Resolved { from: Some(41), to: Ok(Some(53)), messages: None }])),
        offsets: Some(Ok(vec![Some(41)])),
    };
    Case {
        reset: object("r", fields),
        others: Vec::new(),
        answers,
        tried_for: Duration::ZERO,
        last_store: Some(Ok(())),
    }
}

impl Case {
    fn step(&self) -> Step {
        self.decide().unwrap()
    }

    fn decide(&self) -> Result<Step, Question> {
        let Self { reset, others, answers, tried_for, last_store } = self;
        plan::next_step(&Context {
            now: at(0),
            reset,
            status: reset.status.as_ref().unwrap(),
            others,
            answers,
            tried_for: *tried_for,
            last_store: last_store.as_ref(),
        })
    }

    fn and(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    fn stepped(mut self) -> Self {
        let (Step::Report(status, _) | Step::Record(status)) = self.step() else {
            panic!("{:?}", self.step())
        };
        (self.reset.has_finalizer, self.reset.status) = (status.storing_since.is_some(), Some(*status));
        self
    }

    fn held_by(self, consumer: Fixture) -> Self {
        self.and(|it| it.answers.consumer = Some(Some(consumer.claimed("b").reported().snapshot)))
    }

    fn consumer(self, change: impl FnOnce(&mut Snapshot)) -> Self {
        self.and(|it| change(it.answers.consumer.as_mut().unwrap().as_mut().unwrap()))
    }

    fn resolved(self, from: u64, to: Result<u64, Miss>) -> Self {
        self.and(|it| {
            it.answers.targets =
                Some(Ok(vec![Resolved { from: Some(from), to: to.map(Some), messages: None }]))
        })
    }
}

fn describe(case: Case) -> String {
    let step = match case.decide() {
        Ok(step) => step,
        Err(question) => return format!("Ask({question:?})"),
    };
    match step {
        Step::Report(status, _) | Step::Record(status) => {
            let outcome =
                status.conditions[0].message.split_once("; ").filter(|_| status.storing_since.is_some());
            let outcome = outcome
                .map(|(_, rest)| format!(": {}", rest.rsplit("; ").next().unwrap()))
                .unwrap_or_default();
            format!("{}/{}{outcome}", status.conditions[0].type_, status.conditions[0].reason)
        }
        Step::RemoveFinalizer(event) => event.unwrap().message,
        step => format!("{step:?}"),
    }
}

#[test]
fn the_check() {
    let usual = || new(json!({}));
    let behind = |name, fields| usual().and(|it| it.others.push(Arc::new(object(name, fields))));
    check(
        describe,
        [
            ("it passes", usual(), "Reconciling/WaitingForPods"),
            ("a dry run", new(json!({"dryRun": true, "expiresAt": null})), "Complete/DryRun"),
            ("invalid", new(json!({"to": null})), "Failed/InvalidSpec"),
            ("valid for too long", new(json!({"expiresAt": at(90_000)})), "Failed/InvalidSpec"),
            ("expired", new(json!({"expiresAt": at(0)})), "Failed/Expired"),
            ("an unknown key", new(json!({"routingKeys": ["x"]})), "Failed/PartitionNotFound"),
            ("no consumer", usual().and(|it| it.answers.consumer = Some(None)), "Failed/ConsumerNotFound"),
            (
                "progress is off",
                usual().consumer(|it| it.spec.as_mut().unwrap().progress = None),
                "Failed/ProgressDisabled",
            ),
            (
                "a shared name",
                usual().consumer(|it| it.stream.name_obstacle = Some(Why::new(Reason::NameShared, ""))),
                "Failed/NameShared",
            ),
            (
                "no stream yet",
                usual().consumer(|it| it.topology = Err(Why::new(Reason::SuperStreamNotReady, ""))),
                "Reconciling/SuperStreamNotReady",
            ),
            (
                "no broker",
                usual().and(|it| it.answers.targets = Some(Err(String::new()))),
                "Reconciling/WaitingForBroker",
            ),
            (
                "readers cannot be seen",
                usual().and(|it| it.answers.subscribers = Some(Err(String::new()))),
                "Reconciling/WaitingForBroker",
            ),
            ("beyond the end", usual().resolved(41, Err(Miss::BeyondTheEnd)), "Failed/BeyondTheEnd"),
            (
                "in the future",
                new(json!({"to": {"offset": null, "timestamp": at(3600)}})),
                "Failed/BeyondTheEnd",
            ),
            ("at 0, for a program", usual().resolved(41, Ok(0)), "Failed/BeforeFirstOffset"),
            ("too early", usual().resolved(41, Err(Miss::BeforeFirstOffset)), "Failed/BeforeFirstOffset"),
            ("another offset was seen", new(json!({"expectedFrom": 40})), "Failed/OffsetMoved"),
            ("behind an older one", behind("a", json!({})), "Reconciling/WaitingForEarlierReset"),
            ("not behind a dry run", behind("a", json!({"dryRun": true})), "Reconciling/WaitingForPods"),
            ("nor a newer one", behind("z", json!({})), "Reconciling/WaitingForPods"),
        ],
    );
}

#[test]
fn the_stop() {
    let held = |fields, consumer| new(fields).stepped().held_by(consumer);
    let stopped = || held(json!({}), plain("new - new"));
    let reader = Subscriber { partition: "s-b".into(), peer: None };
    let skip = json!({"to": {"offset": null, "skip": 12}});
    check(
        describe,
        [
            (
                "another reset's hold may end at any time",
                stopped().consumer(|it| it.status.offset_reset.as_mut().unwrap().uid = "other".into()),
                "Wait",
            ),
            ("no pod, and no record", new(json!({})).stepped().consumer(|it| it.pods.clear()), "Wait"),
            (
                "its pod is terminating",
                held(json!({}), plain("new new:terminating new")),
                "Reconciling/WaitingForPods",
            ),
            (
                "an earlier consumer's pod",
                held(json!({}), plain("new new:foreign new")),
                "Reconciling/WaitingForPods",
            ),
            (
                "any Balanced pod",
                held(json!({}), balanced(2, "new:terminating")),
                "Reconciling/WaitingForPods",
            ),
            (
                "a foreign reader",
                stopped().and(|it| it.answers.subscribers = Some(Ok(vec![reader]))),
                "Reconciling/WaitingForReaders",
            ),
            (
                "unknown readers",
                stopped().and(|it| it.answers.subscribers = Some(Err(String::new()))),
                "Reconciling/WaitingForBroker",
            ),
            ("all are gone", stopped(), "Reconciling/Storing"),
            ("an offset needs no start", stopped().resolved(42, Ok(53)), "Reconciling/Storing"),
            ("a skip does", held(skip, plain("new - new")).resolved(42, Ok(54)), "Failed/OffsetMoved"),
            (
                "the consumer was made anew",
                stopped().consumer(|it| it.uid = "new".into()),
                "Failed/ConsumerNotFound",
            ),
            ("it is deleted", stopped().and(|it| it.reset.is_deleted = true), "Failed/Cancelled"),
        ],
    );
}

#[test]
fn the_store() {
    const STORE: &str = r#"Store([("s-b", 53)])"#;
    let recorded = || new(json!({})).stepped().held_by(plain("new - new")).stepped();
    let stored = || recorded().and(|it| it.answers.offsets = Some(Ok(vec![Some(53)])));
    let overdue = |it: &mut Case| it.tried_for = Duration::from_secs(60);
    let is_down = |it: &mut Case| it.answers.offsets = Some(Err("down".into()));
    let expire = |it: &mut Case| it.reset.spec.as_mut().unwrap().expires_at = Some(at(-1));
    check(
        describe,
        [
            ("what was recorded", recorded().resolved(7, Ok(9)), STORE),
            ("though it has expired", recorded().and(expire), STORE),
            ("or is deleted", recorded().and(|it| it.reset.is_deleted = true), STORE),
            ("but never under a pod", recorded().held_by(plain("new new new")), "Reconciling/WaitingForPods"),
            ("which would undo it", stored().held_by(plain("new new new")), "Reconciling/WaitingForPods"),
            ("it is read back", stored().and(overdue), "Complete/OffsetsReset"),
            (
                "refused for a minute",
                recorded().and(overdue),
                "Failed/StoreFailed: not stored: b from 41 to 53",
            ),
            ("never without a try", recorded().and(overdue).and(|it| it.last_store = None), STORE),
            ("down", recorded().and(is_down), "Reconciling/WaitingForBroker"),
            (
                "down for a minute",
                recorded().and(is_down).and(overdue),
                "Failed/StoreFailed: perhaps stored: b from 41 to 53",
            ),
            ("the event", stored().stepped(), "OffsetReset r: moved the stored offset of b from 41 to 53"),
            ("never again", stored().stepped().and(|it| it.reset.has_finalizer = false), "Rest"),
        ],
    );
}

#[test]
fn the_resets_of_one_second_run_in_the_order_of_their_creation() {
    let created = |name, version: &str| Object { version: version.into(), ..object(name, json!({})) };
    let line = [created("z", "98"), created("y", "99"), created("a", "101")].map(Arc::new);
    let message = |case: &Case| case.reset.status.as_ref().unwrap().conditions[0].message.clone();

    // It takes no answer to wait, and its own writes do not send it to the back.
    let waiting =
        new(json!({})).and(|it| (it.others, it.answers) = (line.to_vec(), Answers::default())).stepped();
    assert_eq!(message(&waiting), "OffsetReset y of the same consumer has yet to end");
    let waiting = waiting.and(|it| it.reset.version = "500".into());
    assert_eq!(waiting.step(), Step::Wait);
    let names = |line| Vec::from_iter(super::not_waiting(line).map(|it| it.name.as_str()));
    assert_eq!(names(&line), ["z"]);
    let rest = [line[2].clone(), Arc::new(waiting.reset)];
    assert_eq!(names(&rest), ["r"]);
}

#[test]
fn the_time_to_store_begins_once_the_record_is_read() {
    let seen_at = |storing_since, is_cached| {
        let status = Some(OffsetResetStatus { storing_since, ..OffsetResetStatus::default() });
        let reset = Arc::new(Object { status, ..object("r", json!({})) });
        let key = ObjectKey::new("ns", "r");
        execute::Snapshot { now: at(7), key, reset, is_cached, others: Vec::new() }.seen_storing_at()
    };
    assert_eq!(seen_at(Some(stamp(at(0))), false), Some(at(7)));
    assert_eq!(seen_at(Some(stamp(at(0))), true), None);
    assert_eq!(seen_at(None, false), None);
}
