//! What the last pass found, where a decision needs that. Status has no field for these, as its conditions say just that.

use weir_shared::{
    condition::{
        self, ConditionStatus,
        ConditionType::{Ready, RetentionApplied},
    },
    reason::Reason,
    stream::SuperStreamStatus,
};

pub(super) fn was_ready(status: &SuperStreamStatus) -> bool {
    condition::is_true(&status.conditions, Ready)
}

/// A new SuperStream was neither this nor ready.
pub(super) fn was_in_trouble(status: &SuperStreamStatus) -> bool {
    condition::status(&status.conditions, Ready) == Some(ConditionStatus::False)
}

pub(super) fn had_conflict(status: &SuperStreamStatus) -> bool {
    condition::reason(&status.conditions, Ready) == Some(Reason::Conflict)
}

pub(super) fn had_partition_down(status: &SuperStreamStatus) -> bool {
    condition::reason(&status.conditions, Ready) == Some(Reason::PartitionDown)
}

/// A user who may not read policies has made none.
pub(super) fn may_have_policies(status: &SuperStreamStatus) -> bool {
    condition::reason(&status.conditions, RetentionApplied)
        .is_some_and(|reason| reason != Reason::Unauthorized)
}
