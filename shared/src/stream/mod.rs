//! The SuperStream resource.

mod barrier;
mod definition;
mod growth;
mod retention;
mod rules;
mod spec;
mod status;
mod topology;
mod update;
mod validated;

pub use barrier::{AutoGrowth, Barrier};
pub(crate) use definition::{definition, spec_shape};
pub use retention::Retention;
pub use rules::MAX_PARTITIONS;
pub use spec::*;
pub use status::*;
pub use topology::{PartitionNaming, Topology};
pub use validated::{BrokerReference, Stream};

use crate::{
    defaults::{Defaulted, Defaults},
    draft::Draft,
    fault::{Fault, Findings},
    object::Subject,
};

impl Stream {
    /// Applies every rule. What the status says the broker has confirmed counts as the previous version,
    /// so an edit that got past the webhook still cannot move a partition.
    pub fn parse(subject: Subject) -> Result<Self, Vec<Fault>> {
        let draft = draft(subject);
        let mut findings = Findings::default();
        let parts = rules::read(subject, &draft, &mut findings);
        update::check_topology(&update::Baseline::confirmed(subject), &parts, &draft, &mut findings);
        let faults = draft.complete(findings).faults;
        parts.into_stream(&draft.spec).filter(|_| faults.is_empty()).ok_or(faults)
    }
}

/// The one rule that reads an annotation: the new object's `weir.dev/producers-restarted`.
pub fn check_producers_restarted(new: Subject, old: Subject, value: &str, findings: &mut Findings) {
    if let (Ok(old), Ok(new)) = (Stream::parse(old), Stream::parse(new)) {
        growth::check_word(&old, &new, value, findings);
    }
}

/// The deletion policy alone, which must be honoured even when the rest of the spec is invalid.
pub fn deletion_policy(subject: Subject) -> DeletionPolicy {
    draft(subject).spec.deletion_policy.unwrap_or_default()
}

fn draft(subject: Subject) -> Draft<SuperStreamSpec> {
    Draft::read(subject.spec, spec_shape())
}

pub(crate) fn breaks_schema(subject: Subject) -> bool {
    draft(subject).is_misshapen()
}

pub(crate) fn defaults(subject: Subject) -> Defaulted {
    let mut defaults = Defaults::new(subject.spec);
    if let Some(name) = subject.name {
        defaults.field("name", name);
    }
    defaults.field("vhost", rules::DEFAULT_VHOST);
    defaults.field("deletionPolicy", "retain");
    Defaulted { patch: defaults.operations, findings: Findings::default() }
}

/// The findings on `new`, and the faults that `old` already had.
pub(crate) fn judge(new: Subject, old: Option<Subject>) -> (Findings, Vec<Fault>) {
    // A file that is checked against a cluster has no status of its own.
    let new = Subject { status: old.map_or(new.status, |old| old.status), ..new };
    let draft = self::draft(new);
    let mut findings = Findings::default();
    let parts = rules::read(new, &draft, &mut findings);
    let mut inherited = Vec::new();
    let previous = old.map(|old| {
        inherited = Stream::parse(old).err().unwrap_or_default();
        let draft = self::draft(old);
        let parts = rules::read(old, &draft, &mut Findings::default());
        update::Baseline::stored(old, parts, &draft.spec)
    });
    if let Some(previous) = &previous {
        update::check(previous, &parts, &draft, &mut findings);
    }
    update::warn_of_adoption(previous.as_ref(), &parts, &draft.spec, &mut findings);
    (draft.complete(findings), inherited)
}
