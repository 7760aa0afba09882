//! A SuperStream, and a broker that takes every write.

use jiff::Timestamp;
use serde_json::{Map, Value, json};
use weir_shared::{
    condition::Why,
    management::{Binding, Exchange, Nodes, Queue},
    object::{ObjectKey, Subject},
    reason::Reason,
    stream::{Stream, SuperStreamStatus},
};

use crate::stream::{
    adoption,
    answers::Detail,
    inputs::{Attempts, Context, Observed, Others},
    layout,
    round::{self, Round},
    status::{self, Outcome},
    write::Write,
};

pub(crate) const NODES: [&str; 3] = ["rabbit@a", "rabbit@b", "rabbit@c"];
pub(crate) const NOW: Timestamp = Timestamp::constant(1000, 0);

/// The SuperStream `ns/s`, with the keys `a` and `b`, and all that is known of it.
pub(crate) struct Case {
    pub me: ObjectKey,
    pub stream: Stream,
    pub status: SuperStreamStatus,
    pub broker: Observed,
    pub others: Others,
    pub attempts: Attempts,
    pub restarted_on: Option<&'static str>,
    pub may_drop: Option<&'static str>,
}

pub(crate) fn stream(fields: Value, status: &SuperStreamStatus) -> Stream {
    let mut spec = json!({"routingKeys": ["a", "b"], "rabbitmqClusterReference": {"name": "r"}, "reserveFirstOffsets": false});
    json_patch::merge(&mut spec, &fields);
    Stream::parse(Subject { status: &json!(status), ..Subject::new("ns", Some("s"), &spec) }).unwrap()
}

pub(crate) fn empty() -> Case {
    let (status, broker, others, attempts) = Default::default();
    Case {
        me: ObjectKey::new("ns", "s"),
        stream: stream(json!({}), &status),
        status,
        broker,
        others,
        attempts,
        restarted_on: None,
        may_drop: None,
    }
    .running(3)
    .edit(|it| it.broker.needs = Some(Vec::new()))
}

pub(crate) fn made_by(name: &str) -> Case {
    Case { broker: Case { me: ObjectKey::new("ns", name), ..empty() }.after_rounds(3).broker, ..empty() }
}

/// As Spring declares it: `s-0` and `s-1`, bound by these keys.
pub(crate) fn declared_by_spring(keys: &[&str]) -> Case {
    let mut case = empty().with(Write::DeclareExchange { arguments: json!({}) });
    for (order, key) in keys.iter().enumerate() {
        let (name, arguments) = (format!("s-{order}"), json!({"x-queue-type": "stream", "x-max-age": "9D"}));
        case =
            case.with(Write::DeclareStream { name: name.clone(), arguments }).bound(&name, key, json!(order));
    }
    case
}

fn table(arguments: Value) -> Map<String, Value> {
    serde_json::from_value(arguments).unwrap()
}

