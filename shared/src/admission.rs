//! What happens to an object at `kubectl apply`: first [`default`], then [`judge`].

use std::collections::HashSet;

use jiff::Timestamp;
use serde_json::Value;

use crate::{
    consumer,
    fault::{Fault, Findings},
    object::Subject,
    reset, stream,
};
pub use crate::{defaults::Defaulted, kind::Kind};

/// The defaults to store in `new`.
///
/// The API server checks the schema between the two webhooks, tersely and without our other faults. So an
/// object that the schema would refuse is denied here, with everything that is wrong with it.
pub fn default(kind: Kind, new: Subject, old: Option<Subject>) -> Defaulted {
    let (defaulted, breaks_schema) = match kind {
        Kind::SuperStream => (stream::defaults(new), stream::breaks_schema(new)),
        Kind::SuperStreamConsumer => (consumer::defaults(new, old), consumer::breaks_schema(new)),
        Kind::OffsetReset => (reset::defaults(new), reset::breaks_schema(new, old)),
    };
    if breaks_schema || new.spec.is_null() {
        let findings = judge(kind, new, old);
        if !findings.faults.is_empty() {
            return Defaulted { patch: Vec::new(), findings };
        }
    }
    defaulted
}

/// Everything to say about `new`. An update answers only for the faults it adds, so that an object that
/// was stored invalid can still be repaired, suspended or told to retain its data.
pub fn judge(kind: Kind, new: Subject, old: Option<Subject>) -> Findings {
    let (mut findings, inherited) = match kind {
        Kind::SuperStream => stream::judge(new, old),
        Kind::SuperStreamConsumer => consumer::judge(new, old),
        Kind::OffsetReset => reset::judge(new, old, Timestamp::now()),
    };
    let inherited: HashSet<Fault> = inherited.into_iter().collect();
    findings.faults.retain(|fault| !inherited.contains(fault));
    findings
}

/// The fields of `spec` that the schema does not have. The API server removes them before the webhook
/// sees the object, and kubectl reports them as errors.
pub fn unknown_fields(kind: Kind, spec: &Value) -> Vec<Fault> {
    let shape = match kind {
        Kind::SuperStream => stream::spec_shape(),
        Kind::SuperStreamConsumer => consumer::spec_shape(),
        Kind::OffsetReset => reset::spec_shape(),
    };
    shape.conformed(spec, "spec").1.findings.warnings
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The faults of an edit to a super stream of which the broker has confirmed two partitions.
    fn faults(old: (usize, &str), new: (usize, &str)) -> String {
        let status = json!({"name": "s", "vhost": "/", "routingKeys": ["0", "1"]});
        let spec = |(partitions, growth)| -> Value {
            json!({"partitions": partitions, "growth": growth, "rabbitmqClusterReference": {"name": "r"}})
        };
        let subject = |spec| Subject { status: &status, ..Subject::new("ns", Some("s"), spec) };
        let (old, new) = (spec(old), spec(new));
        let findings = judge(Kind::SuperStream, subject(&new), Some(subject(&old)));
        findings.faults.into_iter().map(|fault| fault.message).collect()
    }

    #[test]
    fn an_ordered_count_is_a_multiple_of_the_stored_and_of_the_confirmed_one() {
        assert!(faults((4, "Ordered"), (6, "Ordered")).starts_with("6 partitions is not a multiple of 4"));
        assert!(faults((3, "Unordered"), (3, "Ordered")).starts_with("3 partitions is not a multiple of 2"));
        assert_eq!(faults((3, "Unordered"), (6, "Ordered")), "");
        // An edit that got past the webhook can be reverted, or completed.
        assert_eq!(
            [faults((3, "Ordered"), (2, "Ordered")), faults((3, "Ordered"), (4, "Ordered"))],
            ["", ""]
        );
    }
}
