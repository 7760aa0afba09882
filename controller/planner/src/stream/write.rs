//! One write to the broker.

use std::fmt;

use serde_json::Value;
use weir_shared::{fault::word, management::Policy};

#[derive(Clone, Debug, PartialEq)]
pub enum Write {
    DeclareExchange { arguments: Value },
    DeclareStream { name: String, arguments: Value },
    Bind { stream: String, key: String, arguments: Value },
    Unbind { stream: String, key: String, arguments: Value },
    Claim { name: String, arguments: Value },
    DeleteDeadStream(String),
    PutPolicy(Policy),
    DeletePolicy(String),
    DeleteExchange,
    DeleteStream(String),
}

impl Write {
    pub(crate) fn cause(&self) -> &'static str {
        match self {
            Self::DeclareExchange { .. } | Self::DeclareStream { .. } | Self::Bind { .. } => {
                "the broker lacks it"
            }
            Self::Unbind { .. } => "an application has made the same binding",
            Self::Claim { .. } => "the super stream is adopted",
            Self::DeleteDeadStream(_) => "it is new, and never started",
            Self::PutPolicy(_) => "the broker lacks it, or has it with other retention",
            Self::DeletePolicy(_) => "no partition needs it",
            Self::DeleteExchange | Self::DeleteStream(_) => {
                "the SuperStream was deleted under deletionPolicy: delete"
            }
        }
    }
}

/// In words that can follow "cannot".
impl fmt::Display for Write {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DeclareExchange { .. } => f.write_str("declare the exchange"),
            Self::DeclareStream { name, .. } => write!(f, "declare stream {}", word(name)),
            Self::Bind { stream, .. } => write!(f, "bind stream {}", word(stream)),
            Self::Unbind { stream, .. } => write!(f, "unbind stream {}", word(stream)),
            Self::Claim { name, .. } => write!(f, "declare the claim {}", word(name)),
            Self::PutPolicy(policy) => write!(f, "set policy {}", word(&policy.name)),
            Self::DeletePolicy(name) => write!(f, "delete policy {}", word(name)),
            Self::DeleteExchange => f.write_str("delete the exchange"),
            Self::DeleteStream(name) | Self::DeleteDeadStream(name) => {
                write!(f, "delete stream {}", word(name))
            }
        }
    }
}
