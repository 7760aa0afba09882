use serde_json::json;

use super::fixture::{Fixture, app, balanced, plain};
use crate::{
    consumer::{
        input::{Mutation, OwnedKind, Refusal},
        owned,
        writes::OwnedUpdate,
    },
    testing::{at, check, joined, with},
};

#[test]
fn owned_resources() {
    let updates = |fixture: Fixture| {
        let (owned, wake_up) = fixture.stage(|cx, _, observed| {
            owned::plan(cx.snapshot, observed.layout.slots.len(), cx.memory, cx.clock)
        });
        let update = |OwnedUpdate { kind, spec }: &OwnedUpdate| match (kind, spec) {
            (_, None) => format!("no {kind:?}"),
            (OwnedKind::Budget, Some(spec)) => format!("Budget of {}", spec["minAvailable"]),
            (OwnedKind::Autoscaler, Some(spec)) => format!("Autoscaler up to {}", spec["maxReplicas"]),
            (OwnedKind::Service, Some(spec)) => format!("Service on {}", spec["ports"][0]["port"]),
        };
        let refused = owned.refused.map(|why| format!("{:?}", why.reason));
        with(joined(owned.updates.iter().map(update).chain(refused).chain(owned.remarks)), wake_up)
    };
    let stored = |fixture: &mut Fixture| {
        let mut spec = fixture.plan().writes.owned.remove(0).spec.unwrap();
        spec["addedByTheServer"] = json!(true);
        fixture.snapshot.owned.insert(OwnedKind::Budget, spec);
    };
    let has_service =
        |fixture: &mut Fixture| drop(fixture.snapshot.owned.insert(OwnedKind::Service, json!({})));
    let taken =
        |fixture: &mut Fixture| fixture.memory.note_owned(OwnedKind::Budget, at(0), Some(Refusal::NameTaken));
    let mutated = |fixture: &mut Fixture| {
        let written = fixture.plan().writes.owned.remove(0).spec.unwrap();
        let mut stored = written.clone();
        stored["minAvailable"] = json!(0);
        fixture.snapshot.owned.insert(OwnedKind::Budget, stored.clone());
        fixture.memory.mutated.insert(OwnedKind::Budget, Mutation { written, stored });
    };
    let edited = |fixture: &mut Fixture| drop(fixture.snapshot.owned.insert(OwnedKind::Budget, json!({})));
    let on_cpu = json!({"assignment": "Balanced", "replicas": 2, "autoscaling": {"maxReplicas": 9}});
    check(
        updates,
        [
            ("the budget spares one pod", plain(""), "Budget of 2"),
            (
                "surplus pods count until they terminate",
                balanced(1, "new new new:terminating"),
                "Budget of 1",
            ),
            ("a right budget is left alone", plain("").and(stored), ""),
            (
                "a Service",
                app(json!({"service": {"ports": [{"port": 80}]}}), "").and(stored),
                "Service on 80",
            ),
            ("a Service that is no longer wanted", plain("").and(stored).and(has_service), "no Service"),
            ("an autoscaler stops at the partitions", app(on_cpu, "").and(stored), "Autoscaler up to 3"),
            (
                "what a policy makes of it is left, and told",
                plain("").and(mutated),
                "a mutating policy changes spec.minAvailable of PodDisruptionBudget app: to undo that, exempt it and then delete it",
            ),
            ("but a later edit is put right", plain("").and(mutated).and(edited), "Budget of 2"),
            ("a refusal is reported, and backed off", plain("").and(taken), "NameConflict; again in 1 s"),
            ("and then tried again", plain("").and(taken).later(1), "Budget of 2 NameConflict"),
        ],
    );
}
