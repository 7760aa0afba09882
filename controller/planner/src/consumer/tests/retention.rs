//! What a consumer needs its stream to keep.

use serde_json::json;
use weir_shared::units::Age;

use super::fixture::{Fixture, app, behind, plain};
use crate::{
    consumer::retention::Need,
    monitor::view::{Backlog, Measure, Origin},
    testing::{at, check},
};

#[test]
fn which_limits_could_drop_its_messages() {
    let threats = |(fixture, is_current): (Fixture, bool)| {
        let Some(need) = Need::of(&fixture.snapshot, is_current) else { return "it has no say".to_owned() };
        let by_age = |text: &str| need.is_threatened_by_age(Age::parse(&text.into()).unwrap(), at(0));
        let limits = [("80s", by_age("80s")), ("81s", by_age("81s")), ("size", need.is_threatened_by_size())];
        Vec::from_iter(limits.iter().filter(|(_, is_threat)| *is_threat).map(|(name, _)| *name)).join(" ")
    };
    let recent =
        Measure { backlog: Backlog::Waiting { first: 42, count: 5, written_at: at(-1) }, ..behind(0) };
    let unstored = Measure { origin: Origin::NotTheProgram, ..behind(5) };
    let running = |measure| plain("new new new").measured([measure; 3]);
    let tolerant = app(json!({"progress": {"tolerance": 5}}), "new new new");
    check(
        threats,
        [
            ("caught up", (running(behind(0)), true), ""),
            ("by figures from before the edit", (running(behind(0)), false), "80s 81s size"),
            ("keeping up", (running(recent), true), ""),
            ("behind by a minute", (running(behind(5)), true), "80s size"),
            ("within tolerance", (tolerant.measured([behind(5); 3]), true), ""),
            ("a partition has no pod", (plain("new - new").measured([recent; 3]), true), "size"),
            ("suspended", (app(json!({"suspend": true}), "new new new").measured([recent; 3]), true), "size"),
            ("unknown", (running(behind(0)).reported().blind(), true), "80s 81s size"),
            ("a poll has failed", (running(behind(0)).unconfirmed(&[1]), true), "80s 81s size"),
            ("a program that stores nothing", (running(unstored), true), "it has no say"),
            ("nor when it is unknown", (running(unstored).blind(), true), "it has no say"),
            ("one that has yet to run", (plain("").unstarted().measured([unstored; 3]), true), "80s size"),
            ("no progress", (app(json!({"progress": {"enabled": false}}), ""), true), "it has no say"),
        ],
    );
}
