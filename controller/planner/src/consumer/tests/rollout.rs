use std::sync::Arc;

use serde_json::json;
use weir_shared::consumer::Numbers;

use super::fixture::{Fixture, app, balanced, plain, strategy};
use crate::{
    consumer::{
        input::Refusal,
        rollout::{Rollout, replace},
    },
    testing::{check, joined, with},
};

#[test]
fn state_and_deadline() {
    let state = |fixture: Fixture| {
        let (rollout, wake_up) = fixture.stage(Rollout::review);
        with(format!("{}{}", rollout.state, if rollout.is_overdue { ", overdue" } else { "" }), wake_up)
    };
    let grouped = |pods| plain(pods).in_group("g");
    // The deadline had used 100 s when the scale-in began, and that took 1000 s.
    let paused = balanced(1, "old old").moved(&[]).plan().status;
    let after_scale_in = balanced(1, "old").later(1000).and(|it| it.snapshot.status = paused);
    check(
        state,
        [
            ("an edit begins a release", plain("old old old"), "rolling; again in 600 s"),
            ("every slot has proved it", plain("new new new").moved(&[0, 1, 2]).saved(), "complete"),
            (
                "but it is not yet saved as the last good spec",
                plain("new new new").moved(&[0, 1, 2]),
                "rolling; again in 500 s",
            ),
            ("OnDelete ends it at once", strategy(json!({"type": "OnDelete"}), "old old old"), "complete"),
            (
                "a return from OnDelete opens it again",
                plain("new old old").ended(),
                "rolling; again in 600 s",
            ),
            ("a pod that fails later does not", plain("new:down new new").ended(), "complete"),
            (
                "the deadline counts from the last progress",
                plain("new:down old old").moved(&[0]),
                "rolling; again in 500 s",
            ),
            ("the deadline passes", plain("new:down old old").moved(&[0]).later(500), "rolling, overdue"),
            ("surplus pods leave first", balanced(1, "old old"), "waiting for surplus pods to leave"),
            (
                "a scale-in keeps the time that the deadline has used",
                after_scale_in,
                "rolling; again in 1500 s",
            ),
            (
                "and does not hide that it has passed",
                balanced(1, "old old").moved(&[]).later(500),
                "waiting for surplus pods to leave, overdue",
            ),
            (
                "a free turn is stored first",
                grouped("old old old"),
                "claiming its update group's turn; again in 600 s",
            ),
            ("a stored turn is used", grouped("old old old").queue("g", "app x"), "rolling; again in 600 s"),
            (
                "no deadline runs in the queue",
                grouped("old old old").queue("g", "x app"),
                "queued behind 1 consumer of update group g",
            ),
            (
                "a suspension holds every slot",
                app(json!({"suspend": true}), "new:down old old").moved(&[0]),
                "suspended",
            ),
            (
                "a rollback is a state of its own",
                strategy(json!({"onFailure": "Rollback"}), "new:down old old").moved(&[0]).later(500),
                "past its deadline, and about to be rolled back, overdue",
            ),
            ("a first start needs no turn", grouped("- - -").queue("g", "x"), "rolling; again in 600 s"),
        ],
    );
}

#[test]
fn record_of_moves() {
    let moved = |fixture: Fixture| String::from(Numbers(fixture.stage(Rollout::review).0.record.moved));
    check(
        moved,
        [
            ("a stopped pod's move stands", plain("old:terminating old old").moved(&[0]), "0"),
            ("a move whose stop never happened is dropped", plain("new old old").moved(&[0, 1]), "0"),
            ("pods that OnDelete renewed have proved nothing", plain("new new old").ended(), "0-1"),
            ("a finished release keeps none", plain("new new new").moved(&[0, 1, 2]).saved(), ""),
        ],
    );
}

#[test]
fn update_group() {
    let queues = |fixture: Fixture| {
        let written = fixture.stage(Rollout::review).0.queues;
        joined(
            written
                .iter()
                .map(|it| format!("{}[{}]", it.group, joined(it.members.iter().map(|it| &it.name)))),
        )
    };
    let grouped = |pods| plain(pods).in_group("g");
    let x_is_gone = |fixture: &mut Fixture| fixture.snapshot.membership.departed = ["x".to_owned()].into();
    check(
        queues,
        [
            ("it joins at the end", grouped("old old old").queue("g", "x"), "g[x app]"),
            ("it keeps its place", grouped("old old old").queue("g", "x app"), ""),
            (
                "it takes out a member that is gone",
                grouped("old old old").queue("g", "x app").and(x_is_gone),
                "g[app]",
            ),
            ("it leaves when it is done", grouped("new new new").saved().queue("g", "app x"), "g[x]"),
            (
                "but not while growth keeps a pod that it has stopped from coming back",
                balanced(1, "").saved().unstarted().in_group("g").queue("g", "app x"),
                "",
            ),
            (
                "a stuck holder keeps the turn",
                grouped("new:down old old").moved(&[0]).later(900).queue("g", "app x"),
                "",
            ),
            (
                "a holder that left waits for its pods",
                plain("new:down old old").moved(&[0]).queue("g", "app x"),
                "",
            ),
            (
                "but not beyond its deadline",
                plain("new:down old old").moved(&[0]).later(500).queue("g", "app x"),
                "g[x]",
            ),
        ],
    );
}

