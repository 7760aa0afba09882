//! The serving certificate, reloaded as its files change.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use parking_lot::RwLock;
use rustls::{
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::{ClientHello, ResolvesServerCert},
    sign::CertifiedKey,
};
use x509_cert::der::Decode;

/// The kubelet swaps a symlink, which kills a watch on the file. So the contents are polled.
const POLL: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
enum Error {
    #[error("cannot read {0}: {1}")]
    Read(PathBuf, String),
    #[error("the certificate file holds no whole PEM certificate chain")]
    Chain,
    #[error("the key file holds no unencrypted PKCS#1, PKCS#8 or SEC1 key")]
    Key,
    #[error("the key cannot be used with the certificate: {0}")]
    Pair(#[from] rustls::Error),
    #[error("the new certificate has expired")]
    Expired,
}

/// The last good pair of certificate and key, if there has been one.
#[derive(Debug, Default)]
pub struct Certificate(RwLock<Option<Pair>>);

#[derive(Clone, Debug)]
struct Pair {
    key: Arc<CertifiedKey>,
    expires_at: i64,
}

impl Certificate {
    /// Loads the files now, and again whenever they change.
    pub fn follow(chain: PathBuf, key: PathBuf) -> Arc<Self> {
        let certificate = Arc::new(Self::default());
        let read = move || Ok((read(&chain)?, read(&key)?));
        let mut seen = read();
        certificate.offer(&seen);
        let follower = Arc::downgrade(&certificate);
        std::thread::spawn(move || {
            while let Some(certificate) = follower.upgrade() {
                std::thread::sleep(POLL);
                let files = read();
                if files != seen {
                    certificate.offer(&files);
                    seen = files;
                }
            }
        });
        certificate
    }

    /// When the certificate in use expires, in seconds since 1970.
    pub fn expires_at(&self) -> Option<i64> {
        self.pair().map(|pair| pair.expires_at)
    }

    pub(crate) fn is_usable(&self) -> bool {
        self.pair().is_some_and(|pair| pair.is_current())
    }

    fn pair(&self) -> Option<Pair> {
        self.0.read().clone()
    }

    fn offer(&self, files: &Result<(Vec<u8>, Vec<u8>), Error>) {
        let pair = files.as_ref().map_err(Error::clone).and_then(|(chain, key)| Pair::parse(chain, key));
        match pair.and_then(|pair| if pair.is_current() { Ok(pair) } else { Err(Error::Expired) }) {
            Ok(pair) => {
                let expires = jiff::Timestamp::from_second(pair.expires_at).unwrap_or_default();
                *self.0.write() = Some(pair);
                tracing::info!(%expires, "loaded the certificate");
            }
            Err(error) if self.pair().is_some() => {
                tracing::warn!(%error, "keeping the last good certificate")
            }
            Err(error) => tracing::error!(%error, "not ready until there is a certificate"),
        }
    }
}

impl ResolvesServerCert for Certificate {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        self.pair().map(|pair| pair.key)
    }
}

impl Pair {
    fn parse(chain: &[u8], key: &[u8]) -> Result<Self, Error> {
        let chain: Vec<_> =
            CertificateDer::pem_slice_iter(chain).collect::<Result<_, _>>().or(Err(Error::Chain))?;
        let leaf =
            chain.first().and_then(|leaf| x509_cert::Certificate::from_der(leaf).ok()).ok_or(Error::Chain)?;
        let expires_at = leaf.tbs_certificate.validity.not_after.to_unix_duration().as_secs();
        let key = PrivateKeyDer::from_pem_slice(key).or(Err(Error::Key))?;
        // This also checks that the two belong together: the two reads can straddle a swap.
        let key = CertifiedKey::from_der(chain, key, &crypto())?;
        Ok(Self { key: Arc::new(key), expires_at: expires_at.try_into().unwrap_or(i64::MAX) })
    }

    fn is_current(&self) -> bool {
        jiff::Timestamp::now().as_second() < self.expires_at
    }
}

#[allow(deprecated, reason = "for its lack of post-quantum key exchange, which docs/security.md states")]
pub fn crypto() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    std::fs::read(path).map_err(|error| Error::Read(path.to_owned(), error.to_string()))
}
