//! Seeded properties of admission, through the review handler. `WEIR_CASES=n` runs more of them.

use base64::{Engine, prelude::BASE64_STANDARD};
use fastrand::Rng;
use serde_json::{Value, json};
use weir_shared::{admission::Kind, crd, object::Subject, stream::Stream};

use crate::review::{Step, review};

fn seeds() -> impl Iterator<Item = (u64, Rng)> {
    (0..std::env::var("WEIR_CASES").map_or(1500, |cases| cases.parse().unwrap()))
        .map(|seed| (seed, Rng::with_seed(seed)))
}

fn any_json(rng: &mut Rng, depth: u8) -> Value {
    let texts = [
        "",
        "1",
        "50%",
        "7d",
        "P",
        "1Gi",
        "é\n",
        "~/",
        "amq.",
        "Balanced",
        "OnDelete",
        "delete",
        "99999999999999999999%",
    ];
    match rng.u8(..if depth == 0 { 4 } else { 6 }) {
        0 => json!(rng.choice([None, Some(true), Some(false)])),
        1 => rng
            .choice([
                json!(0),
                json!(-1),
                json!(2),
                json!(0.5),
                json!(i64::MIN),
                json!(u64::MAX),
                json!(1e300),
            ])
            .unwrap(),
        2 | 3 => json!(rng.choice(texts)),
        4 => (0..rng.u8(..3)).map(|_| any_json(rng, depth - 1)).collect(),
        _ => (0..rng.u8(..3))
            .map(|_| (rng.choice(["name", "containers", "type", "a/~b"]).unwrap(), any_json(rng, depth - 1)))
            .collect(),
    }
}

/// A value after `schema`, with any JSON at all in one place out of `mischief`.
fn some_value(schema: &Value, rng: &mut Rng, mischief: u8) -> Value {
    if rng.u8(..mischief) == 0 {
        return any_json(rng, 3);
    }
    match (schema["type"].as_str(), schema["properties"].as_object()) {
        _ if schema["enum"].is_array() => rng.choice(schema["enum"].as_array().unwrap()).unwrap().clone(),
        (_, Some(fields)) => fields
            .iter()
            .filter_map(|(name, it)| Some((name, some_value(it, rng, mischief))).filter(|_| rng.u8(..3) == 0))
            .collect(),
        (Some("object"), _) if schema["additionalProperties"].is_object() => {
            json!({"eu": some_value(&schema["additionalProperties"], rng, mischief)})
        }
        (Some("object"), _) => {
            json!({"containers": [{"name": "app", "image": some_value(&json!({"type": "string"}), rng, mischief)}]})
        }
        (Some("array"), _) => (0..rng.u8(..4)).map(|_| some_value(&schema["items"], rng, mischief)).collect(),
        (Some("string"), _) => json!(rng.choice(["0", "1", "2", "eu", "us"])),
        (Some("boolean"), _) => json!(rng.bool()),
        _ => json!(rng.u8(1..5)),
    }
}

/// Often valid, and often not.
fn some_spec(kind: Kind, schema: &Value, rng: &mut Rng) -> Value {
    let mischief = rng.choice([4, 20, 255]).unwrap();
    let mut spec = some_value(&schema["properties"]["spec"], rng, mischief);
    if spec.is_object() && rng.u8(..8) > 0 {
        let pod = json!({"containers": [{"name": "app", "image": "app"}]});
        let required = match kind {
            Kind::SuperStream => {
                json!({"rabbitmqClusterReference": {"name": "r", "connectionSecret": null, "namespace": null}})
            }
            Kind::SuperStreamConsumer => {
                json!({"superStreamReference": {"name": "s"}, "consumerPodSpec": {"default": pod}})
            }
            Kind::OffsetReset => {
                let to = json!({"position": "End", "offset": null, "skip": null, "timestamp": null});
                json!({"consumerReference": {"name": "c"}, "to": to, "expiresAt": "2020-01-01T00:00:00Z"})
            }
        };
        json_patch::merge(&mut spec, &required);
    }
    spec
}

fn ask(step: Step, kind: Kind, spec: &Value, old: Option<&Value>) -> Value {
    let object = |spec| json!({"metadata": {"name": "a"}, "spec": spec});
    let request = json!({
        "uid": "u",
        "kind": {"group": "weir.dev", "kind": kind.name()},
        "operation": if old.is_some() { "UPDATE" } else { "CREATE" },
        "namespace": "ns",
        "object": object(spec),
        "oldObject": old.map(object),
    });
    let body = json!({"apiVersion": "admission.k8s.io/v1", "request": request}).to_string();
    let response = review(step, body.as_bytes()).unwrap().into_review()["response"].take();
    assert!(response["allowed"] == true || response["status"]["details"]["causes"][0]["message"].is_string());
    response
}

