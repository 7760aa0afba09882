//! A message, for a person to look at.

use std::borrow::Cow;

use weir_shared::sidecar::dialogue::{Blob, Shown};

use super::{chunk::Message, json, letter, request::MAX_HEADER_BYTES, sections::Contents, value::Value};

/// More than a request can hold.
const MAX_FIELDS: usize = 10_000;

pub(crate) fn of_message(message: &Message) -> Shown {
    let contents = Contents::of(&message.bytes);
    let properties =
        contents.properties().map(|(property, value)| (<&str>::from(property).to_owned(), text(value)));
    let headers = contents.fields().filter(|field| field.is_header);
    let headers = headers.map(|field| (String::from_utf8_lossy(&field.name).into_owned(), text(field.value)));
    Shown {
        id: message.id(),
        written_at: message.origin.written_at,
        source: None,
        properties: properties.take(MAX_FIELDS).collect(),
        headers: headers.take(MAX_FIELDS).collect(),
        body: Blob(contents.body().into_bytes(&message.bytes)),
    }
}

/// It has the letter's offset and time, and the contents of the message that was set aside.
pub(crate) fn of_letter(stored: &Message) -> Shown {
    match letter::read(&stored.bytes) {
        Some((source, message)) => {
            Shown { source: Some(source), ..of_message(&Message { bytes: message.bytes, ..*stored }) }
        }
        None => of_message(stored),
    }
}

fn text(value: Value) -> String {
    let bytes = value.text().or_else(|| json::of(value, MAX_HEADER_BYTES).map(Cow::Owned));
    bytes.map_or("(too large to show)".to_owned(), |bytes| String::from_utf8_lossy(&bytes).into_owned())
}
