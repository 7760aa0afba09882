//! The jobs that are for one consumer. All that the monitor writes to a broker is here.

mod beginning;
mod names;
mod nudge;
mod recheck;
mod start;
mod tally;

use std::sync::Arc;

use parking_lot::Mutex;

use super::{schedule::Chore, state::Monitor, target::Subject};
use crate::broker::WritableBroker;

pub(super) async fn perform(
    monitor: &Mutex<Monitor>,
    broker: &impl WritableBroker,
    chore: Chore,
    subject: &Arc<Subject>,
) {
    match chore {
        Chore::ListNames => names::list(monitor, broker, subject).await,
        Chore::CheckBeginning => beginning::check(monitor, broker, subject).await,
        Chore::Start => start::store(monitor, broker, subject).await,
        Chore::Nudge => nudge::next(monitor, broker, subject).await,
        Chore::Recheck => recheck::recheck(monitor, broker, subject).await,
        Chore::Tally => tally::count(monitor, broker, subject).await,
    }
}
