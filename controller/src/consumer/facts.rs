//! What a consumer must know of its SuperStream, and of the stream's other consumers.

use std::sync::Arc;

use weir_planner::snapshot::StreamFacts;
use weir_shared::{
    condition::{self, READY, Why},
    fault::{quote, some_of},
    naming::{ALLOWED_NAMESPACES_ANNOTATION, OFFSETS_ALLOWED_ANNOTATION, allows_name, allows_reference},
    object::Address,
    reason::Reason,
    stream::Topology,
};

use super::{caches::Caches, resources::consumer::KnownConsumer};
use crate::{runtime::api::Cluster, stream::KnownStream};

pub(crate) fn gather(caches: &Caches, known: &KnownConsumer, stream: Option<&KnownStream>) -> StreamFacts {
    let mut namesakes = caches.namesakes(known);
    // A consumer that may not read the stream runs no pod, and must not be able to block one that may.
    let annotations = stream.and_then(|it| it.object.metadata.annotations.as_ref());
    namesakes.retain(|it| {
        it.stream().is_some_and(|home| allows_reference(annotations, &home.namespace, &it.address.namespace))
    });
    let pods = namesakes.iter().flat_map(|other| caches.pods.by_index(&other.address));
    StreamFacts {
        is_ready: trouble(stream).is_none(),
        retention: stream.map(|it| it.retention).unwrap_or_default(),
        barriers: stream.and_then(|it| it.barriers.clone()).unwrap_or_default(),
        namesakes: pods.filter(|pod| !pod.is_finished).flat_map(|pod| pod.addresses.clone()).collect(),
        name_obstacle: stream.and_then(|stream| name_obstacle(known, stream, &namesakes)),
    }
}

/// Weir acts with the stream's login, and a consumer may choose any name.
fn name_obstacle(
    known: &KnownConsumer,
    stream: &KnownStream,
    namesakes: &[Arc<KnownConsumer>],
) -> Option<Why> {
    let ((home, name), from) = (known.name_on_stream()?, &known.address.namespace);
    if !allows_name(stream.object.metadata.annotations.as_ref(), &home.namespace, from, name) {
        let message = format!(
            "Weir may not act under the name {} from namespace {from}: use a name that begins \"{from}.\", or list the \
             namespace in the SuperStream's annotation {OFFSETS_ALLOWED_ANNOTATION}",
            quote(name)
        );
        return Some(Why::new(Reason::NameNotAllowed, message));
    }
    let mut others = Vec::from_iter(namesakes.iter().map(|other| &other.address));
    others.sort();
    let message = format!(
        "SuperStreamConsumer {} has the consumer name {} too: delete one",
        some_of(&others),
        quote(name)
    );
    (!others.is_empty()).then(|| Why::new(Reason::NameShared, message))
}

pub(crate) fn topology(
    cluster: &Cluster,
    known: &KnownConsumer,
    stream: Option<&KnownStream>,
) -> Result<Arc<Topology>, Why> {
    let (from, address) = (&known.address.namespace, known.stream().unwrap_or(&known.address));
    let why = |reason, problem: &str| {
        Why::new(reason, format!("SuperStream {address} {problem}; no pod changes until then"))
    };
    let stream = stream.ok_or_else(|| match cluster.watches(&address.namespace) {
        true => why(Reason::SuperStreamNotFound, "does not exist: create it"),
        false => why(
            Reason::SuperStreamNotFound,
            "is out of the controller's sight: add its namespace to --watch-namespaces",
        ),
    })?;
    if !allows_reference(stream.object.metadata.annotations.as_ref(), &address.namespace, from) {
        let problem = format!(
            "is not open to namespace {from}: add it to its annotation {ALLOWED_NAMESPACES_ANNOTATION}"
        );
        return Err(why(Reason::ReferenceNotAllowed, &problem));
    }
    if stream.barriers.is_none() {
        return Err(why(Reason::SuperStreamNotReady, "has barriers that cannot be read: correct its status"));
    }
    stream
        .confirmed
        .clone()
        .ok_or_else(|| why(Reason::SuperStreamNotReady, "has yet to confirm its partitions: see its status"))
}

/// Why the broker may not have been asked, if the SuperStream is not Ready.
pub(crate) fn trouble(stream: Option<&KnownStream>) -> Option<String> {
    let (stream, address) = (stream?, Address::of(&stream?.object.metadata));
    let ready =
        condition::find(&stream.status.as_ref()?.conditions, READY).filter(|it| it.status != "True")?;
    Some(format!(
        "the broker cannot be asked while SuperStream {address} is {}: see its status",
        ready.reason
    ))
}
