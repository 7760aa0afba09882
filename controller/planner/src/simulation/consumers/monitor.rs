//! Runs each tenant's real monitor. Every job is due whenever it is asked, and takes no time.

use std::{cell::RefCell, rc::Rc};

use futures::FutureExt;

use super::{
    broker::{Caller, Vhost},
    world::World,
};
use crate::{
    consumer::{input::Freshness, retention::Need},
    monitor::{self, Job, Scope, view::Subscriptions},
};

/// Tells for each tenant whether that wakes it. The chores come first, as they add a message to every partition.
pub(crate) fn run(shared: &Rc<RefCell<World>>) -> Vec<bool> {
    let (now, hangs) = (shared.borrow().now, shared.borrow().hangs());
    let (mut chores, mut reads) = (Vec::new(), Vec::new());
    for (index, tenant) in shared.borrow().tenants.iter().enumerate().filter(|_| !hangs) {
        for job in tenant.monitor.real.lock().start_jobs(now) {
            if matches!(job, Job::Chore(..)) { &mut chores } else { &mut reads }.push((index, job));
        }
    }
    for (index, job) in chores {
        perform(shared, index, Caller::Chore, job);
    }
    for (index, mut job) in reads {
        if let Job::Poll(scope) = &mut job {
            *scope = choose_scope(&mut shared.borrow_mut(), index);
        }
        perform(shared, index, Caller::Poll, job);
    }
    let world = &mut *shared.borrow_mut();
    (0..world.tenants.len()).map(|index| take_news(world, index, hangs)).collect()
}

fn choose_scope(world: &mut World, index: usize) -> Scope {
    let may_poll_fast = world.has_faults && !world.is_broker_silent;
    let monitor = &mut world.tenants[index].monitor;
    monitor.is_between_polls = may_poll_fast && monitor.fast_poll_until > Some(world.now) && world.rng.bool();
    let scope = if monitor.is_between_polls { Scope::Urgent } else { Scope::All };
    if scope == Scope::All && !world.is_broker_silent {
        monitor.polled_message = world.last_message;
    }
    world.tally.count("proof between polls", scope == Scope::Urgent);
    scope
}

fn perform(world: &Rc<RefCell<World>>, tenant: usize, caller: Caller, job: Job) {
    let real = world.borrow().tenants[tenant].monitor.real.clone();
    let vhost = Vhost { world: world.clone(), tenant, caller };
    monitor::perform(&real, &vhost, &Default::default(), job).now_or_never().unwrap();
}

fn take_news(world: &mut World, index: usize, hangs: bool) -> bool {
    let (now, last) = (world.now, world.last_message);
    let news = world.tenants[index].monitor.real.lock().take_news(now);
    for (_, event) in &news.events {
        world.tell(format_args!("{index} is told {event:?}"));
    }
    let tenant = &mut world.tenants[index];
    if world.is_broker_silent {
        (tenant.history.may_lack_names, tenant.ledger.may_be_blind) = (true, true);
    }
    // A later pod does not wait for a broker that cannot be asked.
    tenant.history.lost_offsets.retain(|it| !world.is_broker_silent && !tenant.stored.contains_key(it));
    let all = Vec::from_iter(world.topology.iter().flat_map(|it| it.partitions()));
    let is_behind = |partition: &String| tenant.stored.get(partition) != Some(&last);
    let suspects = tenant.pods.iter().filter(|it| {
        it.subscribed_at.is_none()
            || (tenant.is_balanced() && *it.partitions != all)
            || it.partitions.iter().any(is_behind)
    });
    let suspects = Vec::from_iter(suspects.map(|it| it.pod.uid.clone()));
    let before = std::mem::take(&mut tenant.ledger.waiting_since);
    let waiting = all.iter().filter(|it| tenant.stored.get(*it).is_none_or(|stored| *stored < last));
    tenant.ledger.waiting_since =
        waiting.map(|it| (it.clone(), before.get(it).copied().unwrap_or(now))).collect();

    // Until the next poll, Weir knows no better than the last one did.
    let monitor = &mut tenant.monitor;
    monitor.is_between_polls |= hangs;
    monitor.suspects.retain(|_| monitor.is_between_polls);
    monitor.suspects.extend(suspects);
    tenant.ledger.suspect_at.extend(monitor.suspects.iter().map(|uid| (uid.clone(), now)));
    monitor.blind_since = world.is_broker_silent.then(|| monitor.blind_since.unwrap_or(now));
    if !monitor.is_between_polls && !world.is_broker_silent && world.rng.u8(..16) == 0 {
        check_need(world, index);
    }
    !news.changed.is_empty()
}

/// Just after a poll, no limit of size may be tightened over a backlog. Every message here is old.
fn check_need(world: &mut World, index: usize) {
    let tenant = &world.tenants[index];
    if tenant.object.status.has_stored != Some(true)
        || world.now.as_second() <= 30
        || world.topology.is_none()
    {
        return;
    }
    let need = Need::of(&world.snapshot(index, &world.truth(), Freshness::Fresh), true);
    let waits = need.is_some_and(Need::is_threatened_by_size);
    assert!(
        waits || tenant.ledger.waiting_since.is_empty(),
        "seed {}: retention may drop a backlog",
        world.seed
    );
    world
        .tally
        .count(if waits { "tighter retention would wait" } else { "tighter retention would apply" }, true);
}

/// Whether the monitor has any figure that could be acted on.
pub(crate) fn knows_something(world: &World, index: usize) -> bool {
    let monitor = &world.tenants[index].monitor;
    let view = monitor.subject.as_ref().map(|it| monitor.real.lock().view(it, world.now)).unwrap_or_default();
    matches!(view.subscriptions, Subscriptions::Listed(_))
        || view.partitions.iter().any(|it| it.confirmed().is_some())
}
