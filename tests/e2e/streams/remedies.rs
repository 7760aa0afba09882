//! Each way in which a call can fail, and what the message tells the user to do.

use weir_broker::stream::Probe;
use weir_lab::{
    environment::{broker::Broker, free_ports, processes::Processes},
    management::Management,
    pki::{KeyFormat, openssl},
    sidecar::{Setup, Sidecar, tls_login},
};
use weir_shared::partition::Extent;

use super::common::{OwnBroker, as_user, proxied, secret};
use crate::support::{
    controller::Controller,
    handler::Handler,
    prelude::*,
    proxy::Mode,
    readers::{broker_of, subscribe},
};

cases! {
    Shared: [
        for_a_wrong_address,
        for_a_certificate,
        #[slow] for_the_brokers_settings,
        for_a_limit_and_a_vhost_named_as_a_route,
    ],
    OwnController: [for_a_proxy_that_decodes_the_path, #[slow] for_a_broker_that_is_down_or_not_at_the_uri],
}

async fn for_a_wrong_address(t: &Scene) -> Result<()> {
    let (broker, host) = (&t.lab.broker, t.lab.host());
    let uris = [
        ("amqp", format!("{host}:{}", broker.amqp_port), "usually http on port 15672"),
        (
            "plain",
            format!("http://{host}:{}", broker.management_tls_port),
            "not plain HTTP; check that the uri leads",
        ),
        ("tls", format!("https://{host}:{}", broker.management_port), "is not TLS; check that the uri leads"),
        ("vhost", format!("{}/production", broker.url()), "management.path_prefix as its only path"),
        ("page", format!("{}/api/queues", broker.url()), "management.path_prefix as its only path"),
        ("closed", format!("{host}:1"), "check that it runs, and that the uri leads"),
    ];
    for (name, uri, _) in &uris {
        t.stream(name, secret(t, name, uri, "guest", "guest").await?).await?;
    }
    for (name, _, words) in uris {
        t.says(STREAM, name, "Ready=False/BrokerUnreachable", words).await?;
    }
    // The broker answers otherwise where the path holds an encoded slash.
    for (name, path) in [("root", "production"), ("root-page", "api/queues"), ("root-slash", "%2F")] {
        let reference = secret(t, name, &format!("{}/{path}", broker.url()), "guest", "guest").await?;
        t.stream(name, merged(reference, &json!({"vhost": "/"}))).await?;
        t.says(STREAM, name, "Ready=False/BrokerUnreachable", "check that the uri leads").await?;
    }
    t.stream("untagged", as_user(t, "", ".*").await?).await?;
    t.says(STREAM, "untagged", "Stalled=True/Unauthorized", "give the user the management tag").await?;

    let as_saved = format!("\u{feff}\"{}/#/queues\"\r\n", broker.url());
    t.orders(secret(t, "saved", &as_saved, "\u{feff}guest\r\n", "guest\n").await?).await.map(drop)
}

async fn for_a_certificate(t: &Scene) -> Result<()> {
    let (folder, host) = (tempfile::tempdir()?, t.lab.host());
    let (folder, processes) = (folder.path(), Processes::new(folder.path().to_owned()));
    let leaf = "-addext basicConstraints=critical,CA:FALSE";
    let cases = [
        ("plain", String::new(), "", "is a CA's, as `openssl req -x509` makes by default; reissue it with"),
        ("unnamed", leaf.to_owned(), "", "reissue it with the uri's host as a subjectAltName"),
        (
            "mutual",
            format!("{leaf} -addext subjectAltName=IP:{host}"),
            "-Verify 1",
            "it demands a client certificate",
        ),
        // Reissued as the first message says, it is trusted. This server is then found to be no broker.
        ("reissued", format!("{leaf} -addext subjectAltName=IP:{host}"), "", "does not answer as RabbitMQ's"),
    ];
    for (name, extensions, flags, _) in &cases {
        let key = format!("-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key");
        openssl(folder, &format!("req -x509 {key} -subj /CN=rabbit -out {name}.crt {extensions}")).await?;
        let [port] = free_ports()?;
        let line = format!("s_server -www -accept {host}:{port} -cert {name}.crt -key {name}.key {flags}");
        let mut server = command("openssl", line.split_whitespace());
        server.current_dir(folder);
        processes.spawn(name, server)?;
        let reference = secret(t, name, &format!("https://{host}:{port}"), "guest", "guest").await?;
        let authority = std::fs::read_to_string(folder.join(format!("{name}.crt")))?;
        t.api.patch(SECRET, name, json!({"stringData": {"ca.crt": authority}})).await?;
        t.stream(name, reference).await?;
    }
    for (name, _, _, words) in cases {
        t.says(STREAM, name, "Ready=False/BrokerUnreachable", words).await?;
    }
    Ok(())
}

fn demand_client_certificates(broker: &mut Broker) -> String {
    format!(
        "management.ssl.cacertfile = {}
         management.ssl.verify = verify_peer
         management.ssl.fail_if_no_peer_cert = true
         ssl_options.verify = verify_peer
         ssl_options.fail_if_no_peer_cert = true",
        broker.authority().display()
    )
}

async fn for_a_client_certificate(t: &Scene, own: &OwnBroker) -> Result<()> {
    let reference = secret(t, "mutual", &own.broker.tls_url(), "guest", "guest").await?;
    let uri = format!("rabbitmq-stream+tls://{}:{}", t.lab.host(), own.broker.stream_tls_port);
    let broker = broker_of(t, "mutual", json!({"ca.crt": own.authority, "streamUri": uri})).await?;
    t.stream("mutual", merged(reference, &json!({"vhost": "/"}))).await?;
    t.says(STREAM, "mutual", "Ready=False/BrokerUnreachable", "under the keys tls.crt and tls.key").await?;
    assert!(Probe::connect(&broker, "/").await.is_err());

    let (leaf, read) = (own.pki.issue(KeyFormat::Pkcs1, 30, "DNS:weir").await?, std::fs::read_to_string);
    t.api
        .patch(
            SECRET,
            "mutual",
            json!({"stringData": {"tls.crt": own.authority, "tls.key": read(&leaf.key)?}}),
        )
        .await?;
    t.says(STREAM, "mutual", "Ready=False/BrokerNotFound", "tls.crt and tls.key are no pair").await?;
    // Without a stream URI, the broker's TLS listener is found.
    let broker = broker_of(t, "mutual", json!({"tls.crt": read(&leaf.chain)?, "streamUri": ""})).await?;
    t.ready(STREAM, "mutual").await?;
    let reserved = Extent { first: 0, committed: 1, last: 1 };
    assert_eq!(Probe::connect(&broker, "/").await?.extents(&["mutual-0"]).await?, [Ok(Some(reserved))]);

    let (handler, partitions) = (Handler::listening().await?, vec!["mutual-0".to_owned()]);
    let login = tls_login(&own.broker)?;
    let sidecar =
        Sidecar::start(t, Setup { login, vhost: "/", partitions, ..Setup::of(t, handler.delivery()) })?;
    sidecar.says("the broker cannot be used").await?;
    sidecar.set_login(&json!({"tls.crt": read(&leaf.chain)?, "tls.key": read(&leaf.key)?}))?;
    sidecar.says("reading from offset 0").await
}

async fn for_the_brokers_settings(t: &Scene) -> Result<()> {
    let own = OwnBroker::start_with(t, 1, "", demand_client_certificates).await?;
    for_a_client_certificate(t, &own).await?;
    let set = async |setting: &str| {
        own.run(t, "rabbitmqctl", &["eval", &format!("application:set_env({setting}).")]).await
    };
    let reference = secret(t, "own", &own.broker.url(), "guest", "guest").await?;
    t.orders(merged(reference, &json!({"vhost": "/", "partitions": 1}))).await?;
    // With no offset stored, only the subscription tells the lag.
    t.running("app", json!({"consumerName": "ours", "startFrom": "Program"})).await?;
    let _reader = subscribe(&Management::new(&own.broker, "/")?, "orders-0", "ours").await?;
    t.when(CONSUMER, "app", |it| it["status"]["lag"] == 0).await?;

    let unknown = "Consuming=Unknown/StatsUnavailable";
    set("rabbitmq_management_agent, disable_metrics_collector, true").await?;
    let consumer =
        t.says(CONSUMER, "app", unknown, "set management_agent.disable_metrics_collector and").await?;
    assert_holds(
        text(condition(&consumer, "Consuming"), "/message"),
        "it answered 400 (Stats in management UI",
    );
    t.edit(STREAM, "orders", json!({"partitions": 2})).await?;
    t.ready(STREAM, "orders").await?;

    own.run(t, "rabbitmq-plugins", &["disable", "rabbitmq_stream_management"]).await?;
    t.says(CONSUMER, "app", unknown, "enable the plugin rabbitmq_stream_management").await?;
    assert_eq!(t.ready(CONSUMER, "app").await?["status"]["lag"], Value::Null);

    set("rabbitmq_management, disable_basic_auth, true").await?;
    t.says(STREAM, "orders", "Stalled=True/Unauthorized", "set management.disable_basic_auth = false")
        .await
        .map(drop)
}

async fn for_a_limit_and_a_vhost_named_as_a_route(t: &Scene) -> Result<()> {
    // The route to this vhost's queues lists those of every vhost, and so the first super stream's.
    let detailed = Management::new(&t.lab.broker, "detailed")?;
    detailed.create_vhost().await?;
    t.orders(json!({})).await?;
    t.stream("second", json!({"name": "orders", "vhost": "detailed"})).await?;
    t.ready(STREAM, "second").await?;
    assert_eq!(detailed.get(&["queues", "%", "orders-2"]).await?["vhost"], "detailed");
    t.api.delete(STREAM, "second").await?;
    detailed.delete(&["vhosts", "%"]).await?;

    t.broker.put(&["vhost-limits", "%", "max-queues"], json!({"value": 3})).await?;
    t.edit(STREAM, "orders", json!({"partitions": 4})).await?;
    t.says(STREAM, "orders", "Stalled=True/LimitReached", "(3) is reached); raise max-queues of vhost")
        .await?;
    t.broker.delete(&["vhost-limits", "%", "max-queues"]).await?;
    t.ready(STREAM, "orders").await.map(drop)
}

async fn for_a_proxy_that_decodes_the_path(t: &Scene) -> Result<()> {
    let _controller = Controller::start(t, &[])?;
    let nested = Management::new(&t.lab.broker, &format!("{}/a", t.namespace()))?;
    nested.create_vhost().await?;
    let (proxy, reference) = proxied(t, "proxy", None).await?;
    proxy.set(Mode::DecodeSlashes);
    let specs = [
        ("root", json!({"vhost": "/"})),
        ("nested", json!({"vhost": nested.vhost})),
        ("key", json!({"routingKeys": ["a/b"]})),
    ];
    for (name, spec) in specs {
        t.stream(name, merged(reference.clone(), &spec)).await?;
        t.says(STREAM, name, "Ready=False/BrokerUnreachable", "have the proxy pass paths on unchanged")
            .await?;
    }
    nested.delete(&["vhosts", "%"]).await
}

async fn for_a_broker_that_is_down_or_not_at_the_uri(t: &Scene) -> Result<()> {
    // The SuperStream stays Ready until its resync, so the consumer has only its own calls to go by.
    let _controller = Controller::start_with(t, |command| command.env("WEIR_RESYNC", "1h"))?;
    let (proxy, reference) = proxied(t, "proxy", None).await?;
    t.api
        .patch(SECRET, "proxy", json!({"stringData": {"streamUri": "rabbitmq-stream://127.0.0.1:1"}}))
        .await?;
    t.bare_orders(merged(reference, &json!({"partitions": 1}))).await?;
    t.consumer("app", json!({"startFrom": "Program"})).await?;
    let blind = "Advancing=Unknown/StreamPortUnreachable";
    t.says(CONSUMER, "app", blind, "enable the plugin rabbitmq_stream").await?;
    for (mode, cause) in
        [(Mode::Fail, "it answered 50"), (Mode::LoginPage, "it does not answer as RabbitMQ's")]
    {
        proxy.set(mode);
        let consumer =
            t.says(CONSUMER, "app", blind, &format!("the broker cannot be asked: {cause}")).await?;
        let message = text(condition(&consumer, "Advancing"), "/message");
        assert!(
            message.contains("check that it runs, and that the Secret's uri") && !message.contains("plugin"),
            "{message}"
        );
    }
    Ok(())
}
