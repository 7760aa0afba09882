//! Checks JSON against the types of a schema, to say which value is of the wrong kind and what to write.

use std::{borrow::Cow, collections::BTreeMap, fmt, ops::RangeInclusive};

use schemars::JsonSchema;
use serde_json::{Value, value::RawValue};

use crate::{
    fault::{Findings, not_a_choice, quote, shorten, word},
    json_text::Fields,
    units::parse_quantity,
};

/// Stands for a block or a list that is not empty, and that was not parsed.
const LEFT_OUT: &str = "…";

/// The part of a schema that says what kind of value goes where.
#[derive(Debug)]
pub enum Shape {
    Any,
    Flag,
    Integer(RangeInclusive<i64>),
    Text,
    OneOf(Vec<String>),
    IntegerOrText,
    Quantity,
    List(Box<Shape>),
    Map(Box<Shape>),
    Object(BTreeMap<String, Shape>),
}

/// How a value departs from its shape.
#[derive(Debug, Default)]
pub struct Mismatches {
    /// Faults are values of the wrong kind; warnings are fields that the shape does not know.
    pub findings: Findings,
    /// The fields that [`Shape::conform`] removed for their faults.
    pub removed: Vec<String>,
}

impl Shape {
    /// The shape of a Kubernetes type.
    pub fn of<T: JsonSchema>() -> Self {
        let schema = schemars::schema_for!(T).to_value();
        Self::from_schema(&schema, &schema["$defs"])
    }

    pub(crate) fn from_schema(schema: &Value, definitions: &Value) -> Self {
        let nested = |schema| Self::from_schema(schema, definitions);
        if let Some(name) = schema["$ref"].as_str().and_then(|path| path.strip_prefix("#/$defs/")) {
            return if name.ends_with(".Quantity") { Self::Quantity } else { nested(&definitions[name]) };
        }
        if schema["x-kubernetes-int-or-string"] == true {
            return Self::IntegerOrText;
        }
        if let Some(choices) = schema["enum"].as_array() {
            return Self::OneOf(choices.iter().filter_map(Value::as_str).map(str::to_owned).collect());
        }
        match (schema["type"].as_str(), schema["properties"].as_object()) {
            (Some("boolean"), _) => Self::Flag,
            (Some("string"), _) => Self::Text,
            (Some("integer"), _) if schema["format"] == "int32" => {
                Self::Integer(i32::MIN.into()..=i32::MAX.into())
            }
            (Some("integer"), _) => Self::Integer(i64::MIN..=i64::MAX),
            (Some("array"), _) => Self::List(Box::new(nested(&schema["items"]))),
            (Some("object"), Some(fields)) => {
                Self::Object(fields.iter().map(|(name, field)| (name.clone(), nested(field))).collect())
            }
            (Some("object"), None) => Self::Map(Box::new(nested(&schema["additionalProperties"]))),
            _ => Self::Any,
        }
    }

    /// Parses as much of `raw` as this shape describes. Any block or list beyond that is left out.
    pub(crate) fn read(&self, raw: &RawValue) -> serde_json::Result<Value> {
        let (text, first) = (raw.get(), raw.get().as_bytes().first());
        let fields = || serde_json::from_str::<Fields>(text).map(Fields::into_iter);
        match (self, first) {
            (Self::List(shape), Some(b'[')) => serde_json::from_str::<Vec<&RawValue>>(text)?
                .into_iter()
                .map(|item| shape.read(item))
                .collect(),
            (Self::Map(shape), Some(b'{')) => {
                fields()?.map(|(key, entry)| Ok((key, shape.read(entry)?))).collect()
            }
            (Self::Object(shapes), Some(b'{')) => {
                let field = |(name, field): (String, &RawValue)| {
                    let value = shapes.get(&name).unwrap_or(&Self::Any).read(field)?;
                    Ok((name, value))
                };
                fields()?.map(field).collect()
            }
            (Self::Any, Some(b'[' | b'{')) if !["[]", "{}"].contains(&text) => Ok(LEFT_OUT.into()),
            // Where the shape wants something else, it is only ever reported, and its kind is enough for that.
            (_, Some(b'{')) => Ok(Value::Object(Default::default())),
            (_, Some(b'[')) => Ok(Value::Array(Vec::new())),
            _ => serde_json::from_str(text),
        }
    }

    /// Reports every mismatch in `value`, which sits at `field`, and removes nulls and misshapen values, so
    /// that what is left deserializes.
    pub fn conform(&self, value: &mut Value, field: &str) -> Mismatches {
        let mut found = Mismatches::default();
        if !value.is_null() && !self.visit(value, &Path::Root(field), &mut found) {
            *value = Value::Null;
            found.removed.push(field.to_owned());
        }
        found
    }

    /// Whether [`Self::conform`] would have nothing to report or remove. That is the usual case, and this
    /// needs no copy of the value.
    pub fn fits(&self, value: &Value) -> bool {
        let is_present_and_fits = |shape: &Self, value: &Value| !value.is_null() && shape.fits(value);
        match (self, value) {
            (Self::List(shape), Value::Array(items)) => items.iter().all(|item| shape.fits(item)),
            (Self::Map(shape), Value::Object(entries)) => {
                entries.values().all(|entry| is_present_and_fits(shape, entry))
            }
            (Self::Object(shapes), Value::Object(fields)) => fields
                .iter()
                .all(|(name, field)| shapes.get(name).is_some_and(|shape| is_present_and_fits(shape, field))),
            (_, value) => self.admits(value),
        }
    }

