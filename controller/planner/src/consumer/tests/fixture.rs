//! A consumer to write examples about.
//!
//! `app` reads the keys `a`, `b` and `c`. Its newest spec has the image `new`, and its last good one `old`. Until it is
//! `measured`, it has stored no offset. Unless it is `unstarted`, every partition has had a pod.

use std::{collections::HashMap, net::IpAddr, sync::Arc};

use jiff::SignedDuration;
use serde_json::{Value, json};
use weir_shared::{
    condition::stamp,
    consumer::{
        Assignment, Consumer, Numbers, Revisions, SuperStreamConsumerStatus, Template, UpdateProgress,
    },
    naming::pod_name,
    object::{ObjectKey, Subject},
    stream::Topology,
};

use crate::{
    consumer::{
        assignment::Assigner,
        checkpoint,
        context::Context,
        desired::Desired,
        input::{
            Freshness, Member, Memory, Pod, Queue, Refusal, Requested, ResetRequest, Revision, Snapshot,
            StreamFacts,
        },
        letters::Destinations,
        observe::Observed,
        pipeline,
        plan::Plan,
        question::{Answers, Question},
        rollout::Rollout,
    },
    driver::{Clock, WakeUp},
    monitor::{
        target::ActiveReader,
        view::{
            Backlog, Cause, Figures, Measure, Names, Origin, Pace, StartOutcome, Subscription, Subscriptions,
            View,
        },
    },
    testing::at,
};

pub(crate) struct Fixture {
    pub snapshot: Snapshot,
    pub memory: Memory,
    pub answers: Answers,
}

pub(crate) fn template(image: &str) -> Template {
    Template {
        default: serde_json::from_value(json!({"containers": [{"name": "app", "image": image}]})).unwrap(),
        ..Template::default()
    }
}

pub(crate) fn subscription(pod: u8, lag: u64) -> Subscription {
    Subscription {
        name: Some("ns.app".to_owned()),
        peer: Some(IpAddr::from([10, 0, 0, pod])),
        is_active: true,
        lag: Some(lag),
        has_filter: false,
        first_seen: at(-50),
        earliest: Some(at(-50)),
    }
}

/// The offset 41 is stored, and this many messages have waited for a minute.
pub(crate) fn behind(count: u64) -> Measure {
    let backlog =
        if count == 0 { Backlog::Empty } else { Backlog::Waiting { first: 42, count, written_at: at(-60) } };
    Measure { stored: Some(41), origin: Origin::Program, backlog, ..Measure::default() }
}

pub(crate) fn stuck() -> Measure {
    Measure { pace: Pace::Stuck(at(-900)), ..behind(7) }
}

