//! Dead letters, and the commands that show a message, set it aside and bring it back.

mod clients;
mod common;
mod conversation;
mod destination;
mod killed;
mod peek;
mod redrive;
mod rejecting;
mod writing;

use crate::support::harness::Case;

pub(crate) fn cases() -> Vec<Case> {
    let with_pods = [rejecting::cases(), redrive::cases(), peek::cases(), destination::cases()];
    with_pods.into_iter().chain([killed::cases(), writing::cases(), clients::cases()]).flatten().collect()
}
