//! All that one pass decides.

use std::sync::Arc;

use jiff::Timestamp;
use weir_shared::consumer::SuperStreamConsumerStatus;

use super::{
    input::{Snapshot, StabilizationWindow},
    rollout::state::State,
    status::ProgressReport,
    writes::Writes,
};
use crate::monitor::target::{Target, Watch};

#[derive(Debug, Default)]
pub struct Plan<'a> {
    pub(crate) writes: Writes<'a>,
    /// The status as it stands, whether or not it is written.
    pub status: SuperStreamConsumerStatus,
    pub progress: ProgressReport,
    /// Absent without a valid spec and partitions.
    pub(crate) rollout_state: Option<State>,
    /// The reason of the rule that keeps the rollout from its next pod.
    pub(crate) rollout_waits_as: Option<&'static str>,
    /// Absent if no offsets are to be read.
    pub(crate) watch: Option<Watch>,
    /// Whether it may be another consumer's successor.
    pub(crate) needs_names: bool,
    /// Until then a rollout waits for the broker's word, so the broker is asked between the polls too.
    pub(crate) fast_poll_until: Option<Timestamp>,
    pub(crate) stabilization: Option<StabilizationWindow>,
}

impl Plan<'_> {
    /// What the monitor is to follow for the consumer of `snapshot`, if anything.
    pub fn target(&self, snapshot: &Snapshot) -> Option<Target> {
        if snapshot.is_terminating {
            return None;
        }
        let own_pods = snapshot.pods.iter().filter(|pod| pod.owner_uid == snapshot.uid);
        Some(Target {
            subject: Arc::new(snapshot.subject()?),
            lists_readers: !snapshot.is_suspended,
            needs_names: self.needs_names,
            fast_poll_until: self.fast_poll_until,
            addresses: own_pods.flat_map(|pod| pod.addresses.iter().copied()).collect(),
            name_refusal: snapshot.stream.name_refusal().cloned(),
            watch: self.watch.clone(),
            counted_period: None,
        })
    }
}
