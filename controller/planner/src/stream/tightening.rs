//! A limit of retention that is first set, or tightened, waits while it could drop unhandled messages.

use serde_json::{Map, Value};
use weir_shared::{
    condition::{self, ConditionType::RetentionApplied, Why},
    fault::some_of,
    management::Policy,
    naming::DROP_UNHANDLED_ANNOTATION,
    object::ObjectKey,
    reason::Reason,
    stream::Retention,
    units::{Age, parse_size},
};

use super::{
    inputs::Context,
    policies::{MAX_AGE, MAX_LENGTH_BYTES},
};
use crate::consumer::retention::Need;

pub(super) struct Limits {
    /// For Weir's policies.
    pub to_set: Retention,
    /// Why those are not yet the spec's, with the limits that are in force meanwhile.
    pub waiting: Option<(Why, Retention)>,
}

/// Nothing, if what the consumers need must be read first. `found` has Weir's policies.
pub(super) fn review(cx: Context, found: &[Policy]) -> Option<Limits> {
    let Context { stream, observed, attempts, may_drop, now, .. } = cx;
    let wanted = stream.retention;
    let of_policies = loosest(found.iter().map(|policy| &policy.definition), "");
    let of_arguments = loosest(observed.queues.values().map(|queue| &queue.arguments), "x-");
    let in_force = Retention {
        max_age: of_policies.max_age.or(of_arguments.max_age),
        max_length_bytes: of_policies.max_length_bytes.or(of_arguments.max_length_bytes),
    };
    let allowed = || may_drop.into_iter().flat_map(|list| list.split(',')).map(|value| value.trim().into());
    let age = tighter(wanted.max_age, in_force.max_age)
        .filter(|age| !allowed().any(|it| Age::parse(&it) == Ok(*age)));
    let size = tighter(wanted.max_length_bytes, in_force.max_length_bytes)
        .filter(|size| !allowed().any(|it| parse_size(&it) == Ok(*size)));
    if attempts.has_made_all || (age, size) == (None, None) {
        return Some(Limits { to_set: wanted, waiting: None });
    }

    let needs = observed.needs.as_deref()?;
    let by_age = |need: Need| age.is_some_and(|age| need.is_threatened_by_age(age, now));
    let by_size = |need: Need| size.is_some() && need.is_threatened_by_size();
    let (mut to_set, mut kept, mut waiting) = (wanted, wanted, Vec::new());
    if needs.iter().any(|(_, need)| by_age(*need)) {
        (to_set.max_age, kept.max_age) = (of_policies.max_age, in_force.max_age);
        waiting.extend(age.map(|age| ("maxAge", age.to_string())));
    }
    if needs.iter().any(|(_, need)| by_size(*need)) {
        (to_set.max_length_bytes, kept.max_length_bytes) =
            (of_policies.max_length_bytes, in_force.max_length_bytes);
        waiting.extend(size.map(|size| ("maxLengthBytes", size.to_string())));
    }
    let threatened = Vec::from_iter(needs.iter().filter(|(_, need)| by_age(*need) || by_size(*need)));
    Some(Limits {
        to_set,
        waiting: (!waiting.is_empty()).then(|| (explain(cx, &waiting, &threatened), kept)),
    })
}

/// No limit is the loosest.
fn tighter<T: Ord + Copy>(wanted: Option<T>, in_force: Option<T>) -> Option<T> {
    wanted.filter(|wanted| in_force.is_none_or(|in_force| *wanted < in_force))
}

/// Of the limits in these tables, whose keys begin with `prefix`.
fn loosest<'t>(tables: impl Iterator<Item = &'t Map<String, Value>> + Clone, prefix: &str) -> Retention {
    let values = |key: &str| {
        let key = format!("{prefix}{key}");
        tables.clone().map(move |table| table.get(&key))
    };
    let ages = values(MAX_AGE).map(|value| Age::parse(&value?.as_str()?.into()).ok());
    let sizes = values(MAX_LENGTH_BYTES).map(|value| value?.as_u64());
    Retention {
        max_age: ages.collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().max()),
        max_length_bytes: sizes.collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().max()),
    }
}

/// `waiting` has each field with its value.
fn explain(cx: Context, waiting: &[(&str, String)], threatened: &[&(ObjectKey, Need)]) -> Why {
    let named = threatened.iter().filter_map(|(consumer, need)| match need {
        Need::Unmeasured => None,
        Need::Unknown => Some(format!("{consumer}, whose progress is unknown")),
        Need::Known { .. } => Some(consumer.to_string()),
    });
    let consumers = some_of(named);
    if consumers.is_empty() {
        // What an earlier leader found stands until this one has measured.
        let stored = condition::find(&cx.status.conditions, RetentionApplied);
        return match stored.filter(|it| Reason::of(it) == Some(Reason::WouldDropUnhandled)) {
            Some(stored) => Why::new(Reason::WouldDropUnhandled, &stored.message),
            None => {
                Why::new(Reason::PolicyPending, "Weir is measuring what the consumers have yet to handle")
            }
        };
    }
    let limits =
        Vec::from_iter(waiting.iter().map(|(field, value)| format!("{field} {value}"))).join(" and ");
    let values = Vec::from_iter(waiting.iter().map(|(_, value)| value.as_str())).join(",");
    let message = format!(
        "{limits} could drop unhandled messages of {consumers}, so the old limit stays. Let them catch up, correct the \
         limit, or allow the loss with the annotation {DROP_UNHANDLED_ANNOTATION}={values}"
    );
    Why::new(Reason::WouldDropUnhandled, message)
}
