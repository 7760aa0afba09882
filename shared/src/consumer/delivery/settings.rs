//! The block `delivery` on its own. The controller builds the sidecar from it, and the sidecar reads it again.

use std::{ops::RangeInclusive, time::Duration};

use http::uri::PathAndQuery;

use super::{dead_letter::DeadLetter, resources::Resources};
use crate::{
    consumer::spec::{DeliverySpec, KeySpec, Ordering, Property},
    fault::{Fault, Findings, quote},
    naming::check_object_name,
    units::within,
};

pub(super) const FIELD: &str = "spec.delivery";
/// The sidecar holds this many messages of a partition, counted from the first that is unhandled.
pub const MAX_AHEAD: u32 = 1000;
const DEFAULT_METRICS_PORT: u16 = 19552;
const DEFAULT_TIMEOUT_SECONDS: u32 = 20;
const MAX_TEXT_BYTES: usize = 1024;

/// With its defaults resolved.
#[derive(Clone, Debug, PartialEq)]
pub struct Delivery {
    pub port: u16,
    pub path: PathAndQuery,
    pub secret: String,
    pub timeout: Duration,
    pub ordering: Ordering,
    pub key: Option<Key>,
    pub concurrency: u32,
    pub dead_letter: Option<DeadLetter>,
    pub metrics_port: u16,
    pub resources: Resources,
}

/// Where a message has its key.
#[derive(Clone, Debug, PartialEq)]
pub enum Key {
    Header(String),
    Property(Property),
    /// The steps of a JSON pointer, with its escapes undone.
    Json(Vec<String>),
}

impl Delivery {
    pub fn parse(written: &DeliverySpec) -> Result<Self, Vec<Fault>> {
        let mut findings = Findings::default();
        let delivery = Self::read(written, &mut findings);
        delivery.filter(|_| findings.faults.is_empty()).ok_or(findings.faults)
    }

    /// It is only sound if `findings` gained no fault.
    pub(super) fn read(written: &DeliverySpec, findings: &mut Findings) -> Option<Self> {
        let port =
            written.port.ok_or_else(|| "is missing: write the port that the handler listens on".to_owned());
        let port = findings.accept(format_args!("{FIELD}.port"), port.and_then(port_number));
        let metrics_port = metrics_port(written, port, findings);
        let secret = findings.accept(format_args!("{FIELD}.connectionSecret.name"), secret(written));
        let path =
            findings.accept(format_args!("{FIELD}.path"), path(written.path.as_deref().unwrap_or("/")));
        let mut number = |field: &str, written: Option<i32>, default, range: RangeInclusive<u32>| {
            findings
                .accept(format_args!("{FIELD}.{field}"), written.map_or(Ok(default), |it| within(it, range)))
        };
        let timeout = number("timeoutSeconds", written.timeout_seconds, DEFAULT_TIMEOUT_SECONDS, 1..=3600);
        let concurrency = number("concurrency", written.concurrency, 1, 1..=MAX_AHEAD);
        let key = written.key.as_ref().and_then(|written| key(written, findings));
        let ordering = ordering(written, concurrency, findings);
        let dead_letter =
            written.dead_letter.as_ref().and_then(|written| DeadLetter::read(written, findings));
        let resources = Resources::read(written.resources.as_deref(), findings);
        Some(Self {
            port: port?,
            path: path?,
            secret: secret?,
            timeout: Duration::from_secs(timeout?.into()),
            ordering,
            key,
            concurrency: concurrency?,
            dead_letter,
            metrics_port: metrics_port?,
            resources,
        })
    }
}

fn port_number(written: i32) -> Result<u16, String> {
    within(written, 1..=u16::MAX.into()).map(|port| port as u16)
}

fn metrics_port(written: &DeliverySpec, handler_port: Option<u16>, findings: &mut Findings) -> Option<u16> {
    let port = written.metrics_port.map_or(Ok(DEFAULT_METRICS_PORT), port_number).and_then(|port| {
        if Some(port) == handler_port {
            return Err(format!("{port} is the handler's port too: write another for the sidecar's metrics"));
        }
        Ok(port)
    });
    findings.accept(format_args!("{FIELD}.metricsPort"), port)
}

fn secret(written: &DeliverySpec) -> Result<String, String> {
    let name = written.connection_secret.as_ref().and_then(|secret| secret.name.clone());
    let name = name.ok_or("is missing: name a Secret with the keys streamUri, username and password")?;
    check_object_name(&name).map(|()| name)
}

fn check_length(text: &str) -> Result<(), String> {
    match text.len() {
        ..=MAX_TEXT_BYTES => Ok(()),
        bytes => Err(format!("has {bytes} bytes, and may have {MAX_TEXT_BYTES}: shorten it")),
    }
}

