//! The rules for a change to a SuperStream.

use super::{
    growth,
    retention::Retention,
    rules::{Parts, has_written_keys},
    spec::{DeletionPolicy, Growth, SuperStreamSpec},
    status::SuperStreamStatus,
    topology::PartitionNaming,
};
use crate::{
    draft::Draft,
    fault::{Findings, quote, some_of, word},
    object::Subject,
};

/// What a new spec is compared with. A part that was never valid is absent, and free to be repaired.
#[derive(Default)]
pub(super) struct Baseline {
    name: Option<String>,
    vhost: Option<String>,
    routing_keys: Option<Vec<String>>,
    growth: growth::Before,
    naming: Option<PartitionNaming>,
    is_naming_written: bool,
    retention: Retention,
    initial_cluster_size: Option<u32>,
    max_segment_size_bytes: Option<u64>,
    reserve_first_offsets: bool,
    adopt: bool,
    deletion_policy: DeletionPolicy,
}

impl Baseline {
    pub(crate) fn confirmed(subject: Subject) -> Self {
        let Some(topology) = SuperStreamStatus::confirmed_in(subject.status) else {
            return Self::default();
        };
        let (name, vhost) = (Some(topology.name), Some(topology.vhost));
        let naming = SuperStreamStatus::naming_in(subject.status);
        let growth = growth::Before { confirmed: Some(topology.routing_keys.len()), ..Default::default() };
        Self { name, vhost, routing_keys: Some(topology.routing_keys), growth, naming, ..Self::default() }
    }

    /// The stored spec, except where it contradicts what the broker has confirmed: an edit that got in while
    /// the webhook was away must be revertible.
    pub(crate) fn stored(subject: Subject, parts: Parts, spec: &SuperStreamSpec) -> Self {
        let confirmed = Self::confirmed(subject);
        let growth = spec.growth.unwrap_or_default();
        let extends_confirmed = |keys: &Vec<String>| {
            let confirmed = confirmed.routing_keys.as_ref().unwrap_or(keys);
            keys.starts_with(confirmed)
                && (growth != Growth::Ordered || keys.len().is_multiple_of(confirmed.len()))
        };
        let is_waiting =
            SuperStreamStatus::barriers_in(subject.status).is_ok_and(|all| all.iter().any(|it| it.is_open()));
        Self {
            growth: growth::Before { growth, is_waiting, ..confirmed.growth },
            routing_keys: parts.routing_keys.filter(extends_confirmed).or(confirmed.routing_keys),
            name: confirmed.name.or(parts.name),
            vhost: confirmed.vhost.or(parts.vhost),
            naming: confirmed.naming.or(Some(parts.naming.unwrap_or_default())),
            is_naming_written: spec
                .partition_naming
                .is_some_and(|it| confirmed.naming.is_none_or(|shown| shown == it)),
            retention: parts.retention,
            initial_cluster_size: parts.initial_cluster_size,
            max_segment_size_bytes: parts.max_segment_size_bytes,
            reserve_first_offsets: spec.reserve_first_offsets != Some(false),
            adopt: spec.adopt.unwrap_or(false),
            deletion_policy: spec.deletion_policy.unwrap_or_default(),
        }
    }
}

pub(super) fn check(old: &Baseline, new: &Parts, draft: &Draft<SuperStreamSpec>, findings: &mut Findings) {
    check_topology(old, new, draft, findings);
    warn_of_idle_settings(old, new, &draft.spec, findings);
    if let Some(change) = growth_change(old, new, &draft.spec) {
        change.warn(findings);
    }
    warn_of_shorter_retention(old.retention, new.retention, findings);
    if old.deletion_policy == DeletionPolicy::Retain
        && draft.spec.deletion_policy == Some(DeletionPolicy::Delete)
    {
        let message =
            "with delete, deleting or pruning this resource deletes every message in the super stream";
        findings.warn("spec.deletionPolicy", message);
    }
}

pub(super) fn check_topology(
    old: &Baseline,
    new: &Parts,
    draft: &Draft<SuperStreamSpec>,
    findings: &mut Findings,
) {
    if let Some((old, new)) = changed(&old.name, &new.name) {
        let way_out = "the broker cannot rename streams; create a new SuperStream with that name";
        findings.deny("spec.name", format!("cannot change from {} to {}: {way_out}", quote(old), quote(new)));
    }
    if let Some((old, new)) = changed(&old.vhost, &new.vhost) {
        let way_out = "create a new SuperStream in that vhost";
        findings
            .deny("spec.vhost", format!("cannot change from {} to {}: {way_out}", quote(old), quote(new)));
    }
    let naming = if old.is_naming_written { draft.spec.partition_naming } else { new.naming };
    if let Some((old, new)) = changed(&old.naming, &Some(naming.unwrap_or_default())) {
        let way_out = "the broker cannot rename streams; create a new SuperStream with that naming";
        findings.deny("spec.partitionNaming", format!("cannot change from {old:?} to {new:?}: {way_out}"));
    }
    if let Some((old, new)) = changed(&old.routing_keys, &new.written_keys) {
        check_appended(old, new, has_written_keys(&draft.spec), findings);
    }
    if let Some(change) = growth_change(old, new, &draft.spec) {
        change.check(findings);
    }
}

