//! A SuperStreamConsumer as the controller goes by it.

use std::collections::{BTreeSet, HashSet};

use super::{
    availability::{Budget, Strategy, WaitForProgress},
    canary::{self, Canary, CanaryPods},
    overrides,
    progress::Progress,
    restart_on::Source,
    scaling::Assignment,
    service::Port,
    spec::StartFrom,
    template::Template,
    template_rules::PER_ROUTING_KEY,
};
use crate::{
    fault::{Fault, some_of, word},
    object::ObjectKey,
};

pub(super) const SUSPENDED_KEYS: &str = "spec.suspendedRoutingKeys";

/// A SuperStreamConsumer whose spec passed every rule, with its defaults resolved.
#[derive(Clone, Debug, PartialEq)]
pub struct Consumer {
    pub stream: ObjectKey,
    /// The name that offsets are stored under.
    pub consumer_name: String,
    pub suspend: bool,
    pub suspended_routing_keys: BTreeSet<String>,
    /// Absent for the default, which is First and never waits for long.
    pub start_from: Option<StartFrom>,
    pub assignment: Assignment,
    pub template: Template,
    pub restart_on: BTreeSet<Source>,
    pub strategy: Strategy,
    /// Absent under OnDelete.
    pub canary: Option<Canary>,
    pub budget: Option<Budget>,
    pub service: Option<Vec<Port>>,
    /// Absent if it is turned off.
    pub progress: Option<Progress>,
}

impl Consumer {
    /// Whether its newest spec has the sidecar read the stream.
    pub fn has_delivery(&self) -> bool {
        self.template.delivery.is_some()
    }

    /// The SuperStream that its newest spec writes dead letters to.
    pub fn dead_letter_stream(&self) -> Option<&str> {
        self.template.dead_letter_stream()
    }

    /// Whether it has one of the fields that guard a release. No suspension and no scaling may then get round them.
    pub fn is_guarded(&self) -> bool {
        let Strategy { wait_for_progress, is_paused, rolls_back, .. } = self.strategy;
        wait_for_progress == WaitForProgress::Always || is_paused || rolls_back || self.canary.is_some()
    }

    /// Each field that names a routing key which is not among `keys`.
    pub fn unmatched_keys(&self, keys: &[String]) -> Vec<Fault> {
        let known: HashSet<&String> = keys.iter().collect();
        let of_canary = match &self.canary {
            Some(Canary { pods: CanaryPods::Keys(keys), .. }) => keys.iter().collect(),
            _ => Vec::new(),
        };
        let lists: [(&str, Vec<&String>); 4] = [
            (SUSPENDED_KEYS, self.suspended_routing_keys.iter().collect()),
            (PER_ROUTING_KEY, self.template.per_routing_key.keys().collect()),
            (overrides::FIELD, self.template.overridden.keys().collect()),
            (canary::KEYS, of_canary),
        ];
        let fault = |(field, named): (&str, Vec<&String>)| {
            let names = some_of(named.into_iter().filter(|key| !known.contains(key)).map(|key| word(key)));
            let message = format!("{names} matches no partition: check its spelling");
            (!names.is_empty()).then(|| Fault { field: field.to_owned(), message })
        };
        lists.into_iter().filter_map(fault).collect()
    }
}
