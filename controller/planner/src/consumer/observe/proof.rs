//! `waitForProgress`: what a rollout asks of its pods, and what the stored offsets say of each.

use weir_shared::consumer::{ProgressCheck, WaitForProgress};

use super::{
    evidence::{self, Evidence},
    excuses,
    offsets::Offsets,
    readers::Readers,
};
use crate::{
    consumer::{
        checkpoint::Record,
        context::Context,
        input::Pod,
        slot::{self, Slot},
    },
    monitor::target::ActiveReader,
};

pub(crate) struct Proof {
    /// Whether the rollout waits for progress.
    pub is_required: bool,
    /// The record's, with the partitions that are excused now.
    pub check: Option<ProgressCheck>,
    /// By position. Empty unless proof is required, and the broker can tell.
    pub active_readers: Vec<Option<ActiveReader>>,
    /// Absent unless proof is required, and some partition counts.
    pub evidence: Option<Evidence>,
}

impl Proof {
    pub(crate) fn gather(
        cx: &Context,
        record: &Record,
        slots: &[Slot<()>],
        readers: &Readers,
        offsets: &Offsets,
    ) -> Self {
        let check = excuses::review(cx, record, slots);
        let (is_required, leniency) = match cx.consumer.strategy.wait_for_progress {
            WaitForProgress::Never => (false, None),
            WaitForProgress::OnceStored { .. } => (check.is_some(), check.as_ref()),
            WaitForProgress::Always => (true, None),
        };
        if !is_required {
            return Self { is_required, check, active_readers: Vec::new(), evidence: None };
        }
        let active_readers =
            if cx.assigner.hands_over() { readers.active_readers() } else { own_pods(cx, slots) };
        let is_doubtful = offsets.mismatch.is_some() || !offsets.has_stored;
        let scales = evidence::Scales { cx, active_readers: &active_readers, is_doubtful, check: leniency };
        let evidence = scales.weigh(readers);
        Self { is_required, check, active_readers, evidence }
    }

    /// Whether messages wait for the pod.
    pub(crate) fn has_backlog(&self, pod: &Pod) -> bool {
        self.evidence.as_ref().is_some_and(|evidence| evidence.of(pod).has_backlog)
    }
}

/// The predecessor is gone before such a pod is created, so whatever is stored after that is the pod's.
fn own_pods(cx: &Context, slots: &[Slot<()>]) -> Vec<Option<ActiveReader>> {
    let reader = |position| {
        let pod = slot::find(slots, cx.assigner.pod_of(position)?)?.pod?;
        Some(ActiveReader {
            pod: Some((pod.number, pod.created_at)),
            since: pod.created_at,
            follows_handover: false,
        })
    };
    cx.topology.positions().map(reader).collect()
}