fn path(text: &str) -> Result<PathAndQuery, String> {
    check_length(text)?;
    if !text.starts_with('/') {
        return Err(format!(
            "{} is no path: begin it with a slash, and leave out host and port",
            quote(text)
        ));
    }
    // The parser would drop a fragment without a word.
    let is_plain = text.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'#');
    let path = text.parse().ok().filter(|_| is_plain);
    path.ok_or_else(|| {
        format!("{} has a character that a request's path cannot: percent-encode it", quote(text))
    })
}

fn key(written: &KeySpec, findings: &mut Findings) -> Option<Key> {
    match (&written.header, written.property, &written.json) {
        (Some(name), None, None) => {
            let field = format!("{FIELD}.key.header");
            if name.eq_ignore_ascii_case("x-routing-key") {
                findings.warn(
                    &field,
                    "x-routing-key is the same for all of a partition's messages, so none passes another: name a \
                     header that tells them apart",
                );
            }
            findings.accept(field, header_name(name)).map(Key::Header)
        }
        (None, Some(property), None) => Some(Key::Property(property)),
        (None, None, Some(text)) => {
            findings.accept(format_args!("{FIELD}.key.json"), pointer(text)).map(Key::Json)
        }
        _ => {
            findings.deny(format_args!("{FIELD}.key"), "must name one place: set header, property or json");
            None
        }
    }
}

fn header_name(name: &str) -> Result<String, String> {
    const PREFIX: &str = "weir-header-";
    check_length(name)?;
    if name.is_empty() || name.trim() != name {
        return Err(format!(
            "{} is empty, or has white space around it: write the header's name",
            quote(name)
        ));
    }
    match name.split_at_checked(PREFIX.len()) {
        Some((prefix, rest)) if prefix.eq_ignore_ascii_case(PREFIX) => Err(format!(
            "{} is the name in the request: write the message's own, {}",
            quote(name),
            quote(rest)
        )),
        _ => Ok(name.to_owned()),
    }
}

/// As in RFC 6901.
fn pointer(text: &str) -> Result<Vec<String>, String> {
    check_length(text)?;
    let Some(steps) = text.strip_prefix('/') else {
        return Err(format!(
            "{} is no JSON pointer: put a slash before each step, as in /customer/id",
            quote(text)
        ));
    };
    if steps.split('~').skip(1).any(|rest| !rest.starts_with(['0', '1'])) {
        return Err(format!("{} is no JSON pointer: write ~0 for a tilde, and ~1 for a slash", quote(text)));
    }
    Ok(steps.split('/').map(|step| step.replace("~1", "/").replace("~0", "~")).collect())
}

fn ordering(written: &DeliverySpec, concurrency: Option<u32>, findings: &mut Findings) -> Ordering {
    let has_key = written.key.is_some();
    let ordering = written.ordering.unwrap_or(if has_key { Ordering::Key } else { Ordering::Partition });
    match (ordering, concurrency) {
        (Ordering::Key, _) if !has_key => findings.deny(
            format_args!("{FIELD}.ordering"),
            "Key needs to know where a message has its key: set key.header, key.property or key.json",
        ),
        (Ordering::Partition, Some(count @ 2..)) => findings.deny(
            format_args!("{FIELD}.concurrency"),
            format_args!(
                "{count} would break the partition's order: set key and ordering: Key to keep each key's order, or \
                 ordering: None"
            ),
        ),
        _ => {}
    }
    ordering
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn parse(mut fields: Value) -> Delivery {
        json_patch::merge(&mut fields, &json!({"port": 8080, "connectionSecret": {"name": "login"}}));
        Delivery::parse(&serde_json::from_value(fields).unwrap()).unwrap()
    }

    #[test]
    fn by_default_one_message_goes_at_a_time() {
        let Delivery { path, timeout, ordering, key, concurrency, metrics_port, .. } = parse(json!({}));
        assert_eq!((path.as_str(), timeout.as_secs(), metrics_port), ("/", 20, 19552));
        assert_eq!((ordering, key, concurrency), (Ordering::Partition, None, 1));
    }

    #[test]
    fn a_key_orders_by_key_unless_that_is_overruled() {
        let keyed = parse(json!({"key": {"json": "/a~1b/~01/0"}}));
        assert_eq!(keyed.ordering, Ordering::Key);
        assert_eq!(keyed.key, Some(Key::Json(["a/b", "~1", "0"].map(String::from).into())));
        assert_eq!(
            parse(json!({"key": {"property": "subject"}, "ordering": "None"})).ordering,
            Ordering::None
        );
    }
}
