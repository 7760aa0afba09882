//! `weir-webhook check` on files as they come.

use std::fs;

use weir_tests::admission_table::manifest;

use super::common::submit;
use crate::support::prelude::*;

cases! {
    Shared: [
        files_are_read_as_kubectl_reads_them,
        findings_have_their_file_and_line,
        it_takes_what_kubectl_and_kustomize_print,
        what_cannot_be_read_is_named,
        the_objects_of_one_run_are_checked_against_each_other,
    ],
}

const PLAIN: &str = "\
apiVersion: weir.dev/v1alpha1
kind: SuperStream
metadata:
  name: orders
spec:
  rabbitmqClusterReference: {name: none}
  partitions: COUNT
";

async fn check(t: &Scene, arguments: &[&str], input: impl AsRef<[u8]>) -> Result<Output> {
    command(&t.lab.binaries.webhook, ["check"]).args(arguments).attempt(input).await
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{FEFF}{text}").encode_utf16().flat_map(bytes).collect()
}

/// Ways to write one SuperStream with `count` partitions.
fn spellings(count: &str) -> Vec<(&'static str, Vec<u8>)> {
    let plain = PLAIN.replace("COUNT", count);
    let object = STREAM.named("orders", json!({"spec": {"rabbitmqClusterReference": {"name": "none"}, "partitions": count.parse::<u32>().unwrap()}}));
    let other = SECRET.named("other", json!({"stringData": {"note": "😀"}}));
    let spec = |spec: &str| manifest(STREAM, "orders", &spec.replace("COUNT", count)).into_bytes();
    vec![
        ("byte-order mark", format!("\u{FEFF}{plain}").into()),
        ("joined files", format!("{other}\n---\n\u{FEFF}{plain}").replacen('{', "---\n{", 1).into()),
        ("CRLF", plain.replace('\n', "\r\n").into()),
        ("UTF-16 LE", utf16(&plain.replace('\n', "\r\n"), u16::to_le_bytes)),
        ("UTF-16 BE", utf16(&plain, u16::to_be_bytes)),
        (
            "comments and empty documents",
            format!("# é\n---\n---\n# nothing\n--- # here\n{plain}...\n---\n").into(),
        ),
        (
            "alias",
            spec("{initialClusterSize: &n COUNT, partitions: *n, rabbitmqClusterReference: {name: none}}"),
        ),
        (
            "merge",
            spec("{<<: [{partitions: COUNT}, {partitions: 7, rabbitmqClusterReference: {name: none}}]}"),
        ),
        (
            "merge after a key",
            spec("{partitions: 7, rabbitmqClusterReference: {name: none}, <<: {partitions: COUNT}}"),
        ),
        ("repeated key", spec("{partitions: 7, partitions: COUNT, rabbitmqClusterReference: {name: none}}")),
        (
            "hexadecimal and tags",
            spec("{partitions: 0xCOUNT, name: !!str 1, rabbitmqClusterReference: {name: none}}"),
        ),
        ("JSON with tabs", format!("{object:#}").replace("  ", "\t").into()),
        ("JSON series", format!("{other}\n{object}").replace('😀', r"\ud83d\ude00").into()),
        ("list", json!({"apiVersion": "v1", "kind": "List", "items": [other, object]}).to_string().into()),
    ]
}

async fn files_are_read_as_kubectl_reads_them(t: &Scene) -> Result<()> {
    for (count, code) in [("2", 0), ("0", 1)] {
        for (spelling, bytes) in spellings(count) {
            let (cluster, check) =
                (submit(t, "apply --dry-run=server", &bytes).await?, check(t, &["-"], &bytes).await?);
            assert_eq!(
                (cluster.code, check.code),
                (Some(code), Some(code)),
                "{spelling}: {cluster:?} {check:?}"
            );
            assert_holds(&check.stdout, &format!("1 object checked, {code} denied"));
            assert_eq!(check.stdout.contains("spec.partitions: 0 is out of range"), code == 1, "{spelling}");
        }
    }
    let plain = PLAIN.replace("COUNT", "2");
    let faults = [
        ("name: orders", "name: Orders", "metadata.name"),
        ("name: orders", "name: orders\n  label: {a: b}", "metadata.label"),
        ("name: orders", "name: orders\n  labels: {a: 1}", "metadata.labels[a]"),
        ("name: orders", "annotations: {}", "metadata.name: is missing"),
        ("spec:", "vhost: /\nspec:", "vhost: unknown field"),
        ("v1alpha1", "v1", "apiVersion"),
        ("{name: none}", "{name: no?ne}", "put it in quotes"),
        ("kind: SuperStream", "kind: Superstream", "kind"),
    ];
    for (good, bad, words) in faults {
        let text = plain.replace(good, bad);
        let (cluster, check) =
            (submit(t, "apply --dry-run=server", &text).await?, check(t, &["-"], &text).await?);
        assert_eq!((cluster.code, check.code), (Some(1), Some(1)), "{bad}");
        assert_holds(check.stdout, words);
    }
    Ok(())
}

async fn findings_have_their_file_and_line(t: &Scene) -> Result<()> {
    let root = tempfile::tempdir()?;
    let with_keys = |keys: &str| PLAIN.replace("partitions: COUNT", &format!("routingKeys:\n{keys}"));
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
        command(&t.lab.binaries.webhook, ["check"]).args(arguments).current_dir(&root).attempt("").await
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

async fn it_takes_what_kubectl_and_kustomize_print(t: &Scene) -> Result<()> {
    t.orders(json!({"partitions": 2})).await?;
    t.running("app", json!({})).await?;
    let live =
        kubectl(["get", "weir", "--namespace", t.namespace(), "--output=yaml", "--show-managed-fields"])
            .run()
            .await?;
    assert_eq!(check(t, &["-"], &live).await?.stdout, "2 objects checked, 0 denied, 0 skipped\n");

    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("live.yaml"), &live)?;
    let patch = json!({"target": {"kind": "SuperStream"}, "patch": "- {op: replace, path: /spec/partitions, value: 1}"});
    fs::write(
        folder.path().join("kustomization.yaml"),
        json!({"resources": ["live.yaml"], "patches": [patch]}).to_string(),
    )?;
    let built = command("kustomize", ["build"]).arg(folder.path()).run().await?;
    assert_holds(
        check(t, &["-", "--against", folder.path().to_str().unwrap()], built).await?.stdout,
        "cannot shrink from 2 to 1",
    );
    Ok(())
}

async fn what_cannot_be_read_is_named(t: &Scene) -> Result<()> {
    let missing = check(t, &["no-such-file.yaml"], "").await?;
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
        ("name: {{ .Values.name }}".to_owned(), "render it first"),
    ];
    for (text, words) in files {
        let output = check(t, &["-"], text).await?;
        assert_eq!(output.code, Some(1), "{output:?}");
        assert_holds(output.stdout, words);
    }
    Ok(())
}

async fn the_objects_of_one_run_are_checked_against_each_other(t: &Scene) -> Result<()> {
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
        let output = check(t, &["-"], format!("{file}\n---\n{stream}")).await?;
        assert!(output.code == Some(0) && output.stdout.contains(warning), "{warning}: {output:?}");
    }
    for sound in [lost, format!("{stream}\n---\n{}", consumer(json!({"suspendedRoutingKeys": ["eu"]})))] {
        let output = check(t, &["-"], sound).await?;
        assert!(output.code == Some(0) && !output.stdout.contains("warning:"), "{output:?}");
    }
    Ok(())
}
