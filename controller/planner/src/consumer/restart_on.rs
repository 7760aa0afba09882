//! `restartOn`: from what was read of each object to the one digest that the pods' revisions hold.

use weir_shared::{
    consumer::{Source, SourceStatus},
    digest,
    text::printable,
};

use super::{context::Context, input::Snapshot};

/// For `status.restartOn`. An object that cannot be read keeps its last digest, and so begins no rollout.
pub(crate) fn review(cx: &Context) -> Vec<SourceStatus> {
    let review = |source: &Source| {
        let (kind, name) = (source.kind.as_ref().to_owned(), source.name.clone());
        let stored = cx.checkpoint.seen.sources.iter().find(|it| it.kind == kind && it.name == name);
        let stored = stored.cloned().unwrap_or(SourceStatus { kind, name, ..SourceStatus::default() });
        match cx.snapshot.sources.get(source).cloned() {
            None => stored,
            Some(Ok(digest)) => SourceStatus { digest: Some(digest), problem: None, ..stored },
            Some(Err(error)) => SourceStatus { problem: Some(printable(&error.message)), ..stored },
        }
    };
    cx.consumer.restart_on.iter().map(review).collect()
}

/// Whether a new consumer's first pods must wait for a read to be tried again. Its success would replace them all.
pub(crate) fn is_awaited(snapshot: &Snapshot) -> bool {
    let is_new = snapshot.revisions.is_empty() && snapshot.pods().own().next().is_none();
    is_new && snapshot.sources.values().any(|read| read.as_ref().is_err_and(|error| error.is_transient))
}

/// Empty if none has a digest.
pub(crate) fn digest(sources: &[SourceStatus]) -> String {
    let mut digests = sources.iter().filter_map(|source| source.digest.as_ref()).peekable();
    if digests.peek().is_some() { digest::of_texts(digests) } else { String::new() }
}
