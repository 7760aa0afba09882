//! What protects a release when no field is set.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{
    fixture::{Fixture, app, balanced, behind, plain, strategy, stuck, template},
    guards::{message, outcome},
};
use crate::{
    consumer::input::Revision,
    monitor::view::{Figures, Measure, Origin, Subscriptions},
    testing::{at, check, joined},
};

fn busy() -> [Measure; 3] {
    [behind(5); 3]
}

/// The release began on `before`, and its first pod runs now.
fn begun(fields: Value, before: [Measure; 3]) -> Fixture {
    begun_on("old old old", fields, before)
}

fn begun_on(pods: &str, fields: Value, before: [Measure; 3]) -> Fixture {
    let at_rest = app(fields.clone(), pods).lagging([0; 3]).measured(before);
    let mut status = at_rest.stored().plan().status;
    status.update_progress.as_mut().unwrap().moved.0 = [0].into();
    app(fields, "new old old").and(|it| it.snapshot.status = status)
}

#[test]
fn a_release_waits_for_progress_once_the_program_has_stored() {
    let first = || begun(json!({}), busy());
    let unstored = [Measure { origin: Origin::NotTheProgram, ..behind(5) }; 3];
    let off = json!({"updateStrategy": {"waitForProgress": false}});
    let unlisted = |it: &mut Fixture| it.snapshot.view.subscriptions = Subscriptions::Failed(String::new());
    let has_risen = |it: &mut Fixture| {
        let Figures::Confirmed(measure) = &mut Arc::make_mut(&mut it.snapshot.view.partitions)[0] else {
            panic!()
        };
        measure.has_risen = true;
    };
    check(
        outcome,
        [
            ("a handler that hangs gets one pod", first().progressing(busy(), &[]), "Updating"),
            (
                "and fails the release",
                first().progressing(busy(), &[]).stored().later(600),
                "ProgressDeadlineExceeded",
            ),
            ("one that works goes on", first().progressing(busy(), &[0]), "Updating, stop 1"),
            (
                "before the broker shows its address",
                first().progressing(busy(), &[0]).read_by([]).and(has_risen),
                "Updating, stop 1",
            ),
            ("false turns it off", begun(off, busy()).progressing(busy(), &[]), "Updating, stop 1"),
            (
                "a program that stores nothing",
                begun(json!({}), unstored).progressing(unstored, &[]),
                "Updating, stop 1",
            ),
            (
                "that is decided when it begins",
                begun(json!({}), unstored).progressing(busy(), &[]),
                "Updating, stop 1",
            ),
            ("what is unknown is not waited for", first().lagging([0; 3]).blind(), "Updating, stop 1"),
            ("what is yet to be measured is", first().lagging([0; 3]).unmeasured(), "Updating"),
            (
                "a partition that was stuck before is excused",
                begun(json!({}), [stuck(), stuck(), stuck()]).progressing([stuck(); 3], &[]),
                "Updating, stop 1",
            ),
            (
                "unless its pod may have inherited that from an earlier release",
                begun_on("old:young old old", json!({}), [stuck(); 3]).progressing([stuck(); 3], &[]),
                "Updating",
            ),
            (
                "not one that the release has stopped",
                first().progressing([stuck(), behind(5), behind(5)], &[]).stored(),
                "Updating",
            ),
            (
                "Balanced, where the subscriptions cannot be listed",
                balanced(2, "new old").measured(busy()).moved(&[0]).and(unlisted),
                "Updating, stop 1",
            ),
        ],
    );
    assert!(
        message(&first().progressing(busy(), &[])).contains("neither caught up nor moved the stored offset")
    );
}

