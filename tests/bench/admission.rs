//! The webhook, through the API server and directly.

use std::{
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use rustls::pki_types::{CertificateDer, pem::PemObject};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};
use weir_lab::{
    api::{CONSUMER, Kind, MUTATING, STREAM, VALIDATING, text},
    command::command,
    environment::free_ports,
    process_facts::memory,
    scene::{Scene, simulated},
    wait::eventually,
};

use crate::{
    bench::Bench,
    figures::{Rounds, percentile, timed},
};

const ROUNDS: usize = 5;
/// The rate scatters more than the other figures, as the load shares the cores with the server.
const RATE_ROUNDS: usize = 11;
/// May name another build of the webhook, such as an earlier release's, which then takes its turns too.
const OTHER_WEBHOOK: &str = "WEIR_BENCH_OTHER_WEBHOOK";

pub(crate) async fn run(bench: &Bench) -> Result<()> {
    let ([weir, yes, other], (chain, key)) = (free_ports()?, bench.lab.certificate());
    let mut connection = start_webhook(bench, "webhook", &bench.lab.binaries.webhook, weir).await?;
    let [mutate, _] = requests(CONSUMER, &consumer_spec());
    let review: Value = serde_json::from_slice(&connection.send(&mutate).await?)?;
    let mut peer = command(std::env::current_exe()?, ["yes", &format!("127.0.0.1:{yes}")]);
    peer.args([chain, key]).arg(text(&review, "/response/patch"));
    bench.processes.spawn("yes", peer)?;
    eventually("the peer", async || Connection::open(bench, yes).await).await?;
    let resident = |figure| memory(bench.processes.pid("webhook").unwrap(), figure);

    through_api_server(bench, weir, yes).await?;
    println!("webhook memory in ordinary use: {:.1} MiB", resident("VmHWM")?);
    let mut contenders = vec![("reviews over 64 connections", weir, Rounds::default())];
    if let Some(program) = std::env::var_os(OTHER_WEBHOOK) {
        start_webhook(bench, "other-webhook", program.as_ref(), other).await?;
        contenders.push(("the same of the other webhook", other, Rounds::default()));
    }
    for _ in 0..RATE_ROUNDS {
        for (_, port, rates) in &mut contenders {
            rates.push(reviews_a_second(bench, *port).await?, reviews_a_second(bench, yes).await?);
        }
    }
    contenders.iter().for_each(|(work, _, rates)| rates.report(work, "a second"));
    println!("webhook memory under that load: {:.1} MiB", resident("VmHWM")?);
    large_reviews(bench, weir).await?;
    tokio::try_join!(bench.processes.kill("webhook"), bench.processes.kill("yes")).map(drop)
}

async fn start_webhook(bench: &Bench, name: &str, program: &Path, port: u16) -> Result<Connection> {
    let (chain, key) = bench.lab.certificate();
    let mut webhook =
        command(program, [&format!("--listen=127.0.0.1:{port}"), "--metrics-listen=127.0.0.1:0"]);
    webhook.arg("--tls-cert-file").arg(chain).arg("--tls-key-file").arg(key);
    bench.processes.spawn(name, webhook)?;
    eventually("the webhook", async || Connection::open(bench, port).await).await
}

fn consumer_spec() -> Value {
    let mut pod = simulated("example/invoicing:1");
    pod["containers"][0]["env"] =
        (0..5).map(|n| json!({"name": format!("SETTING_{n}"), "value": "value"})).collect();
    pod["containers"][0]["resources"] = json!({"requests": {"cpu": "100m", "memory": "128Mi"}});
    json!({"superStreamReference": {"name": "orders"}, "consumerPodSpec": {"default": pod}})
}

/// Three namespaces, served by Weir, by the peer and by no webhook, take one creation each in turn.
async fn through_api_server(bench: &Bench, weir: u16, yes: u16) -> Result<()> {
    let mut scenes = Vec::new();
    for namespace in ["by-weir", "by-yes", "by-nobody"] {
        scenes.push(Scene::new(&bench.lab, namespace).await?);
    }
    let (cluster, bundle) =
        (scenes[0].api.cluster(), BASE64_STANDARD.encode(std::fs::read(bench.lab.certificate().0)?));
    let namespaces = |operator, names: &[&str]| json!({"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": operator, "values": names}]});
    for (kind, step) in [(MUTATING, "mutate"), (VALIDATING, "validate")] {
        let mut hook = cluster.get(kind, "weir").await?["webhooks"][0].take();
        hook["namespaceSelector"] = namespaces("NotIn", &["by-weir", "by-yes", "by-nobody"]);
        cluster.patch(kind, "weir", json!({"webhooks": [hook]})).await?;
        for (namespace, port) in [("by-weir", weir), ("by-yes", yes)] {
            hook["namespaceSelector"] = namespaces("In", &[namespace]);
            hook["clientConfig"] =
                json!({"url": format!("https://127.0.0.1:{port}/{step}"), "caBundle": bundle});
            cluster.create(kind, namespace, json!({"webhooks": [hook]})).await?;
        }
    }
    let (mut rounds, body) = (<[Rounds; 3]>::default(), json!({"spec": consumer_spec()}));
    // The first round warms everything up, and is not counted.
    for round in 0..=ROUNDS {
        let mut times = [Vec::new(), Vec::new(), Vec::new()];
        for index in 0..500 {
            for turn in (0..3).map(|turn| (turn + index) % 3) {
                times[turn].push(
                    1000.0
                        * timed(scenes[turn].api.create(CONSUMER, &format!("c-{index}"), body.clone()))
                            .await?,
                );
            }
        }
        let mut stored = Vec::new();
        for scene in &scenes {
            stored.push(scene.api.get(CONSUMER, "c-499").await?["spec"].take());
            scene.api.call(axum::http::Method::DELETE, &scene.api.path(CONSUMER), &Value::Null).await?;
        }
        ensure!(
            stored[0] == stored[1] && stored[1] != stored[2],
            "the peer's patch is not Weir's: {stored:?}"
        );
        for (rounds, (first, percent)) in
            rounds.iter_mut().zip([(0, 50), (0, 99), (1, 50)]).filter(|_| round > 0)
        {
            rounds.push(percentile(&times[first], percent), percentile(&times[first + 1], percent));
        }
    }
    for (rounds, work) in rounds.iter().zip([
        "creating a consumer, p50",
        "creating a consumer, p99",
        "the peer against no webhook, p50",
    ]) {
        rounds.report(work, "ms");
    }
    Ok(())
}