pub(crate) fn take(broker: &mut Observed, write: Write) {
    match write {
        Write::DeclareExchange { arguments } => {
            broker.exchange =
                Some(Exchange { r#type: "direct".into(), durable: true, arguments: table(arguments) });
        }
        Write::DeclareStream { name, arguments } => {
            let (members, online) = (NODES.map(String::from).into(), NODES.map(String::from).into());
            let queue = Queue {
                name,
                r#type: "stream".into(),
                arguments: table(arguments),
                members,
                online,
                ..Queue::default()
            };
            broker.queues.entry(queue.name.clone()).or_insert(queue);
        }
        Write::Bind { stream, key, arguments } => {
            assert!(broker.exchange.is_some() && broker.queues[&stream].is_running());
            let (destination_type, arguments) = ("queue".into(), table(arguments));
            broker.bindings.push(Binding {
                destination: stream,
                destination_type,
                routing_key: key,
                arguments,
            });
        }
        Write::Claim { arguments, .. } => broker.claims.push(adoption::mark(&table(arguments))),
        Write::DeleteExchange => (broker.exchange, broker.bindings) = (None, Vec::new()),
        Write::DeleteStream(name) | Write::DeleteDeadStream(name) => {
            broker.queues.remove(&name);
            broker.bindings.retain(|binding| binding.destination != name);
        }
        Write::Unbind { .. } | Write::PutPolicy(_) | Write::DeletePolicy(_) => {
            panic!("{write} was not expected")
        }
    }
}

impl Case {
    pub(crate) fn round(&self) -> Round {
        self.decide().unwrap()
    }

    fn decide(&self) -> Result<Round, Detail> {
        let Self { me, status, broker: observed, others, attempts, .. } = self;
        let stream = &layout::as_found(&self.stream, &observed.bindings);
        round::next(Context {
            me,
            stream,
            status,
            observed,
            others,
            attempts,
            restarted_on: self.restarted_on,
            may_drop: self.may_drop,
            now: NOW,
        })
    }

    pub(crate) fn writes(&self) -> Vec<Write> {
        match self.round() {
            Round::Build { writes, .. } | Round::SetRetention(writes, _) => writes,
            Round::Claim(write) => vec![write],
            _ => Vec::new(),
        }
    }

    pub(crate) fn with(mut self, write: Write) -> Self {
        take(&mut self.broker, write);
        self
    }

    pub(crate) fn bound(self, stream: &str, key: &str, order: Value) -> Self {
        let arguments = json!({"x-stream-partition-order": order});
        self.with(Write::Bind { stream: stream.into(), key: key.into(), arguments })
    }

    pub(crate) fn after_rounds(self, rounds: usize) -> Self {
        (0..rounds).fold(self, |case, _| {
            assert!(!case.writes().is_empty(), "there is nothing to build");
            case.writes().into_iter().fold(case, Self::with)
        })
    }

    pub(crate) fn spec(self, fields: Value) -> Self {
        Self { stream: stream(fields, &self.status), ..self }
    }

    pub(crate) fn adopting(self) -> Self {
        self.spec(json!({"adopt": true}))
    }

    pub(crate) fn confirmed(mut self) -> Self {
        let Round::Report(ready @ Outcome::Ready(_)) = self.round() else { panic!("{:?}", self.round()) };
        self.status = status::compose(&self.status, &ready, None, 1, Timestamp::UNIX_EPOCH).0;
        self
    }

    pub(crate) fn reported(mut self, reason: Reason) -> Self {
        let outcome = Outcome::NotReady(Why::new(reason, ""));
        self.status = status::compose(&self.status, &outcome, None, 1, Timestamp::UNIX_EPOCH).0;
        self
    }

    /// This many of the three nodes.
    pub(crate) fn running(self, count: usize) -> Self {
        let names = |count: usize| NODES[..count].iter().map(ToString::to_string).collect();
        self.edit(|case| case.broker.nodes = Some(Nodes { running: names(count), members: names(3) }))
    }

    pub(crate) fn without_stream(self, name: &str) -> Self {
        self.with(Write::DeleteStream(name.into()))
    }

    pub(crate) fn queue(self, name: &str, change: impl FnOnce(&mut Queue)) -> Self {
        self.edit(|case| change(case.broker.queues.get_mut(name).unwrap()))
    }

    pub(crate) fn edit(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }
}

pub(crate) fn listed(writes: &[Write]) -> String {
    let mut words: Vec<String> = writes.iter().map(Write::to_string).collect();
    words.sort();
    words.join(", ")
}

/// What is expected may go on, after `: `, with words that the message must hold.
#[track_caller]
pub(crate) fn check(examples: impl IntoIterator<Item = (&'static str, Case, &'static str)>) {
    for (name, case, expected) in examples {
        let round = match case.decide() {
            Ok(round) => round,
            Err(question) => {
                assert_eq!(format!("ask for {question:?}"), expected, "{name}");
                continue;
            }
        };
        let (found, why) = match round {
            Round::Reserve(streams) => (format!("reserve {}", streams.join(" ")), None),
            Round::Build { report_first: Some(why), writes, .. } => {
                (format!("{:?}, then {}", why.reason, listed(&writes)), Some(why))
            }
            Round::Build { .. } | Round::SetRetention(..) | Round::Claim(_) => (listed(&case.writes()), None),
            Round::Wait(error) => (format!("{:?} {:?}", error.kind, error.why.reason), Some(error.why)),
            Round::Report(Outcome::Ready(ready)) => {
                match ready.retention.map(|it| it.why).or(ready.under_replicated).or(ready.growth.waits) {
                    Some(why) => (format!("Ready, {:?}", why.reason), Some(why)),
                    None => ("Ready".to_owned(), None),
                }
            }
            Round::Report(Outcome::NotReady(why)) => (format!("{:?}", why.reason), Some(why)),
        };
        let (expected, words) = expected.split_once(": ").unwrap_or((expected, ""));
        let message = why.map(|why| why.message).unwrap_or_default();
        assert!(found == expected && message.contains(words), "{name}: {found}: {message}");
    }
}
