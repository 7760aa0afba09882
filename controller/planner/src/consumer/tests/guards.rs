//! What guards a release, through the whole planner.

use serde_json::{Value, json};
use weir_shared::{
    condition::{self, ConditionType::Ready, stamp},
    consumer::{Source, SourceKind, UpdateProgress},
};

use super::fixture::{Fixture, app, behind, plain, strategy, stuck, subscription};
use crate::{
    consumer::{
        input::{Refusal, SourceError},
        writes::StopCause,
    },
    monitor::view::{Measure, Subscription},
    testing::{at, check},
};

/// The reason of `Ready`, and then what is done to the pods and to the last good spec.
pub(super) fn outcome(fixture: Fixture) -> String {
    let plan = fixture.plan();
    let reason = condition::reason(&plan.status.conditions, Ready).map(|reason| format!("{reason:?}"));
    let stops = plan.writes.stops.iter().map(|stop| {
        let verb = if matches!(stop.cause, StopCause::Renewal(_)) { "renew" } else { "stop" };
        format!("{verb} {}", stop.pod.number)
    });
    let starts = plan.writes.starts.iter();
    let starts = starts.map(|it| {
        format!(
            "start {} {}",
            it.number,
            it.template.spec.known_fields()["containers"][0]["image"].as_str().unwrap()
        )
    });
    let saved = plan.writes.last_good.iter().map(|_| "save".to_owned());
    Vec::from_iter(reason.into_iter().chain(stops).chain(starts).chain(saved)).join(", ")
}

pub(super) fn message(fixture: &Fixture) -> String {
    fixture.plan().status.conditions.iter().find(|it| Ready.is_type_of(it)).unwrap().message.clone()
}

impl Fixture {
    fn record(self, change: impl FnOnce(&mut UpdateProgress)) -> Self {
        self.and(|it| change(it.snapshot.status.update_progress.as_mut().unwrap()))
    }

    /// The status is as a pass at this moment would leave it.
    pub(super) fn stored(self) -> Self {
        let status = self.plan().status;
        self.and(|it| it.snapshot.status = status)
    }

    fn promoted(self) -> Self {
        self.and(|it| it.snapshot.promote = it.snapshot.status.update_progress.clone().map(|it| it.release))
    }

    /// What reading the Secret `login` gave.
    fn secret(self, read: Result<&str, &str>) -> Self {
        let source = Source { kind: SourceKind::Secret, name: "login".to_owned() };
        let error =
            |message: &str| SourceError { message: message.to_owned(), is_transient: message == "timeout" };
        self.and(|it| _ = it.snapshot.sources.insert(source, read.map(str::to_owned).map_err(error)))
    }

    /// Each pod reads its partition, and those at `proven` have moved its stored offset.
    pub(super) fn progressing(self, mut measures: [Measure; 3], proven: &[usize]) -> Self {
        let fixture = self.lagging([0; 3]);
        let active_readers = fixture.active_readers();
        proven.iter().for_each(|at| measures[*at].proven = active_readers[*at]);
        fixture.measured(measures)
    }
}

#[test]
fn the_first_pods_must_stay_ready() {
    let two = |pods| strategy(json!({"maxUnavailable": 2}), pods);
    check(
        outcome,
        [
            ("no other is stopped meanwhile", plain("new:young old old").moved(&[0]), "Updating"),
            ("not even within the limit", two("new:young old old").moved(&[0]), "Updating"),
            ("Kubernetes rounds its time down", plain("new:young old old").moved(&[0]).later(8), "Updating"),
            ("then the next follows", plain("new:young old old").moved(&[0]).later(9), "Updating, stop 1"),
            ("a restart begins the wait anew", plain("new:restarted old old").moved(&[0]), "Updating"),
            ("a later pod need not wait", plain("new new:young old").moved(&[0, 1]), "Updating, stop 2"),
            ("unless it restarts", plain("new new:restarted old").moved(&[0, 1]), "Updating"),
            ("nor is the spec saved then", plain("new new new:restarted").moved(&[0, 1, 2]), "Updating"),
            ("it is after", plain("new new new:restarted").moved(&[0, 1, 2]).later(9), "Updating, save"),
            (
                "minReadySeconds replaces the rule",
                strategy(json!({"minReadySeconds": 0}), "new:young old old").moved(&[0]),
                "Updating, stop 1",
            ),
            (
                "a short deadline halves it",
                strategy(json!({"progressDeadlineSeconds": 8}), "new:young old old").later(3),
                "Updating, stop 1",
            ),
            ("a revert does not wait", plain("new:young bad bad").saved().moved(&[0]), "Updating, stop 1"),
        ],
    );
    assert!(message(&plain("new:young old old").moved(&[0])).ends_with("has yet to stay Ready for 10 s"));
}

