//! The files to apply with kubectl, and what goes with them.

use std::path::Path;

use anyhow::{Result, ensure};
use weir_lab::{
    archive::Archive,
    checkout,
    command::{Run, command},
    environment::tools,
};

use crate::files::{Files, read, read_folder};

/// The image as the checkout names it.
const PLACEHOLDER: &str = "localhost/weir:dev";
/// Each file, and the kustomization that it is built from.
const INSTALLS: [(&str, &str); 3] = [
    ("install.yaml", "manifests"),
    ("install-without-cert-manager.yaml", "manifests/without-cert-manager"),
    ("install-streams-only.yaml", "manifests/streams-only"),
];
const WITHOUT_IMAGE: [(&str, &str); 2] =
    [("crds.yaml", "manifests/crds"), ("monitoring.yaml", "manifests/monitoring")];

pub(crate) async fn add(files: &mut Files, image: &str) -> Result<()> {
    let kustomize = tools::environment(&["kustomize"]).await?.join("bin/kustomize");
    let build = async |folder| command(&kustomize, ["build", folder]).current_dir(checkout()).run().await;
    for (name, folder) in INSTALLS {
        let yaml = build(folder).await?;
        ensure!(
            yaml.contains(PLACEHOLDER),
            "{folder} does not name {PLACEHOLDER}: undo `kustomize edit set image`"
        );
        files.add(name, yaml.replace(PLACEHOLDER, image));
    }
    for (name, folder) in WITHOUT_IMAGE {
        files.add(name, build(folder).await?);
    }
    files.add("issue.sh", read("certs/issue.sh")?);
    files.add("argocd-health.yaml", read("manifests/argocd/health.yaml")?);

    let mut component = Archive::default();
    for (path, text) in read_folder("manifests/components/name-references")? {
        component.add_file(Path::new("name-references").join(path), text.as_bytes())?;
    }
    files.add("name-references.tar.gz", component.into_tar_gz()?);
    Ok(())
}
