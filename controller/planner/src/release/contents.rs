//! `restartOn`: from what was read of each object to the one digest that the pods' revisions hold.

use weir_shared::{
    consumer::{Consumer, Source, SourceStatus},
    digest,
};

use crate::snapshot::Snapshot;

/// For `status.restartOn`. An object that cannot be read keeps its last digest, and so begins no release.
pub(crate) fn review(snapshot: &Snapshot, consumer: &Consumer) -> Vec<SourceStatus> {
    let review = |source: &Source| {
        let (kind, name) = (source.kind.as_ref().to_owned(), source.name.clone());
        let stored = snapshot.status.restart_on.iter().find(|it| it.kind == kind && it.name == name);
        let stored = stored.cloned().unwrap_or(SourceStatus { kind, name, ..SourceStatus::default() });
        match snapshot.sources.get(source).cloned() {
            None => stored,
            Some(Ok(digest)) => SourceStatus { digest: Some(digest), problem: None, ..stored },
            Some(Err(problem)) => SourceStatus { problem: Some(problem), ..stored },
        }
    };
    consumer.restart_on.iter().map(review).collect()
}

/// Empty if none has a digest.
pub(crate) fn digest(sources: &[SourceStatus]) -> String {
    let mut digests = sources.iter().filter_map(|source| source.digest.as_ref()).peekable();
    if digests.peek().is_some() { digest::of_texts(digests) } else { String::new() }
}
