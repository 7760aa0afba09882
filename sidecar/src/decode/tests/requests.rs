//! From a message to its key and its request.

use bytes::Bytes;
use fastrand::Rng;
use http::Request;
use serde_json::{Value, json};
use weir_shared::consumer::{Delivery, Key, Property};

use super::{amqp::*, writing::message};
use crate::decode::{
    key,
    request::{Post, Requests, TooManyHeaders},
};

pub(super) fn requests() -> Requests {
    let written = json!({"port": 8080, "path": "/in?a=b", "connectionSecret": {"name": "login"}});
    Requests::new(
        &Delivery::parse(&serde_json::from_value(written).unwrap()).unwrap(),
        "/",
        "orders-é",
        "é u",
    )
}

fn build(sections: &[Vec<u8>], key: Option<&'static str>) -> Result<Request<Bytes>, TooManyHeaders> {
    requests().build(&Post { message: message(7, sections.concat()), key: key.map(Bytes::from), attempt: 2 })
}

/// The headers whose names begin so, as sorted lines.
fn headers(sections: &[Vec<u8>], prefix: &str) -> Vec<String> {
    let request = build(sections, None).unwrap();
    let lines = request.headers().iter().map(|(name, value)| format!("{name}: {}", value.to_str().unwrap()));
    let mut lines = Vec::from_iter(lines.filter(|line| line.starts_with(prefix)));
    lines.sort();
    lines
}

fn with_content_type(content_type: &str) -> Vec<u8> {
    section(PROPERTIES, &list(&[vec![NULL.to_vec(); 6], vec![text(content_type)]].concat()))
}

#[test]
fn a_bare_message_is_a_cloud_event_that_says_where_it_lies() {
    let expected = [
        "ce-id: 7",
        "ce-source: /%252F/orders-%25C3%25A9",
        "ce-specversion: 1.0",
        "ce-time: 1970-01-01T00:00:00Z",
        "ce-type: dev.weir.message",
        "content-length: 5",
        "content-type: application/octet-stream",
        "host: 127.0.0.1:8080",
        "weir-attempt: 2",
        "weir-offset: 7",
        "weir-partition: orders-%C3%A9",
        "weir-routing-key: %C3%A9%20u",
    ];
    assert_eq!(headers(&[data("hello")], ""), expected);
    let request = build(&[data("hello")], Some("a\nb")).unwrap();
    assert_eq!(format!("{} {}", request.method(), request.uri()), "POST /in?a=b");
    assert_eq!(request.headers()["weir-key"], "a%0Ab");
}

