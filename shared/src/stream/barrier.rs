//! What status keeps of a growth.
//!
//! When the count of partitions is multiplied, a hashed key moves only from a **parent** `i` to a **child** `j` with
//! `j % from == i`. Its older messages are then in the parent, up to the **barrier**, and its newer ones in the child.

use std::ops::Range;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::condition::exact_stamp;

/// Stands in `lastOffsets` for a partition that held no message.
const NO_MESSAGE: i64 = -1;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Barrier {
    /// The number of partitions before the growth.
    pub from: i32,
    /// The number after it.
    pub to: i32,
    /// When the new partitions were there. A publisher that connected earlier may not know them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grown_at: Option<MicroTime>,
    /// The offset of each old partition's last message once the producers had restarted, or -1 if it had none. Absent
    /// until then.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub last_offsets: Vec<i64>,
}

impl Barrier {
    /// Nothing, unless `to` is a larger multiple of `from`.
    pub fn open(from: usize, to: usize, grown_at: jiff::Timestamp) -> Option<Self> {
        if to <= from || !to.is_multiple_of(from) {
            return None;
        }
        let grown_at = Some(exact_stamp(grown_at));
        Some(Self {
            from: from.try_into().ok()?,
            to: to.try_into().ok()?,
            grown_at,
            last_offsets: Vec::new(),
        })
    }

    /// The positions of the partitions that the growth added.
    pub fn children(&self) -> Range<u32> {
        self.from.try_into().unwrap_or(0)..self.to.try_into().unwrap_or(0)
    }

    pub fn parent_of(&self, child: u32) -> Option<u32> {
        child.checked_rem(self.children().start).filter(|_| self.children().contains(&child))
    }

    /// Whether it still waits for the producers.
    pub fn is_open(&self) -> bool {
        self.last_offsets.len() < self.children().start as usize
    }

    /// Records the last offsets of the partitions, which are given from the first on.
    pub fn take(&mut self, last_offsets: &[Option<u64>]) {
        let stored = |last: &Option<u64>| last.map_or(NO_MESSAGE, |it| it.try_into().unwrap_or(i64::MAX));
        self.last_offsets = last_offsets.iter().take(self.children().start as usize).map(stored).collect();
    }

    /// The offset that a consumer must have stored on `parent`, if that held any message.
    pub fn offset_of(&self, parent: u32) -> Option<u64> {
        u64::try_from(*self.last_offsets.get(parent as usize)?).ok()
    }

    /// For a partition whose messages are gone, and whose offsets begin anew.
    pub fn forget(&mut self, parent: usize) {
        if let Some(last) = self.last_offsets.get_mut(parent) {
            *last = NO_MESSAGE;
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct AutoGrowth {
    /// The number of partitions before the growth.
    pub from: i32,
    /// The number after it.
    pub to: i32,
}

impl AutoGrowth {
    /// The positions of the partitions that it added.
    pub fn children(&self) -> Range<u32> {
        self.from.try_into().unwrap_or(0)..self.to.try_into().unwrap_or(0)
    }

    /// Nothing, unless the count was multiplied.
    pub fn parent_of(&self, child: u32) -> Option<u32> {
        let Range { start: from, end: to } = self.children();
        if to.is_multiple_of(from) { child.checked_rem(from) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_moves_only_from_its_parent() {
        for (from, to) in [(1, 5), (2, 4), (3, 12)] {
            let barrier = Barrier::open(from as usize, to as usize, jiff::Timestamp::UNIX_EPOCH).unwrap();
            for hash in 0..100 {
                assert_eq!(barrier.parent_of(hash % to).unwrap_or(hash % to), hash % from);
            }
        }
        for (from, to) in [(0, 4), (4, 4), (4, 6), (4, 0)] {
            assert_eq!(Barrier::open(from, to, jiff::Timestamp::UNIX_EPOCH), None);
        }
    }

    #[test]
    fn one_that_was_edited_by_hand_has_no_parent_to_name() {
        for from in [0, -3] {
            assert_eq!(Barrier { from, to: 4, ..Barrier::default() }.parent_of(2), None);
        }
    }
}