/// Nothing, unless the keys stay or are appended to.
fn growth_change(old: &Baseline, new: &Parts, spec: &SuperStreamSpec) -> Option<growth::Change> {
    let (from, to) = (old.routing_keys.as_ref()?, new.routing_keys.as_ref()?);
    to.starts_with(from).then(|| growth::Change {
        before: old.growth,
        growth: spec.growth.unwrap_or_default(),
        from: from.len(),
        to: to.len(),
        reserves_first_offsets: spec.reserve_first_offsets != Some(false),
        field: if has_written_keys(spec) { "spec.routingKeys" } else { "spec.partitions" },
    })
}

fn changed<'a, T: PartialEq>(old: &'a Option<T>, new: &'a Option<T>) -> Option<(&'a T, &'a T)> {
    old.as_ref().zip(new.as_ref()).filter(|(old, new)| old != new)
}

fn check_appended(old: &[String], new: &[String], keys_are_written: bool, findings: &mut Findings) {
    let listed = |keys: &[String]| some_of(keys.iter().map(|key| word(key)));
    let keep = format!("keys can only be appended; keep [{}] first", listed(old));
    let moved = old.iter().zip(new).enumerate().find(|(_, (old, new))| old != new);
    match (moved, keys_are_written) {
        (Some((index, (was, is))), true) => findings.deny(
            format_args!("spec.routingKeys[{index}]"),
            format_args!(
                "{} was {}: a key's position decides where hashed messages go, so {keep}",
                quote(is),
                quote(was)
            ),
        ),
        (Some(_), false) => findings.deny("spec.routingKeys", format!("cannot be left out once set: {keep}")),
        (None, _) if new.len() >= old.len() => {}
        (None, true) => {
            let removed = listed(&old[new.len()..]);
            let message = format!("removing [{removed}] would leave their messages unread, so {keep}");
            findings.deny("spec.routingKeys", message);
        }
        (None, false) => findings.deny(
            "spec.partitions",
            format_args!(
                "cannot shrink from {0} to {1}: the messages of the removed partitions would be left unread; \
                 keep at least {0}",
                old.len(),
                new.len()
            ),
        ),
    }
}

/// A stream's arguments are set when it is made.
fn warn_of_idle_settings(old: &Baseline, new: &Parts, spec: &SuperStreamSpec, findings: &mut Findings) {
    if old.routing_keys != new.routing_keys {
        return;
    }
    let idle = "changes no existing partition, only those that are added later";
    if old.initial_cluster_size != new.initial_cluster_size {
        let way_out = "rabbitmq-streams add_replica and delete_replica change the others";
        findings.warn("spec.initialClusterSize", format!("{idle}: {way_out}"));
    }
    if !old.reserve_first_offsets && spec.reserve_first_offsets != Some(false) {
        findings.warn(
            "spec.reserveFirstOffsets",
            format!("{idle}: a consumer's start reserves those that are still empty"),
        );
    }
    if old.max_segment_size_bytes != new.max_segment_size_bytes {
        findings.warn("spec.maxSegmentSizeBytes", format!("{idle}: a stream keeps its segment size"));
    }
}

fn warn_of_shorter_retention(old: Retention, new: Retention, findings: &mut Findings) {
    fn warn<T: Ord + ToString>(field: &str, old: Option<T>, new: Option<T>, findings: &mut Findings) {
        if let Some(new) = new.filter(|new| old.as_ref().is_none_or(|old| new < old)) {
            let old = old.map_or("no limit".to_owned(), |old| old.to_string());
            let cost =
                "the broker deletes the messages beyond it, once no consumer of Weir's is known to need them";
            findings.warn(field, format!("shortened from {old} to {}: {cost}", new.to_string()));
        }
    }
    warn("spec.retention.maxAge", old.max_age, new.max_age, findings);
    warn("spec.retention.maxLengthBytes", old.max_length_bytes, new.max_length_bytes, findings);
}

pub(super) fn warn_of_adoption(
    old: Option<&Baseline>,
    new: &Parts,
    spec: &SuperStreamSpec,
    findings: &mut Findings,
) {
    if spec.adopt == Some(true) && new.retention.is_set() && !old.is_some_and(|old| old.adopt) {
        let message = "is set on adoption: the broker deletes the existing messages beyond it, once no consumer of Weir's is known to need them";
        findings.warn("spec.retention", message);
    }
}
