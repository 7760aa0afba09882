//! Small named examples of each decision about a super stream.

use std::ops::ControlFlow;

use jiff::Timestamp;
use serde_json::{Value, json};
use weir_broker::{Detail, Error, Policy};
use weir_shared::{
    condition::Why,
    object::{Address, Subject},
    reason::Reason,
    stream::{DeletionPolicy, Stream, SuperStreamStatus},
};

use super::{
    Observed, Round, Write,
    adoption::{Claimant, Claims, MarkOwner},
    deletion::{self, Deletion, Obstacle},
    keep, parse,
    properties::{take, uncontested},
    repair,
    status::{self, Outcome},
};

/// The SuperStream `ns/s`, with the keys `a` and `b`, and all that is known of it.
struct Case {
    stream: Stream,
    status: SuperStreamStatus,
    broker: Observed,
    claims: Claims,
}

fn stream(fields: Value) -> Stream {
    let mut spec = json!({"routingKeys": ["a", "b"], "rabbitmqClusterReference": {"name": "r"}});
    json_patch::merge(&mut spec, &fields);
    parse(Subject { name: Some("s"), namespace: "ns", spec: &spec, status: &Value::Null }).unwrap()
}

fn claimant(name: &str, second: i64) -> Claimant {
    Claimant { created_at: Timestamp::from_second(second).ok(), address: Address::new("ns", name) }
}

fn empty() -> Case {
    let claims = Claims { me: claimant("s", 5), ..uncontested() };
    Case { stream: stream(json!({})), status: Default::default(), broker: Observed::default(), claims }
}

fn made_by(name: &str) -> Case {
    let maker = Case { claims: Claims { me: claimant(name, 0), ..uncontested() }, ..empty() }.after_rounds(3);
    Case { broker: maker.broker, ..empty() }
}

impl Case {
    fn round(&self) -> Round {
        keep(&self.stream, &self.status, &self.broker, &self.claims)
    }

    fn after_rounds(mut self, rounds: usize) -> Self {
        for _ in 0..rounds {
            let Round::Build { writes, .. } = self.round() else { panic!("there is nothing to build") };
            writes.into_iter().for_each(|write| take(&mut self.broker, write));
        }
        self
    }

    fn spec(self, fields: Value) -> Self {
        Self { stream: stream(fields), ..self }
    }

    fn adopting(self) -> Self {
        self.spec(json!({"adopt": true}))
    }

    fn confirmed(mut self) -> Self {
        let ready = Outcome::Ready(self.stream.topology.clone(), None);
        self.status = status::compose(&self.status, &ready, None, 1, Timestamp::UNIX_EPOCH).0;
        self
    }

    fn mark_owner(mut self, owner: MarkOwner) -> Self {
        self.claims.marks.insert(Address::new("ns", "other"), owner);
        self
    }

    fn also_confirmed_by(mut self, other: Claimant) -> Self {
        self.claims.confirmed.push(other);
        self
    }

    fn without_exchange(mut self) -> Self {
        take(&mut self.broker, Write::DeleteExchange);
        self
    }

    fn without_stream(mut self, name: &str) -> Self {
        self.broker.queues.remove(name);
        self.broker.bindings.retain(|binding| binding.destination != name);
        self
    }

    fn policies(mut self, policies: Result<Vec<Policy>, Error>) -> Self {
        self.broker.policies = Some(policies);
        self
    }
}

fn listed(writes: &[Write]) -> String {
    let mut words: Vec<String> = writes.iter().map(Write::to_string).collect();
    words.sort();
    words.join(", ")
}

#[track_caller]
fn check(examples: impl IntoIterator<Item = (&'static str, Case, &'static str)>) {
    for (name, case, expected) in examples {
        let found = match case.round() {
            Round::Build { report_first: Some(why), writes } => {
                format!("{:?}, then {}", why.reason, listed(&writes))
            }
            Round::Build { writes, .. } | Round::SetRetention(writes) => listed(&writes),
            Round::Report(Outcome::Ready(_, Some((_, why)))) => format!("Ready, {:?}", why.reason),
            Round::Report(Outcome::Ready(_, None)) => "Ready".to_owned(),
            Round::Report(Outcome::NotReady(why)) => format!("{:?}", why.reason),
        };
        assert_eq!(found, expected, "{name}");
    }
}

#[test]
fn topology() {
    let grown = json!({"routingKeys": ["a", "b", "c"]});
    check([
        ("the exchange comes first", empty(), "declare the exchange"),
        ("then the streams", empty().after_rounds(1), "declare stream s-a, declare stream s-b"),
        ("then the bindings", empty().after_rounds(2), "bind stream s-a, bind stream s-b"),
        ("a whole super stream is Ready", made_by("s"), "Ready"),
        ("growth is no repair", made_by("s").confirmed().spec(grown), "declare stream s-c"),
        ("keys in another order", made_by("s").spec(json!({"routingKeys": ["b", "a"]})), "Conflict"),
    ]);
}

#[test]
fn adoption() {
    let theirs = || made_by("other").adopting();
    let keeps = |fields| MarkOwner::Keeps(stream(fields).topology);
    check([
        ("another's parts need adopt", made_by("other"), "AlreadyExists"),
        ("their maker is gone", theirs().mark_owner(MarkOwner::Gone), "Ready"),
        ("their maker lives", theirs().mark_owner(keeps(json!({}))), "Conflict"),
        ("their maker cannot be read", theirs().mark_owner(MarkOwner::Unknown), "Conflict"),
        (
            "their maker's name is now another stream's",
            theirs().mark_owner(keeps(json!({"name": "t"}))),
            "Ready",
        ),
        ("a younger adopter confirmed first", theirs().also_confirmed_by(claimant("x", 9)), "Conflict"),
        (
            "both confirmed, and we are older",
            theirs().confirmed().also_confirmed_by(claimant("x", 9)),
            "Ready",
        ),
        (
            "both confirmed, and we are younger",
            theirs().confirmed().also_confirmed_by(claimant("x", 1)),
            "Conflict",
        ),
        ("our own confirmation is no rival", theirs().also_confirmed_by(claimant("s", 5)), "Ready"),
    ]);
}