fn requests(kind: Kind, spec: &Value) -> [Vec<u8>; 2] {
    let group = json!({"group": "weir.dev", "version": "v1alpha1", "kind": kind.1});
    let request = json!({"uid": "u", "kind": group, "operation": "CREATE", "namespace": "ns", "object": kind.named("a", json!({"spec": spec}))});
    let body = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
        .to_string();
    let head = format!(
        "HTTP/1.1\r\nhost: bench\r\ncontent-type: application/json\r\ncontent-length: {}",
        body.len()
    );
    ["mutate", "validate"].map(|step| format!("POST /{step} {head}\r\n\r\n{body}").into_bytes())
}

async fn reviews_a_second(bench: &Bench, port: u16) -> Result<f64> {
    let (requests, span) = (requests(CONSUMER, &consumer_spec()), Duration::from_secs(2));
    let connections = futures::future::try_join_all((0..64).map(|_| Connection::open(bench, port))).await?;
    let began = Instant::now();
    let counts = connections.into_iter().map(async |mut connection| {
        let mut count = 0;
        while began.elapsed() < span {
            connection.admit(&requests).await?;
            count += requests.len();
        }
        anyhow::Ok(count)
    });
    Ok(futures::future::try_join_all(counts).await?.into_iter().sum::<usize>() as f64
        / began.elapsed().as_secs_f64())
}

async fn large_reviews(bench: &Bench, port: u16) -> Result<()> {
    let keys = |count| (0..count).map(|key| format!("key-{key}"));
    let stream = |count| {
        requests(
            STREAM,
            &json!({"rabbitmqClusterReference": {"name": "r"}, "routingKeys": Vec::from_iter(keys(count))}),
        )
    };
    let consumer = |count| {
        let mut spec = consumer_spec();
        let pod = spec["consumerPodSpec"]["default"].take();
        spec["consumerPodSpec"]["perRoutingKey"] = keys(count).map(|key| (key, pod.clone())).collect();
        requests(CONSUMER, &spec)
    };
    let mut connection = Connection::open(bench, port).await?;
    for (work, sizes) in [
        ("1000 keys against 100", [stream(1000), stream(100)]),
        ("100 pod specs against 10", [consumer(100), consumer(10)]),
    ] {
        let mut rounds = Rounds::default();
        for _ in 0..ROUNDS {
            let mut times = [Vec::new(), Vec::new()];
            for turn in (0..400).map(|turn| turn % 2) {
                times[turn].push(1000.0 * timed(connection.admit(&sizes[turn])).await?);
            }
            rounds.push(percentile(&times[0], 50), percentile(&times[1], 50));
        }
        rounds.report(work, "ms");
    }
    Ok(())
}

/// As little of an HTTP client as will do, since it shares the cores with the server.
struct Connection(BufReader<tokio_rustls::client::TlsStream<TcpStream>>);

impl Connection {
    async fn open(bench: &Bench, port: u16) -> Result<Self> {
        let mut roots = rustls::RootCertStore::empty();
        roots.add(CertificateDer::from_pem_file(bench.lab.certificate().0)?)?;
        let config = rustls::ClientConfig::builder_with_provider(weir_webhook::certificate::crypto().into());
        let config =
            config.with_safe_default_protocol_versions()?.with_root_certificates(roots).with_no_client_auth();
        let socket = TcpStream::connect(("127.0.0.1", port)).await?;
        socket.set_nodelay(true)?;
        Ok(Self(BufReader::new(
            tokio_rustls::TlsConnector::from(Arc::new(config))
                .connect("localhost".try_into()?, socket)
                .await?,
        )))
    }

    async fn admit(&mut self, requests: &[Vec<u8>; 2]) -> Result<()> {
        for request in requests {
            ensure!(str::from_utf8(&self.send(request).await?)?.contains("\"allowed\":true"));
        }
        Ok(())
    }

    /// The body of the reply.
    async fn send(&mut self, request: &[u8]) -> Result<Vec<u8>> {
        self.0.write_all(request).await?;
        self.0.flush().await?;
        let (mut line, mut length) = (String::new(), 0);
        while line != "\r\n" {
            line.clear();
            ensure!(self.0.read_line(&mut line).await? > 0, "the connection was closed");
            length = line.strip_prefix("content-length: ").map_or(Ok(length), |it| it.trim().parse())?;
        }
        let mut body = vec![0; length];
        self.0.read_exact(&mut body).await?;
        Ok(body)
    }
}
