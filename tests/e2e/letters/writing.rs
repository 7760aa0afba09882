//! How the sidecar writes a letter, as a process between the real broker and a handler inside the test.

use std::time::Duration;

use axum::{
    http::{Method, StatusCode},
    response::IntoResponse,
};
use rabbitmq_stream_client::types::Message;
use weir_lab::sidecar::{Setup, Sidecar, login};
use weir_shared::sidecar::dialogue::{Letter, MessageId, Reply, Request, Verdict};

use super::{
    common::{LETTERS, REASON, choosy_handler, declare, has_stored, setup, stored},
    conversation::{ask, sources, take_letters, unhandled, waiting_letters},
};
use crate::support::{
    batch,
    handler::{Handler, at_once},
    prelude::*,
};

cases! {
    Shared: [
        a_letter_comes_back_as_the_request_that_it_was_whatever_its_annotations_claim,
        a_letter_may_be_larger_than_a_frame,
        a_redrive_passes_no_letter_of_a_stream_that_was_made_anew,
        a_message_that_hangs_or_keeps_the_handler_down_is_set_aside_and_no_other,
        #[slow] a_message_waits_while_the_stream_for_its_letter_is_missing_closed_or_down,
    ],
}

async fn streams(t: &Scene, bodies: &[&str]) -> Result<()> {
    tokio::try_join!(declare(t, "orders-0"), declare(t, LETTERS))?;
    batch::publish(&t.broker, "orders-0", bodies).await
}

async fn a_letter_comes_back_as_the_request_that_it_was_whatever_its_annotations_claim(
    t: &Scene,
) -> Result<()> {
    streams(t, &["good"]).await?;
    let annotations = Message::builder().body("bad").message_annotations();
    let forged = annotations.insert("x-weir-partition", "elsewhere").insert("x-weir-offset", 99_u64);
    let message = forged.insert("x-weir-wrapped", true).message_builder().application_properties();
    let producer = messages::connect(&t.broker).await?.producer().build("orders-0").await?;
    producer.send_with_confirm(message.insert("customer", "é 7").message_builder().build()).await?;
    producer.close().await?;
    let handler = choosy_handler().await?;
    let sidecar = Sidecar::start(t, setup(t, &handler))?;
    has_stored(t, "ours", 1).await?;

    let mut clerk = take_letters(t, &sidecar, LETTERS).await?;
    let letter: Letter = clerk.hear().await?.context("no letter")?;
    let source = letter.source.unwrap();
    assert_eq!((&*source.partition, source.offset, &*source.reason), ("orders-0", 1, REASON));
    let redrive = Request::Redrive(letter.bytes);
    assert_eq!(ask(&sidecar, &redrive).await?, Reply::Rejected(REASON.into()));
    clerk.say(&Verdict::Again(Some("still none".into()))).await?;
    assert!(clerk.hear::<Letter>().await?.is_none(), "it is offered its own copy");

    let mut clerk = take_letters(t, &sidecar, LETTERS).await?;
    let again: Letter = clerk.hear().await?.context("no letter")?;
    assert_eq!(again.source.map(|it| (it.offset, it.reason)), Some((1, "still none".into())));
    handler.answers(|_| at_once(StatusCode::OK));
    assert_eq!(ask(&sidecar, &Request::Redrive(again.bytes)).await?, Reply::Done);
    let [_, first, second, third] = &handler.received()[..] else { panic!("{:?}", handler.received()) };
    assert_eq!((first.header("weir-offset"), first.header("weir-header-customer")), ("1", "%C3%A9%207"));
    for later in [second, third] {
        assert_eq!((&later.headers, &later.body), (&first.headers, &first.body));
    }
    assert!(!sidecar.log().contains(REASON));
    assert_holds(sidecar.metrics().await?, "weir_delivery_dead_letters_total{partition=\"orders-0\"} 1\n");
    Ok(())
}

async fn a_redrive_passes_no_letter_of_a_stream_that_was_made_anew(t: &Scene) -> Result<()> {
    streams(t, &["bad"]).await?;
    let handler = choosy_handler().await?;
    let sidecar = Sidecar::start(t, setup(t, &handler))?;
    has_stored(t, "ours", 0).await?;
    let mut clerk = take_letters(t, &sidecar, LETTERS).await?;
    clerk.hear::<Letter>().await?.context("no letter")?;
    t.broker.delete(&["queues", "%", LETTERS]).await?;
    declare(t, LETTERS).await?;
    batch::publish(&t.broker, LETTERS, &["new"]).await?;
    clerk.say(&Verdict::Settled).await?;
    assert_holds(clerk.hear::<Letter>().await.unwrap_err().to_string(), "was deleted");
    assert_eq!(waiting_letters(t, &sidecar, LETTERS).await?.len(), 1);
    Ok(())
}

