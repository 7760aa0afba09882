//! The SuperStreamConsumer resource.

mod availability;
mod pod_spec;
mod rules;
mod scaling;
mod service;
mod spec;
mod status;
mod template;
mod update;

pub use availability::{Budget, Strategy};
pub use scaling::{Assignment, Autoscaling, MOST_REPLICAS, ScaleTarget};
use serde_json::{Map, json};
pub use service::Port;
pub use spec::*;
pub use status::*;
pub use template::{PodTemplate, Revisions, Template};

use crate::{
    admission::{Defaulted, Kind},
    crd::spec_shape,
    defaults::Defaults,
    draft::Draft,
    fault::{Fault, Findings},
    object::{Address, Subject},
};

/// A SuperStreamConsumer whose spec passed every rule, with its defaults resolved.
#[derive(Clone, Debug, PartialEq)]
pub struct Consumer {
    pub stream: Address,
    /// The name that offsets are stored under.
    pub consumer_name: String,
    pub suspend: bool,
    pub assignment: Assignment,
    pub template: Template,
    pub strategy: Strategy,
    pub budget: Option<Budget>,
    pub service: Option<Vec<Port>>,
}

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
    let mut draft =
        Draft::<SuperStreamConsumerSpec>::read(subject.spec, spec_shape(Kind::SuperStreamConsumer));
    // A mistyped assignment is one fault. It should not make every field of the intended one another.
    if !draft.is_whole("spec.assignment")
        && (draft.spec.replicas.is_some() || draft.spec.autoscaling.is_some())
    {
        draft.spec.assignment = Some(AssignmentKind::Balanced);
    }
    draft
}

pub(crate) fn breaks_schema(subject: Subject) -> bool {
    if subject.spec["replicas"].is_null() && spec_shape(Kind::SuperStreamConsumer).fits(subject.spec) {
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
    if let Some(old) = old {
        update::check(old, &self::draft(old), new, &draft.spec, &mut findings);
    }
    let findings = draft.complete(findings);
    let inherited = old.filter(|_| !findings.faults.is_empty()).and_then(|old| Consumer::parse(old).err());
    (findings, inherited.unwrap_or_default())
}