/// The consumer, with `fields` merged into its spec, and with these pods in the order of their numbers.
///
/// A pod is written as its image, or `-` for none. It is Ready unless `:down`, `:terminating` or `:finished`
/// follows. One that is `:fresh` became Ready two seconds ago, and one that is `:restarted` restarted then. A `:young`
/// one was made then too. One that is `:foreign` is another's, and an `:orphan` is nobody's. An `:exited` one has lost a
/// container, and a `:pending` one has no node.
pub(crate) fn app(fields: Value, pods: &str) -> Fixture {
    let mut spec = json!({"superStreamReference": {"name": "s"}, "consumerPodSpec": {"default": template("new").default}});
    json_patch::merge(&mut spec, &fields);
    let subject = Subject::new("ns", Some("app"), &spec);
    let good = Revision {
        owner: "app".into(),
        name: "r1".into(),
        uid: "r1".into(),
        owner_uid: "app".into(),
        serial: 1,
        template: template("old"),
        is_patchable: true,
    };
    let snapshot = Snapshot {
        now: at(0),
        freshness: Freshness::Fresh,
        key: ObjectKey::new("ns", "app"),
        uid: "app".into(),
        version: "1".into(),
        generation: 1,
        is_terminating: false,
        is_orphaning: false,
        is_suspended: weir_shared::consumer::is_suspended(subject),
        spec: Consumer::parse(subject),
        status: SuperStreamConsumerStatus {
            started_partitions: Numbers((0..9).collect()),
            ..Default::default()
        },
        topology: Ok(topology(&["a", "b", "c"])),
        pods: Vec::new(),
        revisions: vec![Arc::new(good)],
        membership: Default::default(),
        resets: Vec::new(),
        owned: Default::default(),
        view: View { partitions: vec![Figures::Confirmed(Measure::default()); 9].into(), ..View::default() },
        stream: StreamFacts { is_ready: true, ..StreamFacts::default() },
        stabilization_window: SignedDuration::from_secs(300),
        letters: Default::default(),
        sidecar_image: "weir:1".into(),
        obstacle: None,
        promote: None,
        skip_barrier: None,
        sources: Default::default(),
    };
    let answers = Answers {
        dry_runs: (0..9).map(|number| (number, Ok(()))).collect(),
        zones: Some(HashMap::new()),
        has_dry_run_failed: false,
    };
    let mut fixture = Fixture { snapshot, memory: Memory::default(), answers };
    let present = (0..).zip(pods.split_whitespace()).filter(|(_, pod)| *pod != "-");
    fixture.snapshot.pods = present.map(|(number, pod)| Arc::new(fixture.pod(number, pod))).collect();
    fixture
}

pub(crate) fn plain(pods: &str) -> Fixture {
    app(json!({}), pods)
}

pub(crate) fn strategy(fields: Value, pods: &str) -> Fixture {
    app(json!({"updateStrategy": fields}), pods)
}

pub(crate) fn balanced(replicas: u32, pods: &str) -> Fixture {
    app(json!({"assignment": "Balanced", "replicas": replicas}), pods)
}

fn topology(keys: &[&str]) -> Arc<Topology> {
    Arc::new(Topology {
        naming: Default::default(),
        name: "s".into(),
        vhost: "/".into(),
        routing_keys: keys.iter().map(ToString::to_string).collect(),
    })
}

impl Fixture {
    fn pod(&self, number: u8, written: &str) -> Pod {
        let (image, state) = written.split_once(':').unwrap_or((written, ""));
        let template = template(image);
        let revisions = Revisions::new(&template, self.topology());
        let is_balanced =
            self.snapshot.spec.as_ref().is_ok_and(|it| it.assignment != Assignment::PerPartition);
        let runs =
            if is_balanced { revisions.for_balanced() } else { revisions.for_partition(number.into()) }
                .unwrap();
        Pod {
            name: pod_name("app", number.into()),
            uid: format!("uid-{number}"),
            owner_uid: match state {
                "foreign" => "another",
                "orphan" => "",
                _ => "app",
            }
            .to_owned(),
            number: number.into(),
            revision: runs.revision,
            reads: runs.reads,
            contents: runs.contents,
            reader: String::new(),
            created_at: at(if state == "young" { -2 } else { -100 }),
            restarted_at: (state == "restarted").then(|| at(-2)),
            terminating_until: (state == "terminating").then(|| at(30)),
            is_finished: state == "finished",
            has_lost_container: state == "exited",
            ready_since: (!["down", "exited", "pending"].contains(&state))
                .then(|| at(if ["fresh", "young"].contains(&state) { -2 } else { -90 })),
            node: (state != "pending").then(|| format!("node-{number}")),
            addresses: vec![IpAddr::from([10, 0, 0, number])],
            trouble: None,
            dropped_fields: None,
        }
    }

