//! Reading and bounding pod specs, which are the only part of a spec that can be of any size and shape.

use serde_json::{Result, Value, json, value::RawValue};

use crate::{
    fault::Findings,
    json_text::{self, Fields},
    object::Subject,
    pod_spec::{BulkyPodSpecs, Place, PodSpec},
};

/// With annotations of up to 256 KiB, this leaves room for status within etcd's 1.5 MiB.
pub(super) const MAX_TEMPLATE_BYTES: usize = 1 << 20;
/// A pod spec with more values is bulky. So is each of more than this many pod specs, and every patch.
const MAX_PARSED_VALUES: usize = 500;
const MAX_PARSED_SPECS: usize = 10;

/// A spec of any kind, ready for the rules.
#[derive(Debug, Default, PartialEq)]
pub struct ParsedSpec {
    pub fields: Value,
    pub bulky_pod_specs: BulkyPodSpecs,
}

impl ParsedSpec {
    pub fn subject<'a>(&'a self, namespace: &'a str, name: Option<&'a str>) -> Subject<'a> {
        Subject {
            bulky_pod_specs: Some(&self.bulky_pod_specs),
            ..Subject::new(namespace, name, &self.fields)
        }
    }
}

/// Parses a spec, but for its bulky pod specs.
pub fn read_spec(raw: &RawValue) -> Result<ParsedSpec> {
    let mut bulky_pod_specs = BulkyPodSpecs::new();
    // The usual spec has none, and is read in one go.
    if json_text::count(raw.get()).0 <= MAX_PARSED_VALUES
        && let Ok(fields) = parse(raw)
        && fields["consumerPodSpec"]
            .as_object()
            .is_none_or(|specs| specs.keys().all(|name| name == "default"))
    {
        return Ok(ParsedSpec { fields, bulky_pod_specs });
    }
    let fields = read_fields(raw, |name, field| match name {
        "consumerPodSpec" => read_pod_specs(field, &mut bulky_pod_specs),
        _ => parse(field),
    })?;
    Ok(ParsedSpec { fields, bulky_pod_specs })
}

fn read_pod_specs(raw: &RawValue, bulky: &mut BulkyPodSpecs) -> Result<Value> {
    let mut read = |place: Place, spec: &RawValue, is_bulky: bool| {
        if !is_block(spec) || !(is_bulky || json_text::count(spec.get()).0 > MAX_PARSED_VALUES) {
            return parse(spec);
        }
        bulky.insert(place, PodSpec::read(spec)?);
        Ok(json!({}))
    };
    read_fields(raw, |name, field| match name {
        "default" => read(Place::Default, field, false),
        "perRoutingKey" => {
            let specs = json_text::fields(field).unwrap_or_default();
            let are_many = specs.values().filter(|spec| is_block(spec)).count() > MAX_PARSED_SPECS;
            read_fields(field, |key, spec| read(Place::PerRoutingKey(key.to_owned()), spec, are_many))
        }
        "overrides" => {
            let Some(overrides) = json_text::items(field) else { return parse(field) };
            let read_override = |(index, written)| {
                read_fields(written, |name, field| match name {
                    "patch" => read(Place::Patch(index), field, true),
                    _ => parse(field),
                })
            };
            overrides.into_iter().enumerate().map(read_override).collect()
        }
        _ => parse(field),
    })
}

/// How many blocks of fields [`read_spec`] would build, each pod spec and each patch counting as one.
pub fn parsed_blocks(raw: &RawValue) -> usize {
    fn fields(raw: Option<&RawValue>) -> Fields<'_> {
        raw.and_then(json_text::fields).unwrap_or_default()
    }
    let specs = fields(fields(Some(raw)).remove("consumerPodSpec"));
    let overrides = specs.get("overrides").copied().and_then(json_text::items).unwrap_or_default();
    let patches = overrides.into_iter().filter_map(|it| fields(Some(it)).remove("patch"));
    let each = fields(specs.get("perRoutingKey").copied())
        .into_values()
        .chain(specs.get("default").copied())
        .chain(patches);
    let inside: usize =
        each.filter(|spec| is_block(spec)).map(|spec| json_text::count(spec.get()).1 - 1).sum();
    json_text::count(raw.get()).1 - inside
}

fn read_fields(raw: &RawValue, mut read: impl FnMut(&str, &RawValue) -> Result<Value>) -> Result<Value> {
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

/// The size of the parts of the spec that a ControllerRevision holds.
pub(crate) fn template_bytes(Subject { spec, bulky_pod_specs, .. }: Subject) -> usize {
    let parts = [&spec["consumerPodSpec"], &spec["podMetadata"]]
        .into_iter()
        .chain(spec.get("volumeClaimTemplates"))
        .chain(spec.get("delivery"));
    let parsed: usize = parts.map(|part| stored_bytes(&part.to_string())).sum();
    let bulky = bulky_pod_specs.into_iter().flat_map(BulkyPodSpecs::values);
    // The braces of each are counted already.
    parsed + bulky.map(|spec| stored_bytes(spec.json().get()) - "{}".len()).sum::<usize>()
}

/// Denies pod specs that leave no room for status, unless they were stored as large or larger.
pub(super) fn check_size(new: Subject, old: Option<Subject>, findings: &mut Findings) {
    let bytes = template_bytes(new);
    if bytes > MAX_TEMPLATE_BYTES && old.is_none_or(|old| bytes > template_bytes(old)) {
        let message = format!(
            "holds {bytes} bytes with podMetadata, and more than {MAX_TEMPLATE_BYTES} leave etcd no room for the \
             status: move data into a ConfigMap, or divide the keys among several consumers"
        );
        findings.deny("spec.consumerPodSpec", message);
    }
}
