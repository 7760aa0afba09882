//! The TLS settings that both protocols use.

use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use rustls_platform_verifier::BuilderVerifierExt;

use crate::connection::Identity;

pub(crate) fn config(authority: Option<&[u8]>, identity: Option<&Identity>) -> Result<ClientConfig, String> {
    #[allow(deprecated, reason = "for its lack of post-quantum key exchange, which docs/security.md states")]
    let builder = ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions().map_err(|error| error.to_string())?;
    let builder = match authority {
        Some(pem) => {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(certificates(pem));
            if roots.is_empty() {
                return Err("its ca.crt holds no PEM certificate".to_owned());
            }
            builder.with_root_certificates(roots)
        }
        None => builder
            .with_platform_verifier()
            .map_err(|error| format!("TLS cannot be set up ({error}); give it a ca.crt"))?,
    };
    let Some(identity) = identity else { return Ok(builder.with_no_client_auth()) };
    let chain = certificates(&identity.chain);
    if chain.is_empty() {
        return Err("its tls.crt holds no PEM certificate".to_owned());
    }
    let key =
        PrivateKeyDer::from_pem_slice(&identity.key).or(Err("its tls.key holds no unencrypted PEM key"))?;
    builder
        .with_client_auth_cert(chain, key)
        .map_err(|error| format!("its tls.crt and tls.key are no pair that can be used ({error})"))
}

fn certificates(pem: &[u8]) -> Vec<CertificateDer<'static>> {
    CertificateDer::pem_slice_iter(pem).map_while(Result::ok).collect()
}
