//! The programs, as a user meets them.

use weir_lab::environment::{Nodes, binaries::cargo};

use crate::{
    admission::webhook::{Webhook, good_review},
    support::{controller::Controller, prelude::*},
};

cases! {
    Shared: [
        #[slow] #[real] the_demo_gets_past_its_poison_message,
        every_flag_has_a_variable_and_a_mistake_gets_one_line,
        #[real] both_programs_listen_on_ipv6_and_ipv4,
        #[real] the_lab_installs_packages_only_with_consent,
    ],
    OwnController: [a_pilot_leaves_other_namespaces_alone],
    PairWithOwnController: [#[nightly] cargo_install_gives_binaries_that_do_the_job],
    Alone: [#[slow] a_simulated_lab_runs_the_demo_and_leaves_nothing_behind],
}

async fn every_flag_has_a_variable_and_a_mistake_gets_one_line(t: &Scene) -> Result<()> {
    let (webhook, controller) = (&t.lab.binaries.webhook, &t.lab.binaries.controller);
    for (program, words) in
        [(webhook, &["--help"][..]), (webhook, &["check", "--help"]), (controller, &["--help"])]
    {
        let help = command(program, words).run().await?;
        let is_flag = |line: &&str| line.contains(" --") && line.trim_start().starts_with('-');
        let is_built_in = |line: &&str| line.contains("--help") || line.contains("--version");
        let flags = help.lines().filter(|line| is_flag(line) && !is_built_in(line)).count();
        assert!(flags >= 3 && flags == help.matches("[env:").count(), "{help}");
        assert_holds(command(program, ["--version"]).run().await?, env!("CARGO_PKG_VERSION"));
    }
    let mistakes = [
        (webhook, "--listen=0.0.0.0:1", "give --tls-cert-file and --tls-key-file"),
        (webhook, "--listen=nowhere", "invalid value 'nowhere' for '--listen"),
        (controller, "--resync=often", "write a number and a unit, such as 5s"),
        (controller, "--resinc=5s", "--resync"),
        (controller, "--watch-namespaces=A", "cannot name a namespace"),
        (controller, "--controllers=consumers", "give streams,consumers"),
        (controller, "--resync=5s", "/dev/null has no current-context: set KUBECONFIG"),
    ];
    for (program, flag, words) in mistakes {
        let output = command(program, [flag])
            .env("KUBECONFIG", "/dev/null")
            .env_remove("KUBERNETES_SERVICE_HOST")
            .attempt("")
            .await?;
        assert!(output.code > Some(0) && output.stderr.lines().count() == 1, "{output:?}");
        assert_holds(output.stderr, words);
    }
    Ok(())
}

/// Pods of the installed Deployments, with their default flags.
async fn both_programs_listen_on_ipv6_and_ipv4(t: &Scene) -> Result<()> {
    let mut tried = 0;
    for process in std::fs::read_dir("/proc")?.flatten().map(|entry| entry.path()) {
        let words = std::fs::read_to_string(process.join("cmdline")).unwrap_or_default();
        let ports = match words.split('\0').next() {
            Some("weir-webhook") => "9443 8080",
            Some("weir-controller") => "8081",
            _ => continue,
        };
        let script =
            format!("for p in {ports}; do : </dev/tcp/::1/$p && : </dev/tcp/127.0.0.1/$p || exit 1; done");
        let network = format!("--net={}", process.join("ns/net").display());
        command("nsenter", [&network, "bash", "-c", &script]).run().await?;
        tried += 1;
    }
    assert_eq!(tried, t.api.within("weir-system").list(POD, "").await?.len());
    Ok(())
}

fn write_script(file: &std::path::Path, line: &str) -> Result<()> {
    use std::os::unix::fs::PermissionsExt;
    std::fs::write(file, format!("#!/bin/sh\n{line}\n"))?;
    Ok(std::fs::set_permissions(file, std::fs::Permissions::from_mode(0o755))?)
}

async fn the_lab_installs_packages_only_with_consent(t: &Scene) -> Result<()> {
    // A machine that has namespaces, and none of the packages.
    let (machine, script) =
        (tempfile::tempdir()?, weir_lab::command::on_path("script").context("no script")?);
    write_script(&machine.path().join("unshare"), "exit 0")?;
    write_script(&machine.path().join("apt-get"), "echo apt-get was called; exit 1")?;
    let up = format!("{} up --nodes=real", t.lab.binaries.lab.display());
    let on_terminal = format!("{} --quiet --return --command '{up}' /dev/null", script.display());
    for (line, answer, is_called) in [
        (&up, "y\n", false),
        (&format!("CI=true {up}"), "", true),
        (&on_terminal, "\n", false),
        (&on_terminal, "y\n", true),
    ] {
        let mut shell = command("/bin/sh", ["-c", line]);
        shell
            .env("PATH", machine.path())
            .env("WEIR_LAB_NAME", "unasked")
            .env_remove("WEIR_LAB")
            .env_remove("CI");
        let Output { code, stdout, stderr } = shell.attempt(answer).await?;
        let said = stdout + &stderr;
        assert!(code == Some(1) && said.contains("apt-get was called") == is_called, "{line}: {said}");
        assert_eq!(said.contains("real ones need containerd"), !is_called, "{said}");
    }
    Ok(())
}

async fn a_pilot_leaves_other_namespaces_alone(t: &Scene) -> Result<()> {
    let (second, outside) =
        (Scene::new(&t.lab, "pilot-second").await?, Scene::new(&t.lab, "pilot-outside").await?);
    outside.stream("orders", json!({})).await?;
    let _controller =
        Controller::start(t, &["--watch-namespaces", &format!("{},pilot-second", t.namespace())])?;
    for scene in [t, &second] {
        scene.orders(json!({})).await?;
        scene.running("app", json!({})).await?;
    }
    t.consumer("far", json!({"superStreamReference": {"namespace": "pilot-outside"}})).await?;
    t.says(CONSUMER, "far", "Ready=False/SuperStreamNotFound", "add its namespace to --watch-namespaces")
        .await?;
    assert_eq!(outside.requests()?, Vec::<Value>::new());
    tokio::try_join!(second.clear(), outside.clear()).map(drop)
}

/// Only a resync notices new contents, so this passes only with the flags of an install.
const RESTART_ON: &str = r#"
kubectl create configmap fees --from-literal=eu=1
kubectl patch ssc/invoicing --type=merge --patch='{"spec": {"restartOn": {"configMaps": ["fees"]}}}'
kubectl wait ssc/invoicing --for=jsonpath='{.status.observedGeneration}'=3
kubectl wait ssc/invoicing --for=condition=Ready --timeout=90s
uid() { kubectl get pod invoicing-0 --ignore-not-found --output=jsonpath='{.metadata.uid}'; }
first=$(uid)
kubectl patch configmap fees --patch='{"data": {"eu": "2"}}'
for _ in $(seq 120); do [ "$(uid)" = "$first" ] || exit 0; sleep 1; done
echo "the pod was not restarted" >&2; exit 1
"#;

async fn a_simulated_lab_runs_the_demo_and_leaves_nothing_behind(t: &Scene) -> Result<()> {
    let lab = |words: &[&str]| {
        let mut lab = command(&t.lab.binaries.lab, words);
        lab.env_remove("WEIR_LAB").env("WEIR_LAB_NAME", "nested").current_dir(checkout().join("docs"));
        lab
    };
    // Where real nodes can work, this one does not come up.
    let shadows = tempfile::tempdir()?;
    write_script(&shadows.path().join("containerd"), "echo no cgroups here; exit 1")?;
    let path = format!("{}:{}", shadows.path().display(), std::env::var("PATH")?);
    let up = lab(&["up"]).env("PATH", path).env_remove("CI").env_remove("WEIR_LAB_NODES").attempt("").await?;
    ensure!(up.code == Some(0), "{up:?}");
    if t.lab.nodes == Nodes::Real {
        assert_holds(&up.stderr, "Nodes are simulated, as the lab did not start with real nodes");
        assert_holds(&up.stderr, "containerd has exited: no cgroups here");
    }
    let inside = async {
        let output =
            lab(&["exec", "--", "sh", "-c", "kubectl get nodes; pwd; echo $WEIR_LAB_BROKER; exit 7"])
                .attempt("")
                .await?;
        ensure!(
            output.code == Some(7)
                && ["sim-default-a1", "/docs\n", "http://guest:guest@127.0.0.1:"]
                    .iter()
                    .all(|it| output.stdout.contains(it))
        );
        let story = lab(&["exec", "--", t.lab.binaries.lab.to_str().unwrap(), "demo"]).run().await?;
        ensure!(
            story.contains("keys can only be appended")
                && story.contains("stopped invoicing-2 for the update"),
            "{story}"
        );
        lab(&["exec", "--", "sh", "-ec", RESTART_ON]).run().await.map(drop)
    }
    .await;
    lab(&["down"]).run().await?;
    inside?;
    assert_holds(lab(&["exec", "--", "true"]).attempt("").await?.stderr, "no lab is running");
    eventually("its processes to end", async || {
        let folders = std::fs::read_dir("/proc")?
            .flatten()
            .filter_map(|process| std::fs::read_link(process.path().join("cwd")).ok());
        folders
            .into_iter()
            .all(|folder| !folder.to_string_lossy().contains("weir-nested"))
            .then_some(())
            .context("one remains")
    })
    .await
}

async fn the_demo_gets_past_its_poison_message(t: &Scene) -> Result<()> {
    // Many machines name a proxy, which cannot reach the lab.
    let proxy = ("HTTPS_PROXY", "http://user:secret@127.0.0.1:1");
    let story = command(&t.lab.binaries.lab, ["demo"]).envs([proxy]).run().await?;
    let screens = Vec::from_iter(story.split("\n$ ").filter(|it| it.starts_with("kubectl weir status")));
    let [before, after] = screens[..] else { panic!("{story}") };
    assert_holds(before, "Stuck");
    assert_holds(before, "kubectl weir set-aside");
    assert_holds(after, "CaughtUp");
    assert!(!after.contains("Stuck"), "{after}");
    assert_holds(&story, "Handled 1 dead letter.");
    assert_holds(story.split("kubectl weir redrive").last().unwrap(), " 6053\n");

    // The demo works in the default namespace, which no scene clears.
    kubectl(["delete", "weir", "--all", "--cascade=foreground", "--timeout=60s"]).run().await.map(drop)
}

async fn cargo_install_gives_binaries_that_do_the_job(t: &Scene) -> Result<()> {
    let root = tempfile::tempdir()?;
    // Unoptimised, and in a folder that lasts, this builds the dependencies only once.
    let built = t.lab.binaries.lab.parent().unwrap().with_file_name("install");
    // A repository of its own holds the files as they are now, even if the checkout is shallow or has changes.
    let repository = built.join("source.git");
    command("git", ["init", "--bare"]).arg(&repository).run().await?;
    for step in [
        "add --all",
        "-c user.name=test -c user.email=test@example.com commit --allow-empty --no-gpg-sign --message=source",
    ] {
        let mut git = command("git", ["--work-tree=.", "--git-dir"]);
        git.arg(&repository).args(step.split(' ')).current_dir(checkout()).run().await?;
    }
    let url = format!("file://{}", repository.display());
    // Cargo takes a repository's packages as unchanging, and would install the last run's.
    for entry in std::fs::read_dir(built.join("debug/.fingerprint")).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().contains("weir-") {
            std::fs::remove_dir_all(entry.path())?;
        }
    }
    // The lab has no route to a registry, and offline cargo fetches no repository, not even a local one.
    // Asking for a package that is not in it fetches the repository and nothing more.
    assert_holds(
        cargo(["install", "--git", &url, "absent"]).attempt("").await?.stderr,
        "could not find `absent`",
    );
    for source in [&["--path", "webhook"][..], &["--path", "plugin"], &["--git", &url, "weir-controller"]] {
        let mut install = cargo(["install", "--debug", "--locked", "--offline"]);
        for package in ["weir-shared", "weir-planner"] {
            install.arg(format!("--config=profile.dev.package.{package}.opt-level=0"));
        }
        install.args(source).arg("--root").arg(root.path()).arg("--target-dir").arg(&built).run().await?;
    }
    let webhook = Webhook::without_certificate(&root.path().join("bin/weir-webhook"), &[]).await?;
    webhook.mount(&webhook.pki.issue(weir_lab::pki::KeyFormat::Pkcs1, 1, "DNS:localhost").await?)?;
    assert!(
        eventually("an answer", async || webhook.ask("/mutate", &good_review()).await).await?["patch"]
            .is_string()
    );

    let _controller =
        Controller::start_program(t, &root.path().join("bin/weir-controller"), |command| command)?;
    t.orders(json!({})).await?;
    t.running("app", json!({})).await?;
    let status = command(root.path().join("bin/kubectl-weir"), ["status", "-n", t.namespace()]).run().await?;
    assert_holds(status, "3/3");
    Ok(())
}
