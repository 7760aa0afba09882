//! Policies, and whether they are in force.

use std::collections::{BTreeMap, HashSet};

use fastrand::Rng;
use jiff::SignedDuration;
use serde_json::{Value, json};
use weir_shared::{
    management::{Detail, Error, Policy, Queue},
    object::ObjectKey,
};

use super::fixture::{Case, NOW, check, made_by, stream};
use crate::{
    consumer::retention::Need,
    stream::{operator_policies, policies, round::Round, status::Outcome, write::Write},
};

fn with_policies(case: Case, policies: Result<Vec<Policy>, Error>) -> Case {
    case.edit(|it| it.broker.policies = Some(policies))
}

#[test]
fn in_force() {
    let kept = || made_by("s").spec(json!({"retention": {"maxAge": "7d"}}));
    let writes = with_policies(kept(), Ok(Vec::new())).writes();
    let [Write::PutPolicy(ours)] = &writes[..] else { panic!("{writes:?}") };
    assert_eq!((ours.pattern.as_str(), &ours.definition["max-age"]), ("^s-(?:a|b)$", &json!("7D")));

    let apply = |queue: &mut Queue| {
        (queue.policy, queue.effective_policy_definition) = (Some(ours.name.clone()), ours.definition.clone())
    };
    let applied = || with_policies(kept(), Ok(vec![ours.clone()])).queue("s-a", apply).queue("s-b", apply);
    let limited = |queue: &mut Queue| {
        queue.operator_policy = Some("cap".into());
        queue.effective_policy_definition.insert("max-length-bytes".into(), json!(100_000));
    };
    let on_an_older_broker = |caps: &[(&str, i64, u64)]| {
        let cap = |&(pattern, priority, bytes): &(&str, i64, u64)| {
            let definition = json!({"max-length-bytes": bytes}).as_object().unwrap().clone();
            Policy { name: "cap".into(), pattern: pattern.into(), priority, definition, ..ours.clone() }
        };
        let untold = applied().queue("s-b", |it| it.effective_policy_definition.clear());
        untold.edit(|it| operator_policies::fill_in(&mut it.broker, caps.iter().map(cap).collect(), None))
    };
    let surplus = Policy { name: "old".to_owned(), ..ours.clone() };
    check([
        ("ours is in force", applied(), "Ready, PolicyInForce"),
        (
            "another's hides it",
            applied().queue("s-b", |it| it.policy = Some("theirs".into())),
            "Ready, OtherPolicy",
        ),
        (
            "the broker has yet to apply it",
            applied().queue("s-b", |it| it.policy = None),
            "Ready, PolicyPending",
        ),
        (
            "an operator policy drops more",
            applied().queue("s-b", limited),
            "Ready, OperatorPolicy: \"cap\" limits s-b to max-length-bytes 100000",
        ),
        (
            "the highest of those that match",
            on_an_older_broker(&[(r"^(?!amq\.)", 1, 5), (".", 0, 6), ("x", 2, 7)]),
            "Ready, OperatorPolicy: bytes 5",
        ),
        (
            "they cannot be read",
            applied().edit(|it| it.broker.operator_policy_error = Some(Error::NotFound)),
            "Ready, PolicyFailed: may lower it",
        ),
        ("none matches", on_an_older_broker(&[("^other", 0, 5)]), "Ready, PolicyInForce"),
        (
            "one that changes nothing",
            applied().queue("s-b", |it| it.operator_policy = Some("cap".into())),
            "Ready, PolicyInForce",
        ),
        (
            "an argument drops more",
            applied().queue("s-b", |it| drop(it.arguments.insert("x-max-length-bytes".into(), json!(5)))),
            "Ready, StreamArgument: set retention.maxLengthBytes",
        ),
        (
            "the user may not",
            with_policies(kept(), Err(Error::Unauthorized(Detail::default()))),
            "Ready, Unauthorized",
        ),
        ("retention was removed", with_policies(made_by("s"), Ok(vec![surplus])), "delete policy old"),
    ]);
}

