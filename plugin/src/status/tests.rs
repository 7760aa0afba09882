use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    MAX_ROWS, advice,
    render::{self, Layout},
    report::Report,
    sidecar,
};
use crate::text::{self, WIDTH};

fn now() -> Timestamp {
    "2030-01-05T03:20:00Z".parse().unwrap()
}

fn layout() -> Layout {
    Layout { max_rows: MAX_ROWS, is_wide: false, now: now() }
}

fn condition(written: &str, message: &str) -> Value {
    let [type_, status, reason] = Vec::from_iter(written.split(['=', '/']))[..] else { panic!("{written}") };
    json!({"type": type_, "status": status, "reason": reason, "message": message, "lastTransitionTime": "2030-01-05T03:17:00Z"})
}

fn row(key: &str, pod: &str, state: &str, lag: u64) -> Value {
    let oldest = (lag > 0).then_some("2030-01-05T03:12:09Z");
    json!({"routingKey": key, "pod": pod, "state": state, "storedOffset": 41, "lag": lag, "oldestUnhandledAt": oldest})
}

fn to_skip(mut row: Value) -> Value {
    row["remedy"] = json!("Skip");
    row
}

fn pod(name: &str, node: &str, image: &str, is_ready: bool) -> Value {
    let ready = json!({"type": "Ready", "status": if is_ready { "True" } else { "False" }});
    json!({
        "metadata": {"name": name},
        "spec": {"nodeName": node, "containers": [{"image": image}]},
        "status": {"conditions": [ready], "containerStatuses": [{"restartCount": if is_ready { 0 } else { 4 }}]},
    })
}

/// A healthy consumer of two partitions, with `fields` merged in.
fn report(fields: Value, pods: Option<Value>) -> Report {
    let mut consumer = json!({
        "metadata": {"name": "invoicing", "namespace": "pay", "generation": 2},
        "spec": {"superStreamReference": {"name": "orders"}},
        "status": {
            "observedGeneration": 2, "desiredReplicas": 2, "readyReplicas": 2, "updatedReplicas": 2,
            "summary": "CaughtUp", "lag": 0, "measuredAt": "2030-01-05T03:19:40Z",
            "updateProgress": {"release": "af6a43255a1d5674", "updateEndedAt": "2030-01-04T03:00:00Z"},
            "partitions": [row("eu", "invoicing-0", "CaughtUp", 0), row("us", "invoicing-1", "CaughtUp", 0)],
            "conditions": [condition("Advancing=True/CaughtUp", "every partition is caught up")],
        },
    });
    json_patch::merge(&mut consumer, &fields);
    let healthy =
        json!([pod("invoicing-0", "node-a", "app:1.4", true), pod("invoicing-1", "node-b", "app:1.4", true)]);
    let pods: Vec<_> = serde_json::from_str(&pods.unwrap_or(healthy).to_string()).unwrap();
    Report::of(&serde_json::from_str(&consumer.to_string()).unwrap(), &pods)
}

fn stuck() -> Report {
    let message = "a handler hangs or fails; or the program has not stored its last offset: pod invoicing-0 is stuck on \
                   orders-eu at or after offset 42, written at 2030-01-05T03:12:09Z. Other pods have moved on since";
    let rows = [to_skip(row("eu", "invoicing-0", "Stuck", 1200)), row("us", "invoicing-1", "CaughtUp", 0)];
    let conditions = [condition("Advancing=False/Stuck", message)];
    let status = json!({"lag": 1200, "oldestUnhandledAt": "2030-01-05T03:12:09Z", "partitions": rows, "conditions": conditions});
    report(json!({"status": status}), None)
}

fn screen(report: &Report, flags: &[String]) -> String {
    console::set_colors_enabled(false);
    let screen = render::one(report, &advice::of(report, flags), layout());
    assert!(screen.lines().all(|line| console::measure_text_width(line) <= WIDTH), "{screen}");
    screen
}

