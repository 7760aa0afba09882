//! How a SuperStream learns what its consumers need it to keep.

use futures::future::BoxFuture;
use jiff::Timestamp;
use weir_planner::consumer::retention::Need;
use weir_shared::object::ObjectKey;

pub(crate) trait Needs: Send + Sync {
    /// That of each consumer of `stream`, by figures from `since` or later.
    fn needs<'a>(&'a self, stream: &'a ObjectKey, since: Timestamp) -> BoxFuture<'a, Vec<(ObjectKey, Need)>>;
}
