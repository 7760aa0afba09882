//! Holds both installs to the list of kinds in `shared`, so that a new kind cannot be left out of either.

use weir_lab::environment::install::objects;
use weir_shared::{admission::Kind as WeirKind, crd::GROUP};

use super::common::{find, render};
use crate::support::prelude::*;

cases! {
    Shared: [both_installs_serve_every_kind],
}

/// The parts that must name each kind, by their own kinds and names.
const PARTS: [(&str, &str); 5] = [
    (MUTATING.1, "weir"),
    (VALIDATING.1, "weir"),
    ("ClusterRole", "weir-view"),
    ("ClusterRole", "weir-edit"),
    ("ConfigMap", "argocd-cm"),
];

async fn both_installs_serve_every_kind(_: &Scene) -> Result<()> {
    let patch =
        objects(&std::fs::read_to_string(checkout().join("manifests/argocd/health.yaml"))?)?.remove(0);
    let argo_cd = Kind("v1", "ConfigMap", "configmaps").named("argocd-cm", patch);
    for command in ["kustomize build manifests", "helm template weir manifests/chart --namespace weir-system"]
    {
        let mut install = render(command).await?;
        install.push(argo_cd.clone());
        for kind in WeirKind::ALL {
            assert_eq!(omissions(&install, kind), [""; 0], "{command}: {kind:?}");

            // Each part is looked at: without the kind's names, every one of them is reported.
            let without = json!(install).to_string().replace(kind.plural(), "x").replace(kind.name(), "X");
            let omitted = omissions(items(&serde_json::from_str(&without)?), kind);
            assert_eq!(omitted.len(), PARTS.len() + 3, "{command}: {omitted:?}");
        }
    }
    Ok(())
}

fn omissions(install: &[Value], kind: WeirKind) -> Vec<String> {
    let (plural, status) = (kind.plural(), format!("{}/status", kind.plural()));
    let [mutating, validating, view, edit, argo_cd] = PARTS.map(|(kind, name)| find(install, kind, name));
    let reviews =
        |it: &Value| covers(items(&it["webhooks"][0]["rules"]), plural, "operations", "CREATE UPDATE");
    let roles = install.iter().filter(|it| name(it).starts_with("weir-controller"));
    let controller: Vec<Value> = roles.flat_map(|role| items(&role["rules"])).cloned().collect();
    let definition = find(install, "CustomResourceDefinition", &format!("{plural}.{GROUP}"));
    let health = format!("resource.customizations.health.{GROUP}_{}", kind.name());
    let checks = [
        ("the mutating webhook", reviews(mutating)),
        ("the validating webhook", reviews(validating)),
        ("weir-view", covers(items(&view["rules"]), plural, "verbs", "get list watch")),
        (
            "weir-edit",
            covers(items(&edit["rules"]), plural, "verbs", "get list watch create update patch delete"),
        ),
        ("the controller's right to read", covers(&controller, plural, "verbs", "get list watch")),
        ("the controller's right to report", covers(&controller, &status, "verbs", "update")),
        ("Argo CD's health check", argo_cd["data"][health].is_string()),
        (
            "a definition that Argo CD keeps",
            definition["metadata"]["annotations"]["argocd.argoproj.io/sync-options"]
                == "Prune=false,Delete=false",
        ),
    ];
    checks.into_iter().filter(|(_, holds)| !holds).map(|(part, _)| part.to_owned()).collect()
}

/// Whether, for each of `actions`, one of the rules lists it under `field` for this resource of Weir's.
fn covers(rules: &[Value], resource: &str, field: &str, actions: &str) -> bool {
    let lists = |rule: &Value, list: &str, wanted: &str| items(&rule[list]).iter().any(|it| it == wanted);
    actions.split(' ').all(|action| {
        let allows = |rule| {
            lists(rule, "apiGroups", GROUP)
                && lists(rule, "resources", resource)
                && lists(rule, field, action)
        };
        rules.iter().any(allows)
    })
}
