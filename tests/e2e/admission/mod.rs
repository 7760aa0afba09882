mod certificates;
mod check;
mod edits;
mod rules;
mod server;
mod table;
pub mod webhook;

use crate::support::prelude::*;

pub fn cases() -> Vec<Case> {
    [rules::cases(), edits::cases(), check::cases(), server::cases(), certificates::cases()]
        .into_iter()
        .flatten()
        .collect()
}

/// Gives kubectl a manifest in the test's namespace.
async fn submit(t: &Scene, verb: &str, manifest: impl AsRef<[u8]>) -> Result<Output> {
    kubectl(verb.split(' ')).args(["--namespace", t.namespace(), "--filename=-"]).attempt(manifest).await
}

fn manifest(kind: Kind, name: &str, spec: &str) -> String {
    format!("apiVersion: {}\nkind: {}\nmetadata: {{name: {name}}}\nspec: {spec}\n", kind.0, kind.1)
}
