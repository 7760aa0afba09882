//! `set-aside`: shows the first unhandled message, asks, and has the sidecar make it a dead letter.

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressFinish};
use jiff::Timestamp;
use weir_shared::{
    fault::word,
    sidecar::dialogue::{Query, Reply, Request, Subject},
    text::printable,
};

use super::{couriers::Couriers, peek, render, target::Target};
use crate::{
    cli::SetAsideOptions,
    cluster::Cluster,
    consent,
    text::{self, paragraph},
    wait::{self, Poll},
};

pub(crate) async fn run(
    cluster: &Cluster,
    SetAsideOptions { name, key, yes }: &SetAsideOptions,
) -> Result<()> {
    consent::check_obtainable(*yes, "`kubectl weir peek`")?;
    let target = Target::read(cluster, name).await?;
    let letters = target.letters(None)?.stream;
    let (partition, pods) = (target.partition(key).await?, target.sidecars().await?);
    let pod = pods.iter().find(|pod| pod.may_read(&partition));
    let pod = pod.with_context(|| {
        format!("no sidecar runs for key {}: see `kubectl weir status {name}`", word(key))
    })?;
    let query = Query {
        place: target.messages(partition.clone(), None)?,
        from: None,
        count: 1,
        subject: Subject::Messages,
    };
    let shown = peek::fetch(cluster, &pod.name, &query).await?;
    let message = shown.first().with_context(|| peek::nothing(&query))?.id;
    text::print(&render::all(&shown, Timestamp::now()))?;
    text::print("\nThis message becomes a dead letter, and the later ones go on.\n")?;
    consent::ask(*yes)?;

    let (mut couriers, mut is_unread) = (Couriers::new(&target, pods), false);
    let (offset, spinner) =
        (message.offset, ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear));
    let look = async || {
        couriers.refresh().await?;
        // While the message keeps the handler from starting, no sidecar may have the partition. One is then told to take it.
        let request = |is_first| Request::SetAside {
            partition: partition.clone(),
            message,
            letters: letters.clone(),
            may_subscribe: is_unread && is_first,
        };
        let reply = couriers.ask(&partition, request).await?;
        is_unread = reply == Reply::NotHere;
        let awaited = match reply {
            Reply::Done => return Ok(Poll::Ready(())),
            Reply::Passed => bail!("offset {offset} has been passed meanwhile, so nothing was set aside"),
            Reply::Failed(cause) | Reply::Rejected(cause) | Reply::Away(cause) => {
                bail!("nothing was set aside, as {cause}")
            }
            Reply::Pending(awaited) => format!("{awaited}. The sidecar carries on by itself"),
            Reply::NotHere => "a sidecar to read the partition".to_owned(),
        };
        spinner.set_message(printable(&format!("Waiting for {awaited}")));
        Ok(Poll::Pending(awaited))
    };
    if let Poll::Pending(awaited) = wait::until(target.patience(), look).await? {
        bail!("offset {offset} is not set aside yet; it waits for {awaited}");
    }
    drop(spinner);
    let done =
        format!("Offset {offset} is set aside. After a fix, `kubectl weir redrive {name}` brings it back.");
    Ok(text::print(&paragraph(&done, 0))?)
}
