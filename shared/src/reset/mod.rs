//! The OffsetReset resource.

mod definition;
mod rules;
mod spec;
mod status;
mod validated;

pub(crate) use definition::{definition, spec_shape};
use jiff::Timestamp;
pub use rules::{MAX_LIFE, MAX_SKIP, check_expiry};
pub use spec::*;
pub use status::*;
pub use validated::{Reset, Target};

use crate::{
    defaults::{Defaulted, Defaults},
    draft::Draft,
    fault::{Fault, Findings},
    object::Subject,
};

impl Reset {
    pub fn parse(subject: Subject) -> Result<Self, Vec<Fault>> {
        let (draft, mut findings) = (draft(subject), Findings::default());
        let reset = rules::read(&draft, &mut findings);
        let faults = draft.complete(findings).faults;
        reset.filter(|_| faults.is_empty()).ok_or(faults)
    }
}

fn draft(subject: Subject) -> Draft<OffsetResetSpec> {
    Draft::read(subject.spec, spec_shape())
}

/// The definition refuses a changed spec too, with no word of what has changed.
pub(crate) fn breaks_schema(new: Subject, old: Option<Subject>) -> bool {
    draft(new).is_misshapen() || old.is_some_and(|old| !changed_fields(old, new).is_empty())
}

/// Whether it is a dry run must be plain to whoever reads it later.
pub(crate) fn defaults(subject: Subject) -> Defaulted {
    let mut defaults = Defaults::new(subject.spec);
    defaults.field("dryRun", false);
    Defaulted { patch: defaults.operations, findings: Findings::default() }
}

/// The findings on `new`, and the faults that `old` already had.
pub(crate) fn judge(new: Subject, old: Option<Subject>, now: Timestamp) -> (Findings, Vec<Fault>) {
    let mut findings = Findings::default();
    if let Some(old) = old {
        for field in changed_fields(old, new) {
            findings.deny(
                format!("spec.{field}"),
                "cannot change, as a reset runs once: create a new OffsetReset",
            );
        }
        return (findings, Vec::new());
    }
    let draft = draft(new);
    rules::read(&draft, &mut findings);
    rules::check_time_left(&draft.spec, now, &mut findings);
    (draft.complete(findings), Vec::new())
}

fn changed_fields(old: Subject, new: Subject) -> Vec<&'static str> {
    let (old, new) = (draft(old).spec, draft(new).spec);
    let fields = [
        ("consumerReference", old.consumer_reference == new.consumer_reference),
        ("routingKeys", old.routing_keys == new.routing_keys),
        ("to", old.to == new.to),
        ("expectedFrom", old.expected_from == new.expected_from),
        ("dryRun", old.dry_run.unwrap_or(false) == new.dry_run.unwrap_or(false)),
        ("expiresAt", old.expires_at == new.expires_at),
    ];
    fields.into_iter().filter(|(_, is_same)| !is_same).map(|(field, _)| field).collect()
}
