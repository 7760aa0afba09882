//! Your work goes here.

use std::time::Duration;

use anyhow::{Result, ensure};
use rabbitmq_stream_client::types::Message;

/// These options act out the faults that Weir reports. Your program needs none of them.
#[derive(clap::Args)]
pub struct Handler {
    /// How long each message pretends to take
    #[arg(long, env = "WORK_MILLISECONDS", default_value_t = 0)]
    work_milliseconds: u64,
    /// Pretend that the handler fails at the message with this body
    #[arg(long, env = "FAIL_ON")]
    fail_on: Option<String>,
    /// Pretend that the handler never returns from the message with this body
    #[arg(long, env = "HANG_ON")]
    hang_on: Option<String>,
    /// Pretend that the handler throws at every message, and that a framework logs that and reads on
    #[arg(long, env = "ALWAYS_FAIL")]
    pub always_fail: bool,
}

impl Handler {
    /// It must be safe to repeat. After an error, it gets the same message again.
    pub async fn handle(&self, partition: &str, offset: u64, message: &Message) -> Result<()> {
        if self.work_milliseconds > 0 {
            tokio::time::sleep(Duration::from_millis(self.work_milliseconds)).await;
        }
        let body = String::from_utf8_lossy(message.data().unwrap_or_default());
        ensure!(self.fail_on.as_deref() != Some(&body), "cannot handle {body}");
        if self.hang_on.as_deref() == Some(&body) {
            println!("hanging on {partition} {offset} {body}");
            std::future::pending::<()>().await;
        }
        println!("consumed {partition} {offset} {body}");
        Ok(())
    }
}
