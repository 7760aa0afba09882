//! Reading and bounding pod specs, which are the only part of a spec that can be of any size and shape.

use serde_json::{Result, Value, value::RawValue};

use crate::{
    fault::Findings,
    packed::{self, Fields, pack},
};

/// With annotations of up to 256 KiB, this leaves room for status within etcd's 1.5 MiB.
pub(super) const MAX_TEMPLATE_BYTES: usize = 1 << 20;
/// A larger pod spec is packed, and so is each of more than this many. Packing depends on nothing else, so a
/// spec and its ControllerRevision are packed alike, and can be compared. Patches and merged specs always are.
const MAX_UNPACKED_VALUES: usize = 500;
const MAX_UNPACKED_SPECS: usize = 10;

/// Parses a spec, with its bulky pod specs packed.
pub fn read_spec(raw: &RawValue) -> Result<Value> {
    // The usual spec has nothing to pack, and is read in one go.
    if packed::count(raw.get()).0 <= MAX_UNPACKED_VALUES
        && let Ok(spec) = parse(raw)
        && spec["consumerPodSpec"].as_object().is_none_or(|specs| specs.keys().all(|name| name == "default"))
    {
        return Ok(spec);
    }
    read_fields(
        raw,
        |name, field| if name == "consumerPodSpec" { read_pod_specs(field) } else { parse(field) },
    )
}

/// The same for a block with the fields `default` and `perRoutingKey`, such as a ControllerRevision's data.
pub fn read_pod_specs(raw: &RawValue) -> Result<Value> {
    read_fields(raw, |name, field| match name {
        "default" => read_pod_spec(field, 1),
        "perRoutingKey" => {
            let specs: Fields = serde_json::from_str(field.get()).unwrap_or_default();
            let count = specs.values().filter(|spec| is_block(spec)).count();
            read_fields(field, |_, spec| read_pod_spec(spec, count))
        }
        "overrides" if field.get().starts_with('[') => {
            let overrides: Vec<&RawValue> = serde_json::from_str(field.get())?;
            let read =
                |name: &str, field: &RawValue| if name == "patch" { pack_block(field) } else { parse(field) };
            overrides.into_iter().map(|it| read_fields(it, read)).collect()
        }
        "mergedSpecs" => read_fields(field, |_, spec| pack_block(spec)),
        _ => parse(field),
    })
}

/// How many blocks of fields [`read_spec`] would build, each pod spec and each patch counting as one.
pub fn unpacked_blocks(raw: &RawValue) -> usize {
    fn fields(raw: Option<&RawValue>) -> Fields<'_> {
        raw.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
    }
    let specs = fields(fields(Some(raw)).remove("consumerPodSpec"));
    let overrides: Vec<&RawValue> =
        specs.get("overrides").and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
    let patches = overrides.into_iter().filter_map(|it| fields(Some(it)).remove("patch"));
    let each = fields(specs.get("perRoutingKey").copied())
        .into_values()
        .chain(specs.get("default").copied())
        .chain(patches);
    let inside: usize = each.filter(|spec| is_block(spec)).map(|spec| packed::count(spec.get()).1 - 1).sum();
    packed::count(raw.get()).1 - inside
}

fn read_pod_spec(raw: &RawValue, of: usize) -> Result<Value> {
    let is_bulky = of > MAX_UNPACKED_SPECS || packed::count(raw.get()).0 > MAX_UNPACKED_VALUES;
    if is_bulky { pack_block(raw) } else { parse(raw) }
}

fn pack_block(raw: &RawValue) -> Result<Value> {
    if is_block(raw) { pack(raw) } else { parse(raw) }
}

fn read_fields(raw: &RawValue, read: impl Fn(&str, &RawValue) -> Result<Value>) -> Result<Value> {
    if !is_block(raw) {
        return parse(raw);
    }
    let fields: Fields = serde_json::from_str(raw.get())?;
    fields.into_iter().map(|(name, field)| read(&name, field).map(|value| (name, value))).collect()
}

fn is_block(raw: &RawValue) -> bool {
    raw.get().starts_with('{')
}

fn parse(raw: &RawValue) -> Result<Value> {
    serde_json::from_str(raw.get())
}

/// The API server stores each of these three characters as six bytes.
pub(super) fn stored_bytes(text: &str) -> usize {
    text.len() + 5 * text.matches(['<', '>', '&']).count()
}

/// The size of the parts of `spec` that a ControllerRevision holds.
pub(super) fn template_bytes(spec: &Value) -> usize {
    let claims = spec.get("volumeClaimTemplates");
    let parts = [&spec["consumerPodSpec"], &spec["podMetadata"]].into_iter().chain(claims);
    parts.flat_map(packed::to_text).map(|text| stored_bytes(&text)).sum()
}

/// Denies pod specs that leave no room for status, unless they were stored as large or larger.
pub(super) fn check_size(new: &Value, old: Option<&Value>, findings: &mut Findings) {
    let bytes = template_bytes(new);
    if bytes > MAX_TEMPLATE_BYTES && old.is_none_or(|old| bytes > template_bytes(old)) {
        let message = format!(
            "holds {bytes} bytes with podMetadata, and more than {MAX_TEMPLATE_BYTES} leave etcd no room for the \
             status: move data into a ConfigMap, or divide the keys among several consumers"
        );
        findings.deny("spec.consumerPodSpec", message);
    }
}
