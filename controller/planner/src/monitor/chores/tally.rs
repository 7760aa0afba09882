//! Counts the messages that were written to a subject's first partition within a period.

use std::sync::Arc;

use parking_lot::Mutex;
use weir_shared::partition::Peek;

use crate::{
    broker::{Broker, Node},
    monitor::{follower::Tally, state::Monitor, target::Subject},
};

/// In one go. The rest is counted an interval later.
const MAX_PEEKS: usize = 200;

pub(super) async fn count(monitor: &Mutex<Monitor>, broker: &impl Broker, subject: &Arc<Subject>) {
    let tally = monitor.lock().follower(subject).and_then(|follower| follower.tally);
    let (Some(mut tally), Some(stream)) = (tally, subject.topology.partition(0)) else { return };
    // What could not be asked is asked at the next interval, perhaps of another node.
    go_on(broker, &stream, &mut tally).await;

    let mut monitor = monitor.lock();
    let Some(follower) = monitor.follower(subject) else { return };
    if let Some(kept) = follower.tally.as_mut().filter(|kept| kept.period == tally.period) {
        *kept = tally;
        let written = Some((tally.period.from, tally.count));
        if std::mem::replace(&mut follower.view.written, written) != written {
            monitor.tell(&subject.consumer);
        }
    }
}

async fn go_on(broker: &impl Broker, stream: &str, tally: &mut Tally) -> Option<()> {
    let mut node = broker.dial().await.ok()?;
    let end = node.extents(&[stream]).await.ok()?.pop()?.ok()??.readable();
    for _ in 0..MAX_PEEKS {
        let peek = tally.next.map_or(Peek::Time(tally.period.from), Peek::Offset);
        let Some(chunk) = node.peek(&[(stream, peek)]).await.ok()?.pop()?.ok()? else {
            tally.next = tally.next.max(Some(end.saturating_add(1)));
            break;
        };
        // The end is in whole seconds.
        if tally.period.until.is_some_and(|until| chunk.written_at.as_second() > until.as_second()) {
            tally.is_final = true;
            break;
        }
        if chunk.written_at >= tally.period.from {
            tally.count = tally.count.saturating_add(chunk.last.saturating_sub(chunk.first) + 1);
        }
        tally.next = Some(chunk.last.saturating_add(1));
    }
    Some(())
}
