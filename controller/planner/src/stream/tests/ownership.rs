//! Adoption, claims, and what contradicts a spec.

use jiff::Timestamp;
use serde_json::json;
use weir_shared::{
    management::{Detail, Error},
    object::ObjectKey,
};

use super::fixture::{Case, check, declared_by_spring, made_by, stream};
use crate::stream::{
    adoption, claim,
    inputs::{MarkOwner, UnclaimedAdopter},
    write::Write,
};

const CLAIM: &str = "declare the claim s-weir-claim-0";

fn keeps(name: &str) -> MarkOwner {
    MarkOwner::Keeps(stream(json!({"name": name}), &Default::default()).topology)
}

fn with_owner(case: Case, owner: MarkOwner) -> Case {
    case.edit(|it| drop(it.others.named.insert(ObjectKey::new("ns", "other"), owner)))
}

#[test]
fn marks() {
    let theirs = |owner| with_owner(made_by("other").adopting(), owner);
    check([
        ("another's parts need adopt", made_by("other"), "AlreadyExists"),
        ("so do Spring's", declared_by_spring(&["a", "b"]), "AlreadyExists"),
        ("their maker is gone", theirs(MarkOwner::Gone), CLAIM),
        ("their maker lives", theirs(keeps("s")), "Conflict: belongs to SuperStream ns/other"),
        ("their maker cannot be read", theirs(MarkOwner::Unknown), "Conflict"),
        ("their maker's name is now another stream's", theirs(keeps("t")), CLAIM),
        ("one's own parts need no claim", made_by("s").adopting(), "Ready"),
    ]);
}

#[test]
fn claims() {
    let unclaimed = || declared_by_spring(&["a", "b"]).adopting();
    let then_claimed = |case: Case, owner| {
        with_owner(case.edit(|it| it.broker.claims.push(Some(ObjectKey::new("ns", "other")))), owner)
    };
    let refused =
        |case: Case| case.edit(|it| it.attempts.claim_refusal = Some(Error::Unauthorized(Detail::default())));
    let with_retention = |case: Case| {
        case.spec(json!({"adopt": true, "retention": {"maxAge": "1h"}}))
            .edit(|it| it.broker.policies = Some(Ok(Vec::new())))
    };
    check([
        ("the claim comes before any other write", with_retention(unclaimed().without_stream("s-1")), CLAIM),
        ("it is held", unclaimed().after_rounds(1), "Ready"),
        ("another holds it", then_claimed(unclaimed(), keeps("s")), "Conflict"),
        (
            "its holder is gone",
            then_claimed(unclaimed(), MarkOwner::Gone),
            "declare the claim s-weir-claim-1",
        ),
        (
            "it was taken from a living resource",
            then_claimed(unclaimed().after_rounds(1).confirmed(), MarkOwner::Gone),
            "Conflict: delete exchange s-weir-claim-1",
        ),
        ("the user may not store it", refused(unclaimed()), "Ready"),
        (
            "retention then stays as it is",
            with_retention(refused(unclaimed())),
            "Ready, Unauthorized: configure permission",
        ),
    ]);

    let behind = |case: Case, name: &str, second, is_ready| {
        let adopter = UnclaimedAdopter {
            created_at: Timestamp::from_second(second).ok(),
            key: ObjectKey::new("ns", name),
            is_ready,
            is_refused: name == "refused",
        };
        case.edit(|it| it.others.unclaimed_adopters.push(adopter))
    };
    let adopter = || {
        let before_claims = unclaimed()
            .after_rounds(1)
            .confirmed()
            .edit(|it| (it.broker.claims, it.status.ownership) = Default::default());
        assert!(claim::is_unclaimed_adopter(&before_claims.status));
        behind(before_claims, "s", 5, true)
    };
    check([
        ("an adoption from before claims", adopter(), CLAIM),
        ("a new adopter waits for it", behind(unclaimed(), "x", 9, false), "Conflict: ns/x adopted"),
        (
            "one that may not claim is never overtaken",
            with_retention(behind(unclaimed(), "refused", 9, true)),
            "Ready, PolicyPending: ns/refused",
        ),
        ("of two, the older goes first", behind(adopter(), "x", 9, true), CLAIM),
        (
            "the younger sets no retention meanwhile",
            with_retention(behind(adopter(), "x", 1, true)),
            "Ready, PolicyPending: ns/x",
        ),
        ("an older one whose broker is down holds up no other", behind(adopter(), "x", 1, false), CLAIM),
    ]);
}

#[test]
fn a_claim_outranks_the_marks_of_a_maker_that_comes_back() {
    let adopted = made_by("other").adopting().after_rounds(1);
    assert!(adoption::named(&adopted.me, &adopted.broker).is_empty());
    assert_eq!(adoption::named(&ObjectKey::new("ns", "other"), &adopted.broker), [adopted.me].into());
}

#[test]
fn a_claims_name_fits_the_broker() {
    let [one, other] =
        ["a", "b"].map(|end| claim::name(&format!("x{}{end}", "é".repeat(125)), claim::MAX_CLAIMS));
    assert!(one.len() <= 255 && one != other, "{one}");
}

#[test]
fn each_conflict_has_advice_that_keeps_the_messages() {
    let spring = |keys| declared_by_spring(keys).adopting();
    let custom = || {
        let declared = Write::DeclareStream { name: "first".into(), arguments: json!({}) };
        spring(&[]).with(declared)
    };
    let unordered = Write::Bind { stream: "first".into(), key: "a".into(), arguments: json!({}) };
    let stray = Write::DeclareStream { name: "audit".into(), arguments: json!({}) };
    check([
        (
            "keys in another order",
            made_by("s").spec(json!({"routingKeys": ["b", "a"]})),
            "Conflict: partitionNaming: Key and the broker's routingKeys: [a, b]",
        ),
        (
            "Spring's layout under other keys",
            spring(&["north", "south"]),
            "Conflict: partitionNaming: Index and the broker's routingKeys: [north, south]",
        ),
        (
            "Spring's layout under Key",
            spring(&["a", "b"]).spec(json!({"partitionNaming": "Key"})),
            "Conflict: partitionNaming: Index",
        ),
        ("the application has grown it", spring(&["a", "b", "c"]), "Conflict: add the keys [c]"),
        ("partitions with other names", custom().bound("first", "a", json!(0)), "Conflict: Weir adopts only"),
        ("a binding with no order", custom().with(unordered), "Conflict: if it leads to a partition"),
        (
            "a stray binding",
            made_by("s").confirmed().with(stray).bound("audit", "a", json!(0)),
            "Conflict: remove that binding",
        ),
        (
            "two bindings from before Weir",
            spring(&["a", "b"]).bound("s-0", "a", json!("0")),
            "Conflict: is bound twice",
        ),
    ]);
}
