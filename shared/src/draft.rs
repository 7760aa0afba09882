//! The first step of parsing: as much of a spec as has the right shape.

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    fault::{Fault, Findings, is_within},
    shape::{Mismatches, Shape},
};

/// A spec without its misshapen values, so that the rules can still find the faults in the rest.
pub(crate) struct Draft<T> {
    pub spec: T,
    mismatches: Mismatches,
}

impl<T: DeserializeOwned + Default> Draft<T> {
    pub(crate) fn read(spec: &Value, shape: &Shape) -> Self {
        let (spec, mut mismatches) = shape.conformed(spec, "spec");
        let spec = Option::<T>::deserialize(&*spec).map_err(|error| error.to_string());
        Self { spec: mismatches.findings.accept("spec", spec).flatten().unwrap_or_default(), mismatches }
    }
}

impl<T> Draft<T> {
    /// Whether nothing was removed at, above or inside `field`.
    pub(crate) fn is_whole(&self, field: &str) -> bool {
        !self.mismatches.removed.iter().any(|gone| is_within(field, gone) || is_within(gone, field))
    }

    pub(crate) fn is_misshapen(&self) -> bool {
        !self.mismatches.findings.faults.is_empty()
    }

    /// The faults of shape, followed by those of `rules` that are not just an echo of a removed value.
    pub(crate) fn complete(&self, rules: Findings) -> Findings {
        let mut faults = self.mismatches.findings.faults.clone();
        let stands = |fault: &Fault| self.is_whole(&fault.field);
        faults.extend(rules.faults.into_iter().filter(stands));
        Findings { faults, warnings: rules.warnings.into_iter().filter(stands).collect() }
    }
}
