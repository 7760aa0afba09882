//! What the tests of this folder share.

use crate::support::prelude::*;

/// Gives kubectl a manifest in the test's namespace.
pub(crate) async fn submit(t: &Scene, verb: &str, manifest: impl AsRef<[u8]>) -> Result<Output> {
    kubectl(verb.split(' ')).args(["--namespace", t.namespace(), "--filename=-"]).attempt(manifest).await
}
