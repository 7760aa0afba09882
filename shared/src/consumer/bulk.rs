//! Reading and bounding pod specs, which are the only part of a spec that can be of any size and shape.

use serde_json::{Result, Value, value::RawValue};

use crate::{
    fault::Findings,
    packed::{self, Fields, pack},
};

/// With annotations of up to 256 KiB, this leaves room for status within etcd's 1.5 MiB.
const MAX_TEMPLATE_BYTES: usize = 1 << 20;
/// A larger pod spec is packed, and so is each of more than this many. Packing depends on nothing else, so a
/// spec and its ControllerRevision are packed alike, and can be compared.
const MAX_UNPACKED_VALUES: usize = 500;
const MAX_UNPACKED_SPECS: usize = 10;

/// Parses a spec, with its bulky pod specs packed.
pub fn read_spec(raw: &RawValue) -> Result<Value> {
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
        _ => parse(field),
    })
}

/// How many blocks of fields [`read_spec`] would build, each pod spec counting as one.
pub fn unpacked_blocks(raw: &RawValue) -> usize {
    fn fields(raw: Option<&RawValue>) -> Fields<'_> {
        raw.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
    }
    let specs = fields(fields(Some(raw)).remove("consumerPodSpec"));
    let each = fields(specs.get("perRoutingKey").copied()).into_values().chain(specs.get("default").copied());
    let inside: usize = each.filter(|spec| is_block(spec)).map(|spec| packed::count(spec.get()).1 - 1).sum();
    packed::count(raw.get()).1 - inside
}

fn read_pod_spec(raw: &RawValue, of: usize) -> Result<Value> {
    let is_bulky = of > MAX_UNPACKED_SPECS || packed::count(raw.get()).0 > MAX_UNPACKED_VALUES;
    if is_bulky && is_block(raw) { pack(raw) } else { parse(raw) }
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

/// Denies pod specs that leave no room for status, unless they were stored as large or larger.
pub(super) fn check_size(new: &Value, old: Option<&Value>, findings: &mut Findings) {
    let size = |spec: &Value| {
        let parts = ["consumerPodSpec", "podMetadata"].map(|part| packed::to_text(&spec[part]));
        // The API server stores each of these as six bytes.
        let stored = |text: &String| text.len() + 5 * text.matches(['<', '>', '&']).count();
        parts.iter().flatten().map(stored).sum::<usize>()
    };
    let bytes = size(new);
    if bytes > MAX_TEMPLATE_BYTES && old.is_none_or(|old| bytes > size(old)) {
        let message = format!(
            "holds {bytes} bytes with podMetadata, and more than {MAX_TEMPLATE_BYTES} leave etcd no room for the \
             status: move data into a ConfigMap, or divide the keys among several consumers"
        );
        findings.deny("spec.consumerPodSpec", message);
    }
}