#[test]
fn each_kind_of_body_arrives_whole() {
    const BYTES: &str = "application/octet-stream";
    let billion_nulls = section(VALUE, &[0xF0, 0, 0, 0, 5, 0x40, 0, 0, 0, 0x40]);
    let deep = section(VALUE, &(0..5000).fold(NULL.to_vec(), |inner, _| list(&[inner])));
    let symbolic = [&[0, 0xA3, 16][..], b"amqp:data:binary", &binary(b"named")].concat();
    let as_stored = |bytes: Vec<u8>| (vec![bytes.clone()], BYTES, bytes);
    let examples = [
        (vec![with_content_type("text/csv; a=\"b c\""), data("1,2")], "text/csv; a=\"b c\"", b"1,2".into()),
        (vec![data("one"), data("two")], BYTES, b"onetwo".into()),
        (vec![symbolic], BYTES, b"named".into()),
        (vec![section(VALUE, &binary(b"bytes"))], BYTES, b"bytes".into()),
        (vec![section(VALUE, &text("é"))], "text/plain; charset=utf-8", "é".into()),
        (vec![section(VALUE, &map(&[("a", vec![0x54, 0xFF])]))], "application/json", br#"{"a":-1}"#.into()),
        (vec![section(SEQUENCE, &list(&[text("a")])); 2], "application/json", br#"["a","a"]"#.into()),
        (vec![section(VALUE, NULL)], BYTES, Vec::new()),
        (vec![with_content_type("a/b")], "a/b", Vec::new()),
        as_stored(Vec::new()),
        as_stored(b"{\"no\": \"AMQP\"}".into()),
        as_stored([data("cut"), vec![0]].concat()),
        as_stored([data("mixed"), section(VALUE, &text("kinds"))].concat()),
        as_stored(billion_nulls),
        as_stored(deep),
        as_stored(section(VALUE, &list(&[text(&"\0".repeat(3 << 20))]))),
    ];
    for (index, (sections, content_type, body)) in examples.into_iter().enumerate() {
        let request = build(&sections, None).unwrap();
        assert_eq!(request.headers()["content-type"], content_type, "example {index}");
        assert_eq!(request.body(), &body, "example {index}");
    }
}

#[test]
fn a_value_of_any_type_becomes_its_json() {
    for seed in 0..2000 {
        let (value, expected) = some_value(&mut Rng::with_seed(seed), 4);
        let request = build(&[section(SEQUENCE, &list(&[value]))], None).unwrap();
        assert_eq!(
            serde_json::from_slice::<Value>(request.body()).unwrap(),
            json!([expected]),
            "seed {seed}"
        );
    }
}

#[test]
fn properties_become_headers_under_a_prefix_and_can_set_no_other() {
    let hostile = "a\r\nWeir-Offset: 0";
    let own = [
        ("Weir-Offset", vec![0x43]),
        (hostile, text(hostile)),
        ("none", NULL.into()),
        ("Host", text("50% \"é\"")),
    ];
    let sections = [
        section(ANNOTATIONS, &map(&[("x-seen", list(&[vec![0x41]])), ("other", text("left out"))])),
        section(PROPERTIES, &list(&[vec![0x53, 9], binary(b"\xFF"), NULL.into(), text("paid")])),
        with_content_type(hostile),
        section(APPLICATION_PROPERTIES, &map(&own)),
        section(APPLICATION_PROPERTIES, &map(&[("traceparent", text(hostile))])),
    ];
    let expected = [
        "weir-header-a%0d%0aweir-offset%3a%200: a%0D%0AWeir-Offset:%200",
        "weir-header-host: 50%25%20%22%C3%A9%22",
        "weir-header-traceparent: a%0D%0AWeir-Offset:%200",
        "weir-header-weir-offset: 0",
        "weir-header-x-seen: [true]",
        "weir-property-content-type: a%0D%0AWeir-Offset:%200",
        "weir-property-message-id: 9",
        "weir-property-subject: paid",
        "weir-property-user-id: %FF",
    ];
    let usual = headers(&[], "");
    assert_eq!(
        Vec::from_iter(headers(&sections, "").into_iter().filter(|line| !usual.contains(line))),
        expected
    );
}

#[test]
fn a_message_keeps_its_own_event_and_its_trace() {
    let own = [
        ("cloudEvents_id", text("a 1")),
        ("cloudEvents:id", text("second")),
        ("cloudEvents:type", text("paid")),
        ("cloudEvents_source", text("/shop")),
        ("cloudEvents_a b", text("no attribute")),
        ("tracestate", text("a=1, b=2")),
    ];
    let sections = [
        section(ANNOTATIONS, &map(&[("traceparent", text("00-1-2-01"))])),
        section(APPLICATION_PROPERTIES, &map(&own)),
    ];
    assert_eq!(
        headers(&sections, "ce-"),
        ["ce-id: a%201", "ce-source: /shop", "ce-specversion: 1.0", "ce-type: paid"]
    );
    assert_eq!(headers(&sections, "trace"), ["traceparent: 00-1-2-01", "tracestate: a=1, b=2"]);
    assert_eq!(headers(&[with_content_type("application/cloudevents+json")], "ce-"), [""; 0]);
}

#[test]
fn no_property_is_left_out_for_its_size() {
    let names = Vec::from_iter((0..40_000).map(|number| number.to_string()));
    let many = Vec::from_iter(names.iter().map(|name| (name.as_str(), vec![0x41])));
    for properties in
        [map(&many), map(&[("a", binary(&[0; 100 << 10]))]), map(&[(&"n".repeat(70_000), vec![0x41])])]
    {
        assert_eq!(build(&[section(APPLICATION_PROPERTIES, &properties)], None).err(), Some(TooManyHeaders));
    }
}

#[test]
fn a_key_is_found_wherever_it_is_said_to_be() {
    let body = "\u{feff}{\"a\": [0, {\"b\": \"old\", \"b\": \"\\u00e9\"}], \"n\": 7, \"none\": null}";
    let bytes = [
        section(ANNOTATIONS, &map(&[("x-shard", vec![0x53, 7]), ("hidden", text("no header"))])),
        section(PROPERTIES, &list(&[NULL.into(), NULL.into(), NULL.into(), text("paid")])),
        section(
            APPLICATION_PROPERTIES,
            &map(&[("ID", text("upper")), ("id", text("lower")), ("userId", text("u"))]),
        ),
        data(body),
    ];
    let (header, json) = (
        |name: &str| Key::Header(name.into()),
        |steps: &str| Key::Json(steps.split('/').map(String::from).collect()),
    );
    let examples = [
        (header("id"), Some("lower")),
        (header("userid"), Some("u")),
        (header("x-shard"), Some("7")),
        (header("hidden"), None),
        (Key::Property(Property::Subject), Some("paid")),
        (Key::Property(Property::To), None),
        (json("a/1/b"), Some("é")),
        (json("n"), Some("7")),
        (json("a"), None),
        (json("a/b"), None),
        (json("n/0"), None),
        (json("none"), None),
    ];
    for (place, expected) in examples {
        assert_eq!(key::of(&bytes.concat(), &place), expected.map(Bytes::from), "{place:?}");
    }
    assert_eq!(key::of(br#"{"n": 1}"#, &json("n")), Some("1".into()), "bytes that are no AMQP");
}
