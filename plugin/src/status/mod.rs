//! `status`: one consumer's screen, or a row for each.

mod advice;
mod render;
mod report;
mod sidecar;
#[cfg(test)]
mod tests;

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use render::Layout;
use report::Report;
use weir_shared::{consumer::SuperStreamConsumer, naming::CONSUMER_LABEL, object::Stored};

use crate::{
    cli::{Format, NO_LIMIT, StatusOptions},
    cluster::{self, Cluster},
    text,
    wait::{self, Poll},
};

const WATCH_INTERVAL: Duration = Duration::from_secs(2);
/// With more, what is wrong would scroll off the screen.
const MAX_ROWS: usize = 20;

pub(crate) async fn run(cluster: &Cluster, options: &StatusOptions) -> Result<()> {
    let mut shown = read(cluster, options).await?;
    let terminal = console::Term::stdout();
    let redraws =
        options.watch && matches!(options.output, Format::Text | Format::Wide) && terminal.is_term();
    let draw = |reports: &[Report]| {
        if redraws {
            terminal.clear_screen()?;
        }
        anyhow::Ok(text::print(&show(cluster, options, reports)?)?)
    };
    draw(&shown)?;
    if !options.watch {
        return Ok(());
    }
    let follow = async || {
        tokio::time::sleep(WATCH_INTERVAL).await;
        let reports = read(cluster, options).await?;
        if redraws || reports != shown {
            draw(&reports)?;
        }
        shown = reports;
        Ok(Poll::<()>::Pending(String::new()))
    };
    wait::until(NO_LIMIT, follow).await.map(drop)
}

async fn read(cluster: &Cluster, options: &StatusOptions) -> Result<Vec<Report>> {
    let Some(name) = &options.name else {
        let api = if options.all_namespaces { Api::all(cluster.client()) } else { cluster.api() };
        let consumers = cluster::list::<Stored<SuperStreamConsumer>>(&api, "").await?;
        return Ok(consumers.iter().map(|consumer| Report::of(consumer, &[])).collect());
    };
    let (consumer, _) = cluster.consumer(name).await?;
    let mut report = Report::of(&consumer, &cluster.list::<Pod>(&format!("{CONSUMER_LABEL}={name}")).await?);
    sidecar::add_last_lines(cluster, &mut report).await;
    Ok(vec![report])
}

fn show(cluster: &Cluster, options: &StatusOptions, reports: &[Report]) -> Result<String> {
    let single = reports.first().filter(|_| options.name.is_some());
    let layout = Layout {
        max_rows: if options.all { usize::MAX } else { MAX_ROWS },
        is_wide: options.output == Format::Wide,
        now: Timestamp::now(),
    };
    let data = || match single {
        Some(report) => {
            let mut fields = serde_json::to_value(report)?;
            fields["next"] = serde_json::to_value(advice::of(report, &cluster.flags))?;
            Ok(fields)
        }
        None => serde_json::to_value(reports),
    };
    Ok(match (options.output, single) {
        (Format::Json, _) => text::json(&data()?)?,
        (Format::Yaml, _) if options.watch => format!("---\n{}", text::yaml(&data()?)?),
        (Format::Yaml, _) => text::yaml(&data()?)?,
        (Format::Text | Format::Wide, Some(report)) => {
            render::one(report, &advice::of(report, &cluster.flags), layout)
        }
        (Format::Text | Format::Wide, None) => {
            let namespace = (!options.all_namespaces).then_some(cluster.namespace.as_str());
            render::all(reports, namespace, &cluster.flags, layout)
        }
    })
}
