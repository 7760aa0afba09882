//! Every end-to-end test, in one lab, with a namespace and a vhost each.

// In a test, a failed assumption is a failed test.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod admission;
mod availability;
mod consumers;
mod examples;
mod faults;
mod growth;
mod install;
mod monitoring;
mod offsets;
mod releases;
mod streams;
mod support;
mod upgrade;

fn main() -> std::process::ExitCode {
    let cases = [
        examples::cases(),
        admission::cases(),
        streams::cases(),
        consumers::cases(),
        releases::cases(),
        availability::cases(),
        monitoring::cases(),
        offsets::cases(),
        growth::cases(),
        faults::cases(),
        upgrade::cases(),
        install::cases(),
    ];
    support::harness::run(cases.into_iter().flatten().collect())
}
