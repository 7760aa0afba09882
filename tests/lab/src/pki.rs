//! A private CA, made with openssl.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use tempfile::TempDir;

use crate::command::{Run, command};

#[derive(Clone, Copy, Debug)]
pub enum KeyFormat {
    Pkcs1,
    Pkcs8,
    Sec1,
}

/// A root, and an intermediate that signs the leaves, so that each comes with a chain.
pub struct Pki(TempDir);

pub struct Leaf {
    pub chain: PathBuf,
    pub key: PathBuf,
}

impl Pki {
    pub async fn new() -> Result<Self> {
        let pki = Self(tempfile::tempdir()?);
        let new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 999";
        pki.openssl(&format!("{new} -subj /CN=root -keyout root.key -out root.crt")).await?;
        pki.openssl(&format!(
            "{new} -subj /CN=middle -keyout middle.key -out middle.crt -CA root.crt -CAkey root.key"
        ))
        .await?;
        Ok(pki)
    }

    pub fn root(&self) -> Result<String> {
        Ok(fs::read_to_string(self.0.path().join("root.crt"))?)
    }

    /// A certificate for loopback and for `also`, such as `IP:10.0.0.1`, that lasts `days`.
    pub async fn issue(&self, format: KeyFormat, days: u32, also: &str) -> Result<Leaf> {
        let name = format!("leaf{}", fastrand::u32(..));
        self.openssl(&match format {
            KeyFormat::Pkcs1 => format!("genrsa -traditional -out {name}.key 2048"),
            KeyFormat::Pkcs8 => {
                format!("genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-384 -out {name}.key")
            }
            KeyFormat::Sec1 => format!("ecparam -name prime256v1 -genkey -out {name}.key"),
        })
        .await?;
        self.openssl(&format!(
            "req -x509 -key {name}.key -out {name}.crt -CA middle.crt -CAkey middle.key -subj /CN=leaf -days {days}
             -addext basicConstraints=critical,CA:FALSE -addext subjectAltName=IP:127.0.0.1,{also}"
        ))
        .await?;
        let [chain, key] = ["crt", "key"].map(|suffix| self.0.path().join(format!("{name}.{suffix}")));
        fs::write(&chain, [fs::read(&chain)?, fs::read(self.0.path().join("middle.crt"))?].concat())?;
        Ok(Leaf { chain, key })
    }

    /// A client that trusts this CA alone.
    pub fn client(&self) -> Result<reqwest::ClientBuilder> {
        Ok(reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([reqwest::Certificate::from_pem(self.root()?.as_bytes())?]))
    }

    async fn openssl(&self, line: &str) -> Result<()> {
        openssl(self.0.path(), line).await.map(drop)
    }
}

pub async fn openssl(folder: &Path, line: &str) -> Result<String> {
    command("openssl", line.split_whitespace()).current_dir(folder).run().await
}