/// The spec with its defaults, unless the mutating step denies it.
fn mutated(kind: Kind, spec: &Value, old: Option<&Value>) -> Option<Value> {
    let response = ask(Step::Mutate, kind, spec, old);
    let mut object = json!({"spec": spec});
    if let Some(patch) = response["patch"].as_str() {
        let patch: json_patch::Patch =
            serde_json::from_slice(&BASE64_STANDARD.decode(patch).unwrap()).unwrap();
        json_patch::patch(&mut object, &patch).unwrap();
    }
    (response["allowed"] == true).then(|| object["spec"].take())
}

fn admitted(kind: Kind, spec: &Value, old: Option<&Value>) -> Option<Value> {
    mutated(kind, spec, old).filter(|spec| ask(Step::Validate, kind, spec, old)["allowed"] == true)
}

fn keeps(written: &Value, stored: &Value) -> bool {
    match written.as_object() {
        Some(fields) => stored.is_object() && fields.iter().all(|(name, value)| keeps(value, &stored[name])),
        None => written.is_null() || written == stored,
    }
}

#[test]
fn a_patch_applies_overwrites_nothing_and_leaves_nothing_for_a_second_pass() {
    for kind in Kind::ALL {
        let (schema, mut admissions) = (crd::schema(kind), 0);
        for (seed, mut rng) in seeds() {
            let (mut spec, old) =
                (some_spec(kind, &schema, &mut rng), rng.bool().then(|| some_spec(kind, &schema, &mut rng)));
            ask(Step::Validate, kind, &spec, old.as_ref());
            let Some(stored) = mutated(kind, &spec, old.as_ref()) else { continue };
            assert_eq!(ask(Step::Mutate, kind, &stored, old.as_ref())["patch"], Value::Null, "seed {seed}");
            admissions += usize::from(ask(Step::Validate, kind, &stored, old.as_ref())["allowed"] == true);
            if spec["autoscaling"].is_object()
                && old.as_ref().is_some_and(|old| old["replicas"] == stored["replicas"])
            {
                spec["replicas"].take();
            }
            assert!(keeps(&spec, &stored), "seed {seed}: {spec} became {stored}");
        }
        assert!(admissions > 50, "only {admissions} of the specs were valid");
    }
}

#[test]
fn an_unchanged_object_is_admitted_however_invalid() {
    for kind in Kind::ALL {
        let schema = crd::schema(kind);
        for (seed, mut rng) in seeds() {
            let spec = some_spec(kind, &schema, &mut rng);
            assert!(admitted(kind, &spec, Some(&spec)).is_some(), "seed {seed}: {spec}");
        }
    }
}

#[test]
fn an_admitted_edit_keeps_the_old_partitions_as_a_prefix() {
    let (kind, mut growths) = (Kind::SuperStream, 0);
    let partitions = |spec: &Value| {
        let topology = Stream::parse(Subject::new("ns", Some("a"), spec)).unwrap().topology;
        Vec::from_iter(topology.partitions().map(|name| (topology.vhost.clone(), name)))
    };
    for (seed, mut rng) in seeds() {
        let mut some_topology = || {
            let mut keys = Vec::from_iter(["0", "1", "2", "eu", "us"].into_iter().take(rng.usize(..6)));
            (rng.u8(..3) == 0).then(|| rng.shuffle(&mut keys));
            let mut rarely = |value: Value| (rng.u8(..6) == 0).then_some(value);
            let (name, vhost, count) = (rarely(json!("b")), rarely(json!("v")), rarely(json!(seed % 6)));
            json!({"name": name, "vhost": vhost, "partitions": count, "routingKeys": keys, "rabbitmqClusterReference": {"name": "r"}})
        };
        let Some(old) = admitted(kind, &some_topology(), None) else { continue };
        let Some(new) = admitted(kind, &some_topology(), Some(&old)) else { continue };
        assert!(partitions(&new).starts_with(&partitions(&old)), "seed {seed}: {old} became {new}");
        growths += usize::from(partitions(&new) != partitions(&old));
    }
    assert!(growths > 50, "only {growths} of the edits were growths");
}

#[test]
fn the_reply_to_a_flood_of_faults_is_bounded() {
    let response = ask(Step::Validate, Kind::SuperStream, &json!({"routingKeys": vec![1; 50_000]}), None);
    assert!(response.to_string().len() < 100_000);
}
