//! A write on its way to the API server. It outlives the pass that sent it, and even the controller.

use std::{cell::Cell, rc::Rc, sync::Arc};

use jiff::Timestamp;
use serde_json::Value;
use weir_shared::{
    consumer::SuperStreamConsumerStatus,
    naming::{pod_name, reader_digest},
    object::ObjectKey,
};

use super::tenant::{Running, address, image_of};
use crate::{
    consumer::{
        execute::Outcome,
        input::{OwnedKind, Pod, Queue, Revision, Snapshot},
        writes::{Start, StopCause, Write},
    },
    simulation::failure::Failure,
};

pub(crate) type Reply = Result<Outcome, Failure>;

pub(crate) struct Request {
    pub tenant: usize,
    pub owner_uid: String,
    pub change: Change,
    /// When its snapshot was taken: by the clock, and by the world's counter.
    pub decided_at: (Timestamp, u64),
    pub lands_at: Timestamp,
    /// Shared with the pass for as long as that waits.
    pub reply: Rc<Cell<Option<Reply>>>,
}

impl Request {
    pub(crate) fn is_awaited(&self) -> bool {
        Rc::strong_count(&self.reply) > 1
    }
}

#[derive(Debug)]
pub(crate) enum Change {
    Adopt { uid: String },
    Queue(Queue),
    DeleteRevision(String),
    SaveRevision(Box<Revision>),
    Status { version: u64, status: Box<SuperStreamConsumerStatus> },
    Stop { uid: String, cause: StopCause },
    Start { running: Running, key: Option<String> },
    Owned(OwnedKind, Option<Value>),
    Scale { version: u64, replicas: u32 },
}

impl Change {
    pub(crate) fn of(write: Write, snapshot: &Snapshot, tenant: usize, id: u64) -> Self {
        match write {
            Write::Adopt(pod) => Self::Adopt { uid: pod.uid.clone() },
            Write::Queue(queue) => Self::Queue(queue.clone()),
            Write::DeleteRevision(name) => Self::DeleteRevision(name.to_owned()),
            Write::SaveRevision(good) => Self::SaveRevision(Box::new(Revision {
                owner: snapshot.key.name.clone(),
                name: format!("{}-{}", snapshot.uid, good.serial),
                uid: String::new(),
                owner_uid: snapshot.uid.clone(),
                serial: good.serial,
                template: good.template.clone(),
                is_patchable: true,
            })),
            Write::Status(update) => Self::Status {
                version: snapshot.version.parse().unwrap(),
                status: Box::new(update.status.clone()),
            },
            Write::Stop(stop) => Self::Stop { uid: stop.pod.uid.clone(), cause: stop.cause.clone() },
            Write::Start(start) => Self::Start {
                running: launch(snapshot, start, tenant, id),
                key: start.template.routing_key.map(str::to_owned),
            },
            Write::RestoreClaims(_) => unreachable!("every pod has a node"),
            Write::Owned(update) => Self::Owned(update.kind, update.spec.clone()),
            Write::Scale(scale) => {
                Self::Scale { version: snapshot.version.parse().unwrap(), replicas: scale.replicas }
            }
        }
    }
}

fn launch(snapshot: &Snapshot, Start { number, template, .. }: &Start, tenant: usize, id: u64) -> Running {
    let name = snapshot.spec.as_ref().unwrap().consumer_name.clone();
    let pod = Pod {
        name: pod_name(&snapshot.key.name, *number),
        uid: id.to_string(),
        owner_uid: snapshot.uid.clone(),
        number: *number,
        revision: template.revision.clone(),
        reads: template.reads.clone(),
        contents: template.contents.clone(),
        reader: reader_digest(&ObjectKey::new("ns", "s"), &name),
        node: Some(format!("node-{}", id % 3)),
        addresses: vec![address(tenant, *number)],
        ..Pod::default()
    };
    let partitions = match template.routing_key {
        Some(_) => vec![template.reads.clone()],
        None => snapshot.topology.as_ref().unwrap().partitions().collect(),
    };
    Running {
        pod: Arc::new(pod),
        image: image_of(template),
        name,
        partitions: Arc::new(partitions),
        subscribed_at: None,
        is_sick: false,
        is_hung: false,
    }
}
