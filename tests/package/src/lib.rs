//! Makes the files of a release, without Docker.

mod build;
mod chart;
mod debian;
mod downloads;
mod files;
mod image;
mod licences;
mod manifests;
mod repository;
mod sbom;
pub mod schemas;

use std::{collections::BTreeSet, fs, path::PathBuf};

use anyhow::{Context, Result};
use reqwest::Url;
use weir_lab::platform::Platform;
use weir_shared::{crd::VERSION, text::shell_word};

use crate::{build::Toolchain, files::Files, image::Roots, repository::Repository};

/// Makes all that a user needs to install this version of Weir. It needs Debian or Ubuntu, and no Docker.
#[derive(clap::Parser)]
#[command(version, name = "cargo package-release", bin_name = "cargo package-release")]
pub struct Options {
    /// Where clusters will pull the image from, without a tag, such as example.com/team/weir
    #[arg(long, value_name = "REPOSITORY")]
    image: Repository,
    /// The folder to write to. Files of the same names are replaced, and others are left alone
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// What to build for. Repeat it for an image of several architectures
    #[arg(long, value_delimiter = ',', default_value = Platform::HOST.target())]
    target: Vec<Platform>,
    /// Where the files will be published, for the krew manifest [default: nowhere, so krew needs --archive]
    #[arg(long, value_name = "URL", value_parser = downloads::parse_folder)]
    download_url: Option<Url>,
}

pub async fn package(options: &Options) -> Result<()> {
    // Whatever can be refused is refused before the first build, which takes minutes.
    let mut toolchains = Vec::new();
    for platform in BTreeSet::from_iter(&options.target) {
        toolchains.push(Toolchain::find(*platform).await?);
    }
    fs::create_dir_all(&options.out).with_context(|| format!("cannot make {}", options.out.display()))?;
    let roots = Roots::fetch().await?;

    let mut builds = Vec::new();
    for toolchain in toolchains {
        builds.push(toolchain.build().await?);
    }
    let licences = licences::notices(&builds)?;
    let image = image::make(&builds, &roots, &licences)?;
    let digest = image.digest().to_owned();
    let pinned_tag = format!("{VERSION}@{digest}");

    let mut files = Files::default();
    let archive = format!("weir-{VERSION}.oci.tar");
    let repository = options.image.in_full();
    files.add(&archive, image.into_archive(&format!("{repository}@{digest}"), repository, VERSION)?);
    manifests::add(&mut files, &format!("{}:{pinned_tag}", options.image)).await?;
    files.add(format!("weir-{VERSION}.tgz"), chart::archive(&options.image, &pinned_tag)?);
    downloads::add(&mut files, &builds, &licences, options.download_url.as_ref())?;
    for (name, schema) in schemas::all() {
        files.add(name, format!("{schema:#}\n"));
    }
    files.add(format!("weir-{VERSION}.cdx.json"), format!("{:#}\n", sbom::cyclonedx(&builds, &roots)));
    for path in files.write_with_checksums(&options.out)? {
        println!("{}", path.display());
    }

    let source = format!("oci-archive:{}", options.out.join(archive).display());
    eprintln!(
        "\nThe manifests and the chart name the image by its digest. Push it with:\n  \
         skopeo copy --all --preserve-digests {} docker://{}:{VERSION}",
        shell_word(&source),
        options.image
    );
    Ok(())
}
