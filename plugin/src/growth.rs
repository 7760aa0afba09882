//! `finish-growth`: says that the producers have restarted, and waits until Weir has recorded the barrier.

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use weir_shared::{
    condition::{
        self,
        ConditionType::{Ready, Reconciling, Stalled},
    },
    naming::PRODUCERS_RESTARTED_ANNOTATION,
    reason::Reason,
    stream::{SuperStream, SuperStreamStatus},
};

use crate::{
    cli::GrowthOptions,
    cluster::Cluster,
    error::explain,
    text::{paragraph, print},
    wait::{self, Poll},
};

const CARRIES_ON: &str = "Weir carries on, so there is no need to run this again";

pub(crate) async fn run(cluster: &Cluster, options: &GrowthOptions) -> Result<()> {
    let GrowthOptions { stream: name, partitions, timeout } = options;
    let (spec, before) = read(cluster, name).await?;
    let count = partitions.unwrap_or(before.partitions.len());
    if !is_awaited(name, &spec, &before, *partitions)? {
        let message = format!("The growth of {name} to {count} partitions is finished already.");
        return Ok(print(&paragraph(&message, 0))?);
    }
    let patch = json!({"metadata": {"annotations": {PRODUCERS_RESTARTED_ANNOTATION: count.to_string()}}});
    cluster.patch::<SuperStream>(name, &patch).await.map_err(explain)?;

    let mut shown = obstacle(&before);
    let look = async || {
        let (spec, status) = read(cluster, name).await?;
        ensure!(
            !status.barriers.is_empty(),
            "{name} has lost its barriers, and keeps no order: see its events"
        );
        if status.barriers.iter().all(|it| !it.is_open() || it.children().end as usize > count) {
            return Ok(Poll::Ready(outcome(name, count, wanted(&spec))));
        }
        let latest = obstacle(&status);
        ensure!(
            !condition::is_true(&status.conditions, Stalled),
            "{name} is stalled. {CARRIES_ON}: {latest}"
        );
        if latest != shown {
            shown = latest;
            print(&paragraph(&format!("Waiting: {shown}"), 0))?;
        }
        Ok(Poll::Pending(shown.clone()))
    };
    match wait::until(*timeout, look).await? {
        Poll::Ready(outcome) => Ok(print(&paragraph(&outcome, 0))?),
        Poll::Pending(why) => bail!("the barrier is not recorded within --timeout. {CARRIES_ON}: {why}"),
    }
}

async fn read(cluster: &Cluster, name: &str) -> Result<(Value, SuperStreamStatus)> {
    let (stream, status) = cluster.read::<SuperStream, _>(name, "kubectl get sst").await?;
    Ok((stream.spec, status))
}

/// The number of partitions in the spec, unless that is left to its default.
fn wanted(spec: &Value) -> usize {
    let keys = spec["routingKeys"].as_array().map_or(0, Vec::len);
    keys.max(spec["partitions"].as_u64().and_then(|count| count.try_into().ok()).unwrap_or(0))
}

/// Whether a growth waits for the word. It is an error to give it early, as the producers cannot know the partitions yet.
fn is_awaited(name: &str, spec: &Value, status: &SuperStreamStatus, count: Option<usize>) -> Result<bool> {
    let present = status.partitions.len();
    if let Some(count) = count {
        if status.barriers.iter().any(|it| !it.is_open() && it.children().end as usize == count) {
            return Ok(false);
        }
        ensure!(count == present, "{name} has {present} partitions, so no producer has restarted on {count}");
    }
    match status.waits_for_producers() {
        _ if spec["growth"] != "Ordered" => {
            bail!("{name} does not have growth: Ordered, so nothing waits for its producers")
        }
        true => Ok(true),
        false if wanted(spec) > present => {
            bail!(
                "Weir has yet to add the partitions of {name}: restart the producers after that, and then run this again"
            )
        }
        false if status.barriers.is_empty() => {
            bail!("{name} has not grown under growth: Ordered: add the partitions first")
        }
        false => Ok(false),
    }
}

fn obstacle(status: &SuperStreamStatus) -> String {
    let found =
        condition::find(&status.conditions, Reconciling).or(condition::find(&status.conditions, Ready));
    match found {
        Some(it) if Reason::of(it) == Some(Reason::WaitingForProducers) => it.message.clone(),
        Some(it) => format!("{}: {}", it.reason, it.message),
        None => "Weir has yet to report".to_owned(),
    }
}

fn outcome(name: &str, count: usize, wanted: usize) -> String {
    let next = match wanted > count {
        true => format!(
            " Weir now grows it to {wanted}. After that, restart the producers once more, and run this again."
        ),
        false => String::new(),
    };
    format!(
        "The growth of {name} to {count} partitions is finished. Each consumer starts a new partition once it has handled \
         the older messages of its keys.{next}"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_word_is_given_only_when_it_is_awaited() {
        let verdict = |spec: Value, barriers: Value| {
            let status =
                serde_json::from_value(json!({"partitions": ["a", "b"], "barriers": barriers})).unwrap();
            is_awaited("s", &spec, &status, None).map_or_else(|error| error.to_string(), |it| it.to_string())
        };
        let ordered = |partitions| json!({"growth": "Ordered", "partitions": partitions});
        let (open, recorded) =
            (json!([{"from": 1, "to": 2}]), json!([{"from": 1, "to": 2, "lastOffsets": [7]}]));
        let examples = [
            (ordered(2), open.clone(), "true"),
            (ordered(4), open.clone(), "true"),
            (ordered(2), recorded.clone(), "false"),
            (ordered(4), recorded, "Weir has yet to add the partitions"),
            (
                json!({"growth": "Ordered", "routingKeys": ["a", "b", "c", "d"]}),
                json!([]),
                "Weir has yet to add",
            ),
            (ordered(2), json!([]), "s has not grown"),
            (json!({"partitions": 2}), open, "s does not have growth: Ordered"),
        ];
        for (spec, barriers, expected) in examples {
            let found = verdict(spec.clone(), barriers);
            assert!(found.starts_with(expected), "{spec}: {found}");
        }
    }

    #[test]
    fn a_repeat_that_names_its_count_does_not_speak_for_the_next_growth() {
        let barriers = json!([{"from": 1, "to": 2, "lastOffsets": [7]}, {"from": 2, "to": 4}]);
        let status =
            serde_json::from_value(json!({"partitions": ["a", "b", "c", "d"], "barriers": barriers}))
                .unwrap();
        let verdict = |count| is_awaited("s", &json!({"growth": "Ordered"}), &status, Some(count)).ok();
        assert_eq!([2, 4, 8].map(verdict), [Some(false), Some(true), None]);
    }
}
