//! Every end-to-end test, in one lab, with a namespace and a vhost each.

// In a test, a failed assumption is a failed test.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod admission;
mod availability;
mod consumers;
mod defaults;
mod delivery;
mod examples;
mod faults;
mod growth;
mod install;
mod letters;
mod manual;
mod monitoring;
mod offsets;
mod packaged;
mod plugin;
mod releases;
mod streams;
mod support;
mod upgrade;

fn main() -> std::process::ExitCode {
    // Those with the longest tests come first, so that no core idles at the end.
    let cases = [
        examples::cases(),
        delivery::cases(),
        letters::cases(),
        manual::cases(),
        install::cases(),
        packaged::cases(),
        monitoring::cases(),
        releases::cases(),
        defaults::cases(),
        upgrade::cases(),
        faults::cases(),
        growth::cases(),
        streams::cases(),
        consumers::cases(),
        availability::cases(),
        admission::cases(),
        offsets::cases(),
        plugin::cases(),
    ];
    support::harness::run(cases.into_iter().flatten().collect())
}
