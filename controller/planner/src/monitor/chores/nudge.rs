//! Makes the broker choose a reader again for a partition that it has left with only standbys.

use std::sync::Arc;

use parking_lot::Mutex;
use weir_shared::{event::Event, fault::word, reason::Reason};

use crate::{
    broker::{MAX_NODES, WritableBroker},
    monitor::{
        follower::Follower,
        state::Monitor,
        target::{Reader, Subject},
    },
};

/// Nudges the next of the consumer's partitions that needs it. That can take seconds.
pub(super) async fn next(monitor: &Mutex<Monitor>, broker: &impl WritableBroker, subject: &Arc<Subject>) {
    let (due, name_refusal) = match monitor.lock().follower(subject) {
        Some(follower) => (take_due(follower), follower.target.name_refusal.clone()),
        None => return,
    };
    let Some((stream, subscriptions)) = due else { return };
    let trouble = format!("{} has only standbys", word(&stream));
    let event = match name_refusal {
        Some(why) => Event::warning(why.reason, format!("{trouble}, and {}", why.message)),
        None => match nudge(broker, subject, &stream, subscriptions).await {
            Ok(Some(has_reader)) => nudged(&trouble, has_reader),
            // The polls tell of a broker that cannot be asked, and call for another nudge.
            Ok(None) | Err(_) => return,
        },
    };
    monitor.lock().record(subject, event);
}

/// The partition, and how many subscriptions to join it with. The broker activates member number `index % members`.
fn take_due(follower: &mut Follower) -> Option<(String, usize)> {
    while let Some(index) = follower.nudges.pop_first() {
        let (track, watch) = follower.track(index)?;
        if let Reader::Standbys(members @ 1..) = watch.reader(index) {
            let index = index as usize;
            let more = (1..=16).find(|more| index % (members + more) != index % members);
            return Some((track.stream.clone(), more.unwrap_or(1)));
        }
    }
    None
}

/// Only a node that has a replica lets a member join.
async fn nudge(
    broker: &impl WritableBroker,
    subject: &Subject,
    stream: &str,
    subscriptions: usize,
) -> Result<Option<bool>, String> {
    for _ in 0..MAX_NODES {
        let mut node = broker.dial().await?;
        let nudged =
            broker.nudge(&mut node, &subject.topology.name, (&subject.name, stream), subscriptions).await?;
        if nudged.is_some() {
            return Ok(nudged);
        }
    }
    Ok(None)
}

fn nudged(trouble: &str, has_reader: bool) -> Event {
    if has_reader {
        let message = format!("{trouble}; Weir made the broker choose a reader again");
        return Event::normal(Reason::ReaderNudged, message);
    }
    let message = format!(
        "{trouble}, and a nudge did not help. If a broker node was just lost, RabbitMQ waits a minute for the readers \
         that it had. If this lasts longer, suspend the consumer and resume it, and upgrade RabbitMQ to 4.3.4"
    );
    Event::warning(Reason::ReaderNudged, message)
}
