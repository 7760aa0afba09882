//! Promise 10: what Weir stores before a pod, and that no pod goes without it unnoticed.

use weir_shared::consumer::StartFrom;

use super::{names, tenant::Running, world::World};
use crate::simulation::checked::{Checked, require};

/// Retention drops all but the newest messages, and the stored offsets with them.
pub(crate) fn drop_offsets(world: &mut World) {
    world.tell(format_args!("retention drops every offset"));
    world.last_message += 4;
    world.growths.first_kept = world.last_message - 1;
    for tenant in &mut world.tenants {
        // Weir can miss only an offset that it has seen.
        let seen = &tenant.object.status.partitions_with_offsets.0;
        let partitions = world.topology.iter().flat_map(|it| it.partitions());
        let lost = (0..).zip(partitions).filter(|(position, _)| seen.contains(position));
        tenant.history.lost_offsets.extend(lost.map(|(_, partition)| partition));
        // A start that was stored this very moment has been stored all the same.
        tenant.note_offsets();
        tenant.stored.clear();
    }
    world.disturb_all();
}

/// Of a start that is being stored.
pub(crate) fn check_store(world: &mut World, index: usize, partition: &String, offset: u64) -> Checked {
    world.tell(format_args!("{index} stores the start {offset} on {partition}"));
    let tenant = &world.tenants[index];
    require(!tenant.stored.contains_key(partition), "a start replaced an offset")?;
    require(!world.is_name_refused(index), "a start was stored under a name that is not allowed")?;
    let is_excused = tenant.disturbed_at > tenant.monitor.planned_at;
    world.tally.note_check(is_excused);
    if is_excused {
        return Ok(());
    }
    require(!tenant.is_read(partition), "a start was stored under a pod")?;
    require(!names::is_successor(world, index), "a start was stored for a successor")?;
    let start_from = tenant.consumer().start_from;
    require(start_from != Some(StartFrom::Program), "a start was stored under Program")?;
    let is_at_first = offset + 1 == world.first_message.max(world.growths.first_kept);
    let is_later =
        tenant.history.lost_offsets.contains(partition) && tenant.history.ever_read.contains(partition);
    require(is_at_first || (start_from == Some(StartFrom::End) && !is_later), "a start skips messages")?;
    world.tally.count("start stored", true);
    world.tally.count("start stored at the end", !is_at_first);
    world.tally.count("start stored for a later pod", is_later);
    Ok(())
}

pub(crate) fn check_pod(world: &mut World, index: usize, new: &Running) -> Checked {
    let (tenant, Some(topology)) = (&world.tenants[index], &world.topology) else { return Ok(()) };
    let (history, start_from) = (&tenant.history, tenant.consumer().start_from);
    // A Balanced pod from before the stream was made anew tells of no list that Weir knows.
    let all = Vec::from_iter(topology.partitions());
    let may_read_any = |it: &Running| tenant.is_balanced() && !all.starts_with(&it.partitions);
    // Until the next poll, Weir knows no better than the last one did.
    let is_loss_unseen =
        tenant.monitor.is_between_polls && tenant.monitor.polled_message < world.growths.first_kept;
    for (position, partition) in (0..).zip(topology.partitions()) {
        let is_first = !history.ever_read.contains(&partition) && !history.furthest.contains_key(&partition);
        let is_read = tenant.is_read(&partition)
            || tenant.own_pods().any(|it| tenant.reads(it, &partition) || may_read_any(it));
        let needs_start =
            is_first || (history.lost_offsets.contains(&partition) && !is_read && !is_loss_unseen);
        if !new.partitions.contains(&partition)
            || !needs_start
            || tenant.stored.contains_key(&partition)
            || start_from == Some(StartFrom::Program)
        {
            continue;
        }
        require(start_from.is_none() || !is_first, "a first pod did not wait for its start")?;
        let missed = tenant.object.status.missed_start.as_ref();
        require(
            missed.is_some_and(|it| it.partitions.0.contains(&position)),
            "a pod went without a start, untold",
        )?;
        world.tally.count("start missed", true);
    }
    Ok(())
}
