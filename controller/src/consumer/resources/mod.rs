//! Each kind of object around a consumer: how it is read, and how it is written.

pub mod consumer;
pub mod owned;
mod ownership;
pub mod pod;
pub mod queue;
pub mod revision;

use weir_planner::state::Refusal;

/// Nothing, for an error that is no verdict on the object.
pub fn refusal(error: &kube::Error) -> Option<Refusal> {
    let kube::Error::Api(status) = error else { return None };
    let is_verdict = [400, 403, 413, 422].contains(&status.code) || status.message.contains("webhook");
    match status.is_already_exists() {
        true => Some(Refusal::NameTaken),
        false => is_verdict.then(|| Refusal::Rejected(status.message.clone())),
    }
}
