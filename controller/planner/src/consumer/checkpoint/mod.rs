//! All the state in a consumer's status that a later pass decides from. The rest of status is only a report.

mod deadline;
mod migrate;
mod record;
mod stored;

pub(crate) use deadline::{Deadline, Timer};
pub(crate) use migrate::read_migrated;
pub(crate) use record::Record;
pub(crate) use stored::{Checkpoint, Decided, Seen};
