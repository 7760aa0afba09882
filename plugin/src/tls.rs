//! TLS that takes every client certificate that kubectl takes.
//!
//! rustls checks that a key fits its certificate, and cannot parse one of version 1 to do so, which is what
//! `openssl x509 -req` long made by default. It skips the check for a key that does not tell its public half. The API
//! server checks the pair in any case.

use std::sync::Arc;

use rustls::{
    SignatureAlgorithm, SignatureScheme,
    crypto::{CryptoProvider, KeyProvider},
    pki_types::PrivateKeyDer,
    sign::{Signer, SigningKey},
};

pub(crate) fn install() {
    drop(CryptoProvider { key_provider: &UncheckedKeys, ..ring() }.install_default());
}

#[allow(deprecated, reason = "for its lack of post-quantum key exchange, which docs/security.md states")]
fn ring() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

#[derive(Debug)]
struct UncheckedKeys;

impl KeyProvider for UncheckedKeys {
    fn load_private_key(&self, key: PrivateKeyDer<'static>) -> Result<Arc<dyn SigningKey>, rustls::Error> {
        Ok(Arc::new(UncheckedKey(ring().key_provider.load_private_key(key)?)))
    }
}

#[derive(Debug)]
struct UncheckedKey(Arc<dyn SigningKey>);

impl SigningKey for UncheckedKey {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        self.0.choose_scheme(offered)
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        self.0.algorithm()
    }
}
