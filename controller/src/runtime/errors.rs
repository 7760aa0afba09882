//! What the API server's errors mean.

use weir_planner::{
    consumer::input::Refusal,
    driver::{Failure, FailureKind},
};
use weir_shared::fault::root_cause;

/// A failed call to the API server, with the step that made it.
pub(crate) type StepError = weir_planner::driver::CallError<kube::Error>;

/// An error in one line: the API server's own words, or the root cause.
pub(crate) fn describe(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) => status.message.clone(),
        // The parser's own words would quote the object, which may be a Secret.
        kube::Error::SerdeError(_) => "the API server's reply cannot be read".to_owned(),
        other => root_cause(other),
    }
}

/// Nothing, for a lost compare-and-swap.
pub(crate) fn failure(error: &kube::Error) -> Option<Failure> {
    let kind = match error {
        kube::Error::Api(status) if status.is_conflict() => return None,
        kube::Error::Api(status) if status.code == 403 && lacks_a_right(&status.message) => {
            FailureKind::Forbidden
        }
        kube::Error::Api(status) if [400, 403, 413, 422].contains(&status.code) => FailureKind::Rejected,
        // etcd's refusal comes as a 500.
        kube::Error::Api(status) if status.message.contains("request is too large") => FailureKind::Rejected,
        // A webhook may deny with any code. One that could not be called has judged nothing.
        kube::Error::Api(status) if status.message.contains("denied the request") => FailureKind::Rejected,
        _ => FailureKind::Transient,
    };
    Some(Failure { kind, message: describe(error) })
}

/// Whether the same call may succeed if it is simply made again.
pub(crate) fn is_transient(error: &kube::Error) -> bool {
    let is_gone = matches!(error, kube::Error::Api(status) if status.code == 404);
    !is_gone && failure(error).is_some_and(|failure| failure.kind == FailureKind::Transient)
}

/// Quotas and PodSecurity answer 403 too. These are the words of the authorizer, and of the admission plugin that
/// guards owner references.
fn lacks_a_right(message: &str) -> bool {
    [" in API group ", "cannot set an ownerRef", "cannot set blockOwnerDeletion"]
        .iter()
        .any(|words| message.contains(words))
}

/// The API server's verdict on an object that Weir tried to write, if the error is one.
pub(crate) fn refusal(error: &kube::Error) -> Option<Refusal> {
    if matches!(error, kube::Error::Api(status) if status.is_already_exists()) {
        return Some(Refusal::NameTaken);
    }
    let Failure { kind, message } = failure(error)?;
    (kind == FailureKind::Rejected).then_some(Refusal::Rejected(message))
}
