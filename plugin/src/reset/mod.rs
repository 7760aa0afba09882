//! `reset-offsets`: a dry run, a question, and then the OffsetReset itself.

mod history;
mod preview;
mod request;

use std::time::Duration;

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressFinish};
use jiff::Timestamp;
use kube::{
    ResourceExt,
    api::{DeleteParams, PostParams},
    core::ObjectMeta,
};
use weir_shared::{
    condition::ConditionType::Complete,
    consumer::SuperStreamConsumerStatus,
    object::Stored,
    reset::{MAX_LIFE, OffsetReset, OffsetResetSpec, OffsetResetStatus},
    text::printable,
};

use crate::{
    cli::ResetOptions,
    cluster::{Cluster, FIELD_MANAGER},
    consent,
    error::explain,
    text::{self, age, paragraph},
    wait::{self, Poll},
};

const DRY_RUN_TIMEOUT: Duration = Duration::from_secs(90);
/// Once it has begun to store, the controller tries for a minute.
const STORING_ALLOWANCE: Duration = Duration::from_secs(90);

pub(crate) async fn run(cluster: &Cluster, options: &ResetOptions) -> Result<()> {
    consent::check_obtainable(options.yes || options.dry_run, "--dry-run")?;
    let name = &options.selection.name;
    let (consumer, _) = cluster.consumer(name).await?;

    if let Some(moment) = options.to.to_time {
        let ago = age(moment, Timestamp::now());
        text::print(&format!("The next message is the first since {moment:.0}, which is {ago} ago.\n\n"))?;
    }
    let trial = request::dry_run(options);
    let created = create(cluster, format!("{name}-dry-run-"), trial.clone(), DRY_RUN_TIMEOUT).await?;
    let shown = wait(cluster, &created, DRY_RUN_TIMEOUT).await;
    cluster.api::<OffsetReset>().delete(&created, &DeleteParams::default()).await.map_err(explain)?;
    let shown = shown?;
    let status: SuperStreamConsumerStatus = consumer.subject().read_status().unwrap_or_default();
    let is_balanced = consumer.spec["assignment"] == "Balanced";
    text::print(&preview::render(&shown.partitions, &status.standstills, is_balanced))?;
    let has_delivery = consumer.spec["delivery"].is_object();
    text::print(&preview::way_to_look(&shown.partitions, name, has_delivery, &cluster.place()))?;
    let spec = request::for_real(trial, &shown.partitions, has_delivery)?;
    if options.dry_run {
        return Ok(());
    }
    consent::ask(options.yes)?;

    let life = options.timeout.min(MAX_LIFE.unsigned_abs());
    let created = create(cluster, format!("{name}-"), spec, life).await?;
    text::print(&paragraph(
        &format!("Created OffsetReset {created}. It carries on if you stop waiting."),
        0,
    ))?;
    let ended = wait(cluster, &created, life + STORING_ALLOWANCE).await;
    if let Err(error) = history::prune(cluster, name, &created).await {
        text::eprint(&paragraph(&format!("The older OffsetResets could not be deleted: {error:#}"), 0))?;
    }
    let ended = ended?;
    let outcome = ended.ending().map(|it| it.message.as_str()).unwrap_or_default();
    Ok(text::print(&paragraph(&format!("Complete: {outcome}."), 0))?)
}

/// Gives the name that it got.
async fn create(cluster: &Cluster, prefix: String, spec: OffsetResetSpec, life: Duration) -> Result<String> {
    let spec = OffsetResetSpec { expires_at: Some(format!("{:.0}", Timestamp::now() + life)), ..spec };
    let labels = [(history::MADE_BY_LABEL.to_owned(), FIELD_MANAGER.to_owned())];
    let metadata =
        ObjectMeta { generate_name: Some(prefix), labels: Some(labels.into()), ..ObjectMeta::default() };
    let reset = Stored::<OffsetReset>::new(metadata, serde_json::to_value(spec)?);
    Ok(cluster.api().create(&PostParams::default(), &reset).await.map_err(explain)?.name_any())
}

/// Its status, if it completes.
async fn wait(cluster: &Cluster, name: &str, timeout: Duration) -> Result<OffsetResetStatus> {
    // It draws only on a terminal, and clears its line when it is dropped.
    let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    let look = async || {
        let reset = cluster.api::<OffsetReset>().get_opt(name).await.map_err(explain)?;
        let reset = reset.with_context(|| {
            format!("OffsetReset {name} was deleted: the consumer's events say how it ended")
        })?;
        let status: OffsetResetStatus = reset.subject().read_status().context("its status cannot be read")?;
        match status.ending() {
            Some(ending) if Complete.is_type_of(ending) => return Ok(Poll::Ready(status)),
            Some(ending) => bail!("{}: {}", ending.reason, ending.message),
            None => {}
        }
        let state = status.conditions.first().map_or("no controller has seen it yet", |it| &it.message);
        spinner.set_message(printable(state));
        Ok(Poll::Pending(state.to_owned()))
    };
    match wait::until(timeout, look).await? {
        Poll::Ready(status) => Ok(status),
        Poll::Pending(state) => bail!("OffsetReset {name} has not ended: {state}"),
    }
}
