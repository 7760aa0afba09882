//! Puts `spec.suspend` into words. That needs neither a valid spec nor a stream.

use weir_shared::{
    condition::{Verdict, Why},
    fault::counted,
    reason::Reason,
};

use super::{conditions::Readiness, pods::stuck_terminating};
use crate::{consumer::input::Snapshot, driver::Clock};

pub(super) fn readiness(snapshot: &Snapshot, clock: &Clock) -> Readiness {
    let stalled = stuck_terminating(snapshot.pods().own(), clock);
    match snapshot.pods().own().count() {
        0 => {
            let why = Why::new(Reason::Suspended, "no pod runs; remove spec.suspend to resume");
            Readiness { suspended: Some(why.clone()), ..Readiness::of(Verdict::yes(why)) }
        }
        pods_left => {
            let message = format!("suspending: {} left to stop", counted(pods_left, "pod"));
            let ready = Verdict::no(Why::new(Reason::PodsNotReady, &message));
            Readiness {
                reconciling: Some(Why::new(Reason::Scaling, message)),
                stalled,
                ..Readiness::of(ready)
            }
        }
    }
}
