//! The schemas for editors, under a real validator.

use std::{collections::BTreeMap, fs};

use weir_lab::{
    admission_table::{CONSUMER_EDITS, CONSUMERS, RESETS, STREAM_EDITS, STREAMS, manifest, rows},
    environment::install::objects,
};

use crate::support::{prelude::*, release::validator};

cases! {
    Shared: [
        #[validator] nothing_is_underlined_in_an_example_or_in_what_admission_accepts,
        #[validator] a_typo_is_underlined_where_it_is,
    ],
}

/// What is wrong with each object, by its label. Both the schema of its kind and the one for all kinds must say so.
async fn faults(labelled: &[(String, Value)]) -> Result<BTreeMap<String, String>> {
    let folder = tempfile::tempdir()?;
    for (index, (_, object)) in labelled.iter().enumerate() {
        fs::write(folder.path().join(format!("{index}.json")), object.to_string())?;
    }
    let mut by_own_schema = BTreeMap::new();
    let mut by_common_schema = BTreeMap::new();
    for (name, schema) in weir_package::schemas::all() {
        fs::write(folder.path().join(&name), schema.to_string())?;
        let kind = &schema["properties"]["kind"]["const"];
        let chosen =
            labelled.iter().enumerate().filter(|(_, (_, object))| kind.is_null() || object["kind"] == *kind);
        let mut check = command(validator().await?, ["--output-format=json", "--schemafile", &name]);
        check.args(chosen.map(|(index, _)| format!("{index}.json"))).current_dir(&folder);
        let output = check.attempt("").await?;
        let report: Value = serde_json::from_str(&output.stdout).with_context(|| format!("{output:?}"))?;
        for error in items(&report["errors"]) {
            let index: usize = text(error, "/filename").trim_end_matches(".json").parse()?;
            let found = if kind.is_null() { &mut by_common_schema } else { &mut by_own_schema };
            found.insert(
                labelled[index].0.clone(),
                format!("{}: {}", text(error, "/path"), text(error, "/message")),
            );
        }
    }
    assert_eq!(by_own_schema, by_common_schema);
    Ok(by_own_schema)
}

async fn nothing_is_underlined_in_an_example_or_in_what_admission_accepts(t: &Scene) -> Result<()> {
    let mut labelled = Vec::new();
    let mut list = command("git", ["ls-files", "manifests/examples", "examples/*/manifests/*"]);
    for file in list.current_dir(checkout()).run().await?.lines() {
        let examples = objects(&fs::read_to_string(checkout().join(file))?)?;
        labelled.extend(examples.into_iter().map(|object| (file.to_owned(), object)));
    }
    assert!(labelled.len() > 25, "{}", labelled.len());
    let tables = [
        (STREAM, STREAMS),
        (STREAM, STREAM_EDITS),
        (CONSUMER, CONSUMERS),
        (CONSUMER, CONSUMER_EDITS),
        (RESET, RESETS),
    ];
    for (kind, table) in tables {
        for row in rows(table, "here").filter(|row| row.verdict == "ok") {
            labelled.push((row.line.to_owned(), objects(&manifest(kind, "case", &row.spec))?.remove(0)));
        }
    }
    // As `kubectl edit` shows them, with their status.
    labelled.push(("a stored stream".to_owned(), t.orders(json!({})).await?));
    t.running("app", json!({})).await?;
    labelled.push(("a stored consumer".to_owned(), t.api.get(CONSUMER, "app").await?));
    labelled.push(("another group's kind".to_owned(), t.api.get(SECRET, "broker").await?));
    assert_eq!(faults(&labelled).await?, BTreeMap::new());
    Ok(())
}

async fn a_typo_is_underlined_where_it_is(_: &Scene) -> Result<()> {
    let unknown = |path: &str, field: &str| {
        format!("$.spec{path}: Additional properties are not allowed ('{field}' was unexpected)")
    };
    let pod = "{containers: [{name: app, envfrom: []}]}";
    let examples = [
        (
            CONSUMER,
            "{delivery: {resources: {limit: {}}}}".to_owned(),
            unknown(".delivery.resources", "limit"),
        ),
        (
            CONSUMER,
            format!("{{consumerPodSpec: {{default: {pod}}}}}"),
            unknown(".consumerPodSpec.default.containers[0]", "envfrom"),
        ),
        (
            CONSUMER,
            format!("{{consumerPodSpec: {{perRoutingKey: {{eu: {pod}}}}}}}"),
            unknown(".consumerPodSpec.perRoutingKey.eu.containers[0]", "envfrom"),
        ),
        (
            CONSUMER,
            format!("{{consumerPodSpec: {{overrides: [{{patch: {pod}}}]}}}}"),
            unknown(".consumerPodSpec.overrides[0].patch.containers[0]", "envfrom"),
        ),
        (
            CONSUMER,
            "{volumeClaimTemplates: [{spec: {accessMode: a}}]}".to_owned(),
            unknown(".volumeClaimTemplates[0].spec", "accessMode"),
        ),
        (
            CONSUMER,
            "{consumerPodSpec: {default: {containers: [{env: [{name: PORT, value: 80}]}]}}}".to_owned(),
            "$.spec.consumerPodSpec.default.containers[0].env[0].value: 80 is not of type 'string', 'null'"
                .to_owned(),
        ),
        (STREAM, "{partition: 3}".to_owned(), unknown("", "partition")),
        (
            RESET,
            "{to: {position: end}}".to_owned(),
            "$.spec.to.position: 'end' is not one of ['First', 'End', None]".to_owned(),
        ),
    ];
    let mut labelled = Vec::new();
    for (kind, spec, _) in &examples {
        labelled.push((spec.clone(), objects(&manifest(*kind, "case", spec))?.remove(0)));
    }
    assert_eq!(faults(&labelled).await?, examples.map(|(_, spec, fault)| (spec, fault)).into());
    Ok(())
}