#[test]
fn moves() {
    let moves = |fixture: Fixture| {
        let (words, wake_up) = fixture.after_rollout(|cx, observed, rollout| {
            let Ok(replacements) = replace::plan(cx, observed, rollout) else {
                return "asks for a dry run".to_owned();
            };
            let rejection = replacements.rejection.map(|(number, _)| format!("{number} is refused"));
            joined(replacements.moves.iter().map(|slot| slot.number.to_string()).chain(rejection))
        });
        with(words, wake_up)
    };
    let two = |pods| strategy(json!({"maxUnavailable": 2}), pods);
    let queued = |pods| plain(pods).in_group("g").queue("g", "x app");
    let refuses_1 = |fixture: &mut Fixture| drop(fixture.answers.dry_runs.insert(1, Err(Refusal::NameTaken)));
    let rejected = || Some(Refusal::Rejected(String::new()));
    check(
        moves,
        [
            ("the lowest number goes first", plain("old old old"), "0"),
            ("as many as maxUnavailable", two("old old old"), "0 1"),
            ("the next follows an available pod", plain("new old old").moved(&[0]), "1"),
            ("and waits for one that is not", plain("new:down old old").moved(&[0]), ""),
            ("even if every old pod fails", plain("new:down old:down old:down").moved(&[0]), ""),
            ("an empty slot uses up the limit", plain("old - old"), ""),
            ("an unready pod goes before a healthy one", plain("old old old:down"), "2"),
            ("a fix reaches the broken pod first", plain("old:down broken:down old"), "1"),
            (
                "a pod too young to judge is left",
                strategy(json!({"minReadySeconds": 9}), "old:fresh old old"),
                "",
            ),
            (
                "a slot whose last good spec is refused moves on",
                plain("old - old").tried(1, "old", 1, rejected()),
                "1",
            ),
            ("without the turn, no Ready pod", queued("old old old"), ""),
            ("but one that is down", queued("old old:down old"), "1"),
            ("none during scale-in", balanced(1, "old:down old:down"), ""),
            (
                "none without a dry run",
                plain("old old old").and(|it| it.answers.dry_runs.clear()),
                "asks for a dry run",
            ),
            ("none if one dry run fails", two("old old old").and(refuses_1), "1 is refused; again in 10 s"),
        ],
    );
}

#[test]
fn each_rule_gives_its_reason() {
    let reason = |fixture: Fixture| fixture.plan().rollout_waits_as.unwrap_or("none").to_owned();
    check(
        reason,
        [
            (
                "STATE",
                plain("old old old").in_group("g").queue("g", "x app"),
                "its state lets no such pod be stopped",
            ),
            (
                "HELD",
                plain("old old old").unstarted().and(|it| {
                    it.snapshot.pods.iter_mut().for_each(|pod| Arc::make_mut(pod).reader = "another".into());
                }),
                "a hold would keep the next pod's successor away",
            ),
            (
                "PROBATION",
                plain("new:young old old").moved(&[0]),
                "a new pod has yet to stay Ready for long enough",
            ),
            (
                "for which no older pod vouches after a start all at once",
                plain("new new:young old")
                    .moved(&[1])
                    .and(|it| it.snapshot.status.update_progress.as_mut().unwrap().all_at_once = true),
                "a new pod has yet to stay Ready for long enough",
            ),
            (
                "UNDECIDED",
                strategy(json!({"minReadySeconds": 9}), "new new old:fresh").moved(&[0, 1]),
                "it is too early to tell whether the next pod works",
            ),
            ("BUDGET", plain("old - old"), "maxUnavailable pods are unavailable"),
            (
                "UNPROVEN",
                plain("new:down old:down old:down").moved(&[0]),
                "maxUnavailable new pods have yet to prove themselves",
            ),
            (
                "GATE",
                strategy(json!({"paused": true}), "old old old"),
                "a pause or the canary keeps it from the next pod",
            ),
            ("the last pod is moved", plain("new new old").moved(&[0, 1]), "none"),
        ],
    );
}

#[test]
fn last_good_spec() {
    let saved = |fixture: Fixture| {
        let serial = fixture.plan().writes.last_good.map(|good| good.serial);
        serial.map_or("none".to_owned(), |serial| format!("serial {serial}"))
    };
    check(
        saved,
        [
            ("every slot has proved it", plain("new new new"), "serial 2"),
            (
                "the first has serial 1",
                plain("new new new").and(|it| it.snapshot.revisions.clear()),
                "serial 1",
            ),
            ("one pod is not available", plain("new new new:down"), "none"),
            ("one pod is outdated", plain("new new old"), "none"),
            (
                "an ownerless revision is copied",
                plain("new old old").revision(|it| it.owner_uid.clear()),
                "serial 2",
            ),
            (
                "so is one that could not be orphaned",
                plain("new old old").revision(|it| it.is_patchable = false),
                "serial 2",
            ),
            (
                "unless a policy spoils each copy",
                plain("new old old")
                    .revision(|it| it.is_patchable = false)
                    .and(|it| it.memory.saved_serial = Some(1)),
                "none",
            ),
            ("no pod proves nothing", balanced(0, ""), "none"),
        ],
    );
}

#[test]
fn a_moved_pod_stays_moved_until_a_scale_in_has_stopped_it() {
    let moved = |pods| balanced(1, pods).moved(&[1]).plan().status.update_progress.unwrap().moved.0;
    assert_eq!(moved("old new:down"), [1].into());
    assert!(!moved("old new:terminating").contains(&1));
}