#[test]
fn healthy() {
    insta::assert_snapshot!(screen(&report(json!({}), None), &[]));
}

#[test]
fn a_stuck_partition() {
    insta::assert_snapshot!(screen(&stuck(), &[]));
}

#[test]
fn an_outage_is_offered_no_skip() {
    let with = |written: &str, state| {
        let rows = [row("eu", "invoicing-0", state, 1200), row("us", "invoicing-1", state, 900)];
        let standstills = json!([{"routingKey": "eu", "since": "2030-01-05T03:19:20Z"}]);
        let status = json!({"partitions": rows, "standstills": standstills, "conditions": [condition(written, "why")]});
        screen(&report(json!({"status": status}), None), &[])
    };
    let screens = [with("Advancing=True/NotMoving", "NotMoving"), with("Advancing=False/Stuck", "Stuck")];
    insta::assert_snapshot!(screens.join("-----\n"));
}

#[test]
fn nothing_is_wrong_only_if_that_is_known() {
    let heading = |summary: &str, conditions: &[&str], has_stored: bool| {
        let conditions = Vec::from_iter(conditions.iter().map(|it| condition(it, "why")));
        let status = json!({"summary": summary, "conditions": conditions, "hasStored": has_stored});
        screen(&report(json!({"status": status}), None), &[]).lines().next().unwrap().to_owned()
    };
    let caught_up = "Advancing=True/CaughtUp";
    assert_eq!(heading("Advancing", &["Advancing=True/Advancing"], true), "Advancing: nothing is wrong");
    assert_eq!(heading("CaughtUp", &[caught_up], false), "CaughtUp: why");
    assert_eq!(heading("Suspended", &[caught_up], true), "Suspended: why");
    assert_eq!(heading("PodsReady", &[], true), "PodsReady: whether messages are handled is not measured");
    assert_eq!(heading("FallingBehind", &["Advancing=True/FallingBehind"], true), "FallingBehind");
    assert_eq!(heading("Unmeasured", &["Advancing=Unknown/Unmeasured"], true), "Unmeasured, for 3m");
    assert_eq!(
        heading("CaughtUp", &[caught_up, "BacklogAtRisk=True/MessagesLost"], true),
        "MessagesLost, for 3m"
    );
}

#[test]
fn a_stalled_release() {
    let message = "the release has made no progress for 600 s; apply a fix or revert it: invoicing-0 (orders-eu) is not Ready";
    let conditions = [
        condition("Ready=False/ProgressDeadlineExceeded", message),
        condition("Stalled=True/ProgressDeadlineExceeded", message),
        condition("Consuming=False/NoReader", "nobody reads orders-eu (pod invoicing-0)"),
    ];
    let release = json!({"updateEndedAt": null, "updateStartedAt": "2030-01-05T03:07:00Z"});
    let rows = json!([{"routingKey": "eu", "pod": "invoicing-0", "state": "NoReader"}, row("us", "invoicing-1", "Advancing", 3)]);
    let status = json!({"conditions": conditions, "updateProgress": release, "readyReplicas": 1, "updatedReplicas": 1, "lag": null, "partitions": rows});
    let pods = json!([
        pod("invoicing-0", "node-a", "app@sha256:4cec62cfa94a3d5a", false),
        pod("invoicing-1", "node-b", "host:5000/app", true)
    ]);
    insta::assert_snapshot!(screen(
        &report(json!({"status": status}), Some(pods)),
        &["--context=prod eu".to_owned()]
    ));
}

