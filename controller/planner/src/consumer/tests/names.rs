//! A new consumer that looks like another one renamed, and two consumers of one name.

use std::sync::Arc;

use serde_json::{Value, json};
use weir_shared::{
    condition::{self, ConditionType::Stalled},
    object::ObjectKey,
};

use super::{
    fixture::{Fixture, app, behind, subscription},
    holds::describe,
};
use crate::{
    consumer::input::{NameOwner, Namesake},
    monitor::{
        target::Permit,
        view::{Names, OtherName, StartOutcome, Subscriptions},
    },
    testing::check,
};

const STARTING: &str = "StoringStart store:0 store:1 store:2";

fn stalled(fixture: &Fixture) -> String {
    condition::find(&fixture.plan().status.conditions, Stalled).unwrap().message.clone()
}

impl Fixture {
    /// A program has stored under the name `old`.
    fn beside(self, other: OtherName, owner: Option<NameOwner>) -> Self {
        self.and(|it| {
            it.snapshot.view.names = Names::Others(Arc::new([("old".to_owned(), other)].into()));
            it.snapshot.stream.name_owners =
                owner.map(|owner| ("old".to_owned(), owner)).into_iter().collect();
        })
    }

    /// `ns/other` has the same consumer name, this spec and these pods.
    fn namesake(self, fields: Value, pods: &str, goes_first: bool) -> Self {
        let other = app(fields, pods);
        self.and(|it| {
            let (key, spec) = (ObjectKey::new("ns", "other"), other.consumer().clone());
            it.snapshot.stream.namesakes.push(Namesake { key, spec, goes_first });
            for mut pod in other.snapshot.pods {
                Arc::make_mut(&mut pod).name = format!("other-{}", pod.number);
                it.snapshot.stream.namesakes_pods.push(("ns".to_owned(), pod));
            }
        })
    }
}

#[test]
fn a_successor_starts_nothing_until_it_is_told_where() {
    let new = |fields| app(fields, "").saved().unstarted();
    let (left, read) = (OtherName::default(), OtherName { is_read: true, is_abandoned: false });
    let abandoned = OtherName { is_read: false, is_abandoned: true };
    let twin = || Some(NameOwner::Twin(ObjectKey::new("ns", "before")));
    let successor = || new(json!({})).beside(left, None);
    check(
        describe,
        [
            ("a name that was left", successor(), "StartNotChosen"),
            ("a consumer with the same pod specs", new(json!({})).beside(read, twin()), "StartNotChosen"),
            (
                "one whose pods are leaving",
                new(json!({})).beside(read, Some(NameOwner::Departing)),
                "StartNotChosen",
            ),
            (
                "a second consumer is asked nothing",
                new(json!({})).beside(left, Some(NameOwner::OtherConsumer)),
                STARTING,
            ),
            ("nor one beside a program outside Weir", new(json!({})).beside(read, None), STARTING),
            ("or beside a name that was left long ago", new(json!({})).beside(abandoned, None), STARTING),
            (
                "the verdict outlasts that day",
                successor().reported().beside(abandoned, None),
                "StartNotChosen",
            ),
            (
                "and a change of leader",
                successor().reported().and(|it| it.snapshot.view = Default::default()),
                "StartNotChosen",
            ),
            ("startFrom ends it", new(json!({"startFrom": "First"})).beside(left, None), STARTING),
            (
                "so does that name",
                new(json!({"consumerName": "old"})).and(|it| it.snapshot.status = successor().plan().status),
                STARTING,
            ),
            ("its own name has an offset", successor().measured([behind(0); 3]), STARTING),
            ("it has had a pod", app(json!({}), "new new new").saved().beside(left, None), "PodsReady"),
        ],
    );
    let told = stalled(&new(json!({})).beside(read, twin()));
    assert!(
        told.contains("ns/before has the same pod specs") && told.contains(r#"consumerName: "old""#),
        "{told}"
    );

    let undecided = new(json!({})).and(|it| it.snapshot.view.names = Names::Pending);
    let plan = undecided.plan();
    assert!(plan.needs_names && plan.watch.unwrap().starts.values().all(|it| it.permit == Permit::Undecided));
}

#[test]
fn one_name_has_one_reader() {
    let program = || json!({"startFrom": "Program"});
    let shared = || json!({"startFrom": "Program", "assignment": "Balanced", "replicas": 1});
    let new = |fields| app(fields, "").saved().unstarted();
    let all = "PodsNotReady +0:new +1:new +2:new";
    let has_no_consumer = |it: &mut Fixture| it.snapshot.stream.namesakes.clear();
    check(
        describe,
        [
            ("another has the pods", new(program()).namesake(json!({}), "new new new", false), "NameShared"),
            (
                "each partition follows when its pod has gone",
                new(program()).namesake(json!({}), "- new:terminating", false).and(has_no_consumer),
                "NameShared +0:new +2:new",
            ),
            (
                "an earlier consumer of this resource's name",
                app(program(), "new:foreign").saved(),
                "NameShared +1:new +2:new",
            ),
            ("the older goes first", new(program()).namesake(json!({}), "", true), "NameShared"),
            ("and the younger waits", new(program()).namesake(json!({}), "", false), all),
            (
                "a suspended one is in nobody's way",
                new(program()).namesake(json!({"suspend": true}), "", true),
                all,
            ),
            (
                "nor is its suspended key",
                new(program()).namesake(json!({"suspendedRoutingKeys": ["b"]}), "", true),
                "NameShared +1:new",
            ),
            (
                "no pod is stopped",
                app(program(), "new new new").saved().namesake(json!({}), "new", true),
                "PodsReady",
            ),
            ("two Balanced consumers", new(shared()).namesake(shared(), "new", true), "PodsNotReady +0:new"),
            ("a Balanced one beside one pod", new(shared()).namesake(json!({}), "new", false), "NameShared"),
            ("and the other way round", new(program()).namesake(shared(), "new", false), "NameShared"),
            (
                "the broker lists a reader",
                new(program()).read_by([("a", subscription(9, 0))]),
                "NameShared +1:new +2:new",
            ),
            ("that holds no later pod", app(program(), "").saved().read_by([("a", subscription(9, 0))]), all),
            (
                "a first pod waits for the list",
                new(program()).and(|it| it.snapshot.view.subscriptions = Subscriptions::Pending),
                "PodsNotReady",
            ),
            (
                "but not for one that fails",
                new(program())
                    .and(|it| it.snapshot.view.subscriptions = Subscriptions::Failed(String::new())),
                all,
            ),
        ],
    );
    let told = stalled(&new(program()).namesake(json!({}), "new", false));
    assert!(told.contains("no pod starts on s-a while pod ns/other-0 reads"), "{told}");

    let beside_pods = json!({"assignment": "Balanced", "replicas": 1});
    let contested = new(beside_pods).namesake(shared(), "new", true).start_fared(0, StartOutcome::Found);
    let starts = contested.plan().watch.unwrap().starts;
    assert!(
        starts.len() == 3 && starts.values().all(|it| matches!(it.permit, Permit::NotNow(_))),
        "{starts:?}"
    );
}

#[test]
fn a_name_from_the_broker_reaches_status_escaped() {
    let names = Names::Others(Arc::new([("old\u{1b}[2J\u{202e}".to_owned(), OtherName::default())].into()));
    let fixture = app(json!({}), "").saved().unstarted().and(|it| it.snapshot.view.names = names);
    assert_eq!(fixture.plan().status.predecessor.as_deref(), Some(r"old\u001b[2J\u202e"));
}