#[test]
fn wait_for_progress() {
    let waiting = |pods| strategy(json!({"waitForProgress": true}), pods);
    let (first, all) = (|| waiting("new old old").moved(&[0]), || waiting("new new new").moved(&[0, 1, 2]));
    let busy = || [behind(5), behind(5), behind(5)];
    check(
        outcome,
        [
            (
                "a pod with messages waiting goes first",
                waiting("old old old").progressing([behind(0), behind(0), behind(5)], &[]),
                "Updating, stop 2",
            ),
            ("one that stores nothing holds the release", first().progressing(busy(), &[]), "Updating"),
            ("until the deadline", first().progressing(busy(), &[]).later(500), "ProgressDeadlineExceeded"),
            ("one that has moved its offset does not", first().progressing(busy(), &[0]), "Updating, stop 1"),
            (
                "a figure that the last poll could not confirm proves no pod",
                first().measured([behind(0); 3]).unconfirmed(&[0]),
                "Updating",
            ),
            (
                "but takes no proof back",
                all().progressing(busy(), &[0, 1, 2]).unconfirmed(&[0]),
                "Updating, save",
            ),
            (
                "unless it is stuck since",
                first().progressing([stuck(), behind(5), behind(5)], &[0]),
                "Updating",
            ),
            ("the last pod must prove the spec too", all().progressing(busy(), &[0, 1]), "Updating"),
            ("and then it is saved", all().progressing(busy(), &[0, 1, 2]), "Updating, save"),
            (
                "pods that arrived by OnDelete must prove it as well",
                waiting("new new new").ended().progressing(busy(), &[]),
                "Updating",
            ),
            (
                "one that an earlier release moved counts against the limit",
                waiting("new old:down old").progressing(busy(), &[]),
                "Updating",
            ),
            ("nothing begins blind", waiting("old old old").lagging([0; 3]).blind(), "Updating"),
            ("nor does it end so", all().lagging([0; 3]).blind(), "Updating"),
            ("nor does the deadline run", first().lagging([0; 3]).blind().stored().later(900), "Updating"),
        ],
    );
    let blind = message(&first().lagging([0; 3]).blind());
    assert!(
        blind.contains("waiting until the stored offsets can tell") && blind.contains("no answer"),
        "{blind}"
    );
    assert!(
        message(&first().progressing(busy(), &[])).contains("neither caught up nor moved the stored offset")
    );
}