#[test]
fn a_release_that_waits_or_was_rolled_back() {
    let with = |conditions: &[&str], release: Value| {
        let conditions = Vec::from_iter(conditions.iter().map(|it| condition(it, "why")));
        screen(
            &report(
                json!({"status": {"conditions": conditions, "updateProgress": release, "partitions": null}}),
                None,
            ),
            &[],
        )
    };
    let open = || json!({"updateEndedAt": null, "updateStartedAt": "2030-01-05T03:07:00Z"});
    let screens = [
        with(&["Ready=False/CanaryHolding"], open()),
        with(&["Ready=False/CanaryHolding", "Consuming=False/NoReader"], open()),
        with(&["Ready=False/Paused"], open()),
        with(
            &["Stalled=True/RolledBack"],
            json!({"rolledBack": {"at": "2030-01-05T03:17:00Z", "cause": "why"}}),
        ),
    ];
    insta::assert_snapshot!(screens.join("-----\n"));
}

#[test]
fn a_suspended_key() {
    let rows = json!([{"routingKey": "eu", "state": "Suspended", "lag": 5}, row("us", "invoicing-1", "CaughtUp", 0)]);
    let fields = json!({"spec": {"suspendedRoutingKeys": ["eu"]}, "status": {"partitions": rows, "lag": 5, "summary": "Advancing", "conditions": [condition("Advancing=True/Advancing", "")]}});
    insta::assert_snapshot!(screen(&report(fields, None), &[]));
}

#[test]
fn partitions_behind_a_barrier() {
    let with = |reason: &str, waits_for: Value| {
        let held = json!({"routingKey": "us", "state": "Held", "lag": 5, "waitsFor": waits_for});
        let conditions =
            ["Ready", "Reconciling"].map(|type_| condition(&format!("{type_}=True/{reason}"), "why"));
        let rows = [row("eu", "invoicing-0", "Advancing", 900), held];
        screen(
            &report(json!({"status": {"partitions": rows, "lag": 905, "conditions": conditions}}), None),
            &[],
        )
    };
    let parent = json!({"partition": "orders-eu", "offset": 853, "remaining": 812});
    insta::assert_snapshot!(
        [with("WaitingForProducers", Value::Null), with("WaitingForParent", parent)].join("-----\n")
    );
}

#[test]
fn many_partitions_with_long_names() {
    let name = "invoicing-of-the-european-and-american-subsidiaries-second-try";
    let pod_name = |number| format!("{name}-{number}");
    let state = |number| if number == 77 { "SeveralReaders" } else { "Advancing" };
    let rows = Vec::from_iter(
        (0..100)
            .map(|it| row(&format!("customers-of-region-{it}"), &pod_name(it), state(it), it * 1_000_000)),
    );
    let node = "ip-10-120-33-17.eu-central-1.compute.internal";
    let pods = (0..100).map(|it| pod(&pod_name(it), node, "app:2030.01.05-4cec62cfa94a", true)).collect();
    let conditions = [condition("Consuming=False/SeveralReaders", "several readers are active")];
    let fields = json!({"metadata": {"name": name}, "status": {"partitions": rows, "omittedPartitions": 900, "conditions": conditions}});
    insta::assert_snapshot!(screen(&report(fields, Some(pods)), &[]));
}

#[test]
fn what_the_sidecar_says_of_a_troubled_partition_and_which_sidecars_are_older() {
    let with_sidecar = |name, image: &str| {
        let mut pod = pod(name, "node-a", "app:1.4", true);
        pod["spec"]["initContainers"] =
            json!([{"name": "weir", "command": ["weir-sidecar", "run"], "image": image}]);
        pod
    };
    let rows = [to_skip(row("eu", "invoicing-0", "Stuck", 9)), row("us", "invoicing-1", "CaughtUp", 0)];
    let conditions = [condition("Advancing=False/Stuck", "the handler fails, hangs or is away")];
    let status = json!({"sidecarImage": "weir:2", "partitions": rows, "conditions": conditions});
    let pods = json!([with_sidecar("invoicing-0", "weir:2"), with_sidecar("invoicing-1", "weir:1")]);
    let mut report = report(json!({"status": status}), Some(pods));
    let log = |key| {
        format!(
            "2030-01-05T03:00:00.1Z  INFO partition \"{key}\": reading from offset 2\n\
             2030-01-05T03:19:48.1Z  WARN partition \"{key}\": offset 42 has failed attempt 9\u{1b}[2J\n"
        )
    };
    sidecar::add(&mut report, &[("invoicing-0".into(), log("eu")), ("invoicing-1".into(), log("us"))].into());
    insta::assert_snapshot!(screen(&report, &[]));
}

