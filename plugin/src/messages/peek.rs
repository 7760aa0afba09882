//! `peek`: shows messages, and changes nothing.

use std::{
    io::{self, IsTerminal, Write},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use weir_shared::{
    fault::word,
    sidecar::dialogue::{PEEK, Query, Shown, Subject},
};

use super::{exec::Dialogue, host, render, target::Target};
use crate::{
    cli::{PeekFormat, PeekOptions},
    cluster::Cluster,
    text,
};

const DEFAULT_LETTERS: u32 = 20;
const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) async fn run(cluster: &Cluster, options: &PeekOptions) -> Result<()> {
    let is_raw = options.output == PeekFormat::Raw;
    let count = options.count.unwrap_or(if options.dead_letters && !is_raw { DEFAULT_LETTERS } else { 1 });
    ensure!(count == 1 || !is_raw, "-o raw gives one body: leave out --count, or use -o json");
    let (target, secret) = (Target::read(cluster, &options.name).await?, options.secret.as_deref());
    let partition = match &options.key {
        Some(key) => Some(target.partition(key).await?),
        None => None,
    };
    let (place, subject) = match partition.filter(|_| !options.dead_letters) {
        Some(partition) => (target.messages(partition, secret)?, Subject::Messages),
        None => (target.letters(secret)?, Subject::Letters(options.key.clone())),
    };
    let query = Query { place, from: options.offset, count, subject };
    let login = (&*query.place.secret, secret.is_some());
    let found = host::within(&target, login, async |pod| fetch(cluster, pod, &query).await).await?;

    match options.output {
        PeekFormat::Json => text::print(&text::json(&Vec::from_iter(found.iter().map(render::data)))?)?,
        PeekFormat::Raw => write_body(found.first().with_context(|| nothing(&query))?)?,
        PeekFormat::Text if found.is_empty() => {
            text::eprint(&text::paragraph(&format!("Nothing to show: {}.", nothing(&query)), 0))?
        }
        PeekFormat::Text => {
            text::print(&render::all(&found, Timestamp::now()))?;
            if options.count.is_none() && found.len() == DEFAULT_LETTERS as usize {
                text::eprint(&format!("These are the oldest {DEFAULT_LETTERS}; --count shows more.\n"))?;
            }
        }
    }
    Ok(())
}

pub(super) async fn fetch(cluster: &Cluster, pod: &str, query: &Query) -> Result<Vec<Shown>> {
    let (mut dialogue, mut found) = (Dialogue::open(cluster, pod, PEEK, PATIENCE).await?, Vec::new());
    dialogue.say(query).await?;
    while let Some(shown) = dialogue.hear().await? {
        found.push(shown);
    }
    Ok(found)
}

pub(super) fn nothing(Query { place, from, subject, .. }: &Query) -> String {
    let stream = word(&place.stream);
    match (from, subject) {
        (Some(offset), _) => format!("{stream} has none at or after offset {offset}"),
        (None, Subject::Messages) => format!("{stream} has no unhandled message"),
        (None, Subject::Letters(None)) => "no dead letter waits".to_owned(),
        (None, Subject::Letters(Some(key))) => format!("no dead letter of key {} waits", word(key)),
    }
}

fn write_body(shown: &Shown) -> Result<()> {
    let mut stdout = io::stdout();
    ensure!(
        !stdout.is_terminal() || render::is_harmless(&shown.body.0),
        "the body has bytes that a terminal would act on: send -o raw to a file, or leave it out"
    );
    stdout.write_all(&shown.body.0)?;
    Ok(stdout.flush()?)
}
