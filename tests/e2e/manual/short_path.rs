//! The README and the tutorial.

use weir_lab::{
    consumed::Consumed,
    environment::{image, install::objects},
    programs::Program,
};

use super::page::{Page, Shell};
use crate::{delivery::common::create_login, support::prelude::*};

cases! {
    Shared: [
        the_readme_shows_what_admission_says,
        #[slow] #[node_handler] the_readmes_manifest_runs_its_handler,
        #[slow] #[real] the_tutorial_goes_as_it_says,
    ],
}

async fn the_readme_shows_what_admission_says(t: &Scene) -> Result<()> {
    Shell::open(t)?.follow(&Page::read("README.md")?).await?;
    assert_eq!(t.api.get(STREAM, "payments").await?["spec"]["routingKeys"], json!(["eu", "us"]));
    Ok(())
}

async fn the_readmes_manifest_runs_its_handler(t: &Scene) -> Result<()> {
    let consumed = Consumed::follow(&t.lab, t.namespace(), "invoicing");
    let readme = Page::read("README.md")?;
    let [stream, consumer] = &mut objects(&readme.blocks("yaml")[0])?[..] else { panic!("not two objects") };
    stream["spec"]["vhost"] = json!(t.broker.vhost);
    let pod = &mut consumer["spec"]["consumerPodSpec"]["default"];
    Program::NodeHandler.install(pod);
    let words = &mut pod["containers"][0]["command"];
    *words = json!([words[0], "--input-type=module", "--eval", readme.blocks("js")[0]]);

    create_login(t).await?;
    kubectl(["apply", "-n", t.namespace(), "-f", "-"]).feed(format!("{stream}\n{consumer}")).await?;
    t.ready(STREAM, "orders").await?;
    messages::publish(&t.broker, "orders", 0..100).await?;
    assert_eq!(consumed.all_of(100).await?.len(), 100);
    t.says(CONSUMER, "invoicing", "Advancing=True/CaughtUp", "").await.map(drop)
}

async fn the_tutorial_goes_as_it_says(t: &Scene) -> Result<()> {
    let consumed = Consumed::follow(&t.lab, t.namespace(), "ledger");
    let mut shell = Shell::open(t)?;
    // This stands for the image that the reader builds with Docker.
    let archive = shell.folder().join("my-handler.tar");
    image::write_program(&t.lab.binaries.handler, "my-handler", "1", &archive).await?;
    shell.follow(&Page::read("docs/tutorial.md")?).await?;

    let lines = consumed.all_of(210).await?;
    assert_eq!(lines.len(), 210);
    assert!(t.pods("ledger").await?.values().all(|pod| image(pod) == "localhost/my-handler:1"));
    Ok(())
}
