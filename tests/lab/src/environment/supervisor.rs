//! The process that owns a lab: it starts every part, takes orders, and ends them all.

use std::{fs, path::Path};

use anyhow::{Result, anyhow};
use futures::{FutureExt, TryFutureExt};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{UnixListener, UnixStream},
    signal::unix::{SignalKind, signal},
    sync::oneshot,
};

use super::{
    control_plane, handle::Lab, install, node, nodes::Nodes, processes::Processes, request::Purpose,
    resource_metrics, simulator,
};
use crate::{
    command::{Run, kubectl},
    pki::{KeyFormat, Pki},
};

pub async fn run(folder: &Path) -> Result<()> {
    let lab = Lab::load(folder)?;
    let processes = Processes::new(folder.join("log"));
    let orders = UnixListener::bind(lab.socket())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let ended = tokio::select! {
        failed = bring_up(&lab, &processes).and_then(|()| std::future::pending()) => failed,
        // Whoever said `quit` is kept waiting, by its open connection, until all has ended.
        quitter = obey(&orders, &lab, &processes) => quitter.map(Some),
        () = caller_gone(), if lab.purpose != Purpose::Standing => Ok(None),
        _ = terminate.recv() => Ok(None),
    };
    processes.kill_all().await?;
    if lab.nodes == Nodes::Real {
        node::note_containers()?;
    }
    ended.map(drop)
}

async fn bring_up(lab: &Lab, processes: &Processes) -> Result<()> {
    let is_real = lab.nodes == Nodes::Real;
    if is_real {
        node::isolate().await?;
    }
    let pki = Pki::new().await?;
    lab.broker
        .certify(&pki.issue(KeyFormat::Pkcs8, 365, &lab.broker.certified_names()).await?, &pki.root()?)?;
    lab.broker.spawn(&lab.tools, processes, "broker", "")?;
    let runtime = async { if is_real { node::start_runtime(lab, processes).await } else { Ok(()) } };
    let (api, ()) = tokio::try_join!(control_plane::start_api_server(lab, processes), runtime)?;
    if is_real {
        node::start_kubelet(lab, processes)?;
    }
    install::apply(lab).await?;
    control_plane::start_controllers(processes)?;
    tokio::spawn(simulator::run(api.clone()));
    resource_metrics::start(lab, &api).await?;
    install::create_broker_secret(&api, &lab.broker).await?;
    if !is_real {
        simulator::add_default_nodes(&api).await?;
        install::run_locally(lab, &api, processes).await?;
    }
    tokio::try_join!(install::ready(lab, &api), crate::management::ready(&lab.broker))?;
    crate::wait::eventually("the default service account", async || {
        api.within("default").get(crate::api::SERVICE_ACCOUNT, "default").await
    })
    .await?;
    // kubectl has cached the kinds from before the install, and would not know a short name such as `ssc`.
    kubectl(["api-resources"]).attempt("").await?;
    Ok(fs::write("ready", "")?)
}

async fn obey(orders: &UnixListener, lab: &Lab, processes: &Processes) -> Result<UnixStream> {
    loop {
        let (mut socket, _) = orders.accept().await?;
        let mut line = String::new();
        // One who only checks that the lab is there says nothing.
        if BufReader::new(&mut socket).read_line(&mut line).await.unwrap_or(0) == 0 {
            continue;
        }
        let outcome = match line.trim_end_matches('\n').split_once(' ') {
            Some(("quit", _)) => return Ok(socket),
            Some(("start", part)) => processes.start(part),
            Some(("kill", part)) => processes.kill(part).await,
            Some(("terminate", part)) => processes.terminate(part).await,
            Some((verb @ ("pause" | "resume"), part)) => processes.set_frozen(part, verb == "pause"),
            Some((verb @ ("cut-off" | "reconnect"), part)) => {
                match part.strip_prefix("broker-").and_then(|index| index.parse().ok()) {
                    Some(index) => lab.broker.set_cut_off(&lab.tools, index, verb == "cut-off").await,
                    None => Err(anyhow!("name a node of the broker, such as broker-0")),
                }
            }
            _ => Err(anyhow!("unknown order")),
        };
        if let Err(error) = outcome {
            socket.write_all(format!("{error:#}").as_bytes()).await.unwrap_or_default();
        }
    }
}

/// The caller holds our standard input open for as long as it lives.
fn caller_gone() -> impl Future<Output = ()> {
    let (closed, on_close) = oneshot::channel();
    std::thread::spawn(move || closed.send(std::io::copy(&mut std::io::stdin(), &mut std::io::sink())));
    on_close.map(drop)
}
