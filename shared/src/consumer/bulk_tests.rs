//! A packed pod spec must be the plain one in all but size.

use serde_json::{
    Value, json,
    value::{RawValue, to_raw_value},
};

use super::bulk::read_spec;
use crate::{
    admission::{Kind, judge},
    digest,
    fault::Findings,
    object::Subject,
    packed,
};

fn spec(fields: Value) -> Value {
    let variables = Value::from_iter((0..300).map(|n| json!({"name": format!("V{n}"), "value": "é\n\"<"})));
    let container =
        json!({"name": "app", "image": "app", "env": variables, "resources": {"limits": {"cpu": 0.5}}});
    let mut pod = json!({"containers": [container], "nodeName": null, "future": [{"b": null, "a": [null, true, {}]}, 1e-7]});
    json_patch::merge(&mut pod, &fields);
    json!({"superStreamReference": {"name": "s"}, "consumerPodSpec": {"default": pod}})
}

fn read(spec: &Value) -> Value {
    read_spec(&to_raw_value(spec).unwrap()).unwrap()
}

fn findings(new: &Value, old: Option<&Value>) -> Findings {
    let subject = |spec| Subject { name: Some("app"), namespace: "ns", spec, status: &Value::Null };
    judge(Kind::SuperStreamConsumer, subject(new), old.map(subject))
}

#[test]
fn a_packed_spec_is_hashed_written_and_judged_as_the_plain_one() {
    let mistakes =
        [json!({}), json!({"volumes": {"a": 1}, "hostname": [1], "hostPID": {"a": 1}, "restartPolicy": "x"})];
    for plain in mistakes.map(spec) {
        let packed = read(&plain);
        assert!(packed::text(&packed["consumerPodSpec"]["default"]).is_some());
        assert_eq!(digest::of_json(&packed), digest::of_json(&plain));
        assert_eq!(packed::to_text(&packed).unwrap(), plain.to_string());
        assert_eq!(findings(&packed, None), findings(&plain, None));

        let indented = RawValue::from_string(format!("{plain:#}")).unwrap();
        assert_eq!(read_spec(&indented).unwrap(), packed);
    }
}

#[test]
fn many_small_specs_are_packed_alike() {
    let pod = json!({"containers": [{"name": "a b"}], "future": [{"b": null, "a": [null, {}]}, 1e-7]});
    let each = Value::from_iter((0..11).map(|key| (key.to_string(), pod.clone())));
    let plain = json!({"superStreamReference": {"name": "s"}, "consumerPodSpec": {"perRoutingKey": each}});
    let packed = read(&plain);
    assert!(packed::is_packed(&packed["consumerPodSpec"]["perRoutingKey"]["0"]));
    assert_eq!(digest::of_json(&packed), digest::of_json(&plain));
    assert_eq!(packed::to_text(&packed).unwrap(), plain.to_string());
    assert_eq!(findings(&packed, None), findings(&plain, None));
}

#[test]
fn the_size_limit_denies_only_what_is_new_or_grows() {
    let of = |bytes: usize| read(&spec(json!({"hostname": "x".repeat(bytes)})));
    let (fits, large, larger) = (of(900_000), of(1_100_000), of(1_100_001));
    let mut suspended = large.clone();
    suspended["suspend"] = json!(true);
    let examples =
        [(&fits, None, 0), (&large, None, 1), (&suspended, Some(&large), 0), (&larger, Some(&large), 1)];
    let escaped = read(&spec(json!({"hostname": "&".repeat(200_000)})));
    assert_eq!(findings(&escaped, None).faults.len(), 1);
    for (new, old, faults) in examples {
        assert_eq!(findings(new, old).faults.len(), faults);
    }
}
