//! The real node: containerd, the kubelet and kube-proxy, in namespaces of their own.

use std::{
    fs,
    io::{IsTerminal, Write},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::{broker::node_addresses, control_plane::words, handle::Lab, image, processes::Processes};
use crate::{
    command::{Run, command, on_path},
    wait::eventually,
};

pub(crate) const ADDRESS: &str = "10.99.0.1";
pub(crate) const NAME: &str = "node-a";
pub(crate) const UNSHARE: [&str; 8] =
    ["--pid", "--fork", "--kill-child", "--mount-proc", "--net", "--uts", "--propagation", "private"];
/// Each program, and the Debian package that has it.
const SYSTEM_PACKAGES: [(&str, &str); 4] = [
    ("containerd", "containerd"),
    ("iptables", "iptables"),
    ("ip", "iproute2"),
    ("busybox", "busybox-static"),
];
/// The kubelet writes these machine-wide settings unless they already hold these values.
const KERNEL_SETTINGS: [(&str, &str); 6] = [
    ("vm/overcommit_memory", "1"),
    ("vm/panic_on_oom", "0"),
    ("kernel/panic", "10"),
    ("kernel/panic_on_oops", "1"),
    ("kernel/keys/root_maxkeys", "1000000"),
    ("kernel/keys/root_maxbytes", "25000000"),
];

/// Installs what a real node needs, or says why there cannot be one.
pub(crate) async fn prepare_machine() -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "real ones need Linux");
    ensure!(rustix::process::geteuid().is_root(), "real ones need root");
    command("unshare", UNSHARE).arg("true").run().await.context("this machine allows no new namespaces")?;
    let is_installed =
        |program: &str| on_path(program).is_some() || Path::new("/usr/sbin").join(program).exists();
    let missing: Vec<&str> =
        SYSTEM_PACKAGES.iter().filter(|(program, _)| !is_installed(program)).map(|it| it.1).collect();
    if !missing.is_empty() {
        let list = missing.join(", ");
        ensure!(
            on_path("apt-get").is_some() && is_welcome(&list)?,
            "real ones need {list} (install those, or set CI=true to let the lab do it)"
        );
        command("apt-get", ["update"]).show().await.context("apt-get update failed")?;
        let mut install = command("apt-get", ["install", "--yes", "--no-install-recommends"]);
        install
            .args(missing)
            .env("DEBIAN_FRONTEND", "noninteractive")
            .show()
            .await
            .context("installing packages failed")?;
    }
    Ok(())
}

fn is_welcome(packages: &str) -> Result<bool> {
    if std::env::var_os("CI").is_some() {
        return Ok(true);
    }
    if !std::io::stdin().is_terminal() {
        return Ok(false);
    }
    eprint!("Real nodes need the system packages {packages}. Install them with apt-get? [y/N] ");
    std::io::stderr().flush()?;
    Ok(std::io::stdin()
        .lines()
        .next()
        .transpose()?
        .is_some_and(|answer| answer.trim().eq_ignore_ascii_case("y")))
}

/// Sets up the new namespaces, so that nothing below changes the machine.
pub(crate) async fn isolate() -> Result<()> {
    ensure!(
        rustix::process::getppid().is_some_and(|parent| parent.is_init()),
        "not in the lab's own namespaces"
    );
    fs::write("/proc/sys/kernel/hostname", NAME)?;
    fs::write("/proc/sys/net/ipv4/ip_forward", "1")?;
    let mut steps = vec![
        "mount --make-rshared /".to_owned(),
        "ip link set lo up".to_owned(),
        "ip link add eth0 type bridge".to_owned(),
        format!("ip address add {ADDRESS}/24 dev eth0"),
        "ip link set eth0 up".to_owned(),
        // It leads nowhere, but Service addresses need some route.
        "ip route add default dev eth0".to_owned(),
    ];
    steps.extend(node_addresses(ADDRESS)?.map(|address| format!("ip address add {address}/24 dev eth0")));
    for folder in ["/run/containerd", "/run/netns", "/var/log/containers", "/var/lib/kubelet", "/var/lib/cni"]
    {
        fs::create_dir_all(folder)?;
        steps.push(format!("mount -t tmpfs lab {folder}"));
    }
    let settings = KERNEL_SETTINGS.map(|(name, value)| (format!("/proc/sys/{name}"), format!("{value}\n")));
    let hosts = ("/etc/hosts".to_owned(), format!("127.0.0.1 localhost\n{ADDRESS} {NAME}\n"));
    let resolver = ("/etc/resolv.conf".to_owned(), "nameserver 127.0.0.1\n".to_owned());
    fs::create_dir("copies")?;
    for (index, (path, contents)) in settings.into_iter().chain([hosts, resolver]).enumerate() {
        fs::write(format!("copies/{index}"), contents)?;
        steps.push(format!("mount --bind copies/{index} {path}"));
    }
    for step in steps {
        words(&step).run().await?;
    }
    Ok(())
}