    pub(crate) fn and(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub(crate) fn later(self, seconds: i64) -> Self {
        self.and(|it| it.snapshot.now = at(seconds))
    }

    /// The stream is made anew with these keys, after the pods started.
    pub(crate) fn keys(self, keys: &[&str]) -> Self {
        self.and(|it| it.snapshot.topology = Ok(topology(keys)))
    }

    /// The release is recorded, has moved these slots, and last made progress 100 seconds ago.
    pub(crate) fn moved(self, numbers: &[u32]) -> Self {
        let record = self.stage(|_, desired, _| desired.record.clone()).0;
        let mut progress = UpdateProgress {
            release: record.id,
            template: record.template,
            progress_check: record.progress_check,
            most_available: Some(3),
            last_progress_at: Some(stamp(at(-100))),
            ..UpdateProgress::default()
        };
        progress.moved.0.extend(numbers);
        self.and(|it| it.snapshot.status.update_progress = Some(progress))
    }

    pub(crate) fn revision(self, change: impl FnOnce(&mut Revision)) -> Self {
        self.and(|it| change(Arc::make_mut(&mut it.snapshot.revisions[0])))
    }

    /// No partition has had a pod, nobody reads, and no other name has stored.
    pub(crate) fn unstarted(self) -> Self {
        self.read_by([]).and(|it| {
            it.snapshot.status.started_partitions.0.clear();
            it.snapshot.view.names = Names::Others(Arc::default());
        })
    }

    /// The newest spec is the last good one.
    pub(crate) fn saved(self) -> Self {
        self.revision(|revision| revision.template = template("new"))
    }

    pub(crate) fn ended(self) -> Self {
        self.moved(&[]).and(|it| {
            let progress = it.snapshot.status.update_progress.as_mut().unwrap();
            (progress.update_ended_at, progress.last_progress_at) = (Some(stamp(at(-100))), None);
        })
    }

    /// The OffsetReset `r` asks for the partition of this key.
    pub(crate) fn claimed(self, key: &str) -> Self {
        let partitions = Requested::Keys(vec![key.to_owned()]);
        self.and(|it| {
            it.snapshot.resets.push(ResetRequest {
                name: "r".into(),
                uid: "r".into(),
                created_at: at(-9),
                partitions,
            })
        })
    }

    pub(crate) fn in_group(self, group: &str) -> Self {
        self.and(|it| it.snapshot.membership.group = Some(group.to_owned()))
    }

    /// Each member's uid is its name.
    pub(crate) fn queue(self, group: &str, members: &str) -> Self {
        let members = members.split(' ').map(|name| Member { name: name.into(), uid: name.into() }).collect();
        self.and(|it| {
            it.snapshot.membership.queues.push(Queue { group: group.into(), members, version: None })
        })
    }

    /// The broker shows these subscriptions, each on the partition of a key.
    pub(crate) fn read_by(
        self,
        subscriptions: impl IntoIterator<Item = (&'static str, Subscription)>,
    ) -> Self {
        let mut by_stream = HashMap::<_, Vec<_>>::new();
        for (key, subscription) in subscriptions {
            by_stream.entry(format!("s-{key}")).or_default().push(subscription);
        }
        self.and(|it| it.snapshot.view.subscriptions = Subscriptions::Listed(Arc::new(by_stream)))
    }

    /// Each partition has one reader, this far behind.
    pub(crate) fn lagging(self, [a, b, c]: [u64; 3]) -> Self {
        self.read_by([("a", subscription(0, a)), ("b", subscription(1, b)), ("c", subscription(2, c))])
    }

    /// The stored offsets say this of the three partitions.
    pub(crate) fn measured(self, measures: [Measure; 3]) -> Self {
        self.and(|it| it.snapshot.view.partitions = measures.map(Figures::Confirmed).into())
    }

    /// A new leader has yet to read the stored offsets.
    pub(crate) fn unmeasured(self) -> Self {
        self.and(|it| it.snapshot.view.partitions = Default::default())
    }

    /// The latest poll has failed on these partitions.
    pub(crate) fn unconfirmed(mut self, positions: &[usize]) -> Self {
        for position in positions {
            let figures = &mut Arc::make_mut(&mut self.snapshot.view.partitions)[*position];
            *figures = Figures::Unconfirmed { last: figures.latest().copied(), cause: Some(Cause::Overdue) };
        }
        self
    }

    /// The stream port has not answered for a minute.
    pub(crate) fn blind(self) -> Self {
        self.and(|it| {
            it.snapshot.view.partitions = vec![Figures::Unknown(Cause::Port("no answer".into())); 9].into()
        })
    }

    pub(crate) fn start_fared(self, position: u32, outcome: StartOutcome) -> Self {
        self.and(|it| _ = Arc::make_mut(&mut it.snapshot.view.starts).insert(position, outcome))
    }

    /// A start of `image` in this slot was tried this many times just now.
    pub(crate) fn tried(self, number: u8, image: &str, times: usize, refusal: Option<Refusal>) -> Self {
        let revision = self.pod(number, image).revision;
        self.and(|it| {
            (0..times).for_each(|_| it.memory.starts.note(number.into(), &revision, at(0), refusal.clone()))
        })
    }

    /// The status is as a pass ten minutes ago would have left it.
    pub(crate) fn reported(self) -> Self {
        let earlier = self.later(-600);
        let status = earlier.plan().status;
        earlier.later(0).and(|it| it.snapshot.status = status)
    }

    pub(crate) fn consumer(&self) -> &Consumer {
        self.snapshot.spec.as_ref().unwrap()
    }

    pub(crate) fn topology(&self) -> &Topology {
        self.snapshot.topology.as_ref().unwrap()
    }

    /// Runs a stage on the results of the first two. It gives the wake-up of that stage alone.
    pub(crate) fn stage<T>(
        &self,
        run: impl for<'a> FnOnce(&Context<'a, '_>, &Desired<'a>, &Observed<'a>) -> T,
    ) -> (T, WakeUp) {
        self.in_context(|cx| {
            let earlier = Context { clock: &Clock::at(cx.now()), ..*cx };
            let desired = Desired::resolve(&earlier);
            run(cx, &desired, &Observed::take(&earlier, &desired).unwrap())
        })
    }

    /// The same for a stage that follows the review of the rollout.
    pub(crate) fn after_rollout<T>(
        &self,
        run: impl FnOnce(&Context, &Observed, &Rollout) -> T,
    ) -> (T, WakeUp) {
        self.stage(|cx, desired, observed| {
            let earlier = Context { clock: &Clock::at(cx.now()), ..*cx };
            run(cx, observed, &Rollout::review(&earlier, desired, observed))
        })
    }

    pub(crate) fn in_context<T>(&self, run: impl FnOnce(&Context) -> T) -> (T, WakeUp) {
        let Self { snapshot, memory, answers } = self;
        let (consumer, topology) = (self.consumer(), self.topology());
        let checkpoint = &checkpoint::read_migrated(snapshot, consumer, topology);
        let letters = &Destinations::review(snapshot, &checkpoint.decided.letter_streams);
        let clock = &Clock::at(snapshot.now);
        let assigner = Assigner::of(consumer, topology);
        (
            run(&Context {
                snapshot,
                consumer,
                topology,
                assigner,
                checkpoint,
                letters,
                memory,
                answers,
                clock,
            }),
            clock.wake_up(),
        )
    }

    pub(crate) fn active_readers(&self) -> Vec<Option<ActiveReader>> {
        self.stage(|_, _, observed| observed.proof.active_readers.clone()).0
    }

    pub(crate) fn decide(&self) -> (Result<Plan<'_>, Question<'_>>, WakeUp) {
        let clock = Clock::at(self.snapshot.now);
        (pipeline::plan(&self.snapshot, &self.memory, &self.answers, &clock), clock.wake_up())
    }

    pub(crate) fn plan(&self) -> Plan<'_> {
        self.decide().0.unwrap()
    }

    pub(crate) fn wake_up(&self) -> WakeUp {
        self.decide().1
    }
}