#[test]
fn a_tighter_limit_waits_while_it_could_drop_unhandled_messages() {
    let limits = |age: &str, size: &str| json!({"retention": {"maxAge": age, "maxLengthBytes": size}});
    let outcome = |(fields, need, may_drop): (Value, Need, Option<&'static str>)| {
        let before = with_policies(made_by("s").spec(limits("7d", "20Gi")), Ok(Vec::new())).writes();
        let [Write::PutPolicy(policy)] = &before[..] else { panic!("{before:?}") };
        let case = with_policies(made_by("s").spec(fields), Ok(vec![policy.clone()])).edit(|it| {
            (it.broker.needs, it.may_drop) = (Some(vec![(ObjectKey::new("ns", "app"), need)]), may_drop);
        });
        let (policy, confirmation) = match case.round() {
            Round::SetRetention(writes, confirmation) => match &writes[..] {
                [Write::PutPolicy(policy)] => (policy.clone(), confirmation),
                _ => panic!("{writes:?}"),
            },
            Round::Report(Outcome::Ready(confirmation)) => (policy.clone(), confirmation),
            round => panic!("{round:?}"),
        };
        let (definition, why) = (policy.definition, confirmation.retention.unwrap().why);
        let gibibytes = definition["max-length-bytes"].as_u64().unwrap() >> 30;
        (format!("{} {gibibytes}Gi {:?}", definition["max-age"].as_str().unwrap(), why.reason), why.message)
    };
    let waiting = |seconds, has_backlog| Need::Known {
        oldest: Some(NOW - SignedDuration::from_secs(seconds)),
        has_backlog,
    };
    for (name, input, expected) in [
        ("nobody is behind", (limits("1h", "1Gi"), waiting(1, false), None), "1h 1Gi PolicyPending"),
        ("a backlog", (limits("7d", "1Gi"), waiting(1, true), None), "7D 20Gi WouldDropUnhandled"),
        (
            "each limit by itself",
            (limits("1h", "1Gi"), waiting(2699, true), None),
            "1h 20Gi WouldDropUnhandled",
        ),
        (
            "three quarters of the age",
            (limits("1h", "1Gi"), waiting(2700, true), None),
            "7D 20Gi WouldDropUnhandled",
        ),
        ("a looser one at once", (limits("9d", "1Gi"), Need::Unknown, None), "9D 20Gi WouldDropUnhandled"),
        ("yet to be measured", (limits("1h", "1Gi"), Need::Unmeasured, None), "7D 20Gi PolicyPending"),
        ("the annotation", (limits("1h", "1Gi"), Need::Unknown, Some("60m, 1024Mi")), "1h 1Gi PolicyPending"),
        (
            "only for its values",
            (limits("1h", "1Gi"), Need::Unknown, Some("2h,1Gi")),
            "7D 1Gi WouldDropUnhandled",
        ),
    ] {
        assert_eq!(outcome(input).0, expected, "{name}");
    }
    let told = outcome((limits("7d", "1Gi"), waiting(1, true), None)).1;
    assert!(told.contains("of ns/app") && told.ends_with("weir.dev/drop-unhandled=1073741824"), "{told}");

    let first = |need| {
        let case = with_policies(made_by("s").spec(limits("7d", "20Gi")), Ok(Vec::new()));
        case.edit(|it| it.broker.needs = need)
    };
    check([
        ("a first limit", first(None), "ask for Needs"),
        (
            "waits too",
            first(Some(vec![(ObjectKey::new("ns", "app"), Need::Unknown)])),
            "Ready, WouldDropUnhandled: unknown",
        ),
    ]);
}

/// The policies as version 1 of the formats has them: the same names, with patterns of up to 16,000 bytes.
fn long_policies(like: &Policy, keys: &[String]) -> BTreeMap<String, Policy> {
    let mut groups: Vec<String> = Vec::new();
    for key in keys {
        match groups.last_mut().filter(|group| group.len() + key.len() < 16_000) {
            Some(group) => *group += &format!("|{key}"),
            None => groups.push(key.clone()),
        }
    }
    let policy = |(index, keys)| {
        let name = format!("{}{index}", like.name.trim_end_matches(char::is_numeric));
        (name.clone(), Policy { name, pattern: format!("^s-(?:{keys})$"), ..like.clone() })
    };
    groups.into_iter().enumerate().map(policy).collect()
}

#[test]
fn long_patterns_become_short_ones_with_no_partition_uncovered() {
    for seed in 0..20 {
        let rng = &mut Rng::with_seed(seed);
        let (count, longest) = (rng.usize(1..=1000), rng.usize(1..229));
        let keys: Vec<String> =
            (0..count).map(|index| format!("{index}{}", "k".repeat(rng.usize(..longest)))).collect();
        let stream = stream(json!({"routingKeys": keys, "retention": {"maxAge": "7d"}}), &Default::default());
        let Write::PutPolicy(like) = policies::writes(&stream, &[]).remove(0) else { panic!("no policy") };
        let mut held = long_policies(&like, &keys);
        for write in policies::writes(&stream, &Vec::from_iter(held.values().cloned())) {
            let Write::PutPolicy(policy) = write else { panic!("seed {seed}: {write}") };
            held.insert(policy.name.clone(), policy);
            let covered: HashSet<&str> =
                held.values().flat_map(|it| it.pattern[6..it.pattern.len() - 2].split('|')).collect();
            assert_eq!(covered.len(), count, "seed {seed}");
        }
        assert!(held.values().all(|policy| policy.pattern.len() <= 1024), "seed {seed}");
        assert_eq!(policies::writes(&stream, &Vec::from_iter(held.into_values())), []);
    }
}

#[test]
fn the_longest_names_fit_a_pattern_when_every_character_is_escaped() {
    for name_bytes in [1, 127, 231] {
        let keys = ["(", ")", "|"].map(|key| key.repeat(232 - name_bytes));
        let fields =
            json!({"name": "*".repeat(name_bytes), "routingKeys": keys, "retention": {"maxAge": "7d"}});
        let writes = policies::writes(&stream(fields, &Default::default()), &[]);
        assert!(
            !writes.is_empty()
                && writes
                    .iter()
                    .all(|it| matches!(it, Write::PutPolicy(policy) if policy.pattern.len() <= 1024))
        );
    }
}
