//! Whether the retention that the spec asks for is the one in force.

use weir_shared::{
    condition::{Verdict, Why},
    fault::{quote, word},
    management::{Error, Queue},
    reason::Reason,
    stream::{KeptRetention, Stream, SuperStreamStatus},
};

use super::{
    checkpoint,
    claim::Claim,
    inputs::{Context, Observed},
    policies::{self, MAX_AGE, MAX_LENGTH_BYTES, is_our_policy},
    tightening::{self, Limits},
    write::Write,
};

#[derive(Default)]
pub(super) struct Retention {
    pub writes: Vec<Write>,
    /// `RetentionApplied`, as things stand before the writes. Absent when there is nothing to apply.
    pub condition: Option<Verdict>,
    pub kept: Option<KeptRetention>,
}

/// Whether the policies are worth a call. One of Weir's may exist though it is in force nowhere, as another can
/// hide it.
pub(crate) fn needs_policies(stream: &Stream, status: &SuperStreamStatus, observed: &Observed) -> bool {
    let has_ours = |queue: &Queue| {
        queue.policy.as_ref().is_some_and(|policy| is_our_policy(&stream.topology.name, policy))
    };
    stream.retention.is_set()
        || checkpoint::may_have_policies(status)
        || observed.queues.values().any(has_ours)
}

/// Nothing, if what the consumers need must be read first.
pub(super) fn plan(cx: Context, claim: &Claim) -> Option<Retention> {
    let Context { stream, status, observed, attempts, .. } = cx;
    let blocked = |why| Retention {
        writes: Vec::new(),
        condition: Some(Verdict::no(why)),
        kept: status.kept_retention.clone(),
    };
    let found = match (&attempts.policy_error, &observed.policies) {
        (Some(error), _) | (_, Some(Err(error))) => return Some(blocked(explain(error))),
        (None, Some(Ok(found))) => found,
        (None, None) => return Some(Retention::default()),
    };
    let Limits { to_set, waiting } = tightening::review(cx, found)?;
    let kept = waiting.as_ref().map(|(_, limits)| KeptRetention::of(*limits));
    let waits = waiting.map(|(why, _)| why);
    let writes = policies::writes(&Stream { retention: to_set, ..stream.clone() }, found);
    if writes.is_empty() {
        let applied = || stream.retention.is_set().then(|| in_force(stream, observed));
        return Some(Retention { writes, condition: waits.map(Verdict::no).or_else(applied), kept });
    }
    // Without the claim, another resource might set other retention, and the shorter one deletes messages.
    Some(match claim {
        Claim::Refused(cause) => blocked(Why::new(Reason::Unauthorized, cause)),
        Claim::Deferred(adopter) => blocked(Why::new(
            Reason::PolicyPending,
            format!(
                "SuperStream {adopter} may have adopted the same super stream first, and has stored no claim yet: see its status.ownership, and let its user declare the claim"
            ),
        )),
        Claim::Needless | Claim::Held | Claim::ToStore(_) => {
            let why =
                waits.unwrap_or_else(|| Why::new(Reason::PolicyPending, "Weir is writing its policies"));
            Retention { writes, condition: Some(Verdict::no(why)), kept }
        }
    })
}

fn explain(error: &Error) -> Why {
    match error {
        Error::Unauthorized(_) => Why::new(
            Reason::Unauthorized,
            format!("the broker refuses to manage policies: {error}; give its user the policymaker tag"),
        ),
        _ => Why::new(
            Reason::PolicyFailed,
            format!("the broker did not take the policy: {error}; Weir keeps trying"),
        ),
    }
}

fn in_force(stream: &Stream, observed: &Observed) -> Verdict {
    let mut queues = stream.topology.partitions().filter_map(|name| observed.queues.get(&name));
    let unknown = observed.operator_policy_error.as_ref().map(|error| {
        let remedy = "let Weir read /api/operator-policies";
        Why::new(
            Reason::PolicyFailed,
            format!("Weir's policy is set, but an operator policy may lower it: {error}; {remedy}"),
        )
    });
    match queues.find_map(|queue| deviation(stream, queue)).or(unknown) {
        Some(why) => Verdict::no(why),
        None => Verdict::yes(Why::new(Reason::PolicyInForce, "Weir's policy is in force on every partition")),
    }
}

/// How this partition's retention differs from the spec's.
fn deviation(stream: &Stream, queue: &Queue) -> Option<Why> {
    let (partition, wanted) = (word(&queue.name), policies::definition(stream.retention));
    let pending =
        Why::new(Reason::PolicyPending, format!("the broker has yet to apply Weir's policy to {partition}"));
    let Some(policy) = &queue.policy else { return Some(pending) };
    if !is_our_policy(&stream.topology.name, policy) {
        let message = format!(
            "policy {} is in force on {partition}, and Weir does not displace it: set retention in that policy, or \
             narrow its pattern",
            quote(policy)
        );
        return Some(Why::new(Reason::OtherPolicy, message));
    }
    for (key, field) in [(MAX_LENGTH_BYTES, "maxLengthBytes"), (MAX_AGE, "maxAge")] {
        let (wanted, effective) = (wanted.get(key), queue.effective_policy_definition.get(key));
        if let Some(effective) = effective.filter(|effective| Some(*effective) != wanted) {
            let Some(operator_policy) = &queue.operator_policy else { return Some(pending) };
            let message = format!(
                "operator policy {} limits {partition} to {key} {effective}, so the broker drops messages sooner than \
                 the spec says: have its administrator raise that, or set retention.{field} no higher",
                quote(operator_policy)
            );
            return Some(Why::new(Reason::OperatorPolicy, message));
        }
        if let (None, Some(argument)) = (wanted, queue.arguments.get(&format!("x-{key}"))) {
            let message = format!(
                "{partition} was declared with x-{key} {argument}, which still applies: set retention.{field}, which \
                 overrides it"
            );
            return Some(Why::new(Reason::StreamArgument, message));
        }
    }
    None
}
