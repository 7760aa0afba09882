//! What the monitor must know of a consumer. Each plan renews it.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::IpAddr,
    sync::Arc,
};

use jiff::Timestamp;
use weir_shared::{
    condition::Why,
    consumer::Progress,
    object::ObjectKey,
    stream::{Retention, Topology},
};

use crate::broker::offsets::MAX_CHUNKS_COUNTED;

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub subject: Arc<Subject>,
    /// A suspended consumer has no readers to look for.
    pub lists_readers: bool,
    /// It may be another's successor, which the names on its stream will show.
    pub needs_names: bool,
    /// Until then a rollout waits for the broker's word, so the broker is asked between the polls too.
    pub fast_poll_until: Option<Timestamp>,
    /// Those of its pods.
    pub addresses: Vec<IpAddr>,
    /// Why Weir may not subscribe under its name.
    pub name_refusal: Option<Why>,
    /// Absent if no offsets are to be read.
    pub watch: Option<Watch>,
    /// The messages that were written in it are counted, on the first partition.
    pub counted_period: Option<Period>,
}

impl Target {
    /// It asks for the offsets alone.
    pub(crate) fn new(subject: Arc<Subject>, watch: Option<Watch>) -> Self {
        Self {
            subject,
            lists_readers: false,
            needs_names: false,
            fast_poll_until: None,
            addresses: Vec::new(),
            name_refusal: None,
            watch,
            counted_period: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Period {
    pub from: Timestamp,
    pub until: Option<Timestamp>,
}

/// One consumer, on one super stream.
#[derive(Debug, PartialEq)]
pub struct Subject {
    pub consumer: ObjectKey,
    pub uid: String,
    pub name: String,
    pub stream: ObjectKey,
    pub topology: Arc<Topology>,
}

impl Subject {
    /// Whether what is known of this one holds for `later`, which may have more partitions.
    pub(crate) fn holds_for(&self, later: &Self) -> bool {
        let (old, new) = (&self.topology, &later.topology);
        (&self.uid, &self.name) == (&later.uid, &later.name)
            && (Arc::ptr_eq(old, new)
                || ((&old.name, &old.vhost) == (&new.name, &new.vhost)
                    && new.routing_keys.starts_with(&old.routing_keys)))
    }
}

/// How to judge the stored offsets. A partition is given by its position.
#[derive(Clone, Debug, PartialEq)]
pub struct Watch {
    pub progress: Progress,
    pub retention: Retention,
    /// For each partition in order.
    pub readers: Vec<Reader>,
    /// For each partition in order. Empty without `waitForProgress`, or if the broker cannot tell.
    pub active_readers: Vec<Option<ActiveReader>>,
    pub has_stored: bool,
    /// A sidecar reads from the first message, so what retention drops is lost even before it has stored.
    pub has_delivery: bool,
    /// Whether a sidecar may set messages aside, which moves the offset and proves nothing.
    pub has_dead_letters: bool,
    /// A backlog of more chunks than this is not counted exactly.
    pub max_chunks_counted: u16,
    /// From status, as these offsets may have vanished while no controller ran.
    pub had_offsets: BTreeSet<u32>,
    /// From status too: each offset that an earlier leader saw stand still, and since when.
    pub standstills: BTreeMap<u32, (Option<u64>, Timestamp)>,
    /// Where an OffsetReset may be storing.
    pub under_reset: BTreeSet<u32>,
    /// Where a start is to be stored, if the name has no offset and no subscription there.
    pub starts: BTreeMap<u32, StartRequest>,
    /// Those of them whose outcome the plan has acted on. A pod may be on its way, so nothing more is stored there.
    pub answered_starts: BTreeSet<u32>,
    /// Where pods began with no start, and a moment before any of them did.
    pub missed_starts: Option<(BTreeSet<u32>, Timestamp)>,
}

impl Watch {
    /// It knows of no reader, and asks for no start.
    pub(crate) fn new(progress: Progress) -> Self {
        Self {
            progress,
            retention: Retention::default(),
            readers: Vec::new(),
            active_readers: Vec::new(),
            has_stored: false,
            has_delivery: false,
            has_dead_letters: false,
            max_chunks_counted: MAX_CHUNKS_COUNTED,
            had_offsets: BTreeSet::new(),
            standstills: BTreeMap::new(),
            under_reset: BTreeSet::new(),
            starts: BTreeMap::new(),
            answered_starts: BTreeSet::new(),
            missed_starts: None,
        }
    }

    pub(super) fn reader(&self, position: u32) -> Reader {
        self.readers.get(position as usize).copied().unwrap_or_default()
    }

    pub(super) fn active_reader(&self, position: u32) -> Option<ActiveReader> {
        self.active_readers.get(position as usize).copied().flatten()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct StartRequest {
    pub is_at_end: bool,
    pub wait: StartWait,
    pub permit: Permit,
}

/// For how long a pod waits for its start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StartWait {
    /// No pod is due yet.
    NotYet,
    Unlimited,
    Limited,
    /// The same, but only if the broker says that the offset has gone.
    IfGone,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Permit {
    Store,
    /// It is not yet known whether to store anything, or what.
    Undecided,
    /// Weir may only look for an offset. Each holds the cause and the remedy.
    NotNow(String),
    Never(String),
}

/// Who reads a partition.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Reader {
    #[default]
    Unknown,
    /// Nobody should.
    Held,
    Absent,
    /// This many single active consumers wait, and none is active.
    Standbys(usize),
    /// Its pod is terminating.
    Stopping,
    /// A subscription that was first seen at this moment.
    Since(Timestamp),
}

/// One reader's spell on a partition.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ActiveReader {
    /// The number of its pod and when that was made, unless the broker hides the address.
    pub pod: Option<(u32, Timestamp)>,
    /// When it was first seen to have subscribed. A PerPartition pod has its partition from its creation.
    pub since: Timestamp,
    /// Whether it may have taken over from a reader that still runs, and still stores.
    pub follows_handover: bool,
}
