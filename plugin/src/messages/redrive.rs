//! `redrive`: brings each dead letter that waits to the handler of its own partition, or discards the oldest.
//!
//! One sidecar hands the letters out, and keeps the place. The plugin carries each to the pod that reads its partition, and
//! the verdict back.

use std::{
    collections::{HashMap, HashSet},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use weir_shared::{
    fault::{counted, word},
    sidecar::dialogue::{Claim, Letter, Place, Query, Reply, Request, Subject, TAKE_LETTERS, Verdict},
};

use super::{couriers::Couriers, exec::Dialogue, host, peek, render, target::Target};
use crate::{
    cli::RedriveOptions,
    cluster::Cluster,
    consent,
    text::{self, paragraph},
    wait,
};

/// For a partition to be read again, as after a handover or a new pod's start. Each is waited for once.
const READER_TIMEOUT: Duration = Duration::from_secs(10);
const CLERK_PATIENCE: Duration = Duration::from_secs(120);

pub(crate) async fn run(
    cluster: &Cluster,
    RedriveOptions { name, discard, yes }: &RedriveOptions,
) -> Result<()> {
    if discard.is_some() {
        consent::check_obtainable(*yes, "`kubectl weir peek --dead-letters`")?;
    }
    let target = Target::read(cluster, name).await?;
    let place = target.letters(None)?;
    match discard {
        Some(count) => {
            let secret = place.secret.clone();
            host::within(&target, (&secret, false), async |pod| {
                drop_oldest(&target, pod, place, *count, *yes).await
            })
            .await
        }
        None => redrive(&target, place).await,
    }
}

async fn take_letters(target: &Target<'_>, pod: &str, place: Place) -> Result<Dialogue> {
    let mut clerk = Dialogue::open(target.cluster, pod, TAKE_LETTERS, CLERK_PATIENCE).await?;
    clerk.say(&Claim { place, patience_seconds: (2 * target.patience()).as_secs() }).await?;
    Ok(clerk)
}

async fn redrive(target: &Target<'_>, place: Place) -> Result<()> {
    let (name, pods) = (target.name, target.sidecars().await?);
    let first = pods
        .first()
        .with_context(|| format!("no sidecar of {name} runs: see `kubectl weir status {name}`"))?;
    let mut clerk = take_letters(target, &first.name, place).await?;
    let mut round = Round::new(Couriers::new(target, pods), target.patience());
    let (mut handled, mut failed) = (0, 0);
    loop {
        let letter = match clerk.hear::<Letter>().await {
            Ok(Some(letter)) => letter,
            Ok(None) => break,
            Err(error) if handled + failed == 0 => return Err(error),
            Err(error) => {
                let done = counted(handled, "letter");
                return Err(error.context(format!(
                    "it broke off with {done} handled, and the rest still wait: run it again"
                )));
            }
        };
        let (cause, reason) = match round.post(&letter).await {
            Ok(Reply::Done) => {
                handled += 1;
                clerk.say(&Verdict::Settled).await?;
                continue;
            }
            Ok(Reply::Rejected(reason)) => (format!("the handler rejects it: {reason}"), Some(reason)),
            Ok(Reply::Failed(cause) | Reply::Away(cause)) => (cause, None),
            Ok(Reply::Pending(awaited)) => (format!("its sidecar waits for {awaited}"), None),
            Ok(_) => ("no sidecar reads its partition".to_owned(), None),
            Err(error) => (format!("{error:#}"), None),
        };
        failed += 1;
        clerk.say(&Verdict::Again(reason)).await?;
        text::print(&paragraph(&format!("{} waits again: {cause}", describe(&letter)), 0))?;
    }
    let total = counted(handled + failed, "dead letter");
    let wait = if failed == 1 { "waits" } else { "wait" };
    ensure!(failed == 0, "{failed} of {total} still {wait}: see `kubectl weir peek {name} --dead-letters`");
    Ok(text::print(&if handled == 0 {
        "No dead letter waits.\n".to_owned()
    } else {
        format!("Handled {total}.\n")
    })?)
}

/// What one redrive has learnt of the partitions.
struct Round<'a> {
    couriers: Couriers<'a>,
    patience: Duration,
    /// Those that were waited for in vain.
    unread: HashSet<String>,
    /// Those whose handlers have asked for a pause, each with its words. They get no further letter.
    away: HashMap<String, String>,
}

impl<'a> Round<'a> {
    fn new(couriers: Couriers<'a>, patience: Duration) -> Self {
        Self { couriers, patience, unread: HashSet::new(), away: HashMap::new() }
    }

    async fn post(&mut self, letter: &Letter) -> Result<Reply> {
        let partition =
            &letter.source.as_ref().context("Weir did not write it, so it has no partition")?.partition;
        if let Some(cause) = self.away.get(partition) {
            return Ok(Reply::Away(cause.clone()));
        }
        let began = Instant::now();
        loop {
            let reply = self.couriers.ask(partition, |_| Request::Redrive(letter.bytes.clone())).await;
            let patience = match &reply {
                Ok(Reply::Pending(_)) => self.patience,
                Ok(Reply::NotHere) if !self.unread.contains(partition) => READER_TIMEOUT,
                Ok(Reply::NotHere) | Err(_) => Duration::ZERO,
                Ok(Reply::Away(cause)) => {
                    self.away.insert(partition.clone(), cause.clone());
                    return reply;
                }
                Ok(_) => return reply,
            };
            self.couriers.refresh().await?;
            if began.elapsed() >= patience {
                self.unread.extend(reply.is_ok().then(|| partition.clone()));
                return reply;
            }
            tokio::time::sleep(wait::INTERVAL).await;
        }
    }
}

fn describe(letter: &Letter) -> String {
    match &letter.source {
        Some(source) => format!("Offset {} of key {}", source.offset, word(&source.routing_key)),
        None => format!("Letter {}", letter.id.offset),
    }
}

async fn drop_oldest(target: &Target<'_>, pod: &str, place: Place, count: u32, yes: bool) -> Result<()> {
    let query = Query { place, from: None, count, subject: Subject::Letters(None) };
    let shown = peek::fetch(target.cluster, pod, &query).await?;
    if shown.is_empty() {
        return Ok(text::print("No dead letter waits.\n")?);
    }
    let total = counted(shown.len(), "dead letter");
    text::print(&render::all(&shown, Timestamp::now()))?;
    text::print(&format!("\nThis discards {total}, which no handler will get.\n"))?;
    consent::ask(yes)?;

    let mut clerk = take_letters(target, pod, query.place).await?;
    let mut next = clerk.hear::<Letter>().await?;
    for (done, expected) in shown.iter().enumerate() {
        ensure!(
            next.is_some_and(|letter| letter.id == expected.id),
            "the letters that wait have changed since they were shown, so only {done} of them were discarded"
        );
        clerk.say(&Verdict::Settled).await?;
        next = clerk.hear().await.with_context(|| {
            format!("it broke off with {done} or {} discarded: peek before you run it again", done + 1)
        })?;
    }
    Ok(text::print(&format!("Discarded {total}.\n"))?)
}
