//! A broker's management API, as an administrator uses it. It shares no code with the controller's client,
//! so that each checks the other.

use anyhow::{Result, ensure};
use reqwest::{Method, StatusCode};
use serde_json::{Value, json};

use crate::{
    api::encode,
    environment::broker::{Broker, PASSWORD, USER},
};

/// Returns once each node serves its management API and its stream port, and sees all the others run.
pub async fn ready(broker: &Broker) -> Result<()> {
    for node in broker.each_node() {
        let management = Management::new(node, "/")?;
        crate::wait::eventually("the broker", async || {
            ensure!(
                management.get(&["stream", "connections", "%"]).await?.is_array(),
                "its plugins are not up"
            );
            let states = management.get(&["vhosts", "%"]).await?["cluster_state"].take();
            ensure!(
                broker.each_node().iter().all(|it| states[&it.node_name] == "running"),
                "it sees {states}"
            );
            Ok(tokio::net::TcpStream::connect((node.host.as_str(), node.stream_port)).await.map(drop)?)
        })
        .await?;
    }
    Ok(())
}

#[derive(Clone)]
pub struct Management {
    http: reqwest::Client,
    pub broker: Broker,
    /// What `%` stands for in a path.
    pub vhost: String,
}

impl Management {
    pub fn new(broker: &Broker, vhost: &str) -> Result<Self> {
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).pool_max_idle_per_host(0);
        let http = http.timeout(std::time::Duration::from_secs(120)).build()?;
        Ok(Self { http, broker: broker.clone(), vhost: vhost.to_owned() })
    }

    /// The reply, or null for a 404.
    pub async fn call(&self, method: Method, path: &[&str], body: Value) -> Result<Value> {
        let path: Vec<String> =
            path.iter().map(|part| encode(if *part == "%" { &self.vhost } else { part })).collect();
        let query = if method == Method::GET && path.len() == 2 && path[0] == "queues" {
            "?disable_stats=true"
        } else {
            ""
        };
        let url = format!("{}/api/{}{query}", self.broker.url(), path.join("/"));
        let request = self.http.request(method.clone(), &url).basic_auth(USER, Some(PASSWORD));
        let response = if body.is_null() { request } else { request.json(&body) }.send().await?;
        let (status, text) = (response.status(), response.text().await?);
        if status == StatusCode::NOT_FOUND && method == Method::GET {
            return Ok(Value::Null);
        }
        ensure!(status.is_success(), "{method} {url}: {status} {text}");
        Ok(serde_json::from_str(&text).unwrap_or_default())
    }

    pub async fn get(&self, path: &[&str]) -> Result<Value> {
        self.call(Method::GET, path, Value::Null).await
    }

    pub async fn put(&self, path: &[&str], body: Value) -> Result<()> {
        self.call(Method::PUT, path, body).await.map(drop)
    }

    pub async fn delete(&self, path: &[&str]) -> Result<()> {
        self.call(Method::DELETE, path, Value::Null).await.map(drop)
    }

    /// Whether the broker is older than 3.11, which the stream client cannot talk to.
    pub async fn predates_client(&self) -> Result<bool> {
        Ok(crate::api::text(&self.get(&["overview"]).await?, "/rabbitmq_version").starts_with("3.10."))
    }

    pub async fn is_version_3(&self) -> Result<bool> {
        Ok(crate::api::text(&self.get(&["overview"]).await?, "/rabbitmq_version").starts_with("3."))
    }

    /// The super stream's partitions with their keys, by the order of their bindings.
    pub async fn bound(&self, super_stream: &str) -> Result<Vec<(String, String)>> {
        let mut bindings: Vec<Value> =
            serde_json::from_value(self.get(&["exchanges", "%", super_stream, "bindings", "source"]).await?)?;
        bindings.sort_by_key(|binding| binding["arguments"]["x-stream-partition-order"].as_u64());
        let text = |binding: &Value, field| crate::api::text(binding, field).to_owned();
        Ok(bindings.iter().map(|it| (text(it, "/destination"), text(it, "/routing_key"))).collect())
    }

    pub async fn create_vhost(&self) -> Result<()> {
        self.put(&["vhosts", "%"], json!({})).await?;
        self.put(&["permissions", "%", USER], json!({"configure": ".*", "write": ".*", "read": ".*"})).await
    }

    /// A user whose password is its name with `-secret`, and who has every permission on `pattern`.
    pub async fn create_user(&self, name: &str, tags: &str, pattern: &str) -> Result<()> {
        self.put(&["users", name], json!({"password": format!("{name}-secret"), "tags": tags})).await?;
        self.put(
            &["permissions", "%", name],
            json!({"configure": pattern, "write": pattern, "read": pattern}),
        )
        .await
    }
}
