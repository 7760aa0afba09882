//! A SuperStream under `growth: Auto`: a child is let go only after its parent's backlog, or status says that it was not.

use fastrand::Rng;
use weir_shared::{consumer::SuperStreamConsumerStatus, stream::AutoGrowth};

use super::world::{World, topology};
use crate::simulation::checked::{Checked, require};

pub(crate) fn is_used(seed: u64) -> bool {
    (4..7).contains(&(seed % 11))
}

pub(crate) fn turn(world: &mut World, rng: &mut Rng) {
    let from = world.topology.as_ref().map_or(0, |it| it.routing_keys.len());
    let to = if rng.u8(..4) > 0 { from * 2 } else { from + 1 };
    if to > 8 || rng.bool() {
        world.last_message += 5;
        return world.disturb_all();
    }
    world.tell(format_args!("the stream grows to {to}"));
    world.topology = Some(topology((0..to).map(|key| key.to_string()).collect()));
    let growth = AutoGrowth { from: from as i32, to: to as i32 };
    world.growths.auto = world.growths.auto.iter().copied().chain([growth]).collect();
    for tenant in &mut world.tenants {
        // Weir cannot know of the messages that have come since its last poll.
        tenant.history.backlogs.extend(growth.children().map(|child| (child, tenant.monitor.polled_message)));
        if tenant.is_balanced() {
            tenant.ledger.note_renewal(&tenant.object.consumer);
        }
    }
    world.disturb_all();
}

pub(crate) fn check_status(world: &mut World, index: usize, new: &SuperStreamConsumerStatus) -> Checked {
    let tenant = &world.tenants[index];
    let (history, old) = (&tenant.history, &tenant.object.status);
    for child in new.released_partitions.0.difference(&old.released_partitions.0) {
        let Some(growth) = world.growths.auto.iter().find(|it| it.children().contains(child)) else {
            continue;
        };
        let (partition, backlog) = (format!("s-{child}"), history.backlogs.get(child).copied());
        let has_been_read = history.ever_read.contains(&partition) || world.namesake_of(index).is_some();
        let Some(parent) =
            growth.parent_of(*child).filter(|_| !has_been_read && new.has_stored == Some(true))
        else {
            continue;
        };
        // At first no message is old enough for a consumer to be behind.
        let has_passed = world.now.as_second() < 45
            || history.furthest.get(&format!("s-{parent}")).copied() >= backlog
            || Some(world.growths.first_kept) > backlog;
        require(has_passed || new.order_not_kept.is_some(), "a child overtook its parent, untold")?;
        world.tally.count(
            "child held until its parent caught up",
            has_passed && old.held_partitions.0.contains(child),
        );
        world.tally.count("child let go out of order", !has_passed);
    }
    Ok(())
}
