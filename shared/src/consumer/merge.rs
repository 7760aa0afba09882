//! Kubernetes' strategic merge, for pod specs.
//!
//! It parses only the levels that both sides have, so fields that Weir does not know are kept, and a bulky spec is never
//! in memory as values.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;
use serde_json::{Value, value::RawValue};

use crate::{
    fault::{Findings, word},
    json_text::Fields,
};

/// Where in a pod spec a block lies. That decides which of its lists are merged, and which are replaced.
#[derive(Clone, Copy)]
enum Level {
    Pod,
    Container,
    Other,
}

impl Level {
    /// The field that identifies the items of the list `name`, if it is merged, and their level.
    fn merge_key(self, name: &str) -> Option<(&'static str, Self)> {
        let key = match (self, name) {
            (Self::Pod, "containers" | "initContainers") => return Some(("name", Self::Container)),
            (Self::Pod, "volumes" | "imagePullSecrets" | "schedulingGates" | "resourceClaims") => "name",
            (Self::Pod, "hostAliases") => "ip",
            (Self::Pod, "topologySpreadConstraints") => "topologyKey",
            (Self::Container, "env") => "name",
            (Self::Container, "ports") => "containerPort",
            (Self::Container, "volumeMounts") => "mountPath",
            (Self::Container, "volumeDevices") => "devicePath",
            _ => return None,
        };
        Some((key, Self::Other))
    }
}

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Merged<'a> {
    Whole(&'a RawValue),
    Block(BTreeMap<String, Merged<'a>>),
    List(Vec<Merged<'a>>),
}

fn fields(raw: &RawValue) -> Option<Fields<'_>> {
    serde_json::from_str(raw.get()).ok()
}

fn items(raw: &RawValue) -> Option<Vec<&RawValue>> {
    serde_json::from_str(raw.get()).ok()
}

fn identity(item: &RawValue, key: &str) -> Option<String> {
    let value: Value = serde_json::from_str(fields(item)?.get(key)?.get()).ok()?;
    Some(value.to_string())
}

/// Denies what a merge would need a directive for, or would lose.
pub(crate) fn check_patch(patch: &RawValue, field: &str, findings: &mut Findings) {
    check(patch, Level::Pod, None, field, findings);
}

fn check(raw: &RawValue, level: Level, key: Option<&str>, field: &str, findings: &mut Findings) {
    const WAY_OUT: &str = "to remove something, give the key a whole pod spec in perRoutingKey";
    if raw.get() == "null" {
        findings.deny(field, format_args!("is null, which a client-side apply drops: {WAY_OUT}"));
    }
    for (name, inner) in fields(raw).unwrap_or_default() {
        let (field, list) = (format!("{field}.{}", word(&name)), level.merge_key(&name));
        if name.starts_with('$') {
            findings.deny(&field, format_args!("is a directive, which an override cannot hold: {WAY_OUT}"));
        }
        check(
            inner,
            list.map_or(Level::Other, |(_, level)| level),
            list.map(|(key, _)| key),
            &field,
            findings,
        );
    }
    let mut seen = HashSet::new();
    for (index, item) in items(raw).unwrap_or_default().into_iter().enumerate() {
        let field = format!("{field}[{index}]");
        if let Some(key) = key {
            match identity(item, key) {
                None => {
                    findings.deny(format_args!("{field}.{key}"), "is missing: it says which item to change")
                }
                Some(identity) if seen.insert(identity.clone()) => {}
                Some(_) => {
                    findings.deny(format_args!("{field}.{key}"), "repeats an earlier item's: join the two")
                }
            }
        }
        check(item, level, None, &field, findings);
    }
}

/// `patch` must have passed [`check_patch`].
pub(crate) fn merge<'a>(base: &'a RawValue, patch: &'a RawValue) -> Merged<'a> {
    merge_blocks(base, patch, Level::Pod)
}

fn merge_blocks<'a>(base: &'a RawValue, patch: &'a RawValue, level: Level) -> Merged<'a> {
    let Some((mut base, changes)) = fields(base).zip(fields(patch)) else { return Merged::Whole(patch) };
    let mut merged = BTreeMap::new();
    for (name, change) in changes {
        let value = match (base.remove(&name), level.merge_key(&name)) {
            (None, _) => Merged::Whole(change),
            (Some(old), Some((key, level))) => merge_lists(old, change, key, level),
            (Some(old), None) => merge_blocks(old, change, Level::Other),
        };
        merged.insert(name, value);
    }
    merged.extend(base.into_iter().map(|(name, kept)| (name, Merged::Whole(kept))));
    Merged::Block(merged)
}

/// In kubectl's order: the patch's items keep theirs, and each of the others goes before the first that it preceded.
fn merge_lists<'a>(base: &'a RawValue, patch: &'a RawValue, key: &str, level: Level) -> Merged<'a> {
    let Some((base, changes)) = items(base).zip(items(patch)) else { return Merged::Whole(patch) };
    let mut matches: HashMap<_, Vec<_>> =
        changes.iter().map(|change| (identity(change, key), Vec::new())).collect();
    let mut others = Vec::new();
    for (position, item) in base.into_iter().enumerate() {
        matches.get_mut(&identity(item, key)).unwrap_or(&mut others).push((position, item));
    }
    let (mut others, mut merged) = (others.into_iter().peekable(), Vec::new());
    for change in changes {
        let alike = matches.remove(&identity(change, key)).unwrap_or_default();
        let Some(((position, old), repeats)) = alike.split_first() else {
            merged.push(Merged::Whole(change));
            continue;
        };
        while let Some((_, earlier)) = others.next_if(|(other, _)| other < position) {
            merged.push(Merged::Whole(earlier));
        }
        merged.push(merge_blocks(old, change, level));
        merged.extend(repeats.iter().map(|(_, item)| Merged::Whole(item)));
    }
    merged.extend(others.map(|(_, item)| Merged::Whole(item)));
    Merged::List(merged)
}