#[test]
fn a_release_keeps_its_place_through_a_suspension() {
    let through = |fields: Value, before: Fixture| {
        let mut suspended = fields.clone();
        suspended["suspend"] = json!(true);
        let status = app(suspended, "").and(|it| it.snapshot.status = before.plan().status).plan().status;
        app(fields, "").and(|it| it.snapshot.status = status)
    };
    let of_old = json!({"consumerPodSpec": {"default": template("old").default}});
    let at_rest = || app(of_old.clone(), "old old old");
    check(
        outcome,
        [
            (
                "one that was under way",
                through(json!({}), plain("new:down old old").moved(&[0])),
                "Updating, start 0 new, start 1 old, start 2 old",
            ),
            (
                "a spec that was changed meanwhile starts on every pod",
                through(of_old.clone(), at_rest()).and(|it| it.snapshot.spec = plain("").snapshot.spec),
                "PodsNotReady, start 0 new, start 1 new, start 2 new",
            ),
            (
                "unless a guard is set",
                through(of_old.clone(), at_rest()).and(|it| {
                    it.snapshot.spec = strategy(json!({"onFailure": "Rollback"}), "").snapshot.spec
                }),
                "Updating, start 0 old, start 1 old, start 2 old",
            ),
        ],
    );
}

#[test]
fn the_deadline_rests_while_a_stopped_pod_is_within_its_grace_period() {
    let fields = || json!({"onFailure": "Rollback", "progressDeadlineSeconds": 45});
    let stopping = || {
        let status = strategy(fields(), "old old old").plan().status;
        strategy(fields(), "old:terminating old old").and(|it| {
            it.snapshot.status = status;
            Arc::make_mut(&mut it.snapshot.pods[0]).terminating_until = Some(at(120));
        })
    };
    check(
        outcome,
        [
            ("it is slow to stop", stopping().later(119), "Updating"),
            (
                "the new pod gets the whole deadline",
                stopping().later(120).stored().later(164),
                "PodStuckTerminating",
            ),
            (
                "and no more",
                stopping()
                    .later(120)
                    .stored()
                    .later(165)
                    .and(|it| it.snapshot.pods.retain(|pod| pod.number > 0)),
                "RolledBack",
            ),
        ],
    );
}

#[test]
fn the_good_spec_before_the_last_is_kept_until_another_is_saved() {
    let with_earlier = |fixture: Fixture| {
        fixture.and(|it| {
            let last = Revision::clone(&it.snapshot.revisions[0]);
            let earlier = Revision { name: "r0".into(), serial: 0, template: template("older"), ..last };
            it.snapshot.revisions.insert(0, Arc::new(earlier));
        })
    };
    check(
        |fixture| joined(&with_earlier(fixture).plan().writes.stale_revisions),
        [
            ("at rest", plain("new new new").saved().ended(), ""),
            ("during a release", plain("new old old").moved(&[0]), ""),
            ("in a suspension", app(json!({"suspend": true}), ""), ""),
            ("before the next is saved", plain("new new new").moved(&[0, 1, 2]), "r0"),
        ],
    );
}

#[test]
fn with_no_last_good_spec_growth_excuses_nothing_that_the_newest_has_done() {
    let excused = |pods| {
        let grown = balanced(2, pods).keys(&["a", "b", "c", "d"]).and(|it| it.snapshot.revisions.clear());
        let record = grown.measured([stuck(); 3]).plan().status.update_progress.unwrap();
        record.progress_check.unwrap().excused_partitions.0.len()
    };
    assert_eq!((excused("old old"), excused("new new")), (3, 0));
}

#[test]
fn on_delete_frees_no_turn_while_the_deadline_rests_for_a_stop() {
    let ended =
        strategy(json!({"type": "OnDelete"}), "new:down old old").in_group("g").queue("g", "app other");
    let ended = ended.moved(&[0]).and(|it| {
        let record = it.snapshot.status.update_progress.as_mut().unwrap();
        (record.last_progress_at, record.deadline_used_seconds) = (None, Some(100));
    });
    assert!(ended.plan().writes.queues.is_empty());
    let status = ended.plan().status;
    let overdue = ended.and(|it| it.snapshot.status = status).later(500);
    assert_eq!(overdue.plan().writes.queues[0].members.len(), 1);
}
