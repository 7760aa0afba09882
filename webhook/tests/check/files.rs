//! Files as they come.

use std::fs;

use anyhow::Result;
use serde_json::{Value, json};
use weir_lab::{
    admission_table::manifest,
    api::{CONSUMER, RESET, STREAM, merged},
    assert_holds,
    command::{Output, Run, command},
    scene::simulated,
};

use super::WEBHOOK;

const PLAIN: &str = "\
apiVersion: weir.dev/v1alpha1
kind: SuperStream
metadata:
  name: orders
spec:
  rabbitmqClusterReference: {name: none}
";

async fn check(arguments: &[&str], input: impl AsRef<[u8]>) -> Result<Output> {
    command(WEBHOOK, ["check"]).args(arguments).attempt(input).await
}

#[tokio::test]
async fn findings_have_their_file_and_line() -> Result<()> {
    let root = tempfile::tempdir()?;
    let with_keys = |keys: &str| format!("{PLAIN}  routingKeys:\n{keys}\n");
    let files = [
        ("old/stream.yaml", with_keys("    - eu\n    - us")),
        ("new/deep/stream.yml", format!("kind: ConfigMap\n---\n{}", with_keys("    - eu\n    - apac"))),
        (
            "new/theirs.json",
            json!({"apiVersion": "rabbitmq.com/v1alpha1", "kind": "SuperStream"}).to_string(),
        ),
        ("new/notes.txt", "{ not a manifest".to_owned()),
    ];
    for (path, contents) in files {
        fs::create_dir_all(root.path().join(path).parent().unwrap())?;
        fs::write(root.path().join(path), contents)?;
    }
    let run = async |arguments: &[&str]| {
        command(WEBHOOK, ["check"]).args(arguments).current_dir(&root).attempt("").await
    };

    let alone = run(&["new"]).await?;
    assert_eq!(alone.code, Some(0));
    assert_holds(
        &alone.stdout,
        "new/theirs.json:1: warning: SuperStream \"\": apiVersion: this SuperStream belongs to RabbitMQ's",
    );
    assert_holds(&alone.stdout, "1 object checked, 0 denied, 2 skipped");

    let update = run(&["new", "--against", "old"]).await?;
    assert_eq!(update.code, Some(1));
    assert_holds(
        update.stdout,
        "new/deep/stream.yml:11: error: SuperStream \"orders\": spec.routingKeys[1]: \"apac\" was \"us\"",
    );

    // It never guesses which previous version is meant.
    assert_eq!(run(&["old", "new"]).await?.code, Some(0));
    assert_holds(
        run(&["new", "--against", "old", "--against", "new"]).await?.stdout,
        "check one environment at a time",
    );
    fs::write(
        root.path().join("live.yaml"),
        with_keys("    - eu").replace("name: orders", "name: orders\n  namespace: shop"),
    )?;
    assert_holds(run(&["new", "--against", "live.yaml"]).await?.stdout, "give --namespace shop");
    assert_eq!(run(&["new", "--against", "live.yaml", "--namespace", "shop"]).await?.code, Some(0));

    let report: Value = serde_json::from_str(&run(&["new", "--against", "old", "-o", "json"]).await?.stdout)?;
    let finding = &report["findings"][0];
    assert_eq!(
        json!([report["admitted"], finding["line"], finding["field"]]),
        json!([false, 11, "spec.routingKeys[1]"])
    );
    Ok(())
}

#[tokio::test]
async fn what_cannot_be_read_is_named() -> Result<()> {
    let missing = check(&["no-such-file.yaml"], "").await?;
    assert_eq!(missing.code, Some(2));
    assert_holds(missing.stderr, "error: cannot read no-such-file.yaml");

    let bomb: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    let tower: String = (1..500).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect();
    let files = [
        ("a: 1\nb: [\n".to_owned(), "not YAML"),
        ("- {apiVersion: weir.dev/v1alpha1, kind: SuperStream}".to_owned(), "use kind: List"),
        (format!("a0: &a0 x\n{bomb}"), "far too large"),
        (format!("a0: &a0 x\n{tower}"), "levels deep"),
        (format!("a: {}{}", "[".repeat(200), "]".repeat(200)), "levels deep"),
        ("a: 1\n\0".to_owned(), "<stdin>:2: error: a control character"),
        ("a: 1\nb: .inf".to_owned(), "<stdin>:2: error: .inf is a number that JSON lacks"),
        ("name: {{ .Values.name }}".to_owned(), "render it first"),
    ];
    for (text, words) in files {
        let output = check(&["-"], text).await?;
        assert_eq!(output.code, Some(1), "{output:?}");
        assert_holds(output.stdout, words);
    }
    Ok(())
}

#[tokio::test]
async fn the_objects_of_one_run_are_checked_against_each_other() -> Result<()> {
    let stream =
        manifest(STREAM, "orders", "{rabbitmqClusterReference: {name: none}, routingKeys: [eu, us]}");
    let consumer = |fields: Value| {
        let spec = json!({"superStreamReference": {"name": "orders"}, "consumerPodSpec": {"default": simulated("app:1")}});
        manifest(CONSUMER, "app", &merged(spec, &fields).to_string())
    };
    let lost = consumer(json!({"superStreamReference": {"name": "order"}}));
    let reset = |spec: &str| {
        let reset = manifest(RESET, "r", &format!("{{{spec}, to: {{position: End}}, dryRun: true}}"));
        format!("{}\n---\n{reset}", consumer(json!({})))
    };
    let hot = json!([{"routingKeys": ["eu", "ue"], "patch": {"priorityClassName": "high"}}]);
    let warned = [
        (lost.clone(), "SuperStream default/order is in none of these files, which have default/orders"),
        (
            consumer(json!({"suspendedRoutingKeys": ["ue"]})),
            "spec.suspendedRoutingKeys: ue matches no partition",
        ),
        (
            consumer(json!({"updateStrategy": {"canary": {"routingKeys": ["ue"]}}})),
            "canary.routingKeys: ue matches no",
        ),
        (consumer(json!({"consumerPodSpec": {"overrides": hot}})), "overrides: ue matches no"),
        (
            consumer(json!({"consumerPodSpec": {"perRoutingKey": {"ue": simulated("app:1")}}})),
            "perRoutingKey: ue matches no",
        ),
        (reset("consumerReference: {name: ap}"), "SuperStreamConsumer default/ap is in none"),
        (reset("consumerReference: {name: app}, routingKeys: [ue]"), "spec.routingKeys: ue matches no"),
    ];
    for (file, warning) in warned {
        let output = check(&["-"], format!("{file}\n---\n{stream}")).await?;
        assert!(output.code == Some(0) && output.stdout.contains(warning), "{warning}: {output:?}");
    }
    for sound in [lost, format!("{stream}\n---\n{}", consumer(json!({"suspendedRoutingKeys": ["eu"]})))] {
        let output = check(&["-"], sound).await?;
        assert!(output.code == Some(0) && !output.stdout.contains("warning:"), "{output:?}");
    }
    Ok(())
}
