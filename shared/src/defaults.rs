//! The patch that stores defaults in a spec.

use json_patch::{AddOperation, PatchOperation, ReplaceOperation, jsonptr::PointerBuf};
use serde_json::{Map, Value};

use crate::fault::Findings;

/// The outcome of the mutating step.
#[derive(Debug, Default)]
pub struct Defaulted {
    /// To be applied to the whole object.
    pub patch: Vec<PatchOperation>,
    pub findings: Findings,
}

/// Collects the smallest operations that fill in what `spec` leaves out.
pub(crate) struct Defaults<'a> {
    spec: &'a Value,
    pub operations: Vec<PatchOperation>,
}

impl<'a> Defaults<'a> {
    pub(crate) fn new(spec: &'a Value) -> Self {
        Self { spec, operations: Vec::new() }
    }

    pub(crate) fn field(&mut self, name: &str, value: impl Into<Value>) {
        if self.spec.is_object() && self.spec[name].is_null() {
            self.add(&["spec", name], value.into());
        }
    }

    pub(crate) fn block(&mut self, name: &str, fields: Map<String, Value>) {
        let Some(present) = self.spec[name].as_object() else {
            return self.field(name, fields);
        };
        for (field, value) in fields {
            if present.get(&field).is_none_or(Value::is_null) {
                self.add(&["spec", name, &field], value);
            }
        }
    }

    pub(crate) fn replace(&mut self, name: &str, value: impl Into<Value>) {
        let path = PointerBuf::from_tokens(["spec", name]);
        self.operations.push(PatchOperation::Replace(ReplaceOperation { path, value: value.into() }));
    }

    fn add(&mut self, path: &[&str], value: Value) {
        let path = PointerBuf::from_tokens(path.iter().copied());
        self.operations.push(PatchOperation::Add(AddOperation { path, value }));
    }
}