#[test]
fn a_balanced_pod_answers_for_the_partitions_that_it_reads() {
    // Both pods have subscribed to all, the new one at `joined`. The old one reads `b` and `c`.
    let beside = |another: Option<Subscription>, joined: i64, reader_of_a: Option<u8>, proven: &[usize]| {
        let fields =
            json!({"assignment": "Balanced", "replicas": 2, "updateStrategy": {"waitForProgress": true}});
        let readers = [("a", reader_of_a), ("b", Some(1)), ("c", Some(1))];
        let all = readers.into_iter().flat_map(|(key, reader)| {
            [(0, joined), (1, -50)].map(|(pod, second)| {
                let (is_active, first_seen) = (reader == Some(pod), at(second));
                (key, Subscription { is_active, first_seen, ..subscription(pod, 0) })
            })
        });
        let fixture = app(fields, "new old").moved(&[0]).read_by(all.chain(another.map(|it| ("a", it))));
        let (active_readers, mut measures) = (fixture.active_readers(), [behind(5), behind(5), behind(5)]);
        proven.iter().for_each(|at| measures[*at].proven = active_readers[*at]);
        fixture.measured(measures)
    };
    let reads_since = |joined, reader_of_a, proven| beside(None, joined, reader_of_a, proven);
    let reads = |pod, proven| reads_since(-50, Some(pod), proven);
    let older_than_the_old_pod = Subscription { first_seen: at(-200), ..subscription(1, 0) };
    check(
        outcome,
        [
            ("the others' progress proves nothing", reads(0, &[1, 2]), "Updating"),
            ("its own does", reads(0, &[0]), "Updating, stop 1"),
            ("a standby has nothing to show", reads(1, &[]), "Updating, stop 1"),
            ("but it may yet be given a partition", reads_since(-2, Some(1), &[]), "Updating"),
            ("one that nobody reads counts against it", reads_since(-50, None, &[1, 2]), "Updating"),
            (
                "and one that a dead pod holds, though another pod has its address now",
                beside(Some(older_than_the_old_pod), -50, None, &[1, 2]),
                "Updating",
            ),
        ],
    );
}

fn canary(canary: Value, pods: &str) -> Fixture {
    strategy(json!({"canary": canary, "maxUnavailable": 2}), pods)
}

#[test]
fn canaries() {
    let holding = |hold: Option<u32>| {
        canary(json!({"routingKeys": ["b"], "holdSeconds": hold}), "old new old").moved(&[1]).stored()
    };
    let one = |pods| canary(json!({"pods": 1}), pods);
    let since_long = |it: &mut UpdateProgress| it.canary_available_since = Some(stamp(at(-80)));
    let timed = |pods| canary(json!({"pods": 1, "holdSeconds": 60}), pods).moved(&[0]).record(since_long);
    let must_progress =
        json!({"canary": {"pods": 1, "holdSeconds": 60}, "maxUnavailable": 2, "waitForProgress": true});
    check(
        outcome,
        [
            (
                "its key goes first, and alone",
                canary(json!({"routingKeys": ["b"]}), "old old old"),
                "Updating, stop 1",
            ),
            ("or as many pods as it counts", one("old old old"), "Updating, stop 0"),
            ("it holds with no deadline", holding(None).later(9000), "CanaryHolding"),
            ("until it is promoted", holding(None).promoted(), "Updating, stop 0, stop 2"),
            (
                "an earlier promotion does not count",
                holding(None).and(|it| it.snapshot.promote = Some("x".into())),
                "CanaryHolding",
            ),
            ("or for its time", holding(Some(60)).later(59), "CanaryHolding"),
            ("and no longer", holding(Some(60)).later(60), "Updating, stop 0, stop 2"),
            (
                "a restart that nobody saw begins that anew",
                timed("new:restarted old old").later(20),
                "CanaryHolding",
            ),
            (
                "its time promotes none that has yet to show progress",
                strategy(must_progress, "new old old")
                    .moved(&[0])
                    .record(since_long)
                    .progressing([behind(5); 3], &[]),
                "Updating",
            ),
            (
                "one that fails is a failed release",
                one("new:down old old").moved(&[0]).later(500),
                "ProgressDeadlineExceeded",
            ),
            (
                "an evicted pod keeps the last good spec",
                one("new - old").moved(&[0]),
                "CanaryHolding, start 1 old",
            ),
            (
                "so does a new partition",
                one("new old old").moved(&[0]).keys(&["a", "b", "c", "d"]),
                "CanaryHolding, start 3 old",
            ),
            (
                "a key that has no pod moves nothing",
                canary(json!({"routingKeys": ["x"]}), "old old old"),
                "CanaryHolding",
            ),
            (
                "a canary of every pod is not yet the last good spec",
                canary(json!({"pods": 3}), "new new new").moved(&[0, 1, 2]),
                "CanaryHolding",
            ),
            (
                "a first start waits for no one",
                one("- - -").and(|it| it.snapshot.revisions.clear()),
                "PodsNotReady, start 0 new, start 1 new, start 2 new",
            ),
            ("nor does a revert", one("bad bad bad").saved(), "Updating, stop 0, stop 1"),
            (
                "an earlier release's wreck makes way",
                canary(json!({"routingKeys": ["b"]}), "bad:down old bad:down"),
                "Updating, renew 0, renew 2",
            ),
        ],
    );
    let keeps_turn = one("new old old").moved(&[0]).in_group("g").queue("g", "app x").later(9000);
    assert_eq!(keeps_turn.plan().writes.queues, []);
    assert!(message(&holding(None)).contains("`kubectl weir rollout promote app`"));
    assert!(message(&canary(json!({"routingKeys": ["x"]}), "old old old")).contains("the canary x has none"));
}

