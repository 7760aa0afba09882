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
