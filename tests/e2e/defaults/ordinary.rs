//! The ordinary cases, which the defaults must not get in the way of.

use weir_lab::stream_port::{Mode, StreamPort};

use super::common::{minimal, offsets};
use crate::{
    consumers::common::images,
    growth::common::has_pods,
    streams::common::add_super_stream,
    support::{controller::Controller, prelude::*},
};

cases! {
    Shared: [an_adopted_stream_gets_its_pods_and_a_missed_start_is_told],
    OwnController: [
        #[slow] without_a_stream_port_the_pods_come_all_the_same,
        a_second_consumer_an_appended_key_and_a_program_that_stores_nothing,
    ],
}

const MISSED: &str = "BacklogAtRisk=True/StartNotStored";

async fn without_a_stream_port_the_pods_come_all_the_same(t: &Scene) -> Result<()> {
    let (_controller, port) = (Controller::start(t, &[])?, StreamPort::interpose(t, None).await?);
    port.set(Mode::Down);
    t.stream("orders", json!({})).await?;
    minimal(t, "app", json!({})).await?;
    t.says(STREAM, "orders", "Ready=False/StreamPortUnreachable", "for 30 s at most").await?;
    t.announces("orders", "Warning/OffsetsNotReserved", "orders-0, orders-1, orders-2").await?;
    t.says(CONSUMER, "app", "Ready=False/StoringStart", "for 30 s at most").await?;
    assert_eq!(t.settled("app").await?.len(), 3);
    t.says(CONSUMER, "app", MISSED, "the stream port cannot be used").await?;
    t.set_image("app", "app:2").await?;
    assert_eq!(images(&t.settled("app").await?), ["app:2"; 3]);
    Ok(())
}

async fn an_adopted_stream_gets_its_pods_and_a_missed_start_is_told(t: &Scene) -> Result<()> {
    add_super_stream(t, &t.broker.vhost, &["orders", "--partitions", "2"]).await?;
    t.publish("orders-0", 10, 1).await?;
    t.orders(json!({"partitions": 2, "adopt": true})).await?;
    minimal(t, "app", json!({"consumerName": "ours"})).await?;
    assert_eq!(t.settled("app").await?.len(), 2);
    t.says(CONSUMER, "app", MISSED, "pods started on orders-0 with no start").await?;
    let status = kubectl(["weir", "status", "app", "-n", t.namespace()]).attempt("").await?.stdout;
    assert!(status.starts_with("StartNotStored") && !status.contains("nothing is wrong"), "{status}");

    // Only a program that has begun at the first message stores this.
    t.store("ours", "orders-0", [4]).await?;
    t.when(CONSUMER, "app", |it| condition(it, "BacklogAtRisk").is_null()).await.map(drop)
}

async fn a_second_consumer_an_appended_key_and_a_program_that_stores_nothing(t: &Scene) -> Result<()> {
    // Whatever waited for a poll would never happen.
    let controller = Controller::start(t, &["--poll-interval=1h"])?;
    t.orders(json!({"routingKeys": ["eu"]})).await?;
    t.publish("orders-eu", 10, 1).await?;
    t.store("ours", "orders-eu", [11]).await?;
    minimal(t, "app", json!({"consumerName": "ours"})).await?;
    t.settled("app").await?;
    minimal(t, "mute", json!({"consumerPodSpec": {"default": simulated("mute:1")}})).await?;
    t.settled("mute").await?;
    assert_eq!(offsets(t, "orders-eu").await?[format!("{}.mute", t.namespace())], 1);

    t.edit(STREAM, "orders", json!({"routingKeys": ["eu", "us"]})).await?;
    for name in ["app", "mute"] {
        has_pods(t, name, &[0, 1]).await?;
    }

    t.set_image("mute", "mute:2").await?;
    assert_eq!(images(&t.settled("mute").await?), ["mute:2"; 2]);
    t.says(CONSUMER, "mute", "Advancing=Unknown/NoStoredOffset", "").await?;
    for paging in ["weir_partition_stuck{", "weir_partition_lost{", "weir_partition_near_retention{"] {
        assert_eq!(controller.metric(&[paging, "mute"]).await?.unwrap_or_default(), 0.0, "{paging}");
    }
    Ok(())
}