#[test]
fn a_canary_and_a_pod_that_reads_nothing() {
    let beside_idler = |key: &str, pods| {
        let fields = json!({"canary": {"routingKeys": [key]}, "waitForReader": true});
        strategy(fields, pods).read_by([("b", subscription(1, 0)), ("c", subscription(2, 0))])
    };
    let queued = |fixture: Fixture| fixture.in_group("g").queue("g", "x");
    let has_no_way_back = |it: &mut Fixture| it.snapshot.revisions.clear();
    check(
        outcome,
        [
            ("it makes way", beside_idler("b", "bad old old"), "Updating, renew 0"),
            (
                "for the newest spec, if there is no other",
                beside_idler("b", "bad old old").and(has_no_way_back),
                "Updating, stop 0",
            ),
            ("also if the canary has no pod", beside_idler("x", "bad old old"), "CanaryHolding, renew 0"),
            ("but not out of turn", queued(beside_idler("x", "bad old old")), "Updating"),
            (
                "on the last good spec it needs no turn",
                queued(beside_idler("x", "old old old")),
                "CanaryHolding",
            ),
        ],
    );
}

#[test]
fn a_canary_that_cannot_move_for_a_pod_of_the_last_good_spec_says_so() {
    let late = |pods| strategy(json!({"canary": {"routingKeys": ["b"]}}), pods).moved(&[1]).later(500);
    let blocked = || late("old:down old old");
    assert_eq!(outcome(blocked()), "ProgressDeadlineExceeded");
    assert!(message(&blocked()).contains("let it reach them with `kubectl weir rollout promote app`: app-0"));
    assert_eq!(outcome(blocked().promoted()), "Updating, stop 0");
    assert!(message(&late("old:down new:down old")).contains("apply a fix or revert it"));
}

#[test]
fn a_pause() {
    let paused = |pods| strategy(json!({"paused": true}), pods);
    // The deadline had used 100 s of its 600 when the pause began.
    let resumed = |seconds: i64| {
        let status = paused("new:down old old").moved(&[0]).plan().status;
        plain("new:down old old")
            .and(|it| it.snapshot.status = status)
            .later(1000)
            .stored()
            .later(1000 + seconds)
    };
    check(
        outcome,
        [
            ("stops no pod", paused("new old old:down").moved(&[0]), "Paused"),
            ("fills the slot that was moved", paused("- old old").moved(&[0]), "Paused, start 0 new"),
            ("and any other on the last good spec", paused("new - old").moved(&[0]), "Paused, start 1 old"),
            ("keeps the time that the deadline has used", resumed(499), "Updating"),
            ("and no more", resumed(500), "ProgressDeadlineExceeded"),
        ],
    );
}

