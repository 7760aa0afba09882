//! How the example handlers answer a bad message, one that keeps failing, and an outage.

use weir_lab::{consumed::Consumed, programs::Program};

use super::common::{PER_PARTITION, create_login, spec};
use crate::support::{
    batch,
    letters::{create_failed, dead_letter, letters_wait, peeked},
    prelude::*,
    user::User,
};

cases! { Shared: [#[slow] #[node_handler] node_handler, #[slow] #[python_handler] python_handler] }

async fn node_handler(t: &Scene) -> Result<()> {
    sets_aside_all_but_an_outage(t, Program::NodeHandler).await
}

async fn python_handler(t: &Scene) -> Result<()> {
    sets_aside_all_but_an_outage(t, Program::PythonHandler).await
}

async fn sets_aside_all_but_an_outage(t: &Scene, program: Program) -> Result<()> {
    let (consumed, user) =
        (Consumed::follow(&t.lab, t.namespace(), "app"), User::with_role(t, "edit").await?);
    tokio::try_join!(create_login(t, &t.lab.broker), t.orders(json!({"partitions": 1})), create_failed(t))?;
    batch::publish(&t.broker, "orders-0", &["bad", "failing", "0", "outage", "1"]).await?;
    let habits = [("REJECT_ON", "bad"), ("FAIL_ON", "failing"), ("OUTAGE_ON", "outage")];
    let first = merged(spec(program, PER_PARTITION, &habits)?, &dead_letter());
    t.api.create(CONSUMER, "app", json!({"spec": first})).await?;
    let log =
        async |container: &str| kubectl(["logs", "app-0", "-n", t.namespace(), "-c", container]).run().await;
    eventually("more than five requests in the outage", async || {
        // Python's traceback also quotes the line of code, so only the message itself is counted.
        ensure!(log("app").await?.matches(": the database is down").count() > 5);
        Ok(())
    })
    .await?;
    assert_holds(log("weir").await?, "the handler is away: it answers 503");
    assert_eq!(log("app").await?.matches(": cannot handle failing").count(), 5);
    letters_wait(t, 2).await?;
    let letters = peeked(&user, "--dead-letters").await?;
    let letters = Vec::from_iter(letters.iter().map(|it| (text(it, "/body"), text(it, "/source/reason"))));
    assert_eq!(letters, [("bad", "no such account"), ("failing", "failed 5 times")]);
    assert_eq!(consumed.all_of(1).await?.len(), 1);

    // The handler is now away for the first letter, so it is spared the second, which it would take.
    let pod = t.api.get(POD, "app-0").await?;
    t.edit(CONSUMER, "app", spec(program, PER_PARTITION, &[("OUTAGE_ON", "bad")])?).await?;
    t.successor(&pod).await?;
    consumed.all_of(2).await?;
    let redrive = user.weir("redrive app").attempt("").await?;
    assert_eq!(
        (redrive.code, redrive.stdout.matches("the handler is away").count()),
        (Some(1), 2),
        "{redrive:?}"
    );
    Ok(())
}
