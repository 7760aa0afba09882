//! A bulky pod spec must give what it would have given if it had been parsed with the rest.

use serde_json::{
    Value, json,
    value::{RawValue, to_raw_value},
};

use crate::{
    admission::{Kind, judge},
    consumer::bulk::{ParsedSpec, read_spec, template_bytes},
    digest,
    fault::Findings,
    object::Subject,
    pod_spec::Place,
};

fn spec(fields: Value) -> Value {
    let variables = Value::from_iter((0..300).map(|n| json!({"name": format!("V{n}"), "value": "é\n\"<"})));
    let container =
        json!({"name": "app", "image": "app", "env": variables, "resources": {"limits": {"cpu": 0.5}}});
    let mut pod = json!({"containers": [container], "nodeName": null, "future": [{"b": null, "a": [null, true, {}]}, 1e-7]});
    json_patch::merge(&mut pod, &fields);
    json!({"superStreamReference": {"name": "s"}, "consumerPodSpec": {"default": pod}})
}

fn read(spec: &Value) -> ParsedSpec {
    read_spec(&to_raw_value(spec).unwrap()).unwrap()
}

fn subject(spec: &ParsedSpec) -> Subject<'_> {
    spec.subject("ns", Some("app"))
}

fn findings(new: &ParsedSpec, old: Option<&ParsedSpec>) -> Findings {
    judge(Kind::SuperStreamConsumer, subject(new), old.map(subject))
}

/// `pod` is the pod spec of `fields` at `place`.
#[track_caller]
fn assert_bulky_and_alike(fields: &Value, place: &Place, pod: &Value) {
    let (split, whole) = (read(fields), ParsedSpec { fields: fields.clone(), ..ParsedSpec::default() });
    let bulky = &split.bulky_pod_specs[place];
    assert_eq!(bulky.digest(), digest::of_json(pod));
    assert_eq!(bulky.json().get(), pod.to_string());
    assert_eq!(template_bytes(subject(&split)), template_bytes(subject(&whole)));
    assert_eq!(findings(&split, None), findings(&whole, None));

    let indented = RawValue::from_string(format!("{fields:#}")).unwrap();
    assert_eq!(read_spec(&indented).unwrap().bulky_pod_specs[place].json().get(), pod.to_string());
}

#[test]
fn a_large_pod_spec_is_hashed_written_and_judged_as_a_parsed_one() {
    let mistakes =
        [json!({}), json!({"volumes": {"a": 1}, "hostname": [1], "hostPID": {"a": 1}, "restartPolicy": "x"})];
    for fields in mistakes.map(spec) {
        assert_bulky_and_alike(&fields, &Place::Default, &fields["consumerPodSpec"]["default"]);
    }
}

#[test]
fn so_is_each_of_many_small_ones_and_each_patch() {
    let pod = json!({"containers": [{"name": "a b"}], "future": [{"b": null, "a": [null, {}]}, 1e-7]});
    let each = Value::from_iter((0..11).map(|key| (key.to_string(), pod.clone())));
    let specs = json!({"perRoutingKey": each, "overrides": [{"routingKeys": ["0"], "patch": pod}]});
    let fields = json!({"superStreamReference": {"name": "s"}, "consumerPodSpec": specs});
    assert_bulky_and_alike(&fields, &Place::PerRoutingKey("0".to_owned()), &pod);
    assert_bulky_and_alike(&fields, &Place::Patch(0), &pod);
}

#[test]
fn the_size_limit_denies_only_what_is_new_or_grows() {
    let of = |bytes: usize| read(&spec(json!({"hostname": "x".repeat(bytes)})));
    let (fits, large, larger) = (of(900_000), of(1_100_000), of(1_100_001));
    let mut suspended = of(1_100_000);
    suspended.fields["suspend"] = json!(true);
    let examples =
        [(&fits, None, 0), (&large, None, 1), (&suspended, Some(&large), 0), (&larger, Some(&large), 1)];
    let escaped = read(&spec(json!({"hostname": "&".repeat(200_000)})));
    assert_eq!(findings(&escaped, None).faults.len(), 1);
    for (new, old, faults) in examples {
        assert_eq!(findings(new, old).faults.len(), faults);
    }
}
