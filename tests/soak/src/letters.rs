//! Dead letters: the fault that makes them, and reading them at the end.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::{
    consumer::{Consumer, Habit},
    stage::Stage,
    verdict::Letters,
};
use weir_lab::{
    api::text,
    command::{Run, kubectl},
    messages,
    wait::eventually,
};

/// The handlers reject two customers' messages, twice. The redrive comes in between, so some letters wait at the end.
pub(crate) async fn reject(stage: &Stage, consumer: &Consumer) -> Result<()> {
    reject_some(consumer).await?;
    let redrive = ["weir", "redrive", &consumer.name(), "--namespace", stage.t.namespace()];
    eventually("a whole redrive", async || kubectl(redrive).run().await).await?;
    reject_some(consumer).await
}

async fn reject_some(consumer: &Consumer) -> Result<()> {
    let goal = consumer.log.rejections()?.len() + 3;
    let rejected = eventually("rejections", async || {
        ensure!(consumer.log.rejections()?.len() >= goal, "there are too few");
        Ok(())
    });
    consumer.with_habit(Habit::Reject, "07", rejected).await
}

/// Call it last of all, as it adds a message to the stream of letters.
pub(crate) async fn gather(stage: &Stage, consumer: &Consumer) -> Result<Letters> {
    if !consumer.role.has_delivery() {
        return Ok(Letters::default());
    }
    let (name, namespace) = (consumer.name(), stage.t.namespace());
    let peek =
        ["weir", "peek", &name, "--namespace", namespace, "--dead-letters", "--count=1000", "--output=json"];
    let waiting: Vec<Value> = serde_json::from_str(&kubectl(peek).run().await?)?;
    let written = messages::read_to_end(&stage.t.broker, &format!("{}-0", consumer.role.letters())).await?;
    Ok(Letters {
        asked_for: numbers(consumer.log.rejections()?.iter().map(|line| &*line.body))?,
        written: numbers(written.iter().map(String::as_str))?,
        waiting: numbers(waiting.iter().map(|letter| text(letter, "/body")))?,
    })
}

fn numbers<'a>(bodies: impl Iterator<Item = &'a str>) -> Result<BTreeSet<u64>> {
    Ok(bodies.map(str::parse).collect::<Result<_, _>>()?)
}