#[test]
fn repair() {
    let ready = || made_by("s").confirmed();
    check([
        ("a lost exchange", ready().without_exchange(), "Repairing, then declare the exchange"),
        ("a lost partition", ready().without_stream("s-b"), "Repairing, then declare stream s-b"),
        ("a partition that was never confirmed", made_by("s").without_stream("s-b"), "declare stream s-b"),
    ]);
    let declared = |name: &str| [Write::DeclareStream { name: name.to_owned(), arguments: json!({}) }];
    let loss = repair::losses(&ready().status, &declared("s-b")).unwrap();
    assert!(loss.is_warning && loss.message.starts_with("s-b had vanished"), "{loss:?}");
    assert_eq!(repair::losses(&ready().status, &declared("s-c")), None);
}

#[test]
fn retention() {
    let kept = || made_by("s").spec(json!({"retention": {"maxAge": "7d"}}));
    let Round::SetRetention(writes) = kept().policies(Ok(Vec::new())).round() else {
        panic!("no policy is set")
    };
    let [Write::PutPolicy(ours)] = &writes[..] else { panic!("{writes:?}") };
    assert_eq!((ours.pattern.as_str(), &ours.definition["max-age"]), ("^s-(?:a|b)$", &json!("7D")));

    let in_force = |policy: Option<&str>| {
        let mut case = kept().policies(Ok(vec![ours.clone()]));
        case.broker.queues.values_mut().for_each(|queue| queue.policy = policy.map(str::to_owned));
        case
    };
    let surplus = Policy { name: "old".to_owned(), ..ours.clone() };
    check([
        ("ours is in force", in_force(Some(&ours.name)), "Ready, PolicyInForce"),
        ("another's hides it", in_force(Some("theirs")), "Ready, OtherPolicy"),
        ("the broker has yet to apply it", in_force(None), "Ready, PolicyPending"),
        (
            "the user may not",
            kept().policies(Err(Error::Unauthorized(Detail::default()))),
            "Ready, Unauthorized",
        ),
        ("retention was removed", made_by("s").policies(Ok(vec![surplus])), "delete policy old"),
    ]);
}

fn ending(deletion: Deletion) -> String {
    match deletion {
        Deletion::Waits(why) => format!("waits: {:?}", why.reason),
        Deletion::Ends(event) => format!("{:?}", event.reason),
    }
}

#[test]
fn deletion() {
    use DeletionPolicy::{Delete, Retain};
    let examples = [
        ("the exchange goes first", made_by("s"), Delete, "delete the exchange"),
        ("then the streams", made_by("s").without_exchange(), Delete, "delete stream s-a, delete stream s-b"),
        ("nothing is left", empty(), Delete, "Deleted"),
        ("an adopted super stream stays", made_by("other").adopting(), Delete, "DeletionSkipped"),
        ("a switch to retain ends it", made_by("s").without_exchange(), Retain, "DeletionSkipped"),
    ];
    for (name, case, policy, expected) in examples {
        let found = match deletion::next_round(
            &case.claims.me.address,
            &case.stream.topology,
            policy,
            &case.broker,
        ) {
            ControlFlow::Continue(writes) => listed(&writes),
            ControlFlow::Break(end) => ending(end),
        };
        assert_eq!(found, expected, "{name}");
    }
}

#[test]
fn obstacles_to_deletion() {
    let (stream, why) = (stream(json!({})), Why::new(Reason::BrokerNotFound, ""));
    let examples = [
        ("a deleted Secret", Obstacle::ReferenceGone(why.clone()), "DeletionSkipped"),
        ("an incomplete Secret", Obstacle::BrokerUnusable(why), "waits: BrokerNotFound"),
        ("a deleted vhost", Obstacle::ReadFailed(&stream, Error::NotFound), "DeletionSkipped"),
        (
            "a broker that is down",
            Obstacle::ReadFailed(&stream, Error::Unreachable(String::new())),
            "waits: BrokerUnreachable",
        ),
    ];
    for (name, obstacle, expected) in examples {
        assert_eq!(ending(deletion::meeting(obstacle)), expected, "{name}");
    }
}

#[test]
fn status() {
    let not_ready = |reason| Outcome::NotReady(Why::new(reason, ""));
    let ready = |fields| Outcome::Ready(stream(fields).topology, None);
    let examples = [
        ("nothing has changed", ready(json!({})), "Ready", vec![]),
        ("growth", ready(json!({"routingKeys": ["a", "b", "c"]})), "Ready", vec![Reason::Grown]),
        (
            "time may cure it",
            not_ready(Reason::BrokerUnreachable),
            "Reconciling",
            vec![Reason::BrokerUnreachable],
        ),
        ("it needs a person", not_ready(Reason::Conflict), "Stalled", vec![Reason::Conflict]),
    ];
    for (name, outcome, true_condition, reasons) in examples {
        let (new, events) =
            status::compose(&made_by("s").confirmed().status, &outcome, None, 1, Timestamp::UNIX_EPOCH);
        let found = new.conditions.iter().filter(|it| it.status == "True").map(|it| it.type_.as_str());
        assert_eq!(Vec::from_iter(found), [true_condition], "{name}");
        assert_eq!(Vec::from_iter(events.iter().map(|event| event.reason)), reasons, "{name}");
        assert!(new.partitions.len() >= 2, "{name}: a confirmed partition was dropped");
    }
}
