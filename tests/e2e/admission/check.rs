//! `weir-webhook check` beside kubectl. Its tests that need no cluster are in `webhook/tests`.

use std::fs;

use weir_lab::admission_table::manifest;

use super::common::submit;
use crate::support::prelude::*;

cases! {
    Shared: [
        #[slow] files_are_read_as_kubectl_reads_them,
        it_takes_what_kubectl_and_kustomize_print,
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
