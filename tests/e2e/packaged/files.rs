//! The files of a release, as other people's tools read them.

use std::{collections::BTreeSet, fs};

use flate2::Compression;
use weir_lab::{archive::Archive, environment::install::objects, oci::Image, platform::Platform};
use weir_shared::crd::VERSION;

use crate::{
    install::common::run,
    support::{
        prelude::*,
        release::{Downloads, package_into},
    },
};

cases! {
    Shared: [
        #[slow] #[packaged] the_manual_lists_each_file_and_a_second_run_makes_the_same,
        #[slow] #[packaged] the_image_is_small_and_has_no_shell,
        #[slow] #[packaged] an_image_of_two_platforms_gives_each_its_own_files,
        #[slow] #[packaged] every_install_is_pinned_to_the_image,
        #[slow] #[packaged] the_archives_work_and_krew_installs_the_plugin,
        #[slow] #[packaged] the_sbom_lists_what_is_linked,
        a_bad_request_is_refused_before_anything_is_built,
    ],
}

async fn the_manual_lists_each_file_and_a_second_run_makes_the_same(_: &Scene) -> Result<()> {
    let downloads = Downloads::new().await?;
    let checked = downloads.run("sha256sum --check SHA256SUMS").await?;
    let names = checked.lines().filter_map(|line| line.strip_suffix(": OK")).chain(["SHA256SUMS"]);
    let general =
        |name: &str| name.replace(VERSION, "VERSION").replace(Platform::HOST.architecture(), "ARCH");
    let page = fs::read_to_string(checkout().join("docs/releases.md"))?;
    let (_, section) = page.split_once("\n## The files\n").context("the page has changed")?;
    let first_cells =
        section.lines().take_while(|line| !line.starts_with('#')).filter_map(|row| row.split('|').nth(1));
    let listed = first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(str::to_owned);
    assert_eq!(BTreeSet::from_iter(names.map(general)), BTreeSet::from_iter(listed));

    let again = downloads.folder.path().join("once more");
    fs::create_dir(&again)?;
    fs::write(again.join("notes"), "mine")?;
    let said = package_into(&again).attempt("").await?;
    assert_holds(said.stderr, "skopeo copy --all --preserve-digests 'oci-archive:");
    downloads.run("cmp SHA256SUMS 'once more/SHA256SUMS' && grep mine 'once more/notes'").await.map(drop)
}

async fn the_image_is_small_and_has_no_shell(_: &Scene) -> Result<()> {
    let downloads = Downloads::new().await?;
    let size = fs::metadata(downloads.folder.path().join(format!("weir-{VERSION}.oci.tar")))?.len();
    assert!(size < 20 << 20, "{size} bytes");
    // Users are not root, and may be unable to reach the folder that root has skopeo in.
    let as_user =
        r#"chmod 755 . && cp "$(command -v skopeo)" . && setpriv --reuid 65534 --regid 65534 --clear-groups"#;
    let config = downloads
        .run(&format!("{as_user} ./skopeo inspect --no-creds --config oci-archive:weir-$VERSION.oci.tar"))
        .await?;
    let config: Value = serde_json::from_str(&config)?;
    assert_eq!(config["config"]["User"], "65532:65532");
    assert_eq!(config["config"]["Labels"]["org.opencontainers.image.version"], VERSION);

    let layer = downloads
        .run("skopeo inspect --format '{{index .Layers 0}}' oci-archive:weir-$VERSION.oci.tar")
        .await?;
    let layer = layer.trim().replace(':', "/");
    downloads
        .run(&format!("mkdir root && tar -xOf weir-$VERSION.oci.tar blobs/{layer} | tar -xz -C root"))
        .await?;
    assert_eq!(
        downloads.run("cd root && find . -type f -executable -not -name '*.so*' | LC_ALL=C sort").await?,
        "./bin/weir-controller\n./bin/weir-sidecar\n./bin/weir-webhook\n"
    );
    assert_holds(downloads.run("cat root/etc/ssl/certs/ca-certificates.crt").await?, "BEGIN CERTIFICATE");
    let glibc = downloads
        .run("dpkg-query --show --showformat 'libc6 ${Version} deb' libc6:$(dpkg --print-architecture)")
        .await?;
    let scanned = downloads.run("syft scan oci-archive:weir-$VERSION.oci.tar | tr -s ' '").await?;
    assert_holds(scanned, &glibc);
    for program in ["weir-controller", "weir-sidecar", "weir-webhook"] {
        let printed =
            downloads.run(&format!("LD_LIBRARY_PATH=/lib chroot root /bin/{program} --version")).await?;
        assert_eq!(printed, format!("{program} {VERSION}\n"));
    }
    let notices = downloads.run("cat root/licenses/THIRD-PARTY-NOTICES").await?;
    assert_holds(&notices, "\nrustls 0.");
    assert_holds(&notices, "Microsoft Corporation, Daan Leijen");
    Ok(())
}