/// AMQP takes larger messages than the frames of 1 MiB that the stream protocol proposes.
async fn a_letter_may_be_larger_than_a_frame(t: &Scene) -> Result<()> {
    streams(t, &["good"]).await?;
    let body = "bad".repeat(700_000);
    let large =
        json!({"properties": {}, "routing_key": "orders-0", "payload": body, "payload_encoding": "string"});
    t.broker.call(Method::POST, &["exchanges", "%", "amq.default", "publish"], large).await?;
    let handler = choosy_handler().await?;
    let sidecar = Sidecar::start(t, setup(t, &handler))?;
    sidecar.says("offset 1 is set aside as a dead letter").await?;
    assert!(waiting_letters(t, &sidecar, LETTERS).await?[0].body.0 == body);
    Ok(())
}

async fn set_aside(sidecar: &Sidecar, message: MessageId) -> Result<Reply> {
    let request = Request::SetAside {
        partition: "orders-0".into(),
        message,
        letters: LETTERS.into(),
        may_subscribe: true,
    };
    eventually("a final reply", async || {
        let reply = ask(sidecar, &request).await?;
        ensure!(!matches!(reply, Reply::Pending(_) | Reply::NotHere), "{reply:?}");
        Ok(reply)
    })
    .await
}

async fn a_message_that_hangs_or_keeps_the_handler_down_is_set_aside_and_no_other(t: &Scene) -> Result<()> {
    streams(t, &["crashes", "hangs", "good", "fails"]).await?;
    let mut handler = Handler::new()?;
    handler.answers(|it| match &*it.text() {
        "hangs" => (Duration::MAX, StatusCode::OK.into_response()),
        "good" => at_once(StatusCode::OK),
        _ => at_once(StatusCode::INTERNAL_SERVER_ERROR),
    });
    let standard = setup(t, &handler);
    let delivery = merged(standard.delivery.clone(), &json!({"timeoutSeconds": 1}));
    let sidecar = Sidecar::start(t, Setup { delivery, ..standard })?;
    sidecar.says("waiting for the handler").await?;
    let shown = unhandled(t, &sidecar).await?;
    let elsewhere = Request::SetAside {
        partition: "orders-0".into(),
        message: shown[0].id,
        letters: "new-0".into(),
        may_subscribe: true,
    };
    assert!(
        matches!(ask(&sidecar, &elsewhere).await?, Reply::Failed(cause) if cause.contains("the old delivery.deadLetter"))
    );
    assert_eq!(set_aside(&sidecar, shown[0].id).await?, Reply::Done);

    handler.listen().await?;
    assert_eq!(handler.has_received(1).await?[0].text(), "hangs");
    assert_eq!(set_aside(&sidecar, shown[1].id).await?, Reply::Done);
    has_stored(t, "ours", 2).await?;
    // The partition is now stuck on another message than the one that was shown.
    assert_eq!(set_aside(&sidecar, shown[2].id).await?, Reply::Passed);
    assert_eq!(sources(&waiting_letters(t, &sidecar, LETTERS).await?), [0, 1]);
    Ok(())
}

async fn a_message_waits_while_the_stream_for_its_letter_is_missing_closed_or_down(t: &Scene) -> Result<()> {
    declare(t, "orders-0").await?;
    batch::publish(&t.broker, "orders-0", &["good", "bad", "later"]).await?;
    let (handler, user) = (choosy_handler().await?, t.namespace());
    t.broker.create_user(user, "", ".*").await?;
    let login =
        merged(login(&t.lab.broker), &json!({"username": user, "password": format!("{user}-secret")}));
    let sidecar = Sidecar::start(t, Setup { login, ..setup(t, &handler) })?;
    let waits = async |cause: &str| {
        sidecar.says(&format!("failed-0 does not take it: {cause}")).await?;
        has_stored(t, "ours", 0).await
    };
    waits("it does not exist").await?;

    t.broker.create_user(user, "", "^orders").await?;
    declare(t, LETTERS).await?;
    waits("the user lacks write permission on it").await?;

    // Its leader then takes each letter, and confirms none.
    tell_leader(t, "suspend").await?;
    t.broker.create_user(user, "", ".*").await?;
    sidecar.says("its dead letter cannot be written: no answer within").await?;
    assert_eq!((stored(t, "ours").await?, handler.received().len()), (Some(0), 2));

    tell_leader(t, "resume").await?;
    has_stored(t, "ours", 2).await?;
    assert_eq!(Vec::from_iter(handler.received().iter().map(|it| it.text())), ["good", "bad", "later"]);
    let mut letters = sources(&waiting_letters(t, &sidecar, LETTERS).await?);
    letters.dedup();
    assert_eq!(letters, [1]);
    Ok(())
}

async fn tell_leader(t: &Scene, verb: &str) -> Result<()> {
    let stream = format!(r#"rabbit_misc:r(<<"{}">>, queue, <<"{LETTERS}">>)"#, t.broker.vhost);
    let script = format!("{{ok, Q}} = rabbit_amqqueue:lookup({stream}), sys:{verb}(amqqueue:get_pid(Q)).");
    command("rabbitmqctl", ["eval", &script]).run().await.map(drop)
}
