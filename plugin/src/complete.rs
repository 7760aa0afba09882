//! Completion after `kubectl weir`, in the form that kubectl asks its plugins for.

use std::{ffi::OsString, time::Duration};

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches};
use clap_complete::engine;
use kube::ResourceExt;
use weir_shared::{consumer::SuperStreamConsumer, stream::SuperStream};

use crate::{
    cli::{CONSUMER_NAMES, Options, STREAM_NAMES, Target},
    cluster::Cluster,
    text,
};

/// The first argument that asks for this. The others are the words so far, of which the last may be empty.
pub(crate) const REQUEST: &str = "__complete";
/// Someone waits at a prompt.
const TIMEOUT: Duration = Duration::from_secs(5);
/// Tells the shell not to offer file names where there is no candidate.
const NO_FILES: &str = ":4";

pub(crate) async fn run(words: impl Iterator<Item = OsString>) -> Result<()> {
    let words = Vec::from_iter([OsString::from("kubectl-weir")].into_iter().chain(words));
    let Some((begun, finished)) = words.split_last() else { return Ok(()) };
    let here = std::env::current_dir().ok();
    let found = engine::complete(&mut Options::command(), words.clone(), finished.len(), here.as_deref());
    let mut lines = Vec::new();
    for candidate in found.unwrap_or_default() {
        let value = candidate.get_value().to_string_lossy();
        match &*value {
            CONSUMER_NAMES | STREAM_NAMES => {
                let names = names(&value, finished).await.unwrap_or_default();
                lines.extend(names.into_iter().filter(|name| name.starts_with(&*begun.to_string_lossy())));
            }
            // As in kubectl, flags are offered only after a dash.
            _ if value.starts_with('-') && begun.is_empty() => {}
            _ => lines.push(match candidate.get_help() {
                Some(help) => format!("{value}\t{help}"),
                None => value.into_owned(),
            }),
        }
    }
    lines.push(NO_FILES.to_owned());
    Ok(text::print(&(lines.join("\n") + "\n"))?)
}

/// The names in the cluster and the namespace that the words so far choose.
async fn names(placeholder: &str, words: &[OsString]) -> Result<Vec<String>> {
    let matches = Options::command().ignore_errors(true).try_get_matches_from(words)?;
    let cluster =
        Cluster::connect(&Target { request_timeout: Some(TIMEOUT), ..Target::from_arg_matches(&matches)? })?;
    Ok(match placeholder {
        CONSUMER_NAMES => {
            cluster.list::<SuperStreamConsumer>("").await?.iter().map(ResourceExt::name_any).collect()
        }
        _ => cluster.list::<SuperStream>("").await?.iter().map(ResourceExt::name_any).collect(),
    })
}
