use serde_json::json;
use weir_shared::{
    condition::{Why, stamp},
    reason::Reason,
};

use super::fixture::{Fixture, app, plain};
use crate::{
    consumer::{
        input::Freshness::{Cached, Complete},
        writes::Write,
    },
    driver::WakeUp,
    testing::{at, check, joined, with},
};

fn decide(fixture: Fixture) -> String {
    let plan = match fixture.decide().0 {
        Ok(plan) => plan,
        Err(question) => return format!("{question:?}"),
    };
    joined(plan.writes.in_order().map(|write| match write {
        Write::Adopt(_) => "adopt",
        Write::Queue(_) => "queue",
        Write::DeleteRevision(_) => "prune",
        Write::SaveRevision(_) => "save",
        Write::Status(_) => "status",
        Write::Stop(_) => "stop",
        Write::Start(_) => "start",
        Write::RestoreClaims(_) => "claims",
        Write::Owned(_) => "owned",
        Write::Scale(_) => "scale",
    }))
}

#[test]
fn order_of_writes() {
    let no_stream = |it: &mut Fixture| it.snapshot.topology = Err(Why::new(Reason::SuperStreamNotFound, ""));
    let two = json!({"updateStrategy": {"maxUnavailable": 2}});
    check(
        decide,
        [
            ("the record, the stops, the starts", app(two, "old old -"), "status stop start owned"),
            ("a mere report follows the start", plain("new new -").ended(), "start status owned"),
            (
                "the last good spec is saved",
                plain("new new new").moved(&[2]).in_group("g").queue("g", "app"),
                "save status owned",
            ),
            (
                "and only then does the release end",
                plain("new new new").saved().moved(&[2]).in_group("g").queue("g", "app"),
                "queue status owned",
            ),
            (
                "an orphan is adopted, and not restarted",
                plain("new new new:orphan").saved().ended(),
                "adopt status owned",
            ),
            (
                "orphaning frees a revision that would block it",
                plain("new")
                    .revision(|it| it.is_patchable = false)
                    .and(|it| (it.snapshot.is_terminating, it.snapshot.is_orphaning) = (true, true)),
                "save",
            ),
            (
                "a hold stops every pod",
                app(json!({"suspend": true}), "new old").moved(&[0]),
                "status stop stop owned",
            ),
            (
                "even of an invalid consumer",
                app(json!({"suspend": true, "replicas": 1}), "new"),
                "stop status",
            ),
            ("without a stream, no pod changes", plain("old - new:finished").and(no_stream), "status"),
            (
                "a terminating consumer only leaves its queue",
                plain("- old").queue("g", "app x").and(|it| it.snapshot.is_terminating = true),
                "queue",
            ),
        ],
    );
}

#[test]
fn freshness() {
    let from = |freshness, fields, pods| {
        let mut spec = json!({"podDisruptionBudget": {"enabled": false}});
        json_patch::merge(&mut spec, &fields);
        app(spec, pods).ended().and(|it| it.snapshot.freshness = freshness)
    };
    check(
        decide,
        [
            ("a cache will do for a report", from(Cached, json!({}), "new new new:down"), "status"),
            (
                "not for one of Stalled",
                from(Cached, json!({}), "new new new:terminating").later(45),
                "Read(Fresh)",
            ),
            ("not for a start", from(Cached, json!({}), "new new -"), "Read(Complete)"),
            (
                "cached pods will, once they are complete",
                from(Complete, json!({}), "new new -"),
                "start status",
            ),
            (
                "not for the record of a hold",
                from(Complete, json!({"suspendedRoutingKeys": ["b"]}), "new - new").saved(),
                "Read(Fresh)",
            ),
            (
                "or of a restart's end",
                from(Complete, json!({}), "new new new")
                    .saved()
                    .and(|it| it.snapshot.status.restarting_since = Some(stamp(at(-9)))),
                "Read(Fresh)",
            ),
            (
                "not for storing a start position",
                app(json!({"startFrom": "First", "podDisruptionBudget": {"enabled": false}}), "")
                    .saved()
                    .unmeasured()
                    .reported()
                    .and(|it| it.snapshot.freshness = Complete),
                "Read(Fresh)",
            ),
            ("not for a stop", from(Complete, json!({}), "new new new:finished"), "Read(Fresh)"),
            ("nor for the record of a release", from(Complete, json!({}), "new new old:down"), "Read(Fresh)"),
            (
                "nor for a dry run",
                from(Complete, json!({}), "new old old").and(|it| it.answers.dry_runs.clear()),
                "Read(Fresh)",
            ),
        ],
    );
}

#[test]
fn the_broker_is_polled_fast_for_half_a_minute_while_a_release_waits_for_it() {
    let waiting = |pods| app(json!({"updateStrategy": {"waitForReader": true}}), pods).read_by([]);
    check(
        |fixture: Fixture| with("", fixture.plan().fast_poll_until.map_or(WakeUp::Never, WakeUp::At)),
        [
            ("a new pod has yet to read", waiting("new:young old old").moved(&[0]), "; again in 28 s"),
            ("it has yet to be Ready", waiting("new:down old old").moved(&[0]), ""),
            ("there is no release", waiting("new:young new new").saved().ended(), ""),
            ("the release does not ask", plain("new:young old old").moved(&[0]).read_by([]), ""),
        ],
    );
}