/// Building the programs for another processor takes a second toolchain, so these layers hold only a name.
async fn an_image_of_two_platforms_gives_each_its_own_files(_: &Scene) -> Result<()> {
    let mut layers = Vec::new();
    for platform in [Platform::Amd64, Platform::Arm64] {
        let mut layer = Archive::default();
        layer.add_file("name", platform.target().as_bytes())?;
        layers.push((platform, layer));
    }
    let image = Image::new(layers, &json!({}), Compression::best())?;
    let digest = image.digest().to_owned();
    let downloads = Downloads::new().await?;
    fs::write(downloads.folder.path().join("both.tar"), image.into_archive("both:1", "both", "1")?)?;
    for (architecture, expected) in
        [("amd64", "x86_64-unknown-linux-gnu"), ("arm64", "aarch64-unknown-linux-gnu")]
    {
        let inspected = downloads
            .run(&format!("skopeo --override-arch {architecture} inspect oci-archive:both.tar"))
            .await?;
        let inspected: Value = serde_json::from_str(&inspected)?;
        assert_eq!([&inspected["Digest"], &inspected["Architecture"]], [&digest, architecture]);
        let layer = text(&inspected, "/Layers/0").replace(':', "/");
        assert_eq!(
            downloads.run(&format!("tar -xOf both.tar blobs/{layer} | tar -xzO name")).await?,
            expected
        );
    }
    Ok(())
}

async fn every_install_is_pinned_to_the_image(_: &Scene) -> Result<()> {
    let downloads = Downloads::new().await?;
    let image = downloads.image().await?;
    let chart = "helm template weir weir-$VERSION.tgz --namespace weir-system";
    for (packaged, in_the_checkout) in [
        ("cat install.yaml", "kustomize build manifests"),
        ("cat install-without-cert-manager.yaml", "kustomize build manifests/without-cert-manager"),
        ("cat install-streams-only.yaml", "kustomize build manifests/streams-only"),
        (chart, "helm template weir manifests/chart --namespace weir-system"),
    ] {
        let found = json!(objects(&downloads.run(packaged).await?)?).to_string();
        assert_eq!(found.matches(&json!(image).to_string()).count(), 2, "{packaged}");
        let expected = json!(objects(&run(in_the_checkout).await?)?).to_string();
        assert!(found.replace(&image, "localhost/weir:dev") == expected, "{packaged}");
    }
    let described: Value =
        serde_saphyr::from_str(&downloads.run("helm show chart weir-$VERSION.tgz").await?)?;
    assert_eq!([&described["version"], &described["appVersion"]], [VERSION, VERSION]);

    // A mirror keeps the pin, and a tag of one's own drops it.
    let (_, digest) = image.split_once('@').unwrap();
    let mirror = format!("{chart} --set image.repository=example.com/weir");
    assert_holds(downloads.run(&mirror).await?, &format!("\"example.com/weir:{VERSION}@{digest}\""));
    assert_holds(downloads.run(&format!("{mirror},image.tag=own")).await?, "\"example.com/weir:own\"");
    downloads.run("tar -xzf name-references.tar.gz").await?;
    let component = checkout().join("manifests/components/name-references");
    downloads
        .shell("diff --recursive name-references \"$ORIGINAL\"")
        .env("ORIGINAL", component)
        .run()
        .await
        .map(drop)
}

