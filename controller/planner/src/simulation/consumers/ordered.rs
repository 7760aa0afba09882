//! What a SuperStream's growths have left.

use std::sync::Arc;

use weir_shared::stream::{AutoGrowth, Barrier};

/// Whether the stream is under `growth: Ordered`.
pub(crate) fn is_used(seed: u64) -> bool {
    seed % 11 < 4
}

#[derive(Default)]
pub(crate) struct Growths {
    /// As the SuperStream's status has them.
    pub barriers: Arc<[Barrier]>,
    /// As they were first recorded, which a restored status has forgotten.
    pub originals: Vec<Barrier>,
    pub auto: Arc<[AutoGrowth]>,
    /// Retention has dropped every offset before this one.
    pub first_kept: u64,
}

impl Growths {
    pub(crate) fn waits_for_producers(&self) -> bool {
        self.barriers.iter().any(Barrier::is_open)
    }

    pub(crate) fn has_added(&self, position: u32) -> bool {
        self.barriers.iter().any(|it| it.children().contains(&position))
            || self.auto.iter().any(|it| it.children().contains(&position))
    }
}
