//! The block `delivery.deadLetter`.

use crate::{
    consumer::spec::{DeadLetterSpec, SuperStreamConsumerSpec},
    fault::{Findings, quote},
    naming::{MAX_BROKER_NAME_BYTES, REDRIVE_SUFFIX, check_object_name, redrive_name},
    object::ObjectKey,
    units::within,
};

const FIELD: &str = "spec.delivery.deadLetter";
pub const DEAD_LETTER_REFERENCE: &str = "spec.delivery.deadLetter.superStreamReference";
const DEFAULT_MAX_IN_A_ROW: u32 = 10;

#[derive(Clone, Debug, PartialEq)]
pub struct DeadLetter {
    /// In the consumer's namespace.
    pub super_stream: String,
    pub max_in_a_row: u32,
}

impl DeadLetter {
    pub(super) fn read(written: &DeadLetterSpec, findings: &mut Findings) -> Option<Self> {
        let name =
            written.super_stream().ok_or("is missing: name the SuperStream that takes the letters".into());
        let name = name.and_then(|name| check_object_name(name).map(|()| name.to_owned()));
        let super_stream = findings.accept(format_args!("{DEAD_LETTER_REFERENCE}.name"), name);
        let most = written.max_in_a_row.map_or(Ok(DEFAULT_MAX_IN_A_ROW), |it| within(it, 1..=1_000_000));
        let max_in_a_row = findings.accept(format_args!("{FIELD}.maxInARow"), most);
        Some(Self { super_stream: super_stream?, max_in_a_row: max_in_a_row? })
    }
}

/// Whether the stream that the consumer reads, and its name, leave room for dead letters.
pub(crate) fn check_fit(
    spec: &SuperStreamConsumerSpec,
    namespace: &str,
    (stream, consumer_name): (Option<&ObjectKey>, Option<&String>),
    findings: &mut Findings,
) {
    let Some(name) = spec.dead_letter_stream() else { return };
    if stream == Some(&ObjectKey::new(namespace, name)) {
        findings.deny(
            format_args!("{DEAD_LETTER_REFERENCE}.name"),
            format_args!(
                "{} is the stream that it reads, so each letter would come back at once: name another SuperStream",
                quote(name)
            ),
        );
    }
    if let Some(bytes) =
        consumer_name.map(|it| redrive_name(it).len()).filter(|it| *it > MAX_BROKER_NAME_BYTES)
    {
        findings.deny(
            FIELD,
            format_args!(
                "a redrive keeps its place under consumerName plus \"{REDRIVE_SUFFIX}\", which has {bytes} bytes, and \
                 the broker takes {MAX_BROKER_NAME_BYTES}: use a shorter consumerName"
            ),
        );
    }
}

/// Only the stream in the spec is counted, and redriven. Old pods write to the other until the release has reached them.
pub(crate) fn warn_of_letters_left_behind(
    was: &SuperStreamConsumerSpec,
    is: &SuperStreamConsumerSpec,
    findings: &mut Findings,
) {
    let left = was.dead_letter_stream().filter(|name| is.dead_letter_stream() != Some(name));
    if let Some(name) = left {
        findings.warn(
            FIELD,
            format_args!(
                "Weir will no longer tell of the letters in {}, where old pods write until the release ends: redrive them \
                 first, or name it again later",
                quote(name)
            ),
        );
    }
}
