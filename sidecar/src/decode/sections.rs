//! What a message holds. By convention that is AMQP 1.0 sections, but the broker stores whatever a stream client sends.

use std::{borrow::Cow, iter};

use bytes::Bytes;
use weir_shared::consumer::Property;

use super::{
    json,
    value::{DESCRIBED, Items, Value},
};

/// A `false` takes one byte, and six as JSON. Without this, a message that fits could make a request that does not.
const MAX_JSON_BYTES: usize = 16 << 20;

pub(super) const ANNOTATIONS: u64 = 0x72;
pub(super) const DATA: u64 = 0x75;
/// The symbols that may stand for the descriptors from 0x70 on.
const SYMBOLS: [&str; 9] = [
    "amqp:header:list",
    "amqp:delivery-annotations:map",
    "amqp:message-annotations:map",
    "amqp:properties:list",
    "amqp:application-properties:map",
    "amqp:data:binary",
    "amqp:amqp-sequence:list",
    "amqp:amqp-value:*",
    "amqp:footer:map",
];

#[derive(Clone, Copy)]
enum Section<'a> {
    Annotations(Items<'a>),
    Properties(Items<'a>),
    ApplicationProperties(Items<'a>),
    Data(&'a [u8]),
    Sequence(Items<'a>),
    Value(Value<'a>),
    /// The header, the annotations for one hop, and the footer.
    Other,
}

fn descriptor(bytes: &mut &[u8]) -> Option<u64> {
    if *bytes.split_off_first()? != DESCRIBED {
        return None;
    }
    match Value::read_plain(bytes)? {
        Value::Unsigned(code) => Some(code),
        Value::Text(symbol) => Some(0x70 + SYMBOLS.iter().position(|known| *known == symbol)? as u64),
        _ => None,
    }
}

impl<'a> Section<'a> {
    fn read(bytes: &mut &'a [u8]) -> Option<Self> {
        Some(match (descriptor(bytes)?, Value::read(bytes)?) {
            (ANNOTATIONS, Value::Map(items)) => Self::Annotations(items),
            (0x73, Value::List(items)) => Self::Properties(items),
            (0x74, Value::Map(items)) => Self::ApplicationProperties(items),
            (DATA, Value::Binary(data)) => Self::Data(data),
            (0x76, Value::List(items)) => Self::Sequence(items),
            (0x77, value) => Self::Value(value),
            (0x70, Value::List(_)) | (0x71 | 0x78, Value::Map(_)) | (0x70..=0x78, Value::Null) => Self::Other,
            _ => return None,
        })
    }

    fn is_sound(self) -> bool {
        match self {
            Self::Annotations(mut items)
            | Self::Properties(mut items)
            | Self::ApplicationProperties(mut items) => items.all(|item| item.is_some()),
            _ => true,
        }
    }
}

#[derive(Debug, PartialEq)]
pub(super) enum Body<'a> {
    /// What the producer sent as bytes.
    Bytes(Cow<'a, [u8]>),
    /// What it sent as a string.
    Text(&'a str),
    /// Any other value, or a sequence.
    Json(Vec<u8>),
}

impl Body<'_> {
    pub(super) fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Text(text) => text.as_bytes(),
            Self::Json(json) => json,
        }
    }

    /// `message` is what it is the body of.
    pub(super) fn into_bytes(self, message: &Bytes) -> Bytes {
        match self {
            Self::Bytes(Cow::Borrowed(bytes)) => message.slice_ref(bytes),
            Self::Text(text) => message.slice_ref(text.as_bytes()),
            Self::Bytes(Cow::Owned(bytes)) | Self::Json(bytes) => bytes.into(),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Contents<'a> {
    bytes: &'a [u8],
    is_amqp: bool,
}

impl<'a> Contents<'a> {
    pub(super) fn of(bytes: &'a [u8]) -> Self {
        let (mut rest, mut is_amqp) = (bytes, true);
        while is_amqp && !rest.is_empty() {
            is_amqp = Section::read(&mut rest).is_some_and(Section::is_sound);
        }
        Self { bytes, is_amqp }
    }

    fn sections(self) -> impl Iterator<Item = Section<'a>> + Clone {
        let mut rest = if self.is_amqp { self.bytes } else { &[] };
        iter::from_fn(move || Section::read(&mut rest))
    }

    /// The standard properties that it has.
    pub(super) fn properties(self) -> impl Iterator<Item = (Property, Value<'a>)> {
        let lists = self
            .sections()
            .filter_map(|it| if let Section::Properties(items) = it { Some(items) } else { None });
        let named = lists.flat_map(|items| Property::ALL.iter().copied().zip(items.flatten()));
        named.filter(|(_, value)| *value != Value::Null)
    }

    /// Its annotations and its application properties, by their names.
    pub(super) fn fields(self) -> impl Iterator<Item = Field<'a>> {
        let maps = self.sections().filter_map(|section| match section {
            Section::Annotations(items) => Some((items, true)),
            Section::ApplicationProperties(items) => Some((items, false)),
            _ => None,
        });
        maps.flat_map(|(items, is_annotation)| {
            items.pairs().filter_map(move |(name, value)| {
                let name = name.text()?;
                Some(Field { is_header: !is_annotation || name.starts_with(b"x-"), name, value })
            })
        })
    }

    /// What lies before its annotations, those, and what lies after. Where it has none, it is cut where they belong.
    ///
    /// Nothing, unless it is a message that any client can read, and whose request does not hold all of its bytes.
    pub(super) fn around_annotations(self) -> Option<(&'a [u8], Items<'a>, &'a [u8])> {
        let (mut rest, mut found, mut belong_at, mut has_body) = (self.bytes, None, None, false);
        self.is_amqp.then(|| self.decoded_body())??;
        while let Some(code) = descriptor(&mut { rest }) {
            let before = self.bytes.get(..self.bytes.len() - rest.len())?;
            belong_at = belong_at.or((code > ANNOTATIONS).then_some((before, Items::default(), rest)));
            has_body |= (DATA..=0x77).contains(&code);
            let items = if let Section::Annotations(items) = Section::read(&mut rest)? {
                items
            } else {
                Items::default()
            };
            if code == ANNOTATIONS && found.replace((before, items, rest)).is_some() {
                return None;
            }
        }
        found.or(belong_at).filter(|_| has_body)
    }

    /// What cannot be given in any other way is given whole, as it was stored, so that nothing of it is lost.
    pub(super) fn body(self) -> Body<'a> {
        self.is_amqp.then(|| self.decoded_body()).flatten().unwrap_or(Body::Bytes(self.bytes.into()))
    }

    fn decoded_body(self) -> Option<Body<'a>> {
        // Some clients write a null value beside the real body.
        let parts = self.sections().filter(|section| match section {
            Section::Value(value) => *value != Value::Null,
            other => matches!(other, Section::Data(_) | Section::Sequence(_)),
        });
        let max_json_bytes = self.bytes.len().saturating_mul(8).saturating_add(1 << 16).min(MAX_JSON_BYTES);
        let mut first_two = parts.clone();
        Some(match (first_two.next(), first_two.next()) {
            (None, _) => Body::Bytes(Cow::default()),
            (Some(Section::Data(bytes) | Section::Value(Value::Binary(bytes))), None) => {
                Body::Bytes(bytes.into())
            }
            (Some(Section::Value(Value::Text(text))), None) => Body::Text(text),
            (Some(Section::Value(value)), None) => Body::Json(json::of(value, max_json_bytes)?),
            (Some(Section::Data(_)), _) => {
                let mut joined = Vec::new();
                for part in parts {
                    let Section::Data(bytes) = part else { return None };
                    joined.extend_from_slice(bytes);
                }
                Body::Bytes(joined.into())
            }
            (Some(_), _) => {
                let items = |part| if let Section::Sequence(items) = part { Some(items) } else { None };
                parts.clone().try_for_each(|part| items(part).map(drop))?;
                Body::Json(json::of_all(parts.filter_map(items).flatten(), max_json_bytes)?)
            }
        })
    }
}

pub(super) struct Field<'a> {
    pub name: Cow<'a, [u8]>,
    pub value: Value<'a>,
    /// Whether it is an application property, or an annotation that begins with `x-`.
    pub is_header: bool,
}
