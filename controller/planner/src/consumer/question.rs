//! What a plan must ask for, because it costs a call.

use std::collections::HashMap;

use super::{
    input::{Freshness, Refusal},
    writes::Start,
};

#[derive(Debug)]
pub enum Question<'a> {
    /// The plan changes something, so it must not rest on a cache.
    Read(Freshness),
    DryRuns(Vec<Start<'a>>),
    Zones(Vec<&'a str>),
}

#[derive(Debug, Default)]
pub(crate) struct Answers {
    /// For each pod number tried, the API server's refusal, if it gave one.
    pub dry_runs: HashMap<u32, Result<(), Refusal>>,
    /// Whether a dry run got no verdict.
    pub has_dry_run_failed: bool,
    /// The zone of each node that has one.
    pub zones: Option<HashMap<String, String>>,
}
