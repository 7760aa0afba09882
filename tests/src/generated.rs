//! The files that are generated from the types.

use std::fmt::Write;

use anyhow::Result;
use serde_json::Value;
use weir_shared::{admission::Kind, crd};

use crate::api::{items, text};

/// Each file's path in the checkout, and what it should hold.
pub fn files() -> Result<Vec<(String, String)>> {
    let mut files = vec![("docs/api.md".to_owned(), reference()?)];
    for kind in Kind::ALL {
        let definition = crd::definition(kind);
        let yaml = format!(
            "# Generated from the types by `cargo generate`.\n{}",
            serde_saphyr::to_string(&definition)?
        );
        // Helm reads nothing outside its chart, so it gets a copy.
        for folder in ["manifests/crds", "manifests/chart/definitions"] {
            files.push((format!("{folder}/{}.yaml", text(&definition, "/metadata/name")), yaml.clone()));
        }
    }
    Ok(files)
}

/// Every field under `schema`, with its path.
pub fn fields<'a>(path: &str, schema: &'a Value) -> Vec<(String, &'a Value)> {
    let (inner, path) = match schema.get("items") {
        Some(item) => (item, format!("{path}[]")),
        None => (schema, path.to_owned()),
    };
    let children = inner["properties"].as_object().into_iter().flatten();
    let with_own = |(name, field): (&String, &'a Value)| {
        let path = format!("{path}.{name}");
        let nested = fields(&path, field);
        [(path, field)].into_iter().chain(nested)
    };
    children.flat_map(with_own).collect()
}

fn reference() -> Result<String> {
    let mut page = format!(
        "# API reference\n\nGenerated from the types by `cargo generate`. All kinds are in `{}`, and `kubectl explain` \
         shows the same text.\n",
        crd::API_VERSION
    );
    for kind in Kind::ALL {
        let schema = crd::schema(kind);
        write!(page, "\n## {}\n\n{}\n", kind.name(), text(&schema, "/description"))?;
        for part in ["spec", "status"] {
            page += "\n| Field | Type | Meaning |\n|---|---|---|\n";
            for (path, field) in fields(part, &schema["properties"][part]) {
                if !path.contains("conditions[]") {
                    writeln!(
                        page,
                        "| `{path}` | {} | {} |",
                        type_of(field),
                        text(field, "/description").replace('\n', " ")
                    )?;
                }
            }
        }
    }
    Ok(page)
}

fn type_of(field: &Value) -> String {
    let choices: Vec<String> =
        items(&field["enum"]).iter().filter_map(Value::as_str).map(|it| format!("`{it}`")).collect();
    match text(field, "/type") {
        _ if !choices.is_empty() => choices.join(", "),
        "" => "integer or string".to_owned(),
        "array" => format!("list of {}s", type_of(&field["items"])),
        "object" if field["x-kubernetes-preserve-unknown-fields"] == true => "PodSpec".to_owned(),
        "object" if field["additionalProperties"].is_object() => {
            format!("map of {}s", type_of(&field["additionalProperties"]))
        }
        other => other.to_owned(),
    }
}
