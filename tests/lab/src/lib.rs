//! Weir's lab and its demo, and what the end-to-end tests, the soak and the benchmarks share.

pub mod admission_table;
pub mod api;
pub mod archive;
pub mod command;
pub mod consumed;
pub mod container;
pub mod demo;
pub mod environment;
pub mod flow;
pub mod fuse;
pub mod management;
pub mod messages;
pub mod oci;
pub mod pki;
pub mod platform;
pub mod process_facts;
pub mod programs;
pub mod promises;
pub mod scene;
pub mod sidecar;
pub mod stream_port;
pub mod upgrade;
pub mod wait;

use std::path::Path;

/// The root of the checkout.
pub fn checkout() -> &'static Path {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.ancestors().nth(2).unwrap_or(package)
}

/// Chooses among the providers that the dependencies bring. Call it before making any client.
pub fn choose_crypto() {
    #[allow(deprecated, reason = "it is the provider that Weir's own programs install")]
    drop(rustls::crypto::ring::default_provider().install_default());
}

#[track_caller]
pub fn assert_holds(text: impl AsRef<str>, words: &str) {
    assert!(text.as_ref().contains(words), "{words:?} is not in:\n{}", text.as_ref());
}
