//! All that an active consumer's conditions are worded from.

use std::collections::BTreeMap;

use weir_shared::{
    condition::{Verdict, Why},
    consumer::{Consumer, SourceStatus, SuperStreamConsumerStatus},
    stream::Topology,
};

use crate::{
    release::Release,
    slots::slot::{Layout, Slot},
    snapshot::Pods,
    state::Refusal,
};

/// What the earlier stages have found.
pub(crate) struct Situation<'a> {
    pub name: &'a str,
    pub consumer: &'a Consumer,
    pub topology: &'a Topology,
    pub stored: &'a SuperStreamConsumerStatus,
    pub pods: Pods<'a>,
    pub layout: &'a Layout<'a>,
    pub release: &'a Release,
    /// The number of a slot whose next pod failed its dry run.
    pub rejection: Option<&'a (u32, Refusal)>,
    pub refused_start: Option<&'a (u32, Refusal)>,
    pub refused_claims: &'a BTreeMap<u32, String>,
    pub refused_owned: Option<&'a Why>,
    pub owned_remarks: &'a [String],
    pub zones_failure: Option<&'a str>,
    pub consuming: &'a Verdict,
    pub advancing: Option<&'a Verdict>,
    pub promote: Option<&'a str>,
    pub sources: &'a [SourceStatus],
    /// A hold that keeps the consumer from being Ready.
    pub awaited_hold: Option<Why>,
    /// A barrier may hold for hours, so it must hide nothing else that there is to say.
    pub awaited_barrier: Option<Why>,
    pub stray_skip: Option<String>,
    pub is_all_held: bool,
    pub is_asleep: bool,
    /// Why a consumer that may sleep does not.
    pub awake: Option<String>,
}

impl Situation<'_> {
    pub(super) fn slots(&self) -> std::slice::Iter<'_, Slot<'_>> {
        self.layout.slots.iter()
    }
}
