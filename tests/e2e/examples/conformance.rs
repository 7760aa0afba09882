//! What every example must do, under both assignments. `cluster` has the part that needs three broker nodes.

use std::collections::BTreeSet;

use weir_lab::{
    consumed::{Consumed, Line},
    programs::Program,
};

use super::common::{BALANCED, CAUGHT_UP, PER_PARTITION, create_login, release_under_traffic, spec};
use crate::{
    offsets::common::{COMPLETE, eu_to, reset},
    support::prelude::*,
};

/// Declares a test for each program and assignment.
macro_rules! conformance {
    ($($(#[$mark:ident])* $test:ident: $program:ident, $assignment:ident;)*) => {
        cases! { Shared: [$($(#[$mark])* $test),*] }
        $(async fn $test(t: &Scene) -> Result<()> {
            conforms(t, Program::$program, $assignment).await
        })*
    };
}

conformance! {
    #[slow] #[java] java_balanced: Java, BALANCED;
    #[slow] #[java] java_per_partition: Java, PER_PARTITION;
    #[slow] #[go] go_balanced: Go, BALANCED;
    #[slow] #[go] go_per_partition: Go, PER_PARTITION;
    #[slow] #[python] python_balanced: Python, BALANCED;
    #[slow] #[python] python_per_partition: Python, PER_PARTITION;
    #[slow] #[node_handler] node_handler_balanced: NodeHandler, BALANCED;
    #[slow] #[node_handler] node_handler_per_partition: NodeHandler, PER_PARTITION;
    #[slow] #[python_handler] python_handler_balanced: PythonHandler, BALANCED;
    #[slow] #[python_handler] python_handler_per_partition: PythonHandler, PER_PARTITION;
    #[slow] #[rust] rust_balanced: Rust, BALANCED;
    #[slow] #[rust] rust_per_partition: Rust, PER_PARTITION;
}

/// Slow pods need over two minutes for it, so all that follows happens in the middle of it.
const BACKLOG: u64 = 3000;
/// This body goes to the partition `eu`, as that is also its key.
const POISON: &str = "eu";

async fn conforms(t: &Scene, program: Program, assignment: &str) -> Result<()> {
    let consumed = Consumed::follow(&t.lab, t.namespace(), "app");
    create_login(t, &t.lab.broker).await?;
    t.orders(json!({"routingKeys": ["eu", "us"]})).await?;
    messages::publish(&t.broker, "orders", 0..BACKLOG).await?;

    let mut slow = spec(program, assignment, &[("WORK_MILLISECONDS", "100")])?;
    slow["replicas"] = json!((assignment == BALANCED).then_some(1));
    t.api.create(CONSUMER, "app", json!({"spec": slow})).await?;
    have_printed(&consumed, |lines| distinct(lines, |line| &line.partition) == 2).await?;
    if assignment == BALANCED {
        // The first pod has hundreds of messages in its buffer as it becomes a standby.
        t.edit(CONSUMER, "app", json!({"replicas": 2})).await?;
        have_printed(&consumed, |lines| lines.iter().filter(|line| line.pod == "app-1").count() > 10).await?;
    }

    let fast = spec(program, assignment, &[("FAIL_ON", POISON)])?;
    let count = handled_once(&release_under_traffic(t, &consumed, BACKLOG, fast).await?)?;
    has_no_lag(t).await?;
    gets_past_a_poison_message(t, &consumed, count).await
}

async fn gets_past_a_poison_message(t: &Scene, consumed: &Consumed, count: u64) -> Result<()> {
    let on_eu =
        |lines: Vec<Line>| lines.iter().filter(|it| it.partition == "orders-eu").map(|it| it.offset).max();
    let last_handled = on_eu(consumed.lines()?);
    t.edit(CONSUMER, "app", json!({"progress": {"stuckAfterSeconds": 3}})).await?;
    messages::publish_by_key(&t.broker, "orders", [POISON.to_owned()].into_iter()).await?;
    messages::publish(&t.broker, "orders", count..count + 100).await?;
    // The other partition goes on.
    let is_stuck_alone = |it: &Value| {
        let rows = &it["status"]["partitions"];
        rows[0]["state"] == "Stuck" && rows[1]["state"] == "CaughtUp"
    };
    t.says(CONSUMER, "app", "Advancing=False/Stuck", "orders-eu").await?;
    let status = t.when(CONSUMER, "app", is_stuck_alone).await?["status"].take();
    assert_eq!(status["partitions"][0]["storedOffset"].as_u64(), last_handled);
    assert_eq!(on_eu(consumed.lines()?), last_handled);

    reset(t, "skip", merged(eu_to(json!({"skip": 1})), &json!({"expectedFrom": last_handled}))).await?;
    t.says(RESET, "skip", COMPLETE, "").await?;
    assert_eq!(handled_once(&consumed.all_of(count + 100).await?)?, count + 100);
    has_no_lag(t).await
}

async fn has_no_lag(t: &Scene) -> Result<()> {
    assert_eq!(t.says(CONSUMER, "app", CAUGHT_UP, "").await?["status"]["lag"], 0);
    Ok(())
}

/// Every stop and handover was a clean one. So a message that comes twice was handled by a standby, or not stored.
fn handled_once(lines: &[Line]) -> Result<u64> {
    let mut seen = BTreeSet::new();
    for line in lines {
        ensure!(
            seen.insert(&line.body),
            "it is handled twice: {:?}",
            Vec::from_iter(lines.iter().filter(|it| it.body == line.body))
        );
    }
    let mut last = std::collections::BTreeMap::new();
    for line in lines {
        ensure!(
            last.insert((line.run, &line.partition), line.offset) < Some(line.offset),
            "out of order: {line:?}"
        );
    }
    Ok(lines.len() as u64)
}

fn distinct(lines: &[Line], part: fn(&Line) -> &String) -> usize {
    BTreeSet::from_iter(lines.iter().map(part)).len()
}

async fn have_printed(consumed: &Consumed, is_enough: impl Fn(&[Line]) -> bool) -> Result<()> {
    eventually("the pods to handle messages", async || {
        let lines = consumed.lines()?;
        ensure!(is_enough(&lines), "the last is {:?}", lines.last());
        Ok(())
    })
    .await
}
