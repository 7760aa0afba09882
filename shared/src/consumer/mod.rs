//! The SuperStreamConsumer resource.

mod availability;
pub(crate) mod bulk;
mod canary;
mod claims;
mod definition;
mod delivery;
mod merge;
mod overrides;
mod pod_rules;
mod progress;
mod restart_on;
mod rules;
mod scaling;
mod service;
mod spec;
mod status;
mod template;
mod template_rules;
mod update;
mod validated;

pub use availability::{Budget, Strategy, WaitForProgress};
pub use bulk::{ParsedSpec, parsed_blocks, read_spec};
pub use canary::{Canary, CanaryPods};
pub(crate) use definition::{definition, spec_shape};
pub use delivery::{DEAD_LETTER_REFERENCE, DeadLetter, Delivery, Key, MAX_AHEAD, Resources};
pub use progress::Progress;
pub use restart_on::{Source, SourceKind};
pub use scaling::{Assignment, Autoscaling, MAX_REPLICAS, ScaleTarget};
use serde_json::{Map, json};
pub use service::Port;
pub use spec::*;
pub use status::*;
pub use template::{ClaimTemplate, Digests, PodTemplate, Revisions, Template};
pub use validated::Consumer;

use crate::{
    defaults::{Defaulted, Defaults},
    draft::Draft,
    fault::{Fault, Findings},
    object::Subject,
    pod_spec::Place,
};

impl Consumer {
    pub fn parse(subject: Subject) -> Result<Self, Vec<Fault>> {
        let draft = draft(subject);
        let mut findings = Findings::default();
        let consumer = rules::read(subject, &draft.spec, &mut findings);
        let faults = draft.complete(findings).faults;
        consumer.filter(|_| faults.is_empty()).ok_or(faults)
    }
}

/// `suspend` alone, which must be honoured even when the rest of the spec is invalid.
pub fn is_suspended(subject: Subject) -> bool {
    subject.spec["suspend"] == true
}

fn draft(subject: Subject) -> Draft<SuperStreamConsumerSpec> {
    let mut draft = Draft::<SuperStreamConsumerSpec>::read(subject.spec, spec_shape());
    if let Some(specs) = &mut draft.spec.consumer_pod_spec {
        let of_keys = specs.per_routing_key.iter_mut().flatten();
        let of_keys = of_keys.map(|(key, spec)| (Place::PerRoutingKey(key.clone()), spec));
        for (place, spec) in specs.default.iter_mut().map(|spec| (Place::Default, spec)).chain(of_keys) {
            if let Some(bulky) = subject.bulky_pod_spec(&place) {
                *spec = bulky;
            }
        }
    }
    // A mistyped assignment is one fault. It should not make every field of the intended one another.
    if !draft.is_whole("spec.assignment")
        && (draft.spec.replicas.is_some() || draft.spec.autoscaling.is_some())
    {
        draft.spec.assignment = Some(AssignmentKind::Balanced);
    }
    draft
}

pub(crate) fn breaks_schema(subject: Subject) -> bool {
    if subject.spec["replicas"].is_null() && spec_shape().fits(subject.spec) {
        return false;
    }
    let draft = draft(subject);
    draft.is_misshapen() || scaling::replicas(&draft.spec).is_err()
}

pub(crate) fn defaults(new: Subject, old: Option<Subject>) -> Defaulted {
    let mut defaults = Defaults::new(new.spec);
    let mut findings = Findings::default();
    defaults.field("assignment", "PerPartition");
    let strategy = [
        ("type", json!("RollingRecreate")),
        ("maxUnavailable", json!(availability::DEFAULT_MAX_UNAVAILABLE)),
        ("progressDeadlineSeconds", json!(availability::DEFAULT_DEADLINE_SECONDS)),
    ];
    defaults.block("updateStrategy", Map::from_iter(strategy.map(|(name, value)| (name.to_owned(), value))));
    if new.spec["assignment"] == "Balanced" {
        let stored = old.and_then(|old| old.spec["replicas"].as_i64());
        scaling::default_replicas(new.spec, stored, &mut defaults, &mut findings);
    }
    Defaulted { patch: defaults.operations, findings }
}

/// The findings on `new`, and the faults that `old` already had.
pub(crate) fn judge(new: Subject, old: Option<Subject>) -> (Findings, Vec<Fault>) {
    let draft = self::draft(new);
    let mut findings = Findings::default();
    rules::read(new, &draft.spec, &mut findings);
    bulk::check_size(new, old, &mut findings);
    if let Some(old) = old {
        update::check(old, &self::draft(old), new, &draft.spec, &mut findings);
    }
    let findings = draft.complete(findings);
    let inherited = old.filter(|_| !findings.faults.is_empty()).and_then(|old| Consumer::parse(old).err());
    (findings, inherited.unwrap_or_default())
}
