//! What the former planner took.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use weir_planner::{
    objects::{self, OwnedKind, Pod, Queue},
    progress::{autoscale::StabilizationWindow, reading::Reading},
    snapshot::{Freshness, Membership, Snapshot},
    state::{ReconcileState, Refusal},
};
use weir_shared::{
    condition::Why,
    consumer::{Consumer, SuperStreamConsumerStatus, Template},
    fault::Fault,
    object::Address,
    reason::Reason,
    stream::Topology,
};

use super::outputs::Start;

#[deprecated(note = "use `weir_planner::snapshot::Snapshot`")]
#[derive(Clone, Debug)]
pub struct Observed {
    pub now: Timestamp,
    pub freshness: Freshness,
    pub address: Address,
    pub uid: String,
    pub generation: i64,
    pub is_terminating: bool,
    pub is_suspended: bool,
    pub group: Option<String>,
    pub spec: Result<Consumer, Vec<Fault>>,
    pub status: SuperStreamConsumerStatus,
    pub topology: Result<Arc<Topology>, Why>,
    pub pods: Vec<Arc<Pod>>,
    pub revisions: Vec<Arc<Revision>>,
    pub queues: Vec<Queue>,
    pub departed: BTreeSet<String>,
    pub companions: BTreeMap<OwnedKind, Value>,
    pub reading: Reading,
    pub quiet_window: SignedDuration,
}

impl Observed {
    pub fn own_pods(&self) -> impl Iterator<Item = &Pod> {
        self.pods.iter().map(Arc::as_ref).filter(|pod| pod.owner_uid == self.uid)
    }

    pub fn live_pods(&self) -> impl Iterator<Item = &Pod> {
        self.own_pods().filter(|pod| pod.is_live())
    }

    pub fn last_good(&self) -> Option<&Template> {
        self.revisions.last().map(|revision| &revision.template)
    }

    pub(super) fn to_snapshot(&self) -> Snapshot {
        let it = self.clone();
        let typed = |why: Why| Why {
            reason: why.reason.parse().unwrap_or(Reason::SuperStreamNotReady),
            message: why.message,
        };
        Snapshot {
            now: it.now,
            freshness: it.freshness,
            address: it.address,
            uid: it.uid,
            version: String::new(),
            generation: it.generation,
            is_terminating: it.is_terminating,
            is_orphaning: false,
            is_suspended: it.is_suspended,
            spec: it.spec,
            status: it.status,
            topology: it.topology.map_err(typed),
            pods: it.pods,
            revisions: it.revisions.iter().map(|revision| Arc::new(revision.to_current())).collect(),
            membership: Membership { group: it.group, queues: it.queues, departed: it.departed },
            resets: Vec::new(),
            promote: None,
            skip_barrier: None,
            sources: BTreeMap::new(),
            owned: it.companions,
            reading: it.reading,
            offsets: weir_planner::progress::offsets::Offsets::Off,
            stream: Default::default(),
            stabilization_window: it.quiet_window,
            obstacle: None,
        }
    }
}

#[deprecated(note = "use `weir_planner::objects::Revision`")]
#[derive(Clone, Debug, PartialEq)]
pub struct Revision {
    pub owner: String,
    pub name: String,
    pub owner_uid: String,
    pub serial: i64,
    pub template: Template,
}

impl Revision {
    fn to_current(&self) -> objects::Revision {
        let Self { owner, name, owner_uid, serial, template } = self.clone();
        objects::Revision { owner, name, uid: String::new(), owner_uid, serial, template, is_patchable: true }
    }
}

#[deprecated(note = "use `weir_planner::plan::Answers`")]
#[derive(Debug, Default)]
pub struct Answers {
    pub dry_runs: HashMap<u32, Result<(), String>>,
    pub zones: Option<HashMap<String, String>>,
}

impl Answers {
    pub(super) fn to_current(&self) -> weir_planner::plan::Answers {
        let dry_runs =
            self.dry_runs.iter().map(|(number, it)| (*number, it.clone().map_err(Refusal::Rejected)));
        weir_planner::plan::Answers { dry_runs: dry_runs.collect(), zones: self.zones.clone() }
    }
}

#[deprecated(note = "use `weir_planner::state::ReconcileState`")]
#[derive(Debug, Default)]
pub struct Memory {
    pub calm: Option<StabilizationWindow>,
    state: ReconcileState,
}

impl Memory {
    pub fn note_start(&mut self, start: &Start, now: Timestamp, refusal: Option<Refusal>) {
        self.state.starts.note(start.number, &start.template.revision, now, refusal);
    }

    pub fn forgive(&mut self, number: u32) {
        self.state.starts.reset(number);
    }

    pub fn note_companion(&mut self, companion: OwnedKind, now: Timestamp, refusal: Option<Refusal>) {
        self.state.note_owned(companion, now, refusal);
    }

    pub fn note_status(
        &mut self,
        old: &SuperStreamConsumerStatus,
        new: &SuperStreamConsumerStatus,
        now: Timestamp,
    ) {
        self.state.note_status(old, new, now);
    }

    pub(super) fn to_state(&self) -> ReconcileState {
        let mut state = self.state.clone();
        state.stabilization = self.calm;
        state
    }
}
