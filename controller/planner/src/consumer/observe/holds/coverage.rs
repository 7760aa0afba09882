//! Which partitions the consumer's own pods read.

use std::collections::BTreeSet;

use jiff::Timestamp;
use weir_shared::naming::reader_digest;

use crate::consumer::{
    assignment::coverage::read_by,
    context::Context,
    input::{Pod, end_of_grace},
};

pub(super) struct Coverage {
    pub now: BTreeSet<u32>,
    /// Those that one has ever read.
    pub ever: BTreeSet<u32>,
    /// Those whose pods are all terminating, where a successor does not wait until they have gone.
    pub stopping: BTreeSet<u32>,
    /// When the last grace period of these pods ends, if one is still running.
    pub grace_ends: Option<Timestamp>,
}

impl Coverage {
    pub(super) fn of(cx: &Context) -> Self {
        // An orphan that it has adopted may read under another name.
        let reader = reader_digest(&cx.consumer.stream, &cx.consumer.consumer_name);
        let pods = || cx.pods().own().filter(|pod| pod.may_read_as(&reader));
        let now = read_by(pods(), cx.topology);
        let stopping = match cx.assigner.hands_over() && pods().any(Pod::is_terminating) {
            true => &now - &read_by(pods().filter(|pod| !pod.is_terminating()), cx.topology),
            false => BTreeSet::new(),
        };
        Self {
            ever: &cx.checkpoint.seen.started | &now,
            now,
            stopping,
            grace_ends: end_of_grace(pods(), cx.now()),
        }
    }
}
