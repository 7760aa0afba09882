//! What a consumer must know of its SuperStream, and of the stream's other consumers.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;
use weir_planner::{
    consumer::input::{LetterStream, NameOwner, Namesake, Pod, Snapshot, StreamFacts},
    monitor::view::Names,
};
use weir_shared::{
    condition::{self, ConditionStatus, ConditionType::Ready, Why},
    fault::{quote, some_of},
    naming::{OFFSETS_ALLOWED_ANNOTATION, allows_name, allows_reference, closed_to, reader_digest},
    object::ObjectKey,
    reason::Reason,
    stream::Topology,
};

use super::{
    caches::Caches,
    resources::{consumer::KnownConsumer, ownership::reader_key},
};
use crate::{runtime::api::ApiClient, stream::KnownStream};

/// Pods, each with its namespace.
pub(super) type Pods = Vec<(String, Arc<Pod>)>;

/// A consumer that may not read the stream runs no pod, and must not be able to block one that may. Nor may a pod that
/// someone has made up in such a namespace.
pub(super) fn may_read(stream: Option<&KnownStream>, namespace: &str) -> bool {
    let metadata = stream.map(|stream| &stream.object.metadata);
    metadata
        .is_some_and(|it| allows_reference(it.annotations.as_ref(), &ObjectKey::of(it).namespace, namespace))
}

pub(super) fn namesakes(
    caches: &Caches,
    known: &KnownConsumer,
    stream: Option<&KnownStream>,
) -> Vec<Arc<KnownConsumer>> {
    let mut namesakes = caches.namesakes(known);
    namesakes.retain(|other| may_read(stream, &other.key.namespace));
    namesakes
}

/// `listed` has its namesakes' pods as the API server has them, if they were read.
pub(super) fn gather(
    caches: &Caches,
    known: &KnownConsumer,
    stream: Option<&KnownStream>,
    listed: Option<Pods>,
) -> StreamFacts {
    let namesakes = namesakes(caches, known, stream);
    let mut pods =
        listed.unwrap_or_else(|| namesakes.iter().flat_map(|it| pods_by(caches, &it.key)).collect());
    let is_left_behind = |(namespace, pod): &(String, Arc<Pod>)| {
        let owner = ObjectKey::new(namespace, pod.name.rsplit_once('-').unwrap_or_default().0);
        owner != known.key && namesakes.iter().all(|it| it.key != owner) && may_read(stream, namespace)
    };
    pods.extend(known.reader_key.iter().flat_map(|key| pods_by(caches, key)).filter(is_left_behind));
    let namesake = |other: &Arc<KnownConsumer>| {
        let goes_first = precedence(other, stream) < precedence(known, stream);
        Some(Namesake { key: other.key.clone(), spec: other.spec.clone().ok()?, goes_first })
    };
    StreamFacts {
        is_ready: trouble(stream).is_none(),
        retention: stream.map(|it| it.retention).unwrap_or_default(),
        barriers: stream.and_then(|it| it.barriers.clone()).unwrap_or_default(),
        growths: stream.map(|it| it.growths.clone()).unwrap_or_default(),
        namesakes: namesakes.iter().filter_map(namesake).collect(),
        namesakes_pods: pods,
        name_owners: BTreeMap::new(),
        name_obstacle: stream.and_then(|stream| name_obstacle(known, stream, &namesakes)),
    }
}

fn pods_by(caches: &Caches, key: &ObjectKey) -> Pods {
    caches.pods.map_index(key, |object_key, pod| (object_key.namespace.clone(), pod.clone()))
}

/// The least goes first.
fn precedence<'k>(known: &'k KnownConsumer, stream: Option<&KnownStream>) -> impl Ord + 'k {
    let is_refused = stream.is_some_and(|stream| name_obstacle(known, stream, &[]).is_some());
    (is_refused, known.metadata.creation_timestamp.as_ref().map(|time| time.0), &known.key)
}

/// Who has each of the names that a new consumer may be the successor of.
pub(super) fn name_owners(
    caches: &Caches,
    snapshot: &Snapshot,
    stream: Option<&KnownStream>,
) -> BTreeMap<String, NameOwner> {
    let (Ok(consumer), true) = (&snapshot.spec, snapshot.status.started_partitions.is_empty()) else {
        return BTreeMap::new();
    };
    let owner = |name: &String| {
        let key = reader_key(&reader_digest(&consumer.stream, name));
        let mut owners = caches.consumers.by_index(&key);
        owners.retain(|owner| may_read(stream, &owner.key.namespace));
        let is_twin = |owner: &&Arc<KnownConsumer>| {
            owner.spec.as_ref().is_ok_and(|spec| spec.template.has_pod_specs_of(&consumer.template))
        };
        // A pod of an earlier version does not bear its consumer name, but a default name tells whose pods to look for.
        let by_default = name.split_once('.').map(|(namespace, name)| ObjectKey::new(namespace, name));
        let by_default = by_default.filter(|object_key| caches.consumers.get(object_key).is_none());
        let has_pods = || [Some(key), by_default].iter().flatten().any(|key| caches.has_had_pod(key));
        match owners.iter().filter(is_twin).map(|twin| &twin.key).min() {
            Some(twin) => Some(NameOwner::Twin(twin.clone())),
            None if !owners.is_empty() => Some(NameOwner::OtherConsumer),
            None => has_pods().then_some(NameOwner::Departing),
        }
    };
    let listed = match &snapshot.view.names {
        Names::Others(others) => Vec::from_iter(others.keys()),
        Names::Pending | Names::Own => Vec::new(),
    };
    let names = listed.into_iter().chain(&snapshot.status.predecessor);
    names.filter_map(|name| Some((name.clone(), owner(name)?))).collect()
}

