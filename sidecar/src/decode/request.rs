//! The request for a message. Whatever a message holds, it chooses only values, and names under a prefix of Weir's.

use std::borrow::Cow;

use bytes::Bytes;
use http::{
    HeaderMap, HeaderName, HeaderValue, Method, Request, Uri,
    header::{CONTENT_LENGTH, CONTENT_TYPE, HOST},
};
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_encode};
use weir_shared::consumer::{Delivery, Property};

use super::{
    chunk::Message,
    json,
    sections::{Body, Contents, Field},
    value::Value,
};

/// Servers take far less. Each header counts as its name, its value, and [`BYTES_PER_HEADER`].
pub(crate) const MAX_HEADER_BYTES: usize = 256 << 10;
const BYTES_PER_HEADER: usize = 32;
/// As CloudEvents has it for the value of a header.
const IN_VALUE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'%');
const IN_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

const WEIR_PARTITION: HeaderName = HeaderName::from_static("weir-partition");
const WEIR_ROUTING_KEY: HeaderName = HeaderName::from_static("weir-routing-key");
const WEIR_OFFSET: HeaderName = HeaderName::from_static("weir-offset");
const WEIR_ATTEMPT: HeaderName = HeaderName::from_static("weir-attempt");
const WEIR_KEY: HeaderName = HeaderName::from_static("weir-key");
const CE_ID: HeaderName = HeaderName::from_static("ce-id");
const CE_SOURCE: HeaderName = HeaderName::from_static("ce-source");
const CE_SPECVERSION: HeaderName = HeaderName::from_static("ce-specversion");
const CE_TYPE: HeaderName = HeaderName::from_static("ce-type");
const CE_TIME: HeaderName = HeaderName::from_static("ce-time");
const TRACE_HEADERS: [&str; 2] = ["traceparent", "tracestate"];

/// One attempt at one message.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Post {
    pub message: Message,
    pub key: Option<Bytes>,
    pub attempt: u32,
}

#[derive(Debug, PartialEq)]
pub(crate) struct TooManyHeaders;

/// What all the requests of one partition have in common.
pub(crate) struct Requests {
    uri: Uri,
    host: HeaderValue,
    partition: HeaderValue,
    routing_key: HeaderValue,
    source: HeaderValue,
}

impl Requests {
    pub(crate) fn new(delivery: &Delivery, vhost: &str, partition: &str, routing_key: &str) -> Self {
        let segment = |text: &str| percent_encode(text.as_bytes(), IN_NAME).to_string();
        Self {
            uri: delivery.path.clone().into(),
            host: encoded(format!("127.0.0.1:{}", delivery.port).as_bytes()),
            partition: encoded(partition.as_bytes()),
            routing_key: encoded(routing_key.as_bytes()),
            source: encoded(format!("/{}/{}", segment(vhost), segment(partition)).as_bytes()),
        }
    }

    pub(crate) fn build(
        &self,
        Post { message, key, attempt }: &Post,
    ) -> Result<Request<Bytes>, TooManyHeaders> {
        let (contents, offset) = (Contents::of(&message.bytes), HeaderValue::from(message.offset));
        let mut headers = Headers { map: HeaderMap::with_capacity(16), bytes: 0 };
        headers.add(HOST, self.host.clone())?;
        headers.add(WEIR_PARTITION, self.partition.clone())?;
        headers.add(WEIR_ROUTING_KEY, self.routing_key.clone())?;
        headers.add(WEIR_OFFSET, offset.clone())?;
        headers.add(WEIR_ATTEMPT, (*attempt).into())?;
        if let Some(key) = key {
            headers.add_encoded(WEIR_KEY, key)?;
        }
        let mut own_type = None;
        for (property, value) in contents.properties() {
            headers.add_value("weir-property-", <&str>::from(property).as_bytes(), value)?;
            if property == Property::ContentType {
                own_type = as_written(value);
            }
        }
        contents.fields().try_for_each(|field| headers.add_field(&field))?;

        let (content_type, body) = typed(contents.body(), own_type, &message.bytes);
        // Such a body is a whole CloudEvent, with its attributes inside it.
        let is_structured = starts_with(content_type.as_bytes(), "application/cloudevents");
        headers.add(CONTENT_TYPE, content_type)?;
        // The client would leave it out for an empty body, which some servers refuse.
        headers.add(CONTENT_LENGTH, body.len().into())?;
        if !is_structured {
            self.complete_cloud_event(&mut headers.map, message, offset);
        }
        let mut request = Request::new(body);
        (*request.method_mut(), *request.uri_mut()) = (Method::POST, self.uri.clone());
        *request.headers_mut() = headers.map;
        Ok(request)
    }

