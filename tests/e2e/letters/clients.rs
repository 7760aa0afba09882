//! Other clients read a letter, also that of bytes which are no AMQP.

use weir_lab::{programs::Program, sidecar::Sidecar};

use super::common::{LETTERS, REASON, declare, has_stored, setup};
use crate::support::{
    handler::{Handler, at_once},
    prelude::*,
};

cases! { Shared: [#[slow] #[python_client] pika_and_rstream_read_a_letter] }

async fn pika_and_rstream_read_a_letter(t: &Scene) -> Result<()> {
    tokio::try_join!(declare(t, "orders-0"), declare(t, LETTERS))?;
    let python = async |mode: &str, port: u16, stream: &str| {
        let place = [mode, t.lab.host(), &port.to_string(), &t.broker.vhost, stream];
        Program::PythonClient.command().args(place).run().await
    };
    python("publish", t.lab.broker.stream_port, "orders-0").await?;
    let handler = Handler::listening().await?;
    handler.answers(|it| match ["gzip-3", "\u{fffd}no AMQP"].contains(&&*it.text()) {
        true => at_once([("weir-dead-letter", REASON)]),
        false => at_once(()),
    });
    let _sidecar = Sidecar::start(t, setup(t, &handler))?;
    has_stored(t, "ours", 60).await?;

    let expected =
        format!("b'gzip-3' orders-0 43 {REASON} noted\nb'\\xffno AMQP' orders-0 60 {REASON} None\n");
    assert_eq!(python("rstream", t.lab.broker.stream_port, LETTERS).await?, expected);
    assert_eq!(python("pika", t.lab.broker.amqp_port, LETTERS).await?, expected);
    Ok(())
}
