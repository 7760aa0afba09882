//! A RabbitMQ node.

use std::{fs, net::TcpListener, path::PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use tokio::process::Command;

use super::{ports::free_ports, processes::Processes, tools::Tools};
use crate::command::command;

pub const USER: &str = "guest";
pub const PASSWORD: &str = "guest";
const USUAL_PORTS: [u16; 3] = [15672, 5552, 5672];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Broker {
    pub folder: PathBuf,
    pub host: String,
    pub management_port: u16,
    pub stream_port: u16,
    pub amqp_port: u16,
    /// Of the management API: empty, or such as `/mq`.
    pub path_prefix: String,
    /// Erlang's port mapper and the node's own port. Each broker has its own mapper, which ends with it.
    erlang_ports: [u16; 2],
}

impl Broker {
    fn on([management_port, stream_port, amqp_port]: [u16; 3], host: &str, folder: PathBuf) -> Result<Self> {
        let (host, path_prefix) = (host.to_owned(), String::new());
        Ok(Self {
            folder,
            host,
            management_port,
            stream_port,
            amqp_port,
            path_prefix,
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

    pub fn url(&self) -> String {
        format!("http://{}:{}{}", self.host, self.management_port, self.path_prefix)
    }

    pub fn url_with_credentials(&self) -> String {
        self.url().replacen("//", &format!("//{USER}:{PASSWORD}@"), 1)
    }

    /// Starts it as the process `name`, with `settings` added to its configuration.
    pub fn spawn(&self, tools: &Tools, processes: &Processes, name: &str, settings: &str) -> Result<()> {
        let Self { host, management_port, stream_port, amqp_port, path_prefix, .. } = self;
        let prefix = if path_prefix.is_empty() {
            String::new()
        } else {
            format!("management.path_prefix = {path_prefix}")
        };
        let configuration = format!(
            "loopback_users = none
             listeners.tcp.1 = {host}:{amqp_port}
             stream.listeners.tcp.1 = {host}:{stream_port}
             stream.advertised_host = {host}
             management.tcp.ip = {host}
             management.tcp.port = {management_port}
             distribution.listener.interface = 127.0.0.1
             collect_statistics_interval = 1000
             {prefix}
             {settings}\n"
        );
        fs::create_dir_all(&self.folder)?;
        fs::write(
            self.folder.join("rabbitmq.conf"),
            configuration.lines().map(|line| format!("{}\n", line.trim())).collect::<String>(),
        )?;
        fs::write(
            self.folder.join("plugins"),
            "[rabbitmq_management,rabbitmq_stream,rabbitmq_stream_management].",
        )?;
        let mapper = command(
            tools.rabbitmq.join("bin/epmd"),
            ["-address", "127.0.0.1", "-port", &self.erlang_ports[0].to_string()],
        );
        processes.spawn(&format!("{name}-epmd"), mapper)?;
        processes.spawn(name, self.program(tools, "rabbitmq-server"))
    }

    /// One of RabbitMQ's programs, such as `rabbitmq-streams`, set up for this node.
    pub fn program(&self, tools: &Tools, name: &str) -> Command {
        let mut program = Command::new(tools.rabbitmq.join("lib/rabbitmq/sbin").join(name));
        let erlang =
            format!("{}:{}", tools.rabbitmq.join("bin").display(), std::env::var("PATH").unwrap_or_default());
        program.envs([
            ("HOME", self.folder.clone()),
            ("RABBITMQ_MNESIA_BASE", self.data()),
            ("RABBITMQ_LOG_BASE", self.folder.clone()),
            ("RABBITMQ_ENABLED_PLUGINS_FILE", self.folder.join("plugins")),
            ("RABBITMQ_CONFIG_FILE", self.folder.join("rabbitmq.conf")),
        ]);
        program.envs([
            ("PATH", &*erlang),
            ("RABBITMQ_NODENAME", "rabbit@localhost"),
            ("RABBITMQ_LOGS", "-"),
            ("LC_ALL", "C.UTF-8"),
        ]);
        program.env("ERL_EPMD_ADDRESS", "127.0.0.1").env("ERL_EPMD_PORT", self.erlang_ports[0].to_string());
        program.env("RABBITMQ_DIST_PORT", self.erlang_ports[1].to_string());
        program
    }

    pub fn data(&self) -> PathBuf {
        self.folder.join("data")
    }
}
