//! What each history writes, in a form that does not depend on the planner's own types.
//!
//! `traces.txt` has a digest for each seed, so a change to the code that changes any write fails the simulation.
//! `WEIR_TRACES=folder` writes each history's lines there, and the new digests to `traces.txt`.

use std::fmt::Write;

use serde_json::json;
use weir_shared::digest;

use super::request::Change;

const SAVED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/traces.txt");

pub(crate) fn of_change(change: &Change) -> String {
    match change {
        Change::Adopt { uid } => format!("adopt {uid}"),
        Change::Queue(queue) => {
            format!("queue {} {:?}", queue.group, Vec::from_iter(queue.members.iter().map(|it| &it.uid)))
        }
        Change::DeleteRevision(name) => format!("delete {name}"),
        Change::SaveRevision(revision) => format!("save {} {}", revision.name, revision.template.digest()),
        Change::Status { status, .. } => format!("status {}", json!(status)),
        Change::Stop { uid, cause } => format!("stop {uid}: {cause}"),
        Change::Start { running, .. } => format!("start {} {}", running.pod.name, running.pod.revision),
        Change::Owned(kind, spec) => format!("{} {}", kind.kind(), json!(spec)),
        Change::Scale { replicas, .. } => format!("scale {replicas}"),
    }
}

pub(crate) fn digest(seed: u64, lines: &[String]) -> (u64, String) {
    if let Some(folder) = std::env::var_os("WEIR_TRACES") {
        std::fs::write(std::path::Path::new(&folder).join(seed.to_string()), lines.join("\n")).unwrap();
    }
    (seed, digest::of_texts(lines))
}

pub(crate) fn compare(mut digests: Vec<(u64, String)>) {
    digests.sort();
    if std::env::var_os("WEIR_TRACES").is_some() {
        let mut text = String::new();
        digests.iter().for_each(|(_, digest)| writeln!(text, "{digest}").unwrap());
        return std::fs::write(SAVED, text).unwrap();
    }
    let saved = std::fs::read_to_string(SAVED).unwrap();
    let changed = digests.iter().zip(saved.lines()).filter(|((_, new), old)| new != old);
    let changed = Vec::from_iter(changed.map(|((seed, _), _)| seed));
    assert!(changed.is_empty(), "the writes of {} histories have changed: {changed:?}", changed.len());
}
