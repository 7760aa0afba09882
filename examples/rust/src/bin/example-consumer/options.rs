//! The flags, and the variables that stand for them.

use weir_examples::Login;

use crate::handler::Handler;

#[derive(clap::Parser)]
#[command(about = "Prints the messages of a super stream")]
pub struct Options {
    #[command(flatten)]
    pub login: Login,
    #[arg(long, env = "SUPER_STREAM")]
    pub super_stream: String,
    #[arg(long, env = "SUPER_STREAM_CONSUMER_NAME")]
    pub name: String,
    #[arg(long, env = "SUPER_STREAM_PARTITION")]
    pub partition: Option<String>,
    #[command(flatten)]
    pub handler: Handler,
    /// With no stored offset, skip the backlog, as the Java client does by default
    #[arg(long, env = "START_AT_NEXT")]
    pub start_at_next: bool,
}
