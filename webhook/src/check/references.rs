//! What the files of one run say of each other. A cluster may hold more, so these are only warnings.

use std::collections::{BTreeMap, HashMap};

use weir_shared::{
    admission::Kind,
    consumer::{Assignment, Consumer, DEAD_LETTER_REFERENCE},
    fault::{Fault, quote, some_of, word},
    object::{ObjectKey, Subject},
    reset::Reset,
    stream::Stream,
};

/// A stream, and a consumer name on it.
type NameOnStream = (ObjectKey, String);

fn name_on_stream(consumer: &Consumer) -> NameOnStream {
    (consumer.stream.clone(), consumer.consumer_name.clone())
}

/// The objects that can be referred to.
#[derive(Default)]
pub(crate) struct Directory {
    /// With the routing keys of all its versions. Nothing, if one of them is invalid.
    streams: HashMap<ObjectKey, Option<Vec<String>>>,
    /// With its stream, if it is valid.
    consumers: HashMap<ObjectKey, Option<ObjectKey>>,
    /// The consumers of each stream and consumer name, each with whether it is Balanced.
    names: HashMap<NameOnStream, BTreeMap<ObjectKey, bool>>,
    /// The consumers that write dead letters to each stream.
    letter_writers: HashMap<ObjectKey, BTreeMap<ObjectKey, NameOnStream>>,
}

impl Directory {
    pub(crate) fn add(&mut self, kind: Kind, address: &ObjectKey, subject: Subject) {
        match kind {
            Kind::SuperStream => {
                let keys = self.streams.entry(address.clone()).or_insert(Some(Vec::new()));
                let more = Stream::parse(subject).ok().map(|stream| stream.topology.routing_keys);
                *keys = keys.take().zip(more).map(|(keys, more)| [keys, more].concat());
            }
            Kind::SuperStreamConsumer => {
                let consumer = Consumer::parse(subject).ok();
                self.consumers.insert(address.clone(), consumer.as_ref().map(|it| it.stream.clone()));
                let Some(consumer) = consumer else { return };
                if let Some(stream) = letter_stream(address, &consumer) {
                    self.letter_writers
                        .entry(stream)
                        .or_default()
                        .insert(address.clone(), name_on_stream(&consumer));
                }
                let namesakes = self.names.entry(name_on_stream(&consumer)).or_default();
                namesakes.insert(address.clone(), consumer.assignment != Assignment::PerPartition);
            }
            Kind::OffsetReset => {}
        }
    }

    pub(crate) fn warnings(&self, kind: Kind, address: &ObjectKey, subject: Subject) -> Vec<Fault> {
        match kind {
            Kind::SuperStream => Vec::new(),
            Kind::SuperStreamConsumer => {
                let Ok(consumer) = Consumer::parse(subject) else { return Vec::new() };
                let others = [self.of_name(address, &consumer), self.of_letters(address, &consumer)];
                self.of_consumer(&consumer).into_iter().chain(others.into_iter().flatten()).collect()
            }
            Kind::OffsetReset => Vec::from_iter(
                Reset::parse(subject).ok().and_then(|it| self.of_reset(&it, subject.namespace)),
            ),
        }
    }

    fn of_consumer(&self, consumer: &Consumer) -> Vec<Fault> {
        match self.streams.get(&consumer.stream) {
            Some(Some(keys)) => consumer.unmatched_keys(keys),
            Some(None) => Vec::new(),
            None => Vec::from_iter(undefined(
                "spec.superStreamReference",
                Kind::SuperStream,
                &consumer.stream,
                &self.streams,
            )),
        }
    }

    fn of_name(&self, address: &ObjectKey, consumer: &Consumer) -> Option<Fault> {
        let namesakes = self.names.get(&name_on_stream(consumer))?;
        let is_balanced = consumer.assignment != Assignment::PerPartition;
        let rivals =
            namesakes.iter().filter(|(other, is_too)| *other != address && !(is_balanced && **is_too));
        let rivals = some_of(rivals.map(|(other, _)| word(&other.to_string())));
        let message = format!(
            "{} is the name of SuperStreamConsumer {rivals} too, so only one of them gets a pod on each partition: remove \
             one, or give each a name of its own",
            quote(&consumer.consumer_name)
        );
        (!rivals.is_empty()).then(|| Fault { field: "spec.consumerName".to_owned(), message })
    }

    fn of_letters(&self, address: &ObjectKey, consumer: &Consumer) -> Option<Fault> {
        let stream = letter_stream(address, consumer)?;
        if !self.streams.is_empty() && !self.streams.contains_key(&stream) {
            return undefined(DEAD_LETTER_REFERENCE, Kind::SuperStream, &stream, &self.streams);
        }
        let (writers, own_name) = (self.letter_writers.get(&stream)?, name_on_stream(consumer));
        let rivals = writers.iter().filter(|(other, name)| *other != address && **name != own_name);
        let rivals = some_of(rivals.map(|(other, _)| other));
        let message = format!(
            "SuperStream {stream} takes the dead letters of SuperStreamConsumer {rivals} too, and serves only one \
             consumer name: give each a SuperStream of its own"
        );
        (!rivals.is_empty()).then(|| Fault { field: DEAD_LETTER_REFERENCE.to_owned(), message })
    }

    fn of_reset(&self, reset: &Reset, namespace: &str) -> Option<Fault> {
        let consumer = ObjectKey::new(namespace, &reset.consumer);
        let Some(stream) = self.consumers.get(&consumer) else {
            return undefined(
                "spec.consumerReference",
                Kind::SuperStreamConsumer,
                &consumer,
                &self.consumers,
            );
        };
        let keys = self.streams.get(stream.as_ref()?)?.as_ref()?;
        let names = some_of(
            reset.routing_keys.iter().flatten().filter(|key| !keys.contains(key)).map(|key| word(key)),
        );
        let message = format!("{names} matches no partition: check its spelling");
        (!names.is_empty()).then(|| Fault { field: "spec.routingKeys".to_owned(), message })
    }
}

fn letter_stream(address: &ObjectKey, consumer: &Consumer) -> Option<ObjectKey> {
    Some(ObjectKey::new(&address.namespace, consumer.dead_letter_stream()?))
}

/// Files that define none of the kind say nothing about it.
fn undefined<T>(
    field: &str,
    kind: Kind,
    wanted: &ObjectKey,
    defined: &HashMap<ObjectKey, T>,
) -> Option<Fault> {
    let mut others = Vec::from_iter(defined.keys());
    others.sort_by_key(|other| (other.name != wanted.name, *other));
    let (kind, others) = (kind.name(), some_of(others.into_iter().map(|other| word(&other.to_string()))));
    let message = format!(
        "{kind} {wanted} is in none of these files, which have {others}: check its name and its namespace"
    );
    (!defined.is_empty()).then(|| Fault { field: field.to_owned(), message })
}
