//! What the tests of this folder share.

use weir_lab::{
    environment::install::{self, objects},
    management::Management,
};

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

/// The demo and the examples each make `orders` there. Only a test that runs alone may call this.
pub(crate) async fn empty_default_vhost(t: &Scene) -> Result<()> {
    // While an earlier test's namespace is being deleted, its SuperStream would make the partitions again.
    for stream in t.api.cluster().list(STREAM, "").await?.iter().filter(|it| it["spec"]["vhost"] == "/") {
        drop(t.api.within(text(stream, "/metadata/namespace")).delete(STREAM, name(stream)).await);
    }
    let default = Management::new(&t.lab.broker, "/")?;
    default.delete(&["vhosts", "%"]).await?;
    default.create_vhost().await
}

/// Leaves a cluster that has never seen Weir, but for its empty namespace.
pub(crate) async fn remove_everything(t: &Scene) -> Result<()> {
    for stream in t.api.cluster().list(STREAM, "").await.unwrap_or_default() {
        let home = t.api.within(text(&stream, "/metadata/namespace"));
        drop(home.patch(STREAM, name(&stream), json!({"metadata": {"finalizers": null}})).await);
    }
    let everything = render("kustomize build manifests/without-cert-manager").await?;
    let everything = json!({"apiVersion": "v1", "kind": "List", "items": everything}).to_string();
    kubectl(["delete", "--ignore-not-found", "--cascade=foreground", "--timeout=3m", "--filename=-"])
        .feed(everything)
        .await?;
    // The tests' controllers have left a hundred Leases, which kubectl would take a minute over.
    for kind in [SECRET, LEASE] {
        let path = t.api.within(install::NAMESPACE).path(kind);
        t.api.call(reqwest::Method::DELETE, &path, &Value::Null).await?;
    }
    Ok(())
}
