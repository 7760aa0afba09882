//! A RabbitMQ broker: one node, or a cluster behind one address.

use std::{
    fs,
    net::{Ipv4Addr, TcpListener},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tokio::process::Command;

use super::{balancer, ports::free_ports, processes::Processes, tools::Tools};
use crate::{
    command::{Run, command},
    pki::Leaf,
};

pub const USER: &str = "guest";
pub const PASSWORD: &str = "guest";
pub(super) const MAX_NODES: u8 = 5;
const USUAL_PORTS: [u16; 5] = [15672, 5552, 5672, 15671, 5551];
const COMMANDS: [&str; 5] =
    ["rabbitmqctl", "rabbitmq-diagnostics", "rabbitmq-plugins", "rabbitmq-queues", "rabbitmq-streams"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Broker {
    pub folder: PathBuf,
    pub host: String,
    pub management_port: u16,
    pub stream_port: u16,
    pub amqp_port: u16,
    /// This and the next are served by a broker that was given a certificate.
    pub management_tls_port: u16,
    pub stream_tls_port: u16,
    /// Of the management API: empty, or such as `/mq`.
    pub path_prefix: String,
    /// A cluster's nodes, each with an address of its own. Empty for a single node.
    pub nodes: Vec<Broker>,
    pub node_name: String,
    /// What a node tells stream clients to connect to.
    pub advertised_host: String,
    /// Erlang's port mapper, which the nodes of a cluster share, and the node's own port.
    erlang_ports: [u16; 2],
}

impl Broker {
    fn on(ports: [u16; 5], host: &str, folder: PathBuf) -> Result<Self> {
        let [management_port, stream_port, amqp_port, management_tls_port, stream_tls_port] = ports;
        Ok(Self {
            folder,
            host: host.to_owned(),
            management_port,
            stream_port,
            amqp_port,
            management_tls_port,
            stream_tls_port,
            path_prefix: String::new(),
            nodes: Vec::new(),
            node_name: "rabbit@localhost".to_owned(),
            advertised_host: host.to_owned(),
            erlang_ports: free_ports()?,
        })
    }

    pub fn on_usual_ports(host: &str, folder: PathBuf) -> Result<Self> {
        Self::on(USUAL_PORTS, host, folder)
    }

    pub fn on_free_ports(host: &str, folder: PathBuf) -> Result<Self> {
        Self::on(free_ports()?, host, folder)
    }

    pub fn on_usual_ports_if_free(folder: PathBuf) -> Result<Self> {
        let are_free = USUAL_PORTS.iter().all(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok());
        Self::on(if are_free { USUAL_PORTS } else { free_ports()? }, "127.0.0.1", folder)
    }

    /// With more than one node, this broker's address leads to each node in turn.
    ///
    /// As behind a Service, the nodes have the same ports as the cluster, on the addresses that follow its own. Weir
    /// asks a node for the stream port, and one that only that node had would lead past the others.
    pub fn with_nodes(mut self, count: u8) -> Result<Self> {
        if count == 1 {
            return Ok(self);
        }
        for (index, address) in node_addresses(&self.host)?.take(count.into()).enumerate() {
            let folder = self.folder.join(format!("node-{index}"));
            let mut node = Self::on(self.ports(), &address.to_string(), folder)?;
            node.node_name = format!("rabbit-{index}@localhost");
            node.erlang_ports[0] = self.erlang_ports[0];
            self.nodes.push(node);
        }
        Ok(self)
    }

    /// Its address and those of its nodes, as a certificate names them.
    pub fn certified_names(&self) -> String {
        Vec::from_iter([self].into_iter().chain(&self.nodes).map(|it| format!("IP:{}", it.host))).join(",")
    }

    pub fn each_node(&self) -> &[Self] {
        if self.nodes.is_empty() { std::slice::from_ref(self) } else { &self.nodes }
    }

    fn ports(&self) -> [u16; 5] {
        [
            self.management_port,
            self.stream_port,
            self.amqp_port,
            self.management_tls_port,
            self.stream_tls_port,
        ]
    }

    pub fn url(&self) -> String {
        format!("http://{}:{}{}", self.host, self.management_port, self.path_prefix)
    }

    pub fn tls_url(&self) -> String {
        format!("https://{}:{}{}", self.host, self.management_tls_port, self.path_prefix)
    }

    pub fn url_with_credentials(&self) -> String {
        self.url().replacen("//", &format!("//{USER}:{PASSWORD}@"), 1)
    }

    /// The certificate of the CA that [`Self::certify`] was given.
    pub fn authority(&self) -> PathBuf {
        self.folder.join("ca.crt")
    }

    /// Has it listen with TLS too, once it is spawned.
    pub fn certify(&self, leaf: &Leaf, authority: &str) -> Result<()> {
        fs::create_dir_all(&self.folder)?;
        fs::write(self.authority(), authority)?;
        fs::copy(&leaf.chain, self.folder.join("tls.crt"))?;
        fs::copy(&leaf.key, self.folder.join("tls.key"))?;
        Ok(())
    }

    /// Starts it as the process `name`, or a cluster as `name-0` and so on, with `settings` added to its
    /// configuration. A cluster's address is served by the current runtime.
    pub fn spawn(&self, tools: &Tools, processes: &Processes, name: &str, settings: &str) -> Result<()> {
        let mapper = command(
            tools.rabbitmq.join("bin/epmd"),
            ["-address", "127.0.0.1", "-port", &self.erlang_ports[0].to_string()],
        );
        processes.spawn(&format!("{name}-epmd"), mapper)?;
        let cookie = format!("{:032x}", fastrand::u128(..));
        for (index, node) in self.each_node().iter().enumerate() {
            fs::create_dir_all(&node.folder)?;
            fs::write(node.folder.join("rabbitmq.conf"), self.configuration(node, settings))?;
            let plugins = "[rabbitmq_management,rabbitmq_stream,rabbitmq_stream_management].";
            fs::write(node.folder.join("plugins"), plugins)?;
            write_with_mode(&node.folder.join(".erlang.cookie"), &cookie, 0o600)?;
            let process = if self.nodes.is_empty() { name.to_owned() } else { format!("{name}-{index}") };
            processes.spawn(&process, node.program(tools, "rabbitmq-server"))?;
        }
        if !self.nodes.is_empty() {
            for port in self.ports() {
                balancer::serve(&self.host, port, self.nodes.iter().map(|node| node.host.clone()).collect())?;
            }
        }
        Ok(())
    }

    fn configuration(&self, node: &Self, settings: &str) -> String {
        let Self {
            host,
            advertised_host,
            management_port,
            stream_port,
            amqp_port,
            management_tls_port,
            stream_tls_port,
            ..
        } = node;
        let mut text = format!(
            "loopback_users = none
             listeners.tcp.1 = {host}:{amqp_port}
             stream.listeners.tcp.1 = {host}:{stream_port}
             stream.advertised_host = {advertised_host}
             management.tcp.ip = {host}
             management.tcp.port = {management_port}
             distribution.listener.interface = 127.0.0.1
             collect_statistics_interval = 1000
             {settings}\n"
        );
        if !self.path_prefix.is_empty() {
            text += &format!("management.path_prefix = {}\n", self.path_prefix);
        }
        if self.authority().exists() {
            let folder = self.folder.display();
            text += &format!(
                "management.ssl.ip = {host}
                 management.ssl.port = {management_tls_port}
                 management.ssl.certfile = {folder}/tls.crt
                 management.ssl.keyfile = {folder}/tls.key
                 stream.listeners.ssl.1 = {host}:{stream_tls_port}
                 stream.advertised_tls_host = {advertised_host}
                 ssl_options.cacertfile = {folder}/ca.crt
                 ssl_options.certfile = {folder}/tls.crt
                 ssl_options.keyfile = {folder}/tls.key\n"
            );
        }
        if !self.nodes.is_empty() {
            text += "cluster_formation.peer_discovery_backend = classic_config\n";
        }
        for (number, peer) in (1..).zip(&self.nodes) {
            text += &format!("cluster_formation.classic_config.nodes.{number} = {}\n", peer.node_name);
        }
        text.lines().map(|line| format!("{}\n", line.trim())).collect()
    }

    /// One of RabbitMQ's programs, such as `rabbitmq-streams`, set up for this node or a cluster's first.
    pub fn program(&self, tools: &Tools, name: &str) -> Command {
        let node = self.nodes.first().unwrap_or(self);
        let mut program = Command::new(tools.rabbitmq.join("lib/rabbitmq/sbin").join(name));
        let erlang =
            format!("{}:{}", tools.rabbitmq.join("bin").display(), std::env::var("PATH").unwrap_or_default());
        program.envs([
            ("HOME", node.folder.clone()),
            ("RABBITMQ_MNESIA_BASE", node.data()),
            ("RABBITMQ_LOG_BASE", node.folder.clone()),
            ("RABBITMQ_ENABLED_PLUGINS_FILE", node.folder.join("plugins")),
            ("RABBITMQ_CONFIG_FILE", node.folder.join("rabbitmq.conf")),
        ]);
        program.envs([
            ("PATH", &*erlang),
            ("RABBITMQ_NODENAME", &node.node_name),
            ("RABBITMQ_LOGS", "-"),
            ("LC_ALL", "C.UTF-8"),
        ]);
        program.env("ERL_EPMD_ADDRESS", "127.0.0.1").env("ERL_EPMD_PORT", node.erlang_ports[0].to_string());
        program.env("RABBITMQ_DIST_PORT", node.erlang_ports[1].to_string());
        program
    }

    /// Writes a script for each of RabbitMQ's commands, which runs it as [`Self::program`] would.
    pub fn write_commands(&self, tools: &Tools, folder: &Path) -> Result<()> {
        let quoted = |word: &std::ffi::OsStr| weir_shared::text::shell_word(&word.to_string_lossy());
        fs::create_dir_all(folder)?;
        for name in COMMANDS {
            let (program, mut script) = (self.program(tools, name).into_std(), "#!/bin/sh\n".to_owned());
            for (variable, value) in program.get_envs() {
                script += &format!("export {}={}\n", variable.display(), quoted(value.unwrap_or_default()));
            }
            script += &format!("exec {} \"$@\"\n", quoted(program.get_program()));
            write_with_mode(&folder.join(name), &script, 0o700)?;
        }
        Ok(())
    }

    /// Cuts a node off from the rest of its cluster, or lets it back. Clients still reach it.
    ///
    /// The node is given a wrong cookie for its peers, which needs no firewall and so no root.
    pub async fn set_cut_off(&self, tools: &Tools, index: usize, is_cut_off: bool) -> Result<()> {
        let node = self.nodes.get(index).context("the broker has no such node")?;
        let peers = self.nodes.iter().filter(|peer| peer.node_name != node.node_name);
        let peers = Vec::from_iter(peers.map(|peer| format!("'{}'", peer.node_name))).join(",");
        let (cookie, action) =
            if is_cut_off { ("wrong", "disconnect") } else { ("erlang:get_cookie()", "connect_node") };
        let script = format!(
            "[erlang:set_cookie(N, {cookie}) || N <- [{peers}]], [net_kernel:{action}(N) || N <- [{peers}]]."
        );
        node.program(tools, "rabbitmqctl").args(["eval", &script]).run().await.map(drop)
    }

    pub fn data(&self) -> PathBuf {
        self.folder.join("data")
    }
}

/// The addresses that the nodes of a cluster at `host` may have.
pub(super) fn node_addresses(host: &str) -> Result<impl Iterator<Item = Ipv4Addr> + use<>> {
    let cluster = host.parse::<Ipv4Addr>()?.to_bits();
    Ok((1..=MAX_NODES).map(move |step| Ipv4Addr::from_bits(cluster + u32::from(step))))
}

fn write_with_mode(file: &Path, text: &str, mode: u32) -> Result<()> {
    fs::write(file, text)?;
    Ok(fs::set_permissions(file, fs::Permissions::from_mode(mode))?)
}
