//! `status`: one consumer's screen, or a row for each.

mod advice;
mod render;
mod report;
#[cfg(test)]
mod tests;

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use report::Report;
use weir_shared::{consumer::SuperStreamConsumer, naming::CONSUMER_LABEL};

use crate::{
    cli::{Format, StatusOptions},
    cluster::Cluster,
    text,
};

const WATCH_INTERVAL: Duration = Duration::from_secs(2);
/// With more, what is wrong would scroll off the screen.
const MAX_ROWS: usize = 20;

pub(crate) async fn run(cluster: &Cluster, options: &StatusOptions) -> Result<()> {
    let (terminal, mut shown) = (console::Term::stdout(), None);
    let redraws = options.watch && options.output == Format::Text && terminal.is_term();
    loop {
        let reports = read(cluster, options).await?;
        if redraws {
            terminal.clear_screen()?;
        }
        if redraws || shown.as_ref() != Some(&reports) {
            text::print(&show(cluster, options, &reports)?)?;
        }
        if !options.watch {
            return Ok(());
        }
        shown = Some(reports);
        tokio::time::sleep(WATCH_INTERVAL).await;
    }
}

async fn read(cluster: &Cluster, options: &StatusOptions) -> Result<Vec<Report>> {
    let Some(name) = &options.name else {
        let consumers = cluster.list::<SuperStreamConsumer>("").await?;
        return Ok(consumers.iter().map(|consumer| Report::of(consumer, &[])).collect());
    };
    let (consumer, _) = cluster.consumer(name).await?;
    Ok(vec![Report::of(&consumer, &cluster.list::<Pod>(&format!("{CONSUMER_LABEL}={name}")).await?)])
}

fn show(cluster: &Cluster, options: &StatusOptions, reports: &[Report]) -> Result<String> {
    let (now, max_rows) = (Timestamp::now(), if options.all { usize::MAX } else { MAX_ROWS });
    Ok(match (reports.first().filter(|_| options.name.is_some()), options.output) {
        (Some(report), Format::Text) => {
            render::one(report, &advice::of(report, &cluster.flags), max_rows, now)
        }
        (None, Format::Text) => render::all(reports, &cluster.namespace, &cluster.flags, now),
        (Some(report), Format::Json) => {
            let mut fields = serde_json::to_value(report)?;
            fields["next"] = serde_json::to_value(advice::of(report, &cluster.flags))?;
            text::json(&fields)?
        }
        (None, Format::Json) => text::json(&reports)?,
    })
}
