//! What the tests of this folder share.

use weir_tests::lab::install::objects;

use crate::support::prelude::*;

pub const CHART: &str = "helm template weir manifests/chart --namespace weir-system";

/// Runs a line of words in the checkout, as the manual would have a user do.
pub async fn run(line: &str) -> Result<String> {
    let mut words = line.split_whitespace();
    command(words.next().unwrap(), words).current_dir(checkout()).run().await
}

pub async fn render(line: &str) -> Result<Vec<Value>> {
    let mut objects = objects(&run(line).await?)?;
    objects.retain(|object| object["kind"] != "Namespace");
    objects.sort_by_key(|it| {
        json!([it["kind"], it["metadata"]["name"], it["metadata"]["namespace"]]).to_string()
    });
    Ok(objects)
}

pub fn find<'a>(objects: &'a [Value], kind: &str, wanted: &str) -> &'a Value {
    objects.iter().find(|it| it["kind"] == kind && name(it) == wanted).unwrap_or(&Value::Null)
}
