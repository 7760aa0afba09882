//! What the installed CRDs lack. They are read from the API server's OpenAPI document, which takes no right.

use std::collections::HashMap;

use axum::http::Request;
use kube::Client;
use serde::Deserialize;
use serde_json::Value;
use weir_shared::{
    admission::Kind,
    crd::{self, GROUP},
};

#[derive(Default, Deserialize)]
pub(crate) struct Published {
    components: Components,
}

#[derive(Default, Deserialize)]
struct Components {
    schemas: HashMap<String, Value>,
}

pub(crate) fn name(kind: Kind) -> String {
    format!("{}.{GROUP}", kind.plural())
}

pub(crate) async fn published(client: &Client) -> kube::Result<Published> {
    let request = Request::get(crd::openapi_path()).body(Vec::new());
    match client.request(request.map_err(kube::Error::HttpError)?).await {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(Published::default()),
        reply => reply,
    }
}

impl Published {
    /// The fields and the choices that this version has, and the installed CRD has not. Nothing, without a CRD.
    pub(crate) fn lacking(&self, kind: Kind) -> Option<Vec<String>> {
        let is_of_kind = |schema: &&Value| {
            let served = &schema["x-kubernetes-group-version-kind"][0];
            served["group"] == GROUP && served["kind"] == kind.name()
        };
        let installed = self.components.schemas.values().find(is_of_kind)?;
        Some(lacking("", &crd::schema(kind), installed))
    }
}

fn lacking(path: &str, ours: &Value, installed: &Value) -> Vec<String> {
    let mut found = Vec::new();
    if let (Some(ours), Some(installed)) = (ours["enum"].as_array(), installed["enum"].as_array()) {
        let choices = ours.iter().filter(|choice| !installed.contains(choice));
        found.extend(choices.map(|choice| format!("{path}: {choice}")));
    }
    if let Some(item) = ours.get("items") {
        found.extend(lacking(&format!("{path}[]"), item, &installed["items"]));
    }
    for (name, field) in ours["properties"].as_object().into_iter().flatten() {
        let path = format!("{path}.{name}");
        match installed["properties"].get(name) {
            Some(installed) => found.extend(lacking(&path, field, installed)),
            None => found.push(path),
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_lacking_field_or_choice_is_named_and_a_newer_crd_passes() {
        let ours = crd::schema(Kind::SuperStream);
        let mut older = ours.clone();
        let status = &mut older["properties"]["status"]["properties"];
        status["barriers"]["items"]["properties"].as_object_mut().unwrap().remove("grownAt");
        status["ownership"]["enum"] = json!(["Made", "Claimed"]);
        status.as_object_mut().unwrap().remove("recreations");
        assert_eq!(
            lacking("", &ours, &older),
            [".status.barriers[].grownAt", ".status.ownership: \"Unclaimed\"", ".status.recreations"]
        );
        assert_eq!(lacking("", &older, &ours), [""; 0]);
    }
}