    /// `value` as [`Self::conform`] leaves it, copied only if that changes it.
    pub(crate) fn conformed<'a>(&self, value: &'a Value, field: &str) -> (Cow<'a, Value>, Mismatches) {
        let mut value = Cow::Borrowed(value);
        let mismatches =
            if self.fits(&value) { Mismatches::default() } else { self.conform(value.to_mut(), field) };
        (value, mismatches)
    }

    fn visit(&self, value: &mut Value, path: &Path, found: &mut Mismatches) -> bool {
        match (self, value) {
            (Self::List(shape), Value::Array(items)) => {
                // Positions matter, so one bad item takes the whole list with it.
                let mut sound = true;
                for (index, item) in items.iter_mut().enumerate() {
                    sound &= shape.visit(item, &Path::Index(path, index), found);
                }
                sound
            }
            (Self::Map(shape), Value::Object(entries)) => {
                entries.retain(|key, entry| {
                    let path = Path::Key(path, key);
                    if entry.is_null() && key.contains(':') {
                        found.findings.deny(path, "is a key without a value: put a space after the colon");
                    }
                    shape.keeps(entry, &path, found)
                });
                true
            }
            (Self::Object(shapes), Value::Object(fields)) => {
                fields.retain(|name, field| {
                    let path = Path::Field(path, name);
                    let Some(shape) = shapes.get(name) else {
                        found.findings.warn(path, unknown_field(name, shapes));
                        return false;
                    };
                    shape.keeps(field, &path, found)
                });
                true
            }
            (_, value) if self.admits(value) => true,
            (_, value) => {
                found.findings.deny(path, self.explain(value));
                false
            }
        }
    }

    fn keeps(&self, value: &mut Value, path: &Path, found: &mut Mismatches) -> bool {
        if value.is_null() {
            return false;
        }
        let sound = self.visit(value, path, found);
        if !sound && !found.findings.is_full() {
            found.removed.push(path.to_string());
        }
        sound
    }

    fn admits(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::Any, _) | (Self::Flag, Value::Bool(_)) => true,
            (Self::Quantity, Value::Number(number)) => number.as_f64() >= Some(0.0),
            (Self::Text | Self::IntegerOrText, Value::String(_)) => true,
            (Self::Quantity, Value::String(text)) => parse_quantity(text) >= Some(0.0),
            (Self::OneOf(choices), Value::String(text)) => choices.contains(text),
            (Self::Integer(range), value) => value.as_i64().is_some_and(|number| range.contains(&number)),
            (Self::IntegerOrText, value) => value.is_i64(),
            _ => false,
        }
    }

    fn explain(&self, value: &Value) -> String {
        let found = match value {
            Value::String(text) => quote(text),
            Value::Array(_) => "a list".to_owned(),
            Value::Object(_) => "a block of fields".to_owned(),
            Value::Null => "an empty value".to_owned(),
            scalar => scalar.to_string(),
        };
        let advice = match (self, value) {
            (Self::Text, Value::Bool(_)) => {
                "is not text: YAML reads y, n, yes, no, on, off, true and false as switches; put it in quotes"
            }
            (Self::Text, Value::Number(_)) => "is a number, not text: put it in quotes",
            (Self::Text, _) => "is not text: write one string",
            (Self::OneOf(choices), _) => return not_a_choice(&found, choices),
            (Self::Flag, _) => "is not a switch: write true or false, without quotes",
            (Self::Integer(range), Value::Number(_)) => {
                return format!("{found} is not a whole number of at most {}: write one", range.end());
            }
            (Self::Integer(_), _) => "is not a number: write a whole number, without quotes",
            (Self::IntegerOrText, _) => "is neither a whole number nor text: write one of the two",
            (Self::Quantity, _) => {
                "is not a quantity: write a number from 0 with a unit, such as 500m or 256Mi"
            }
            (Self::List(_), _) => "is not a list: write [a, b], or one item per line after a dash",
            (Self::Map(_) | Self::Object(_) | Self::Any, _) => "is not a block: write `name: value` pairs",
        };
        format!("{found} {advice}")
    }
}

fn unknown_field(name: &str, known: &BTreeMap<String, Shape>) -> String {
    let name = shorten(name, 64).to_lowercase();
    let distances = known.keys().map(|field| (strsim::osa_distance(&name, &field.to_lowercase()), field));
    match distances.min() {
        Some((0..=2, nearest)) => format!("unknown field: did you mean {nearest}?"),
        _ => "unknown field: check its spelling and its indentation".to_owned(),
    }
}

/// A field path that costs nothing until it is printed.
#[derive(Clone, Copy)]
enum Path<'a> {
    Root(&'a str),
    Field(&'a Path<'a>, &'a str),
    Key(&'a Path<'a>, &'a str),
    Index(&'a Path<'a>, usize),
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root(root) => f.write_str(root),
            Self::Field(parent, name) => write!(f, "{parent}.{}", word(name)),
            Self::Key(parent, key) => write!(f, "{parent}[{}]", word(key)),
            Self::Index(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}
