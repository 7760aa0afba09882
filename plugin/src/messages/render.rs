//! Messages, for a terminal and as data.

use jiff::Timestamp;
use jsonformat::Indentation;
use pretty_hex::{HexConfig, config_hex};
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};
use weir_shared::{
    fault::{counted, shorten, word},
    sidecar::dialogue::Shown,
    text::printable,
};

use crate::text::age;

const MAX_TEXT_CHARS: usize = 8000;
const MAX_DUMPED_BYTES: usize = 256;
const MAX_VALUE_CHARS: usize = 1024;

pub(super) fn all(messages: &[Shown], now: Timestamp) -> String {
    Vec::from_iter(messages.iter().map(|message| one(message, now))).join("\n")
}

/// Every line that a message fills is indented, so none can pass for another message's heading.
fn one(message: &Shown, now: Timestamp) -> String {
    let when = |at: Timestamp| format!("{at:.0}, {} ago", age(at, now));
    let (offset, size) = (message.id.offset, counted(message.body.0.len(), "byte"));
    let mut fields = Vec::new();
    let heading = match &message.source {
        Some(source) => {
            fields.extend([("reason", source.reason.clone()), ("written", when(source.written_at))]);
            let (key, at) = (word(&source.routing_key), when(source.set_aside_at));
            format!("Letter {offset}: offset {} of key {key}, {size}, set aside {at}", source.offset)
        }
        None => format!("Offset {offset}, {size}, written {}", when(message.written_at)),
    };
    let headers =
        Vec::from_iter(message.headers.iter().map(|(name, value)| (format!("header {name}"), value)));
    let own = message
        .properties
        .iter()
        .map(|(name, value)| (name, value))
        .chain(headers.iter().map(|(name, value)| (name, *value)));
    fields.extend(own.map(|(name, value)| (name.as_str(), value.clone())));
    let field = |(name, value): &(&str, String)| shorten(&format!("{name}: {value}"), MAX_VALUE_CHARS);

    let body = body(&message.body.0);
    let gap = (!fields.is_empty() && !body.is_empty()).then(String::new);
    let lines =
        fields.iter().map(field).chain(gap).chain(body.lines().map(|line| line.replace('\t', "    ")));
    let indented =
        |line: String| if line.is_empty() { "\n".to_owned() } else { format!("  {}\n", printable(&line)) };
    printable(&heading) + "\n" + &String::from_iter(lines.map(indented))
}

fn body(bytes: &[u8]) -> String {
    const REST: &str = "(cut short; -o raw gives all of it)";
    let Some(text) = as_text(bytes) else {
        let config = HexConfig { title: false, group: 8, ..HexConfig::default() };
        return match bytes.split_at_checked(MAX_DUMPED_BYTES).filter(|(_, rest)| !rest.is_empty()) {
            Some((start, _)) => format!("{}\n{REST}", config_hex(&start, config)),
            None => config_hex(&bytes, config),
        };
    };
    // It is laid out as text. Parsing it would round numbers, and drop a key that comes twice.
    let is_json = text.len() <= MAX_TEXT_CHARS && serde_json::from_str::<IgnoredAny>(text).is_ok();
    let text = if is_json { jsonformat::format(text, Indentation::TwoSpace) } else { text.to_owned() };
    match text.char_indices().nth(MAX_TEXT_CHARS) {
        Some((end, _)) => format!("{}\n{REST}", &text[..end]),
        None => text,
    }
}

/// Formats such as Protobuf may happen to be UTF-8, but are full of the lowest bytes.
fn as_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|_| bytes.iter().all(|byte| *byte >= b'\t'))
}

/// Whether a terminal would only show it.
pub(super) fn is_harmless(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_ok_and(|text| text.split(['\n', '\t']).all(|part| printable(part) == part))
}

pub(super) fn data(message: &Shown) -> Value {
    // Of two with one name, the first counts.
    let map = |fields: &[(String, String)]| {
        Map::from_iter(fields.iter().rev().map(|(name, value)| (name.clone(), json!(value))))
    };
    let mut data = json!({
        "offset": message.id.offset,
        "writtenAt": message.written_at,
        "properties": map(&message.properties),
        "headers": map(&message.headers),
    });
    match str::from_utf8(&message.body.0) {
        Ok(text) => data["body"] = json!(text),
        Err(_) => data["bodyBase64"] = json!(message.body),
    }
    if let Some(source) = &message.source {
        data["source"] = json!(source);
    }
    data
}

#[cfg(test)]
mod tests {
    use weir_shared::sidecar::dialogue::{Blob, MessageId, Source};

    use super::*;
    use crate::text;

    fn message(body: &[u8]) -> Shown {
        Shown {
            id: MessageId { offset: 42, checksum: 0 },
            written_at: Timestamp::UNIX_EPOCH,
            source: None,
            properties: Vec::new(),
            headers: Vec::new(),
            body: Blob(body.to_vec().into()),
        }
    }

    fn examples() -> Vec<Shown> {
        let source = Source {
            partition: "orders-eu".into(),
            routing_key: "eu".into(),
            offset: 7,
            written_at: Timestamp::UNIX_EPOCH,
            set_aside_at: Timestamp::from_second(60).unwrap(),
            reason: "no such account\u{1b}[2J".into(),
        };
        vec![
            Shown {
                properties: vec![("content-type".into(), "application/json".into())],
                headers: vec![("a\nb".into(), "\u{202e}c".into())],
                ..message(br#"{"z":123456789012345678901234.10,"a":[1,{"z":"a,b\"{"}],"z":null}"#)
            },
            Shown { source: Some(source), ..message("é\tb\r\nOffset 1\u{1b}]0;title\u{9b}".as_bytes()) },
            message(b"\x08\x96\x01\x12\x07testing\x1b\xff and more of it"),
            message(b""),
        ]
    }

    #[test]
    fn text_json_and_bytes() {
        insta::assert_snapshot!(all(&examples(), Timestamp::from_second(300).unwrap()));
    }

    #[test]
    fn data_is_exact_and_neither_form_has_a_control_character() {
        let written = text::json(&Vec::from_iter(examples().iter().map(data))).unwrap();
        let read: Value = serde_json::from_str(&written).unwrap();
        assert_eq!(read[1]["body"].as_str().unwrap().as_bytes(), examples()[1].body.0);
        assert_eq!(
            (&read[1]["source"]["offset"], &read[2]["bodyBase64"]),
            (&json!(7), &json!(examples()[2].body))
        );
        assert!(
            is_harmless(written.as_bytes())
                && is_harmless(all(&examples(), Timestamp::UNIX_EPOCH).as_bytes())
        );
        assert!(!is_harmless(&examples()[1].body.0) && !is_harmless(b"\xff"));
    }

    #[test]
    fn a_long_body_is_cut_short_and_says_so() {
        for body in [
            "é".repeat(9000).into_bytes(),
            vec![0; 257],
            format!("{}{}", "[".repeat(3000), "]".repeat(3000)).into(),
        ] {
            let shown = all(&[message(&body)], Timestamp::UNIX_EPOCH);
            assert!(shown.len() < 20_000 && shown.ends_with("-o raw gives all of it)\n"), "{shown}");
        }
    }
}