    fn complete_cloud_event(&self, headers: &mut HeaderMap, message: &Message, offset: HeaderValue) {
        if !headers.contains_key(CE_ID) {
            headers.insert(CE_ID, offset);
            headers
                .entry(CE_TIME)
                .or_insert_with(|| encoded(message.origin.written_at.to_string().as_bytes()));
        }
        headers.entry(CE_SOURCE).or_insert_with(|| self.source.clone());
        headers.entry(CE_SPECVERSION).or_insert(const { HeaderValue::from_static("1.0") });
        headers.entry(CE_TYPE).or_insert(const { HeaderValue::from_static("dev.weir.message") });
    }
}

fn typed(body: Body, own_type: Option<HeaderValue>, message: &Bytes) -> (HeaderValue, Bytes) {
    const BYTES: HeaderValue = HeaderValue::from_static("application/octet-stream");
    const TEXT: HeaderValue = HeaderValue::from_static("text/plain; charset=utf-8");
    const JSON: HeaderValue = HeaderValue::from_static("application/json");
    let content_type = match body {
        Body::Bytes(_) => own_type.unwrap_or(BYTES),
        Body::Text(_) => own_type.unwrap_or(TEXT),
        Body::Json(_) => JSON,
    };
    (content_type, body.into_bytes(message))
}

struct Headers {
    map: HeaderMap,
    bytes: usize,
}

impl Headers {
    fn add(&mut self, name: HeaderName, value: HeaderValue) -> Result<(), TooManyHeaders> {
        self.bytes += name.as_str().len() + value.len() + BYTES_PER_HEADER;
        check_size(self.bytes)?;
        self.map.try_append(name, value).map(drop).or(Err(TooManyHeaders))
    }

    fn add_encoded(&mut self, name: HeaderName, text: &[u8]) -> Result<(), TooManyHeaders> {
        check_size(text.len())?;
        self.add(name, encoded(text))
    }

    /// A list or a map is written as JSON, and a null is left out.
    fn add_value(&mut self, prefix: &str, name: &[u8], value: Value) -> Result<(), TooManyHeaders> {
        let text = match value {
            Value::Null => return Ok(()),
            value => value.text().or_else(|| json::of(value, MAX_HEADER_BYTES).map(Cow::Owned)),
        };
        self.add_encoded(prefixed(prefix, name)?, &text.ok_or(TooManyHeaders)?)
    }

    fn add_field(&mut self, Field { name, value, is_header }: &Field) -> Result<(), TooManyHeaders> {
        if *is_header {
            self.add_value("weir-header-", name, *value)?;
        }
        // Of two with one name the first counts, as a list of ids would be no id.
        if let Some(attribute) = cloud_event_attribute(name)
            && !self.map.contains_key(prefixed("ce-", attribute)?)
        {
            self.add_value("ce-", attribute, *value)?;
        }
        if let Some(trace) = TRACE_HEADERS.into_iter().find(|it| name.eq_ignore_ascii_case(it.as_bytes()))
            && let Some(value) = as_written(*value).filter(|_| !self.map.contains_key(trace))
        {
            self.add(HeaderName::from_static(trace), value)?;
        }
        Ok(())
    }
}

fn check_size(bytes: usize) -> Result<(), TooManyHeaders> {
    if bytes > MAX_HEADER_BYTES { Err(TooManyHeaders) } else { Ok(()) }
}

fn prefixed(prefix: &str, name: &[u8]) -> Result<HeaderName, TooManyHeaders> {
    check_size(name.len())?;
    format!("{prefix}{}", percent_encode(name, IN_NAME)).parse().or(Err(TooManyHeaders))
}

/// In binary mode, the content type is a header of its own, and no attribute.
fn cloud_event_attribute(name: &[u8]) -> Option<&[u8]> {
    let attribute = name.strip_prefix(b"cloudEvents_").or_else(|| name.strip_prefix(b"cloudEvents:"))?;
    let is_valid = !attribute.is_empty() && attribute.iter().all(u8::is_ascii_alphanumeric);
    (is_valid && attribute != b"datacontenttype").then_some(attribute)
}

fn encoded(text: &[u8]) -> HeaderValue {
    let encoded: Cow<str> = percent_encode(text, IN_VALUE).into();
    // What is left after encoding is visible ASCII, which any value may hold.
    HeaderValue::from_str(&encoded).unwrap_or(const { HeaderValue::from_static("") })
}

/// For a header whose syntax is not Weir's. Nothing, unless it is plain ASCII.
fn as_written(value: Value) -> Option<HeaderValue> {
    let text = value.text()?;
    let is_plain = |byte: &u8| (b' '..=b'~').contains(byte);
    HeaderValue::from_bytes(text.trim_ascii())
        .ok()
        .filter(|value| !value.is_empty() && text.iter().all(is_plain))
}

fn starts_with(text: &[u8], prefix: &str) -> bool {
    text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
}
