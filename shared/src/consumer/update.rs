//! The rules for a change to a SuperStreamConsumer.

use super::{rules, spec::SuperStreamConsumerSpec};
use crate::{
    draft::Draft,
    fault::{Findings, quote},
    object::Subject,
};

/// Compares the immutable fields by meaning. One that was stored invalid is free to be repaired.
pub(super) fn check(
    old: Subject,
    stored: &Draft<SuperStreamConsumerSpec>,
    new: Subject,
    spec: &SuperStreamConsumerSpec,
    findings: &mut Findings,
) {
    let unheard = &mut Findings::default();
    let mut forbid = |field: &str, was: Option<String>, is: Option<String>, way_out: &str| {
        if let Some((was, is)) = was.zip(is).filter(|(was, is)| was != is && stored.is_whole(field)) {
            findings.deny(field, format!("cannot change from {} to {}: {way_out}", quote(&was), quote(&is)));
        }
    };
    forbid(
        rules::REFERENCE,
        rules::stream(old, &stored.spec, unheard).map(|stream| stream.to_string()),
        rules::stream(new, spec, unheard).map(|stream| stream.to_string()),
        "its offsets belong to the first; create a new SuperStreamConsumer for that stream",
    );
    forbid(
        "spec.assignment",
        Some(format!("{:?}", stored.spec.assignment.unwrap_or_default())),
        Some(format!("{:?}", spec.assignment.unwrap_or_default())),
        "old and new pods would read side by side; delete this consumer, then create it anew with the same consumerName",
    );
    forbid(
        "spec.consumerName",
        rules::consumer_name(old, &stored.spec, unheard),
        rules::consumer_name(new, spec, unheard),
        "the stored offsets would be lost; create a new SuperStreamConsumer with that name",
    );
}
