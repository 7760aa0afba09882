//! What the tests of this folder share.

use weir_lab::{environment::install::objects, management::Management};

use crate::support::prelude::*;

pub(crate) const CHART: &str = "helm template weir manifests/chart --namespace weir-system";

/// Runs a line of words in the checkout, as the manual would have a user do.
pub(crate) async fn run(line: &str) -> Result<String> {
    let mut words = line.split_whitespace();
    command(words.next().unwrap(), words).current_dir(checkout()).run().await
}

pub(crate) async fn render(line: &str) -> Result<Vec<Value>> {
    let mut objects = objects(&run(line).await?)?;
    objects.retain(|object| object["kind"] != "Namespace");
    objects.sort_by_key(|it| {
        json!([it["kind"], it["metadata"]["name"], it["metadata"]["namespace"]]).to_string()
    });
    Ok(objects)
}

pub(crate) fn find<'a>(objects: &'a [Value], kind: &str, wanted: &str) -> &'a Value {
    objects.iter().find(|it| it["kind"] == kind && name(it) == wanted).unwrap_or(&Value::Null)
}

/// The demo, the README and the examples each make `orders` there. Only a test that runs alone may call this.
pub(crate) async fn empty_default_vhost(t: &Scene) -> Result<Management> {
    // While an earlier test's namespace is being deleted, its SuperStream would make the partitions again.
    for stream in t.api.cluster().list(STREAM, "").await?.iter().filter(|it| it["spec"]["vhost"] == "/") {
        drop(t.api.within(text(stream, "/metadata/namespace")).delete(STREAM, name(stream)).await);
    }
    let default = Management::new(&t.lab.broker, "/")?;
    default.delete(&["vhosts", "%"]).await?;
    default.create_vhost().await?;
    Ok(default)
}
