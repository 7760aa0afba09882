//! Whether anything could still store over the reset.

use weir_shared::{
    condition::Why,
    fault::{quote, some_of, word},
    reason::Reason,
};

use super::{
    context::{BrokerQuestion, Context, Question},
    scope::Scope,
};
use crate::consumer::input::Pod;

/// The record is read before the pods, and the pods before the subscriptions. So no pod can start unseen between them.
pub(super) fn obstacle(cx: &Context, scope: &Scope) -> Result<Option<Why>, Question> {
    let record = scope.snapshot.status.offset_reset.as_ref().filter(|record| record.uid == cx.reset.uid);
    if !record.is_some_and(|record| scope.positions.iter().all(|it| record.partitions.0.contains(it))) {
        return Ok(Some(Why::new(Reason::WaitingForPods, "the consumer has yet to hold the partitions")));
    }
    let is_in_the_way = |pod: &&Pod| {
        let mut partitions = scope.positions.iter().zip(&scope.partitions);
        partitions.any(|(position, name)| scope.assigner.may_read(pod, *position, name))
    };
    // The last of many is named, so that their going costs few writes of the status.
    if let Some(pod) = scope.snapshot.pods().all().filter(is_in_the_way).max_by_key(|pod| pod.number) {
        return Ok(Some(Why::new(Reason::WaitingForPods, format!("pod {} has yet to go", pod.name))));
    }
    let asked = cx.answers.subscribers.as_ref();
    let subscribers = match asked.ok_or_else(|| scope.ask(BrokerQuestion::Subscribers))? {
        Ok(subscribers) if subscribers.is_empty() => return Ok(None),
        Ok(subscribers) => subscribers,
        Err(cause) => return Ok(Some(Why::new(Reason::WaitingForBroker, cause))),
    };
    let mut places = Vec::from_iter(subscribers.iter().map(|it| match it.peer {
        Some(peer) => format!("{} from {peer}", word(&it.partition)),
        None => word(&it.partition),
    }));
    places.sort();
    let name = quote(&scope.consumer.consumer_name);
    let message =
        format!("a program is still subscribed as {name}, and would undo the reset: {}", some_of(places));
    Ok(Some(Why::new(Reason::WaitingForReaders, message)))
}