#[test]
fn dead_letters_and_the_way_past_a_message() {
    let spec = json!({"delivery": {"deadLetter": {"superStreamReference": {"name": "failed"}}}});
    let letters = json!({"count": 10, "oldestAt": "2030-01-05T03:12:09Z"});
    let calm = report(json!({"spec": spec, "status": {"deadLetters": letters}}), None);
    let status = json!({"deadLetters": letters, "updateProgress": {"deadLetters": 10}});
    let stuck = Report {
        pods_with_sidecars: vec!["invoicing-0".into()],
        problems: stuck().problems,
        partitions: stuck().partitions,
        ..report(json!({"spec": spec, "status": status}), None)
    };
    insta::assert_snapshot!([calm, stuck].map(|it| screen(&it, &[])).join("\n---\n"));
}

#[test]
fn a_stuck_sidecar_without_dead_letters_is_told_how_to_get_them() {
    let mut stuck = Report { pods_with_sidecars: vec!["invoicing-0".into()], ..stuck() };
    for partition in &mut stuck.partitions {
        partition.remedy = None;
    }
    let shown = screen(&stuck, &[]);
    assert!(
        shown.contains("add delivery.deadLetter to set it aside:\n  kubectl edit ssc invoicing"),
        "{shown}"
    );
    assert!(!shown.contains("reset-offsets"), "{shown}");
}

#[test]
fn every_consumer() {
    console::set_colors_enabled(false);
    let reports = [
        report(json!({"metadata": {"name": "audit"}}), None),
        stuck(),
        report(json!({"metadata": {"name": "new"}, "status": null}), None),
    ];
    insta::assert_snapshot!(render::all(&reports, Some("pay"), &[], layout()));
    let wide = Layout { is_wide: true, ..layout() };
    insta::assert_snapshot!(render::all(&reports, None, &[], wide) + &render::one(&stuck(), &[], wide));
}

#[test]
fn as_json() {
    insta::assert_snapshot!(text::json(&stuck()).unwrap());
}

#[test]
fn no_text_from_the_cluster_reaches_the_terminal_as_a_control_character() {
    let evil = "a\u{1b}[2J\u{9b}\u{7f}\r\u{202e}$(b) 'c";
    let status = json!({
        "summary": evil,
        "updateProgress": {"release": evil},
        "partitions": [to_skip(row(evil, evil, "Stuck", 1)), row("k", "p", evil, 1)],
        "conditions": [condition("Advancing=False/Stuck", evil), {"type": "Ready", "status": "False", "reason": evil, "message": "", "lastTransitionTime": "2030-01-05T03:17:00Z"}],
    });
    let fields = json!({"spec": {"superStreamReference": {"name": evil}}, "status": status});
    let report = report(fields, Some(json!([pod(evil, evil, &format!("app:{evil}"), false)])));
    let (screen, json) = (screen(&report, &[evil.to_owned()]), text::json(&report).unwrap());
    assert_eq!(serde_json::from_str::<Value>(&json).unwrap()["stream"], evil);
    let echo = format!("printf '[%s]' {}", screen.rsplit(":\n").next().unwrap());
    let words = std::process::Command::new("bash").args(["-c", &echo]).output().unwrap().stdout;
    assert!(String::from_utf8(words).unwrap().contains(&format!("[--key={evil}]")), "{echo}");
    for output in
        [screen, json, text::yaml(&report).unwrap(), render::all(&[report], Some(evil), &[], layout())]
    {
        assert!(
            output.contains("\\u001b") && !output.contains(['\u{1b}', '\u{9b}', '\u{7f}', '\r', '\u{202e}']),
            "{output}"
        );
    }
}
