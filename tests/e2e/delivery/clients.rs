//! What real clients publish, with each codec that they offer, as the handler gets it.

use weir_lab::{
    programs::Program,
    sidecar::{Setup, Sidecar},
};

use crate::support::{
    handler::{Handler, Received},
    prelude::*,
};

cases! {
    Shared: [
        #[slow] #[java_client] javas_stream_client,
        #[slow] #[go_client] gos_stream_client,
        #[slow] #[python_client] pythons_stream_client,
        #[slow] #[go_client] amqp_0_9_1,
        #[slow] #[go_client] amqp_1_0,
    ],
}

const EVERY_CODEC: [&str; 6] = ["plain", "none", "gzip", "snappy", "lz4", "zstd"];
const PER_CODEC: usize = 20;

async fn javas_stream_client(t: &Scene) -> Result<()> {
    arrives(t, Program::JavaClient, &["publish"], t.lab.broker.stream_port, &EVERY_CODEC, 0).await.map(drop)
}

async fn gos_stream_client(t: &Scene) -> Result<()> {
    arrives(t, Program::GoClient, &["publish"], t.lab.broker.stream_port, &EVERY_CODEC, 0).await.map(drop)
}

async fn pythons_stream_client(t: &Scene) -> Result<()> {
    let rest =
        arrives(t, Program::PythonClient, &["publish"], t.lab.broker.stream_port, &EVERY_CODEC[..3], 1)
            .await?;
    assert_eq!(rest[0].body, &b"\xFFno AMQP"[..]);
    Ok(())
}

async fn amqp_0_9_1(t: &Scene) -> Result<()> {
    arrives(t, Program::GoClient, &["amqp091"], t.lab.broker.amqp_port, &["plain"], 0).await.map(drop)
}

async fn amqp_1_0(t: &Scene) -> Result<()> {
    let rest = arrives(t, Program::GoClient, &["amqp10"], t.lab.broker.amqp_port, &["plain"], 4).await?;
    let values = r#"[-1.5,null,"1970-01-01T00:00:01.5Z","00000000-0000-0000-0000-000000000000",[-1,70000],["a"],"/w=="]"#;
    let expected = [
        "application/octet-stream onetwo",
        "text/plain; charset=utf-8 é",
        &format!(r#"application/json {{"all":{values}}}"#),
        r#"application/json [1,true,"b"]"#,
    ];
    assert_eq!(
        Vec::from_iter(rest.iter().map(|it| format!("{} {}", it.header("content-type"), it.text()))),
        expected
    );
    Ok(())
}

/// Each client publishes the same messages with each of its codecs. Returns the `others` that follow those.
async fn arrives(
    t: &Scene,
    client: Program,
    mode: &[&str],
    port: u16,
    codecs: &[&str],
    others: usize,
) -> Result<Vec<Received>> {
    t.orders(json!({"partitions": 1})).await?;
    client
        .command()
        .args(mode)
        .args([t.lab.host(), &port.to_string(), &t.broker.vhost, "orders-0"])
        .run()
        .await?;
    let handler = Handler::listening().await?;
    let delivery = merged(handler.delivery(), &json!({"key": {"header": "customer-id"}, "concurrency": 8}));
    let _sidecar = Sidecar::start(t, Setup::of(t, delivery))?;

    let count = codecs.len() * PER_CODEC;
    let mut received = handler.has_received(count + others).await?;
    received.sort_by_key(|request| request.header("weir-key").is_empty());
    let bodies =
        codecs.iter().flat_map(|codec| (0..PER_CODEC).map(move |number| format!("{codec}-{number}")));
    for ((request, body), offset) in received.iter().zip(bodies).zip(2..) {
        let expected = [
            ("weir-offset", offset.to_string()),
            ("weir-property-message-id", body.clone()),
            ("content-type", "text/plain".to_owned()),
            ("weir-key", "%C3%A9%207".to_owned()),
            ("weir-header-count", "7".to_owned()),
            ("weir-header-x-note", "noted".to_owned()),
        ];
        assert_eq!(request.text(), body);
        expected.iter().for_each(|(name, value)| assert_eq!(request.header(name), value, "{request:?}"));
    }
    assert_eq!(received.len(), count + others);
    Ok(received.split_off(count))
}
