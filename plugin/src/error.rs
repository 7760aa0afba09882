//! A failed call to the API server, with its cause and whose fault it is.

use std::error::Error;

use anyhow::anyhow;
use kube::client::AuthError;
use weir_shared::fault::{cause, root_cause};

/// The API server gave no verdict, and may well give one later.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Unavailable(pub String);

#[derive(Debug, thiserror::Error)]
#[error("no reply from {route}")]
pub(crate) struct NoReply {
    /// The API server's address, and the proxy's.
    pub route: String,
    pub source: tower::BoxError,
}

pub(crate) fn explain(error: kube::Error) -> anyhow::Error {
    match &error {
        kube::Error::Api(status)
            if status.code == 404 && status.details.as_ref().is_none_or(|it| it.name.is_empty()) =>
        {
            anyhow!("the cluster lacks this kind of Weir's: install or upgrade Weir")
        }
        kube::Error::Api(status) if status.code == 401 => {
            anyhow!("the API server does not accept your credentials: log in again ({})", status.message)
        }
        kube::Error::Api(status) if status.code == 429 || status.code >= 500 => {
            Unavailable(status.message.clone()).into()
        }
        kube::Error::Api(status) => anyhow!("{}", status.message),
        kube::Error::RustlsTls(_) | kube::Error::InferKubeconfig(_) => {
            anyhow!("cannot use the kubeconfig's certificates: {}", error.source().unwrap_or(&error))
        }
        _ => match (cause::<AuthError>(&error), cause::<rustls::Error>(&error)) {
            (Some(cause), _) => anyhow!("cannot get your credentials: {}", of_credentials(cause)),
            (_, Some(rustls::Error::AlertReceived(alert))) if is_about_our_certificate(*alert) => {
                anyhow!(
                    "the API server refuses your client certificate ({alert:?}): check that its key belongs to it"
                )
            }
            (_, Some(cause @ rustls::Error::InvalidCertificate(_))) => {
                anyhow!("cannot trust the API server: {cause}")
            }
            _ => {
                let route =
                    cause::<NoReply>(&error).map(|it| format!(" at {}", it.route)).unwrap_or_default();
                Unavailable(format!("cannot reach the API server{route}: {}", root_cause(&error))).into()
            }
        },
    }
}

/// kube's own words would repeat the program's environment and its output, and those may hold secrets.
fn of_credentials(error: &AuthError) -> String {
    match error {
        AuthError::AuthExecRun { out, .. } => {
            format!(
                "the kubeconfig's exec program ended with {}. {}",
                out.status,
                String::from_utf8_lossy(&out.stderr).trim()
            )
        }
        AuthError::AuthExecStart(cause) => format!("cannot run the kubeconfig's exec program: {cause}"),
        AuthError::AuthExecParse(_) => "the kubeconfig's exec program printed no ExecCredential".to_owned(),
        other => other.to_string(),
    }
}

fn is_about_our_certificate(alert: rustls::AlertDescription) -> bool {
    use rustls::AlertDescription::{
        BadCertificate, CertificateExpired, CertificateRequired, DecryptError, UnknownCA,
    };
    matches!(alert, BadCertificate | CertificateExpired | CertificateRequired | DecryptError | UnknownCA)
}
