//! A rename, a move or a prefix changes the names that default to the resource's own, and so leaves messages behind.

use std::collections::HashSet;

use serde_json::Value;
use weir_shared::{
    admission::Kind,
    consumer::Consumer,
    fault::{Fault, quote},
    object::{ObjectKey, Subject},
    stream::Stream,
};

/// What tells whether one object carries on from another.
enum Identity {
    Stream(Box<Stream>),
    Consumer(Box<Consumer>),
}

impl Identity {
    fn of(kind: Kind, subject: Subject) -> Option<Self> {
        match kind {
            Kind::SuperStream => Stream::parse(subject).ok().map(|it| Self::Stream(Box::new(it))),
            Kind::SuperStreamConsumer => Consumer::parse(subject).ok().map(|it| Self::Consumer(Box::new(it))),
            Kind::OffsetReset => None,
        }
    }

    fn name_on_broker(&self) -> &str {
        match self {
            Self::Stream(stream) => &stream.topology.name,
            Self::Consumer(consumer) => &consumer.consumer_name,
        }
    }

    fn resembles(&self, old: &Self, has_its_name: bool) -> bool {
        match (self, old) {
            (Self::Stream(new), Self::Stream(old)) => {
                let (new, old) = (&new.topology, &old.topology);
                has_its_name && (&new.routing_keys, &new.vhost) == (&old.routing_keys, &old.vhost)
            }
            (Self::Consumer(new), Self::Consumer(old)) => {
                has_its_name || new.template.has_pod_specs_of(&old.template)
            }
            _ => false,
        }
    }
}

/// The previous objects that go with this change, and whose names on the broker no new object takes over.
#[derive(Default)]
pub(super) struct Departures {
    gone: Vec<(Kind, ObjectKey, Identity)>,
    previous: HashSet<(Kind, ObjectKey)>,
}

impl Departures {
    /// Every previous object comes before the first that is applied.
    pub(super) fn note_previous(&mut self, kind: Kind, address: &ObjectKey, subject: Subject) {
        self.previous.insert((kind, address.clone()));
        self.gone.extend(Identity::of(kind, subject).map(|identity| (kind, address.clone(), identity)));
    }

    pub(super) fn note_applied(&mut self, kind: Kind, address: &ObjectKey, subject: Subject) {
        let is_new = !self.previous.contains(&(kind, address.clone()));
        let identity = Identity::of(kind, subject).filter(|_| is_new && !self.gone.is_empty());
        let name = identity.as_ref().map(Identity::name_on_broker);
        self.gone.retain(|(old_kind, old_address, old)| {
            *old_kind != kind || (old_address != address && Some(old.name_on_broker()) != name)
        });
    }

    /// `subject` is as it was written, without its defaults.
    pub(super) fn check(&self, kind: Kind, address: &ObjectKey, subject: Subject) -> Option<Fault> {
        let (field, cost) = match kind {
            Kind::SuperStream => ("name", "be a new, empty super stream, and leave the messages behind"),
            _ => ("consumerName", "not find the stored offsets, and handle or skip messages anew"),
        };
        if self.gone.is_empty()
            || subject.spec[field] != Value::Null
            || self.previous.contains(&(kind, address.clone()))
        {
            return None;
        }
        let new = Identity::of(kind, subject)?;
        let (_, old_address, old) =
            self.gone.iter().find(|(_, at, old)| new.resembles(old, address.name.contains(&at.name)))?;
        let message = format!(
            "is unset, and this looks like {} {old_address} renamed or moved. It would {cost}: set {field}: {} to carry \
             on, or {field}: {} to begin anew",
            kind.name(),
            quote(old.name_on_broker()),
            quote(new.name_on_broker())
        );
        Some(Fault { field: format!("spec.{field}"), message })
    }
}
