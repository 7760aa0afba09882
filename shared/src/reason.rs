//! Every reason that a condition or an event can give. Users' programs match on them, so none is ever renamed.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, strum::AsRefStr, strum::EnumString, strum::VariantNames,
)]
pub enum Reason {
    // Several kinds.
    CallFailed,
    Forbidden,
    InvalidSpec,
    NameNotAllowed,
    NameShared,
    OrderNotKept,
    ReferenceNotAllowed,
    StatusUnreadable,
    WaitingForProducers,
    WatchDown,

    // A SuperStream's Ready, Reconciling and Stalled.
    AlreadyExists,
    BrokerNotFound,
    BrokerUnreachable,
    Confirmed,
    Conflict,
    Growing,
    LimitReached,
    PartitionDown,
    Repairing,
    Unauthorized,
    VhostNotFound,
    WaitingForNodes,

    // A SuperStream's RetentionApplied.
    OperatorPolicy,
    OtherPolicy,
    PolicyFailed,
    PolicyInForce,
    PolicyPending,
    StreamArgument,
    WouldDropUnhandled,

    // A SuperStream's UnderReplicated.
    TooFewReplicas,

    // A SuperStream's events that go with no condition.
    BarrierRecorded,
    Deleted,
    DeletionSkipped,
    Grown,
    NothingToAdopt,
    OffsetsNotReserved,
    PartitionRecreated,

    // A consumer's Ready, Reconciling, Stalled and Suspended.
    CanaryHolding,
    DeadLetterStreamUnusable,
    Idle,
    NameConflict,
    PartitionsUnread,
    Paused,
    PodMutated,
    PodSpecRejected,
    PodStuckTerminating,
    PodsNotReady,
    PodsReady,
    ProgressDeadlineExceeded,
    ResettingOffsets,
    RolledBack,
    Scaling,
    StartNotChosen,
    StoringStart,
    SuperStreamNotFound,
    SuperStreamNotReady,
    Suspended,
    Updating,
    WaitingForDeadLetterStream,
    WaitingForParent,
    WaitingForUpdateGroup,

    // A consumer's Consuming, and its worstPartitions.
    AllPartitionsRead,
    Behind,
    NoReader,
    SeveralReaders,
    StatsUnavailable,

    // A consumer's Advancing and BacklogAtRisk.
    Advancing,
    CaughtUp,
    FallingBehind,
    Filtered,
    MessagesLost,
    NameMismatch,
    NearRetention,
    NoStoredOffset,
    NotMoving,
    StreamPortUnreachable,
    Stuck,
    Unmeasured,

    // A consumer's events that go with no condition.
    BarrierPassed,
    OffsetMovedAtStop,
    OffsetResetFailed,
    OffsetRewound,
    PodRestarted,
    ReaderNudged,
    PodExited,
    PodStarted,
    PodStopped,
    Promoted,
    RestartOnUnreadable,
    Scaled,
    StartNotStored,
    UpdateStarted,

    // An OffsetReset's Reconciling.
    Storing,
    WaitingForBroker,
    WaitingForEarlierReset,
    WaitingForPods,
    WaitingForReaders,

    // An OffsetReset's Complete, which is also an event of its consumer.
    DryRun,
    OffsetsReset,

    // An OffsetReset's Failed.
    BeforeFirstOffset,
    BeyondTheEnd,
    Cancelled,
    ConsumerNotFound,
    Expired,
    OffsetMoved,
    PartitionNotFound,
    ProgressDisabled,
    StoreFailed,
}

impl Reason {
    pub const NAMES: &[&str] = <Self as strum::VariantNames>::VARIANTS;

    /// Whether a consumer gives it for a partition that an ordered growth holds.
    pub fn is_of_barrier(self) -> bool {
        matches!(self, Self::WaitingForProducers | Self::WaitingForParent)
    }

    /// The reason of a stored condition. A later version of Weir may have written one that this one lacks.
    pub fn of(condition: &Condition) -> Option<Self> {
        condition.reason.parse().ok()
    }
}
