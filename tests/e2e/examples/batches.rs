//! Sub-entry batches, which the Rust client cannot read.

use weir_lab::environment::broker::{PASSWORD, USER};

use crate::support::{batch, prelude::*};

cases! {
    Shared: [the_rust_example_stops_at_a_batch_and_names_it],
}

async fn the_rust_example_stops_at_a_batch_and_names_it(t: &Scene) -> Result<()> {
    t.bare_orders(json!({"partitions": 1})).await?;
    batch::publish(&t.broker, "orders-0", &["0", "1"]).await?;
    let mut example = command(&t.lab.binaries.consumer, [""; 0]);
    example.envs([
        ("RABBITMQ_HOST", t.lab.host()),
        ("RABBITMQ_STREAM_PORT", &t.lab.broker.stream_port.to_string()),
        ("RABBITMQ_USERNAME", USER),
        ("RABBITMQ_PASSWORD", PASSWORD),
        ("SUPER_STREAM", "orders"),
        ("SUPER_STREAM_VHOST", t.namespace()),
        ("SUPER_STREAM_PARTITION", "orders-0"),
        ("SUPER_STREAM_CONSUMER_NAME", "ours"),
    ]);
    let Output { code, stdout, stderr } = example.attempt("").await?;
    assert_eq!((code, stdout.as_str(), stderr.lines().count()), (Some(1), "", 1), "{stderr}");
    assert_holds(stderr, "the stream holds a sub-entry batch");
    Ok(())
}
