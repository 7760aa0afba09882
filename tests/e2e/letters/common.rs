//! What the tests of this folder share.

use axum::http::StatusCode;
use weir_lab::{
    consumed::{Consumed, Line},
    sidecar::Setup,
};

use crate::{
    delivery::common::{create_login, handler},
    support::{
        handler::{Handler, at_once},
        letters::{create_failed, dead_letter},
        prelude::*,
        user::User,
    },
};

/// The first partition of the SuperStream `failed`.
pub(super) const LETTERS: &str = "failed-0";
pub(super) const REASON: &str = "no such account";

/// All that a consumer with real pods needs, and someone to run the plugin.
pub(super) async fn prepare(t: &Scene, orders: Value) -> Result<(Consumed, User<'_>)> {
    let (user, ..) =
        tokio::try_join!(User::with_role(t, "edit"), create_login(t), t.orders(orders), create_failed(t))?;
    Ok((Consumed::follow(&t.lab, t.namespace(), "app"), user))
}

/// The example handler, with a place for letters.
pub(super) fn app(variables: &[(&str, &str)], spec: Value) -> Value {
    handler(variables, merged(dead_letter(), &spec))
}

/// What the command has said, which must have failed, on one line.
pub(super) async fn refusal(user: &User<'_>, words: &str) -> Result<String> {
    let Output { code, stdout, stderr } = user.weir(words).attempt("").await?;
    ensure!(code == Some(1), "`{words}` ends with {code:?}: {stdout}{stderr}");
    Ok(Vec::from_iter((stdout + &stderr).split_whitespace()).join(" "))
}

pub(super) fn sorted_bodies(lines: &[Line]) -> Vec<u64> {
    let mut bodies = Vec::from_iter(lines.iter().map(|line| line.body.parse().unwrap()));
    bodies.sort();
    bodies
}

pub(super) async fn declare(t: &Scene, stream: &str) -> Result<()> {
    let settings = json!({"durable": true, "arguments": {"x-queue-type": "stream"}});
    t.broker.put(&["queues", "%", stream], settings).await
}

/// It rejects each message whose body begins with `bad`.
pub(super) async fn choosy_handler() -> Result<Handler> {
    let handler = Handler::listening().await?;
    handler.answers(|it| match it.body.starts_with(b"bad") {
        true => at_once((StatusCode::UNPROCESSABLE_ENTITY, [("weir-dead-letter", REASON)])),
        false => at_once(StatusCode::OK),
    });
    Ok(handler)
}

/// A process that reads `orders-0`, and writes to [`LETTERS`].
pub(super) fn setup<'a>(t: &'a Scene, handler: &Handler) -> Setup<'a> {
    let delivery = merged(handler.delivery(), &dead_letter()["delivery"]);
    Setup { flags: &["--dead-letters=failed-0"], ..Setup::of(t, delivery) }
}

pub(super) async fn stored(t: &Scene, name: &str) -> Result<Option<u64>> {
    Ok(t.broker.get(&["stream", "%", "orders-0", "tracking"]).await?["offsets"][name].as_u64())
}

pub(super) async fn has_stored(t: &Scene, name: &str, offset: u64) -> Result<()> {
    eventually("the offset to be stored", async || {
        let found = stored(t, name).await?;
        ensure!(found == Some(offset), "it is {found:?}");
        Ok(())
    })
    .await
}
