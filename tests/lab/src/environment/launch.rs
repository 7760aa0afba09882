//! Starting and stopping a lab, from outside it.

use std::{
    ffi::OsString,
    fs::{self, DirBuilder, File},
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::Path,
    process::{ExitCode, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Result, bail, ensure};
use tokio::process::{Child, Command};

use super::{
    binaries::Binaries,
    broker::Broker,
    handle::{COMMANDS, Lab, folder},
    node,
    nodes::Nodes,
    ports::free_ports,
    request::{Purpose, Request},
    tools::Tools,
};
use crate::wait::within;

/// Runs `work` in a lab of its own: starts one, runs this program again inside it, and ends it.
pub async fn inside(request: &Request<'_>, work: impl AsyncFnOnce(Lab) -> Result<()>) -> Result<ExitCode> {
    if let Some(lab) = Lab::current() {
        return work(lab).await.map(|()| ExitCode::SUCCESS);
    }
    let (lab, _supervisor) = start(request).await?;
    let again: Vec<OsString> =
        [std::env::current_exe()?.into()].into_iter().chain(std::env::args_os().skip(1)).collect();
    let status = tokio::select! {
        status = lab.exec(&again) => status,
        _ = tokio::signal::ctrl_c() => Ok(ExitCode::from(130)),
    };
    if request.purpose == Purpose::Measuring || !matches!(status, Ok(ExitCode::SUCCESS)) {
        keep_logs(&lab).await;
    }
    stop(request.name).await?;
    status
}

pub async fn start(request: &Request<'_>) -> Result<(Lab, Child)> {
    let name = request.name;
    ensure!(
        Lab::find(name).await.is_err(),
        "this checkout's {name} is already running; `cargo lab down` ends a lab"
    );
    let nodes = choose_nodes(request.setup.nodes).await?;
    let binaries = Binaries::build(request.setup.release).await?;
    match start_with(request, nodes, binaries.clone()).await {
        Err(why) if nodes == Nodes::Real && request.setup.nodes.is_none() => {
            eprintln!("Nodes are simulated, as {why:#}");
            start_with(request, Nodes::Simulated, binaries).await
        }
        started => started,
    }
}

async fn start_with(request: &Request<'_>, nodes: Nodes, binaries: Binaries) -> Result<(Lab, Child)> {
    let Request { name, purpose, setup } = *request;
    let tools = Tools::provide(nodes).await?;
    let began = Instant::now();
    stop(name).await?;
    let folder = folder(name);
    DirBuilder::new().mode(0o700).create(&folder)?;
    fs::create_dir(folder.join("log"))?;
    let (broker, [api_port]) = match nodes {
        Nodes::Real => (Broker::on_usual_ports(node::ADDRESS, folder.join("broker"))?, [6443]),
        Nodes::Simulated if purpose == Purpose::Standing => {
            (Broker::on_usual_ports_if_free(folder.join("broker"))?, free_ports()?)
        }
        Nodes::Simulated => (Broker::on_free_ports("127.0.0.1", folder.join("broker"))?, free_ports()?),
    };
    let broker = broker.with_nodes(setup.broker_nodes)?;
    let [etcd_port, webhook_port] = free_ports()?;
    broker.write_commands(&tools, &folder.join(COMMANDS))?;
    std::os::unix::fs::symlink(&binaries.plugin, folder.join(COMMANDS).join("kubectl-weir"))?;
    std::os::unix::fs::symlink(&binaries.completion, folder.join(COMMANDS).join("kubectl_complete-weir"))?;
    std::os::unix::fs::symlink(&binaries.producer, folder.join(COMMANDS).join("example-producer"))?;
    let lab = Lab { folder, nodes, tools, binaries, broker, api_port, etcd_port, webhook_port, purpose };
    fs::write(lab.folder.join("lab.json"), serde_json::to_vec(&lab)?)?;

    eprintln!("Starting the lab...");
    let mut supervisor = spawn_supervisor(&lab)?;
    fs::write(lab.folder.join("pid"), supervisor.id().unwrap_or_default().to_string())?;
    // The supervisor gives up on any part that takes too long, so this ends either way.
    while !lab.folder.join("ready").exists() {
        if supervisor.try_wait()?.is_some() {
            let complaint = fs::read_to_string(lab.log("supervisor"))?;
            keep_logs(&lab).await;
            stop(name).await?;
            bail!(
                "the lab did not start with {} nodes:\n{}",
                format!("{nodes:?}").to_lowercase(),
                complaint.trim_end()
            );
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    eprintln!("The lab is ready after {:.0?}.", began.elapsed());
    Ok((lab, supervisor))
}

async fn choose_nodes(asked: Option<Nodes>) -> Result<Nodes> {
    if asked == Some(Nodes::Simulated) {
        return Ok(Nodes::Simulated);
    }
    match (node::prepare_machine().await, asked) {
        (Ok(()), _) => Ok(Nodes::Real),
        (Err(why), Some(_)) => Err(why.context("real nodes cannot work here")),
        (Err(why), None) => {
            eprintln!("Nodes are simulated, as {why}.");
            Ok(Nodes::Simulated)
        }
    }
}

fn spawn_supervisor(lab: &Lab) -> Result<Child> {
    let mut command = match lab.nodes {
        Nodes::Simulated => Command::new(&lab.binaries.lab),
        Nodes::Real => {
            let mut unshare = Command::new("unshare");
            // The shell is process 1 in there, and reaps what containerd leaves behind.
            unshare.args(node::UNSHARE).args(["sh", "-c", "\"$@\"; exit $?", "sh"]).arg(&lab.binaries.lab);
            unshare
        }
    };
    let log = File::create(lab.log("supervisor"))?;
    command
        .arg("supervise")
        .arg(&lab.folder)
        .envs(lab.variables()?)
        .current_dir(&lab.folder)
        .process_group(0);
    Ok(command.stdin(Stdio::piped()).stdout(log.try_clone()?).stderr(log).spawn()?)
}

async fn keep_logs(lab: &Lab) {
    let kept = lab.binaries.lab.with_file_name("lab-logs");
    drop(fs::remove_dir_all(&kept));
    let copied = Command::new("cp").arg("-R").arg(lab.folder.join("log")).arg(&kept).status().await;
    if copied.is_ok_and(|status| status.success()) {
        eprintln!("The lab's logs are in {}.", kept.display());
    }
}

/// Ends the lab if it runs, and removes what it left.
pub async fn stop(name: &str) -> Result<()> {
    let folder = folder(name);
    let Ok(found) = fs::symlink_metadata(&folder) else { return Ok(()) };
    ensure!(
        found.is_dir() && found.uid() == rustix::process::geteuid().as_raw(),
        "{} is not ours",
        folder.display()
    );
    if let Ok(lab) = Lab::find(name).await {
        lab.order("quit", "").await?;
    }
    // Containers die with their namespace, a moment after the supervisor.
    within(Duration::from_secs(30), "the lab's files to be free", async || remove(&folder)).await
}

fn remove(folder: &Path) -> Result<()> {
    node::remove_cgroups(folder)?;
    Ok(fs::remove_dir_all(folder)?)
}