/// `source` is the stream that the consumer reads.
pub(super) fn letter_streams(
    caches: &Caches,
    known: &KnownConsumer,
    snapshot: &Snapshot,
    source: Option<&KnownStream>,
) -> BTreeMap<String, LetterStream> {
    let address = |stream: &KnownStream| stream.status.as_ref()?.address_digest.clone();
    let describe = |name: &str| {
        let key = ObjectKey::new(&known.key.namespace, name);
        let stream = caches.streams.get(&key)?;
        let mut writers = caches.consumers.by_index(&key);
        writers.retain(|other| other.key != known.key && other.letter_stream().as_ref() == Some(&key));
        let first = writers.iter().min_by_key(|other| claim_on(name, other));
        // Under one name on one stream, as during a rename, two consumers have the same letters.
        let rival = first.filter(|first| {
            claim_on(name, first) < claim_on(name, known) && first.name_on_stream() != known.name_on_stream()
        });
        let facts = LetterStream {
            topology: stream.confirmed.clone(),
            retention: stream.retention,
            has_other_address: address(&stream).zip(source.and_then(address)).is_some_and(|(a, b)| a != b),
            serves: rival.map(|rival| rival.key.name.clone()),
        };
        Some((name.to_owned(), facts))
    };
    snapshot.letter_stream_names().into_iter().filter_map(describe).collect()
}

/// The least has the stream of dead letters: one whose pods write to it already, or else the oldest.
fn claim_on<'k>(stream: &str, known: &'k KnownConsumer) -> (bool, Option<Timestamp>, &'k str) {
    let mut records = known.status.iter().flat_map(|status| &status.dead_letter_streams);
    let is_new = records.all(|record| record.super_stream != stream);
    (is_new, known.metadata.creation_timestamp.as_ref().map(|time| time.0), &known.key.name)
}

/// Weir acts with the stream's login, and a consumer may choose any name.
fn name_obstacle(
    known: &KnownConsumer,
    stream: &KnownStream,
    namesakes: &[Arc<KnownConsumer>],
) -> Option<Why> {
    let ((home, name), from) = (known.name_on_stream()?, &known.key.namespace);
    if !allows_name(stream.object.metadata.annotations.as_ref(), &home.namespace, from, name) {
        let message = format!(
            "Weir may not act under the name {} from namespace {from}: use a name that begins \"{from}.\", or list the \
             namespace in the SuperStream's annotation {OFFSETS_ALLOWED_ANNOTATION}",
            quote(name)
        );
        return Some(Why::new(Reason::NameNotAllowed, message));
    }
    let mut others = Vec::from_iter(namesakes.iter().map(|other| &other.key));
    others.sort();
    let message = format!(
        "SuperStreamConsumer {} has the consumer name {} too: delete one",
        some_of(&others),
        quote(name)
    );
    (!others.is_empty()).then(|| Why::new(Reason::NameShared, message))
}

pub(crate) fn topology(
    api_client: &ApiClient,
    known: &KnownConsumer,
    stream: Option<&KnownStream>,
) -> Result<Arc<Topology>, Why> {
    let (from, object_key) = (&known.key.namespace, known.stream().unwrap_or(&known.key));
    let why = |reason, problem: &str| {
        Why::new(reason, format!("SuperStream {object_key} {problem}; no pod changes until then"))
    };
    if !api_client.watches(&object_key.namespace) {
        let problem = "is out of the controller's sight: add its namespace to --watch-namespaces";
        return Err(why(Reason::SuperStreamNotFound, problem));
    }
    if object_key.namespace != *from && !may_read(stream, from) {
        return Err(why(Reason::ReferenceNotAllowed, &closed_to(from)));
    }
    let stream = stream.ok_or_else(|| why(Reason::SuperStreamNotFound, "does not exist: create it"))?;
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
    let (stream, object_key) = (stream?, ObjectKey::of(&stream?.object.metadata));
    let ready = condition::find_with(&stream.status.as_ref()?.conditions, Ready, ConditionStatus::False)?;
    Some(format!(
        "the broker cannot be asked while SuperStream {object_key} is {}: see its status",
        ready.reason
    ))
}