async fn the_archives_work_and_krew_installs_the_plugin(_: &Scene) -> Result<()> {
    let downloads = Downloads::new().await?;
    downloads.run("tar -xzf weir-webhook-*.tar.gz -C bin").await?;
    let stream = fs::read_to_string(checkout().join("manifests/examples/stream.yaml"))?;
    downloads.shell("weir-webhook check -").feed(&stream).await?;
    let denied = downloads
        .shell("weir-webhook check -")
        .attempt(stream.replace("\nspec:\n", "\nspec:\n  vhost: ''\n"))
        .await?;
    assert_holds(denied.stdout, "spec.vhost: \"\" is empty");

    let install = "rm bin/kubectl*; kubectl krew install --manifest=weir.krew.yaml --archive kubectl-weir-*.tar.gz 2>&1";
    let said = downloads.run(install).await?;
    let link = said.lines().find_map(|line| Some(&line[line.find("ln -sf")?..])).context(said.clone())?;
    let installed =
        format!("{link}; .krew/bin/kubectl-weir version --client; .krew/bin/kubectl_complete-weir vers");
    assert_holds(downloads.run(&installed).await?, &format!("Plugin:  {VERSION}\nversion"));
    Ok(())
}

async fn the_sbom_lists_what_is_linked(_: &Scene) -> Result<()> {
    let downloads = Downloads::new().await?;
    let read = downloads.run("syft convert weir-$VERSION.cdx.json --output purls").await?;
    let listed = BTreeSet::from_iter(
        read.lines().filter_map(|line| Some(line.strip_prefix("pkg:cargo/")?.replace("%2B", "+"))),
    );
    let packages =
        "--package=weir-controller --package=weir-sidecar --package=weir-webhook --package=kubectl-weir";
    let tree =
        run(&format!("cargo tree --offline --edges=normal,no-proc-macro --prefix=none {packages}")).await?;
    let from_registry = tree.lines().filter(|line| !line.is_empty() && !line.contains("(/"));
    let linked =
        BTreeSet::from_iter(from_registry.map(|line| line.trim_end_matches(" (*)").replace(" v", "@")));
    assert!(
        linked.len() > 100 && listed == linked,
        "{:?}",
        Vec::from_iter(listed.symmetric_difference(&linked))
    );
    for other in [&format!("generic/weir-controller@{VERSION}"), "/libc6@2.", "generic/ca-certificates@20"] {
        assert_holds(&read, other);
    }
    Ok(())
}

async fn a_bad_request_is_refused_before_anything_is_built(t: &Scene) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let out = folder.path().join("out");
    // A Rust that has no standard library for any target.
    std::os::unix::fs::symlink("/bin/echo", folder.path().join("rustc"))?;
    for (words, complaint) in [
        ("--image example.com/weir:1", "no scheme and no tag"),
        ("--image weir --target wasm32-wasip1", "x86_64-unknown-linux-gnu, aarch64-unknown-linux-gnu"),
        ("--image weir --target arm64", "run `rustup target add aarch64-unknown-linux-gnu`"),
        ("--image weir --download-url example.com", "write the URL of a folder"),
    ] {
        let mut package = command(t.lab.binaries.lab.with_file_name("package-release"), words.split(' '));
        let output = package.arg("--out").arg(&out).env("PATH", folder.path()).attempt("").await?;
        assert!(output.code > Some(0) && !out.exists(), "{output:?}");
        assert_holds(output.stderr, complaint);
    }
    Ok(())
}
