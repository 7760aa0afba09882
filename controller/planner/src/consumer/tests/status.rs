use serde_json::json;
use weir_shared::{
    condition::{
        ConditionType::{Advancing, Consuming},
        Why,
    },
    reason::Reason,
};

use super::fixture::{Fixture, app, balanced, plain, strategy};
use crate::{
    consumer::{input::Refusal, writes::Writes},
    driver::WakeUp,
    testing::{at, check, joined, with},
};

#[test]
fn conditions() {
    let conditions = |fixture: Fixture| {
        let all = fixture
            .plan()
            .status
            .conditions
            .into_iter()
            .filter(|it| !weir_shared::condition::is_any_of(it, &[Consuming, Advancing]));
        joined(
            all.map(|it| format!("{}{}/{}", if it.status == "True" { "" } else { "!" }, it.type_, it.reason)),
        )
    };
    let suspended = |pods| app(json!({"suspend": true}), pods);
    let no_stream = |it: &mut Fixture| it.snapshot.topology = Err(Why::new(Reason::SuperStreamNotFound, ""));
    let taken = Some(Refusal::NameTaken);
    check(
        conditions,
        [
            ("at rest", plain("new new new").saved(), "Ready/PodsReady"),
            (
                "a pod fails at rest",
                plain("new new new").saved().reported().and(|it| drop(it.snapshot.pods.pop())),
                "!Ready/PodsNotReady",
            ),
            (
                "a first start",
                plain("").and(|it| it.snapshot.revisions.clear()),
                "!Ready/PodsNotReady Reconciling/Scaling",
            ),
            ("a release", plain("old old old"), "!Ready/Updating Reconciling/Updating"),
            (
                "in the queue",
                plain("old old old").in_group("g").queue("g", "x app"),
                "!Ready/Updating Reconciling/WaitingForUpdateGroup",
            ),
            (
                "outdated under OnDelete",
                strategy(json!({"type": "OnDelete"}), "old old old"),
                "Ready/PodsReady",
            ),
            (
                "overdue",
                plain("new:down old old").moved(&[0]).later(500),
                "!Ready/ProgressDeadlineExceeded Stalled/ProgressDeadlineExceeded",
            ),
            (
                "a name in use",
                plain("new new").ended().tried(2, "new", 1, taken),
                "!Ready/NameConflict Stalled/NameConflict",
            ),
            (
                "a stuck pod holds its partition",
                plain("new new new:terminating").ended().later(45),
                "!Ready/PodStuckTerminating Stalled/PodStuckTerminating",
            ),
            (
                "a stuck Balanced pod holds nothing",
                balanced(1, "new new:terminating").saved().later(45),
                "Ready/PodsReady",
            ),
            ("no replicas", balanced(0, ""), "!Ready/PartitionsUnread"),
            ("suspending", suspended("new"), "!Ready/PodsNotReady Reconciling/Scaling"),
            ("suspended", suspended(""), "Ready/Suspended Suspended/Suspended"),
            ("no stream", plain("new").and(no_stream), "!Ready/SuperStreamNotFound"),
            (
                "a stream that it has lost",
                plain("new").ended().and(no_stream),
                "!Ready/SuperStreamNotFound Stalled/SuperStreamNotFound",
            ),
            (
                "a watch that is down",
                plain("new new new")
                    .saved()
                    .and(|it| it.snapshot.obstacle = Some(Why::new(Reason::WatchDown, ""))),
                "!Ready/WatchDown Stalled/WatchDown",
            ),
            ("an invalid spec", app(json!({"replicas": 1}), "new"), "!Ready/InvalidSpec Stalled/InvalidSpec"),
        ],
    );
}

#[test]
fn writes_and_their_events() {
    let update = |fixture: Fixture| {
        let fixture = fixture.and(|it| it.memory.status_written_at = Some(at(0)));
        let Writes { checkpoint, report, .. } = fixture.plan().writes;
        let update = checkpoint.or(report);
        // Only a write that is put off is of interest here.
        let wake_up = if update.is_none() { fixture.wake_up() } else { WakeUp::Never };
        let events = update.map(|update| joined(update.events.iter().map(|event| event.reason.as_ref())));
        with(events.map_or("no write".to_owned(), |events| format!("write [{events}]")), wake_up)
    };
    let following = |before: Fixture, after: Fixture| {
        after.and(|it| it.snapshot.status = before.reported().snapshot.status)
    };
    let whole = || plain("new new new").saved().lagging([0; 3]);
    let down = |pods| following(whole(), plain(pods).lagging([0; 3]));
    let next = app(json!({"podMetadata": {"labels": {"a": "b"}}}), "new new new").read_by([]);
    check(
        update,
        [
            ("nothing has changed", whole().reported(), "no write"),
            ("a condition turns", down("new new new:down"), "write []"),
            (
                "only counts change",
                following(down("new new new:down"), plain("new new:down new:down").lagging([0; 3])),
                "no write; again in 1 s",
            ),
            ("it is Ready again", following(down("new new new:down"), whole()), "write [PodsReady]"),
            ("a reader is lost at rest", following(whole(), whole().read_by([])), "write [NoReader]"),
            ("and during a release", following(whole(), next), "write [UpdateStarted]"),
        ],
    );
}