pub(crate) async fn start_runtime(lab: &Lab, processes: &Processes) -> Result<()> {
    let folder = lab.folder.display();
    let plugins = lab.tools.node.as_ref().context("the node's tools are not installed")?.join("lib/cni");
    let configuration = format!(
        "version = 2
         root = '{folder}/containerd'
         [plugins.'io.containerd.internal.v1.opt']
         path = '{folder}/opt'
         [plugins.'io.containerd.grpc.v1.cri']
         sandbox_image = 'localhost/pause:dev'
         disable_apparmor = true
         restrict_oom_score_adj = true
         disable_hugetlb_controller = true
         cni = {{ bin_dir = {}, conf_dir = '{folder}/cni' }}\n",
        json!(plugins)
    );
    fs::write("containerd.toml", configuration)?;
    let addresses = json!({"type": "host-local", "subnet": "10.244.0.0/16"});
    let bridge = json!({"type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "hairpinMode": true, "ipam": addresses});
    fs::create_dir("cni")?;
    fs::write(
        "cni/10-lab.conflist",
        json!({"cniVersion": "1.0.0", "name": "lab", "plugins": [bridge]}).to_string(),
    )?;
    let mut containerd = words("containerd --config containerd.toml");
    // So that it can pull from a test's registry.
    containerd.env("SSL_CERT_FILE", lab.certificate().0);
    processes.spawn("containerd", containerd)?;

    let archives = ["pause.tar", "busybox.tar", "weir.tar", "example.tar"];
    let [pause, busybox, weir, example] = archives.map(Path::new);
    image::write_busybox(pause, "pause", &["sh", "-c", "trap exit TERM; sleep 2147483647 & wait"]).await?;
    image::write_busybox(busybox, "busybox", &["sh"]).await?;
    let programs = lab.binaries.of_weir();
    tokio::try_join!(
        image::write_weir(&programs, "dev", weir),
        image::write_example(&lab.binaries, example)
    )?;
    eventually("containerd", async || match processes.is_running("containerd") {
        true => words("ctr version").run().await.map(drop),
        false => Ok(()),
    })
    .await?;
    let last_words = processes.log("containerd").lines().last().unwrap_or_default().to_owned();
    ensure!(processes.is_running("containerd"), "containerd has exited: {last_words}");
    for archive in archives {
        words(&format!("ctr --namespace k8s.io images import {archive}")).run().await?;
        fs::remove_file(archive)?;
    }
    Ok(())
}

pub(crate) fn start_kubelet(lab: &Lab, processes: &Processes) -> Result<()> {
    let mut configuration = json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
        "authentication": {"anonymous": {"enabled": true}, "webhook": {"enabled": false}},
        "authorization": {"mode": "AlwaysAllow"},
        "failSwapOn": false,
        "cgroupsPerQOS": false,
        "enforceNodeAllocatable": [],
        "podLogsDir": lab.log("pods"),
        "volumePluginDir": lab.folder.join("flex"),
        "resolvConf": "",
        "imageGCHighThresholdPercent": 100,
        "containerLogMaxSize": "1Gi",
        "evictionHard": {"nodefs.available": "0%", "imagefs.available": "0%"},
        // A changed Secret reaches its pod within this, rather than within a minute.
        "syncFrequency": "5s",
    });
    if lab.tools.has_kubernetes(32) {
        // A container that the soak has killed often is not made to wait five minutes.
        configuration["featureGates"] = json!({"KubeletCrashLoopBackOffMax": true});
        configuration["crashLoopBackOff"] = json!({"maxContainerRestartPeriod": "3s"});
    }
    if !lab.tools.has_kubernetes(35) {
        // Without `cgroupsPerQOS`, this feature can crash the kubelet as a pod with resources is deleted by force.
        // From 1.35 it cannot be turned off.
        configuration["featureGates"]["InPlacePodVerticalScaling"] = json!(false);
    }
    fs::write("kubelet.json", configuration.to_string())?;
    let folder = lab.folder.display();
    let kubelet = format!(
        "kubelet --kubeconfig=kubeconfig --config=kubelet.json --root-dir={folder}/kubelet --cert-dir=pki --node-ip={ADDRESS}"
    );
    processes.spawn("kubelet", words(&kubelet))?;
    // With these at zero, it leaves the machine's connection tracking as it is.
    let proxy = "kube-proxy --kubeconfig=kubeconfig --cluster-cidr=10.244.0.0/16 --iptables-min-sync-period=0s
                 --conntrack-max-per-core=0 --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0";
    processes.spawn("proxy", words(proxy))
}

/// Control groups outlive namespaces, so the containers' ids are noted for [`remove_cgroups`].
pub(crate) fn note_containers() -> Result<()> {
    let tasks =
        fs::read_dir("/run/containerd/io.containerd.runtime.v2.task/k8s.io").into_iter().flatten().flatten();
    Ok(fs::write(
        "containers",
        tasks.map(|task| format!("{}\n", task.file_name().display())).collect::<String>(),
    )?)
}

pub(crate) fn remove_cgroups(folder: &Path) -> Result<()> {
    let root = Path::new("/sys/fs/cgroup");
    let hierarchies = fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.path());
    let containers = fs::read_to_string(folder.join("containers")).unwrap_or_default();
    for hierarchy in hierarchies.chain([root.to_owned()]) {
        for group in
            containers.lines().map(|id| hierarchy.join("k8s.io").join(id)).filter(|group| group.exists())
        {
            fs::remove_dir(group)?;
        }
    }
    Ok(())
}