#[test]
fn a_rollback() {
    let rolling = |pods| strategy(json!({"onFailure": "Rollback"}), pods);
    let failed = || rolling("new new:down old").moved(&[0, 1]).later(500);
    let after = |fixture: Fixture| fixture.later(500).and(|it| it.snapshot.status = failed().plan().status);
    let fixed = json!({"consumerPodSpec": {"default": {"containers": [{"name": "app", "image": "fix"}]}}});
    let refused =
        |it: &mut Fixture| _ = it.answers.dry_runs.insert(0, Err(Refusal::Rejected("no quota".into())));
    check(
        outcome,
        [
            ("waits for the deadline", failed().later(499), "Updating"),
            ("is recorded before any pod returns", failed(), "RolledBack"),
            ("or starts", rolling("new - old").moved(&[0, 1]).later(500), "RolledBack"),
            ("takes the broken pod first", after(rolling("new new:down old")), "RolledBack, stop 1"),
            ("and then the others", after(rolling("new old old")), "RolledBack, stop 0"),
            ("fills a slot on the last good spec", after(rolling("old - old")), "RolledBack, start 1 old"),
            ("stays when it is done", after(rolling("old old old")).stored().later(9000), "RolledBack"),
            ("and when the field is taken away", after(plain("old old old")), "RolledBack"),
            ("ends with a new pod spec", after(app(fixed, "old old old")), "Updating, stop 0"),
            (
                "needs a last good spec",
                failed().and(|it| it.snapshot.revisions.clear()),
                "ProgressDeadlineExceeded",
            ),
            (
                "follows a refusal too",
                rolling("old old old").moved(&[]).later(500).and(refused).stored(),
                "RolledBack",
            ),
        ],
    );
    let done = || after(rolling("old old old")).in_group("g").queue("g", "app x");
    assert_eq!(done().plan().writes.queues[0].members.len(), 1);
    let said = message(&done());
    assert!(said.starts_with("every pod is back on the last good spec") && said.contains("app-1"), "{said}");
}

#[test]
fn restart_on() {
    let listing = |fields: Value, pods| {
        app(json!({"restartOn": {"secrets": ["login"]}, "updateStrategy": fields}), pods)
    };
    let rotated = |fields, pods| listing(fields, pods).secret(Ok("second"));
    let unreleased = || listing(json!({}), "").and(|it| it.snapshot.revisions.clear());
    let lost = || rotated(json!({}), "new new new").saved().stored().secret(Err("it does not exist"));
    check(
        outcome,
        [
            ("new contents begin a release", rotated(json!({}), "new new new").saved(), "Updating, stop 0"),
            (
                "with no canary",
                rotated(json!({"canary": {"routingKeys": ["b"]}}), "new new new").saved(),
                "Updating, stop 0",
            ),
            (
                "even while paused",
                rotated(json!({"paused": true}), "new new new").saved(),
                "Updating, stop 0",
            ),
            (
                "a paused release renews on the last good spec",
                rotated(json!({"paused": true}), "old old old"),
                "Paused, renew 0",
            ),
            (
                "a new consumer waits out a transient error",
                unreleased().secret(Err("timeout")),
                "PodsNotReady",
            ),
            (
                "but for no object that is missing",
                unreleased().secret(Err("it does not exist")),
                "PodsNotReady, start 0 new, start 1 new, start 2 new",
            ),
            (
                "and a pod's successor waits for neither",
                listing(json!({}), "new - new").saved().secret(Err("timeout")),
                "PodsNotReady, start 1 new",
            ),
            (
                "a missing one begins none",
                listing(json!({}), "new new new").saved().secret(Err("it does not exist")),
                "PodsReady",
            ),
        ],
    );
    let (lost, digest) = (lost(), Some("second".to_owned()));
    let status = lost.plan().status;
    assert_eq!(
        (&status.restart_on[0].digest, status.restart_on[0].problem.as_deref()),
        (&digest, Some("it does not exist"))
    );
    assert_eq!(
        status.update_progress.unwrap().release,
        lost.snapshot.status.update_progress.unwrap().release
    );
}
