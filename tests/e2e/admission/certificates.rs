//! Certificates change under a running webhook.

use std::{cell::Cell, fs};

use weir_lab::{
    environment::install::{self, is_admitting},
    pki::{KeyFormat, Leaf},
};

use super::webhook::{Webhook, good_review};
use crate::support::{
    controller::{fetch, sum},
    prelude::*,
};

cases! {
    Shared: [
        every_key_format_rotates_in_under_load,
        a_broken_pair_leaves_the_last_good_one_in_use,
        it_is_ready_only_with_a_certificate,
    ],
    Alone: [#[real] a_renewed_secret_reaches_the_running_pods],
}

fn days_left(metrics: &str) -> i64 {
    let expiry = sum(metrics, &["weir_webhook_certificate_expiry_timestamp_seconds"]).unwrap();
    ((expiry - Timestamp::now().as_second() as f64) / 86_400.0).round() as i64
}

/// Waits until a new connection is shown this leaf.
async fn serves(webhook: &Webhook, leaf: &Leaf) -> Result<()> {
    use rustls::pki_types::{CertificateDer, pem::PemObject};
    let (expected, http) = (
        CertificateDer::from_pem_file(&leaf.chain)?,
        webhook.pki.client()?.tls_info(true).pool_max_idle_per_host(0).build()?,
    );
    eventually("the certificate to be served", async || {
        let response = http.get(format!("https://127.0.0.1:{}/", webhook.port)).send().await?;
        ensure!(
            response.extensions().get::<reqwest::tls::TlsInfo>().unwrap().peer_certificate()
                == Some(&*expected)
        );
        Ok(())
    })
    .await
}

async fn every_key_format_rotates_in_under_load(t: &Scene) -> Result<()> {
    let (webhook, is_done) = (Webhook::start(t, &[]).await?, Cell::new(false));
    let load = async || {
        while !is_done.get() {
            ensure!(webhook.ask("/validate", &good_review()).await?["allowed"] == true);
        }
        Ok(())
    };
    let rotate = async {
        let formats = [
            (KeyFormat::Pkcs1, "BEGIN RSA PRIVATE"),
            (KeyFormat::Pkcs8, "BEGIN PRIVATE"),
            (KeyFormat::Sec1, "BEGIN EC PRIVATE"),
        ];
        for (days, (format, heading)) in (40..).zip(formats) {
            let leaf = webhook.pki.issue(format, days, "DNS:localhost").await?;
            assert_holds(fs::read_to_string(&leaf.key)?, heading);
            webhook.mount(&leaf)?;
            serves(&webhook, &leaf).await?;
            assert_eq!(days_left(&webhook.probe("/metrics").await?), i64::from(days));
        }
        is_done.set(true);
        Ok(())
    };
    tokio::try_join!(load(), load(), rotate).map(drop)
}

async fn a_broken_pair_leaves_the_last_good_one_in_use(t: &Scene) -> Result<()> {
    let webhook = Webhook::start(t, &[]).await?;
    let issue = async || webhook.pki.issue(KeyFormat::Sec1, 30, "DNS:localhost").await;
    let (good, next) = (issue().await?, issue().await?);
    webhook.mount(&good)?;
    serves(&webhook, &good).await?;

    let half = webhook.folder.path().join("half");
    fs::write(&half, &fs::read(&next.chain)?[..300])?;
    let broken = [
        (
            Leaf { chain: next.chain.clone(), key: good.key.clone() },
            "the key cannot be used with the certificate",
        ),
        (Leaf { chain: half.clone(), key: next.key.clone() }, "no whole PEM certificate chain"),
        (Leaf { chain: next.chain.clone(), key: half }, "no unencrypted PKCS#1, PKCS#8 or SEC1 key"),
    ];
    for (leaf, complaint) in broken {
        webhook.mount(&leaf)?;
        eventually(complaint, async || webhook.log().contains(complaint).then_some(()).context("not logged"))
            .await?;
        serves(&webhook, &good).await?;
        webhook.probe("/readyz").await?;
    }
    webhook.mount(&next)?;
    serves(&webhook, &next).await
}

async fn it_is_ready_only_with_a_certificate(t: &Scene) -> Result<()> {
    let webhook = Webhook::without_certificate(&t.lab.binaries.webhook, &[]).await?;
    assert_holds(webhook.probe("/readyz").await.unwrap_err().to_string(), "503");
    assert_holds(webhook.log(), "cannot read tls.crt");
    webhook.mount(&webhook.pki.issue(KeyFormat::Pkcs8, 30, "DNS:localhost").await?)?;
    eventually("readiness", async || webhook.probe("/readyz").await).await.map(drop)
}

async fn a_renewed_secret_reaches_the_running_pods(t: &Scene) -> Result<()> {
    let system = t.api.within(install::NAMESPACE);
    let mut pods = system.list(POD, "app.kubernetes.io/name=weir-webhook").await?;
    pods.retain(is_ready);
    assert_eq!(pods.len(), 2);
    install::issue_certificate(&["--days", "77"]).await?;
    for pod in &pods {
        eventually("the new certificate", async || {
            assert!(is_admitting(&t.api).await.unwrap());
            ensure!(
                days_left(&fetch(&format!("http://{}:8080/metrics", text(pod, "/status/podIP"))).await?)
                    == 77
            );
            Ok(())
        })
        .await?;
        assert_eq!(system.get(POD, name(pod)).await?["status"]["containerStatuses"][0]["restartCount"], 0);
    }
    Ok(())
}
