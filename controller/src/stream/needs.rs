//! How a SuperStream learns what its consumers need it to keep.

use futures::future::BoxFuture;
use jiff::Timestamp;
use weir_planner::consumer::retention::Need;
use weir_shared::object::ObjectKey;

use crate::runtime::clock;

pub(crate) trait Needs: Send + Sync {
    /// That of each consumer of `stream`, by figures from `since` or later.
    fn needs<'a>(&'a self, stream: &'a ObjectKey, since: Timestamp) -> BoxFuture<'a, Vec<(ObjectKey, Need)>>;
}

/// The generation whose retention is tighter, and when that was first seen. Older figures may lack messages.
#[derive(Default)]
pub(super) struct Tightening(Option<(Option<i64>, Timestamp)>);

impl Tightening {
    pub(super) fn since(&mut self, generation: Option<i64>) -> Timestamp {
        self.0.take_if(|(known, _)| *known != generation);
        self.0.get_or_insert((generation, clock::now())).1
    }
}
