//! What the plugin runs beside the sidecar, or in a pod of its own, to read with the tenant's login.
//!
//! Their output goes to the caller of `kubectl exec` alone, and never to the pod's log.

mod caller;
mod error;
mod messages;
mod peek;
mod take_letters;

pub(crate) use caller::Caller;
pub(crate) use error::Error;
pub(crate) use peek::peek;
pub(crate) use take_letters::take_letters;
