//! The page on renaming, moving and GitOps.

use weir_lab::{consumed::Consumed, scene::simulated};

use super::{
    page::{Page, Shell},
    runbooks::fill_orders,
};
use crate::support::prelude::*;

cases! {
    Shared: [
        a_renamed_super_stream_keeps_its_messages_and_offsets,
        a_new_consumer_name_takes_over_the_old_offsets,
        an_apply_overwrites_only_the_edits_of_fields_in_its_manifest,
        #[real] a_consumer_comes_back_from_a_backup,
    ],
}

fn section(heading: &str) -> Result<Page> {
    Page::read("docs/moving.md")?.section(heading)
}

async fn a_renamed_super_stream_keeps_its_messages_and_offsets(t: &Scene) -> Result<()> {
    fill_orders(t, &["orders-eu"]).await?;
    t.store(&format!("{}.invoicing", t.namespace()), "orders-eu", [41]).await?;
    t.running("invoicing", json!({})).await?;

    let shell = Shell::open(t)?;
    shell.run("kubectl delete sst orders").await?;
    t.stream("sales", json!({"name": "orders", "adopt": true, "routingKeys": ["eu", "us"]})).await?;
    shell.run("kubectl delete ssc invoicing --cascade=foreground").await?;
    t.running("invoicing", json!({"superStreamReference": {"name": "sales"}})).await?;
    let carries_on = |it: &Value| {
        let eu = &it["status"]["partitions"][0];
        eu["storedOffset"] == 41 && eu["lag"] == 60
    };
    t.when(CONSUMER, "invoicing", carries_on).await.map(drop)
}

async fn a_new_consumer_name_takes_over_the_old_offsets(t: &Scene) -> Result<()> {
    fill_orders(t, &["orders-eu"]).await?;
    t.store("old", "orders-eu", [41]).await?;
    t.consumer("invoicing", json!({"consumerName": "old", "suspend": true})).await?;
    t.consumer("billing", json!({"suspend": true, "startFrom": "First"})).await?;
    tokio::try_join!(t.ready(CONSUMER, "invoicing"), t.ready(CONSUMER, "billing"))?;

    let mut shell = Shell::open(t)?;
    shell.follow(&section("Taking a new consumer name")?).await?;
    shell.run("kubectl weir resume billing").await?;
    t.settled("billing").await?;
    t.when(CONSUMER, "billing", |it| it["status"]["partitions"][0]["storedOffset"] == 41).await.map(drop)
}

async fn an_apply_overwrites_only_the_edits_of_fields_in_its_manifest(t: &Scene) -> Result<()> {
    t.orders(json!({"routingKeys": ["eu", "us"]})).await?;
    let shell = Shell::open(t)?;
    for (name, flags) in [("client-side", ""), ("server-side", "--server-side --force-conflicts")] {
        let apply = async |image: &str| {
            let spec = json!({
                "superStreamReference": {"name": "orders"},
                "updateStrategy": {"minReadySeconds": 0},
                "startFrom": "First",
                "consumerPodSpec": {"default": simulated(image)},
            });
            let manifest = CONSUMER.named(name, json!({"spec": spec}));
            shell.run(&format!("kubectl apply {flags} -f - <<'END'\n{manifest}\nEND")).await?;
            anyhow::Ok(t.api.get(CONSUMER, name).await?["spec"].take())
        };
        let weir = async |words: &str| shell.run(&format!("kubectl weir {words} {name}")).await;
        apply("app:1").await?;
        t.settled(name).await?;
        let committed = apply("app:2").await?;
        t.settled(name).await?;

        weir("rollout undo").await?;
        assert!(t.settled(name).await?.values().all(|pod| image(pod) == "app:1"));
        assert_eq!(apply("app:2").await?, committed);

        for words in ["rollout restart", "rollout pause", "suspend --key eu", "suspend"] {
            weir(words).await?;
        }
        let edited = t.api.get(CONSUMER, name).await?["spec"].take();
        assert_ne!(edited, committed);
        assert_eq!(apply("app:2").await?, edited);
    }
    Ok(())
}

async fn a_consumer_comes_back_from_a_backup(t: &Scene) -> Result<()> {
    let (shell, consumed) = (Shell::open(t)?, Consumed::follow(&t.lab, t.namespace(), "invoicing"));
    t.orders(json!({"routingKeys": ["eu", "us"]})).await?;
    t.running("invoicing", t.example(&[])).await?;
    messages::publish(&t.broker, "orders", 0..100).await?;
    consumed.all_of(100).await?;

    let [back_up, restore] = &section("Backup and restore")?.blocks("sh")[..] else {
        panic!("the page has changed")
    };
    shell.run(back_up).await?;
    shell.run("kubectl delete ssc,sst --all --cascade=foreground").await?;
    messages::publish(&t.broker, "orders", 100..200).await?;
    shell.run(restore).await?;
    assert_eq!(consumed.all_of(200).await?.len(), 200);
    Ok(())
}
