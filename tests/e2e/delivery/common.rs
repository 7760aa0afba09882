//! What the tests of this folder share.

use std::collections::BTreeMap;

use weir_lab::consumed::Line;
pub(crate) use weir_lab::sidecar::{LOGIN, create_login, delivery, handler};

use crate::support::prelude::*;

/// How many times a message came again. No message may come for the first time before an earlier one of its partition.
pub(crate) fn repeats(lines: &[Line]) -> usize {
    let (mut furthest, mut seen, mut count) = (BTreeMap::new(), std::collections::BTreeSet::new(), 0);
    for line in lines {
        if seen.insert((&line.partition, line.offset)) {
            assert!(
                furthest.insert(&line.partition, line.offset) < Some(line.offset),
                "out of order: {line:?}"
            );
        } else {
            count += 1;
        }
    }
    count
}

pub(crate) fn restarts(pod: &Value, list: &str) -> u64 {
    pod["status"][list][0]["restartCount"].as_u64().unwrap()
}
