//! What there is: the slots and their health, the holds, and one view of each partition.

mod evidence;
mod excuses;
mod health;
pub(crate) mod history;
pub(crate) mod holds;
pub(crate) mod layout;
mod losses;
pub(crate) mod missed;
pub(crate) mod offsets;
pub mod partition;
pub(crate) mod proof;
pub(crate) mod readers;
pub(crate) mod standstills;
pub(crate) mod trial;
pub(crate) mod watch;

use history::History;
use holds::Holds;
use layout::Layout;
use offsets::Offsets;
use partition::{Duty, Partition};
use proof::Proof;
use readers::Readers;

use super::{assignment::Placing, context::Context, desired::Desired, question::Question, slot::Placement};

pub use readers::DEAD_CLIENT_TIMEOUT;

pub(crate) struct Observed<'a> {
    pub readers: Readers<'a>,
    pub proof: Proof,
    pub holds: Holds,
    pub layout: Layout<'a>,
    pub duty: Duty,
    pub offsets: Offsets,
    /// By position.
    pub partitions: Vec<Partition>,
    pub history: History,
}

impl<'a> Observed<'a> {
    pub(crate) fn take(cx: &Context<'a, '_>, desired: &Desired<'a>) -> Result<Self, Question<'a>> {
        let Placement { slots, surplus } = cx.assigner.place(&Placing {
            wanted: desired.revisions(cx, desired.template),
            last_good: desired.last_good.map(|good| desired.revisions(cx, good)),
            pods: cx.pods(),
            moved: &desired.record.moved,
            is_untried: !desired.is_saved(),
            zones: cx.answers.zones.as_ref(),
        })?;
        let readers = Readers::join(cx);
        let offsets = Offsets::review(cx, &readers);
        let proof = Proof::gather(cx, &desired.record, &slots, &readers, &offsets);
        let slots = health::judge(cx, &desired.record, slots, &readers, proof.evidence.as_ref());

        let holds = Holds::review(cx, &Vec::from_iter(slots.iter().map(|slot| slot.number)));
        let layout = Layout::new(cx, slots, surplus, &holds, &desired.record);
        let duty = if cx.snapshot.is_suspended {
            Duty::Suspended
        } else if cx.assigner.may_sleep() && layout.slots.is_empty() && layout.held.is_empty() {
            Duty::Asleep
        } else {
            Duty::Reading
        };

        let losses = losses::review(cx, &offsets, &holds);
        let sources = partition::Sources {
            cx,
            readers: &readers,
            offsets: &offsets,
            holds: &holds,
            losses: &losses,
            duty,
        };
        let partitions = sources.partitions(&layout);
        let history = History::review(cx, &partitions, &holds, losses);
        Ok(Self { readers, proof, holds, layout, duty, offsets, partitions, history })
    }
}
