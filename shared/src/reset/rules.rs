//! The rules for an OffsetReset.

use jiff::{SignedDuration, Timestamp};

use super::{
    spec::{OffsetResetSpec, Position, TargetSpec},
    validated::{Reset, Target},
};
use crate::{
    draft::Draft,
    fault::{Findings, quote},
    naming::{check_key_list, check_object_name},
    units::within,
};

/// Messages are counted chunk by chunk, at some milliseconds each, while the partition has no pod.
pub const MAX_SKIP: u32 = 10_000;
pub const MAX_LIFE: SignedDuration = SignedDuration::from_hours(24);
/// The time was worked out by another machine's clock.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(1);
const EXPIRY: &str = "spec.expiresAt";

/// The reset, which is only sound if `findings` gained no fault.
pub(super) fn read(draft: &Draft<OffsetResetSpec>, findings: &mut Findings) -> Option<Reset> {
    let spec = &draft.spec;
    let consumer = spec.consumer_reference.clone().unwrap_or_default().name;
    let consumer = consumer.ok_or_else(|| "is missing: name the SuperStreamConsumer".to_owned());
    let consumer = consumer.and_then(|name| check_object_name(&name).map(|()| name));
    let consumer = findings.accept("spec.consumerReference.name", consumer);
    let to = spec.to.clone().unwrap_or_default();
    check_keys(spec, &to, findings);
    let target = target(&to, findings);
    let expected_from = spec.expected_from.and_then(|it| findings.accept("spec.expectedFrom", offset(it)));

    let is_dry_run = spec.dry_run.unwrap_or(false);
    let expires_at = spec.expires_at.as_ref().and_then(|text| findings.accept(EXPIRY, time(text)));
    if spec.expires_at.is_none() && !is_dry_run && draft.is_whole("spec.dryRun") {
        let message = "is missing: give a time within the next 24 hours, so that neither a restored backup nor a \
                       manifest left in Git runs this reset again";
        findings.deny(EXPIRY, message);
    }
    let routing_keys = spec.routing_keys.clone();
    Some(Reset { consumer: consumer?, routing_keys, target: target?, expected_from, is_dry_run, expires_at })
}

fn check_keys(spec: &OffsetResetSpec, to: &TargetSpec, findings: &mut Findings) {
    const FIELD: &str = "spec.routingKeys";
    check_key_list(FIELD, spec.routing_keys.as_deref().unwrap_or_default(), findings);
    let needs_one = [
        ("to.offset", to.offset.is_some()),
        ("to.skip", to.skip.is_some()),
        ("expectedFrom", spec.expected_from.is_some()),
    ];
    match (needs_one.into_iter().find(|(_, is_set)| *is_set), spec.routing_keys.as_deref()) {
        (Some(_), Some([_])) => {}
        (Some((field, _)), _) => findings.deny(
            FIELD,
            format!("must list exactly one key with {field}, as each partition has offsets of its own"),
        ),
        // A template that rendered no key must not move every partition.
        (None, Some([])) => {
            findings.deny(FIELD, "is empty: list the keys, or leave the field out to move all partitions")
        }
        (None, _) => {}
    }
}

fn target(to: &TargetSpec, findings: &mut Findings) -> Option<Target> {
    let position = |position| if position == Position::First { Target::First } else { Target::End };
    let choices = [
        ("offset", to.offset.map(|it| offset(it).map(Target::Offset))),
        ("skip", to.skip.map(|it| within(it, 1..=MAX_SKIP).map(Target::Skip))),
        ("timestamp", to.timestamp.as_deref().map(|it| time(it).map(Target::Time))),
        ("position", to.position.map(|it| Ok(position(it)))),
    ];
    let given = Vec::from_iter(choices.into_iter().filter_map(|(field, target)| Some((field, target?))));
    match given.as_slice() {
        [(field, target)] => return findings.accept(format!("spec.to.{field}"), target.clone()),
        [] => findings.deny("spec.to", "names no message: set one of offset, skip, timestamp and position"),
        [(first, _), (second, _), ..] => {
            findings.deny("spec.to", format!("has both {first} and {second}: keep one"))
        }
    }
    None
}

fn offset(written: i64) -> Result<u64, String> {
    written.try_into().map_err(|_| format!("{written} is not an offset: write a number from 0"))
}

fn time(text: &str) -> Result<Timestamp, String> {
    let advice = "is not a time: write one with its zone, such as 2030-01-05T04:00:00Z";
    text.parse().map_err(|_| format!("{} {advice}", quote(text)))
}

/// The controller checks this too, for a reset that got in while the webhook was absent.
pub fn check_expiry(expires_at: Timestamp, created_at: Timestamp) -> Result<(), String> {
    if expires_at.duration_since(created_at) > MAX_LIFE + CLOCK_SKEW {
        return Err(format!("{expires_at} is more than 24 hours ahead: give an earlier time"));
    }
    Ok(())
}

/// One that has expired is admitted, or a manifest left in Git would fail every later sync.
pub(super) fn check_time_left(spec: &OffsetResetSpec, now: Timestamp, findings: &mut Findings) {
    let Some(expires_at) = spec.expires_at.as_deref().and_then(|text| time(text).ok()) else { return };
    findings.accept(EXPIRY, check_expiry(expires_at, now));
    if expires_at <= now {
        findings.warn(
            EXPIRY,
            format!("{expires_at} has passed, so this reset will fail as Expired, and store nothing"),
        );
    }
}
