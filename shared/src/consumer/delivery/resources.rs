//! What the sidecar requests, and what it is limited to.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use crate::{
    fault::{Findings, not_a_choice, quote, word},
    units::parse_quantity,
};

const FIELD: &str = "spec.delivery.resources";
/// Each resource with its request and its limit. A quota may demand all four.
const DEFAULTS: [(&str, &str, &str); 2] = [("cpu", "50m", "1"), ("memory", "32Mi", "256Mi")];
const MIN_MEMORY_LIMIT_MIB: u32 = 32;

type Quantities = BTreeMap<String, String>;

/// In the form that a container has them.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Resources {
    requests: Quantities,
    limits: Quantities,
}

impl Resources {
    /// What it has if none are written.
    pub fn standard() -> Self {
        Self::default().with_defaults()
    }

    pub(super) fn read(written: Option<&Value>, findings: &mut Findings) -> Self {
        let mut resources = Self::default();
        for (name, block) in fields(written) {
            match name.as_str() {
                "requests" => resources.requests = quantities(name, block, findings),
                "limits" => resources.limits = quantities(name, block, findings),
                _ => findings.deny(FIELD, not_a_choice(&quote(name), &["requests", "limits"])),
            }
        }
        resources.check(findings);
        resources.with_defaults()
    }

    fn check(&self, findings: &mut Findings) {
        for (name, request) in &self.requests {
            if let Some(limit) = self.limits.get(name).filter(|limit| is_above(request, limit)) {
                findings.deny(
                    format_args!("{FIELD}.requests.{}", word(name)),
                    format_args!(
                        "{} is above the limit, {}: lower it, or raise that",
                        word(request),
                        word(limit)
                    ),
                );
            }
        }
        let least = format!("{MIN_MEMORY_LIMIT_MIB}Mi");
        if let Some(limit) = self.limits.get("memory").filter(|limit| is_above(&least, limit)) {
            findings.deny(
                format_args!("{FIELD}.limits.memory"),
                format_args!(
                    "{} is too little for the sidecar to work in: write {least} or more",
                    word(limit)
                ),
            );
        }
    }

    /// A default gives way to what is written, so that no request ends up above its limit.
    fn with_defaults(mut self) -> Self {
        for (name, default_request, default_limit) in DEFAULTS {
            let request = match self.limits.get(name) {
                Some(limit) if is_above(default_request, limit) => limit,
                _ => default_request,
            };
            let request = self.requests.entry(name.to_owned()).or_insert_with(|| request.to_owned());
            let limit = if is_above(request, default_limit) { request } else { default_limit };
            self.limits.entry(name.to_owned()).or_insert_with(|| limit.to_owned());
        }
        self
    }
}

fn fields(block: Option<&Value>) -> impl Iterator<Item = (&String, &Value)> {
    block.and_then(Value::as_object).into_iter().flatten().filter(|(_, value)| !value.is_null())
}

fn quantities(list: &str, block: &Value, findings: &mut Findings) -> Quantities {
    if !block.is_object() {
        findings.deny(format_args!("{FIELD}.{list}"), "must be a block, such as {cpu: 100m, memory: 64Mi}");
    }
    let read = |(name, value): (&String, &Value)| {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let quantity = match parse_quantity(&text) {
            Some(0.0..) => Ok((name.clone(), text)),
            _ => Err(format!("{} is no quantity: write one such as 100m or 64Mi", quote(&text))),
        };
        findings.accept(format_args!("{FIELD}.{list}.{}", word(name)), quantity)
    };
    fields(Some(block)).filter_map(read).collect()
}

fn is_above(quantity: &str, other: &str) -> bool {
    parse_quantity(quantity).zip(parse_quantity(other)).is_some_and(|(quantity, other)| quantity > other)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_is_written_is_merged_over_the_defaults_and_never_contradicts_them() {
        let examples = [
            (json!({"limits": null}), ["50m", "32Mi", "1", "256Mi"]),
            (json!({"limits": {"memory": "1Gi"}, "requests": {"cpu": 0.5}}), ["0.5", "32Mi", "1", "1Gi"]),
            (json!({"requests": {"cpu": 2, "memory": "1Gi"}}), ["2", "1Gi", "2", "1Gi"]),
            (json!({"limits": {"cpu": "20m"}}), ["20m", "32Mi", "20m", "256Mi"]),
        ];
        for (written, expected) in examples {
            let mut findings = Findings::default();
            let Resources { requests, limits } = Resources::read(Some(&written), &mut findings);
            assert_eq!(Vec::from_iter(requests.values().chain(limits.values())), expected, "{written}");
            assert_eq!(findings, Findings::default());
        }
    }
}
