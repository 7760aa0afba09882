//! Weir's lab, and what the tests, the demo and the benchmarks share.

pub mod admission_table;
pub mod api;
pub mod command;
pub mod consumed;
pub mod demo;
pub mod flow;
pub mod fuse;
pub mod generated;
pub mod lab;
#[cfg(test)]
mod layout;
pub mod management;
#[cfg(test)]
mod manual;
pub mod messages;
mod name_references;
pub mod pki;
pub mod process_facts;
pub mod promises;
pub mod scene;
pub mod soak;
pub mod stream_port;
pub mod upgrade;
pub mod wait;

use std::path::Path;

/// The root of the checkout.
pub fn checkout() -> &'static Path {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.parent().unwrap_or(package)
}

/// Chooses among the providers that the dependencies bring. Call it before making any client.
pub fn choose_crypto() {
    drop(weir_webhook::certificate::crypto().install_default());
}
