//! The plugin reaches a cluster as kubectl does. Each row is run with both.

use std::fs;

use tempfile::TempDir;
use weir_lab::pki::openssl;

use crate::support::{prelude::*, proxy::Proxy, tunnel::Tunnel};

cases! {
    Shared: [
        by_the_same_files,
        #[slow] as_the_same_user,
        #[real] through_the_same_proxy,
        #[slow] #[real] from_inside_a_pod,
    ],
}

// A row is `variables | flags | outcome`. The outcome is the consumer that both must find, with `proxied` if they come
// through the proxy. Or both must fail, and the plugin with the words that follow `fails`.

const FILES: &str = "
KUBECONFIG=good | | here
KUBECONFIG=good:gone | | here
KUBECONFIG=gone::good:good | | here
KUBECONFIG=blank:good | | here
KUBECONFIG=team:good | | there
KUBECONFIG=good:team | | here
KUBECONFIG=good:team | --context=team | there
KUBECONFIG=good | -n $TEAM | there
KUBECONFIG= HOME=home | | here
KUBECONFIG=broken | --kubeconfig=good | here
KUBECONFIG=gone | -s $SERVER --token=$TOKEN --certificate-authority=$CA -n $HERE | here
KUBECONFIG=untrusting | --insecure-skip-tls-verify | here
KUBECONFIG=untrusting | | fails cannot trust the API server
KUBECONFIG=good:broken | | fails the kubeconfig broken is malformed
KUBECONFIG=good:home | | fails cannot read the kubeconfig home
KUBECONFIG=good | --kubeconfig=gone | fails cannot read the kubeconfig gone: No such file
KUBECONFIG=good | --context=nowhere | fails has no context \"nowhere\"
KUBECONFIG=good | --cluster=nowhere | fails has no cluster \"nowhere\"
";

const USERS: &str = "
KUBECONFIG=anonymous | --client-certificate=v1.crt --client-key=client.key | here
KUBECONFIG=v1 | | here
KUBECONFIG=exec | | here
KUBECONFIG=good | --as=someone --as-group=system:masters | here
KUBECONFIG=good | --as=someone | fails User \"someone\" cannot list
KUBECONFIG=good | -s $WITHOUT_TLS | fails User \"system:anonymous\" cannot list
KUBECONFIG=good | -s ${WITHOUT_TLS#http://} | fails User \"system:anonymous\" cannot list
KUBECONFIG=good | --user=nobody | fails has no user \"nobody\"
KUBECONFIG=good | --token=secret | fails does not accept your credentials
KUBECONFIG=v1 | --client-key=other.key | fails check that its key belongs to it
KUBECONFIG=v1 | --client-key=gone | fails cannot use the kubeconfig's certificates
KUBECONFIG=failing-exec | | fails exec program ended with exit status: 3
";

const PROXIES: &str = "
HTTPS_PROXY=$PROXY | | here proxied
https_proxy=${PROXY#http://} | | here proxied
HTTP_PROXY=$DEAD ALL_PROXY=$DEAD | | here
HTTPS_PROXY=$DEAD NO_PROXY='*' | | here
HTTPS_PROXY=$DEAD no_proxy=.example.com,$HOST/24, | | here
HTTPS_PROXY=$DEAD NO_PROXY=\"<local>, ${SERVER#https://}\" | | here
HTTPS_PROXY=$PROXY NO_PROXY=localhost,,$HOST:1 | | here proxied
KUBECONFIG=proxied NO_PROXY='*' HTTPS_PROXY=$DEAD | | here proxied
HTTPS_PROXY=$DEAD | | fails through the proxy 127.0.0.1:1: Connection refused
HTTPS_PROXY=socks5://user:secret@127.0.0.1:1 | | fails through the proxy 127.0.0.1:1
HTTPS_PROXY=http://user:secret2@${PROXY#*@} | | fails proxy authorization required
HTTPS_PROXY=ftp://user:secret@127.0.0.1:1 | | fails HTTPS_PROXY is not the URL of a proxy
";

/// The pod's own namespace is the other team's.
const IN_A_POD: &str = "
KUBECONFIG=gone | | there
KUBECONFIG=gone POD_NAMESPACE=$HERE | | here
KUBECONFIG=good:gone | | here
KUBECONFIG=homeless | | there
KUBECONFIG=broken | | fails the kubeconfig broken is malformed
KUBECONFIG=gone | --context=nowhere | fails has no context
";

/// Gives the rest of the line a service account's files, which no other process sees.
const ENTER_POD: &str = r#"KUBERNETES_SERVICE_HOST=$HOST KUBERNETES_SERVICE_PORT=${SERVER##*:} unshare --mount sh -ec '
    mount -t tmpfs none /var/run; at=/var/run/secrets/kubernetes.io/serviceaccount; mkdir -p $at
    cp $CA $at/ca.crt; printf $TOKEN >$at/token; printf $TEAM >$at/namespace; exec "$@"' -"#;

/// A folder of kubeconfigs, and the variables that the rows use.
struct Desk {
    folder: TempDir,
    variables: Vec<(&'static str, String)>,
    tunnel: Tunnel,
}

impl Desk {
    async fn new(t: &Scene) -> Result<Self> {
        let team = Scene::new(&t.lab, &format!("{}-team", t.namespace())).await?;
        t.consumer("here", json!({})).await?;
        team.consumer("there", json!({})).await?;
        let lab: Value = serde_json::from_slice(&fs::read(t.lab.kubeconfig())?)?;
        let (server, token) = (text(&lab, "/clusters/0/cluster/server"), text(&lab, "/users/0/user/token"));
        let (folder, tunnel) = (tempfile::tempdir()?, Tunnel::to(server.replace("https://", "")).await?);

        let credential = json!({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": token}});
        let exec = |script: &str| {
            let env = json!([{"name": "PASSWORD", "value": "secret"}]);
            let exec = json!({"apiVersion": credential["apiVersion"], "command": "sh", "args": ["-c", script], "env": env, "interactiveMode": "Never"});
            json!({"token": null, "exec": exec})
        };
        let files = [
            ("good", "/users/0/user", json!({})),
            ("home/.kube/config", "/users/0/user", json!({})),
            ("anonymous", "/users/0/user", json!({"token": null})),
            (
                "v1",
                "/users/0/user",
                json!({"token": null, "client-certificate": "v1.crt", "client-key": "client.key"}),
            ),
            ("exec", "/users/0/user", exec(&format!("echo '{credential}'"))),
            ("failing-exec", "/users/0/user", exec("exit 3")),
            (
                "untrusting",
                "/clusters/0/cluster",
                json!({"certificate-authority": clients_authority(t, "crt")}),
            ),
            ("proxied", "/clusters/0/cluster", json!({"proxy-url": tunnel.url()})),
            ("homeless", "/contexts/0/context", json!({"namespace": null})),
        ];
        fs::create_dir_all(folder.path().join("home/.kube"))?;
        for (name, part, change) in files {
            let mut config = lab.clone();
            config["contexts"][0]["context"]["namespace"] = json!(t.namespace());
            let part = config.pointer_mut(part).unwrap();
            *part = merged(part.take(), &change);
            fs::write(folder.path().join(name), config.to_string())?;
        }
        let context = json!({"name": "team", "context": {"cluster": "lab", "user": "lab", "namespace": team.namespace()}});
        fs::write(
            folder.path().join("team"),
            json!({"contexts": [context], "current-context": "team"}).to_string(),
        )?;
        fs::write(
            folder.path().join("blank"),
            "apiVersion: v1\nclusters: null\ncurrent-context: \"\"\nkind: Config\n",
        )?;
        fs::write(
            folder.path().join("broken"),
            "users:\n- name: me\n  user:\n    token: secret\n   oops: [\n",
        )?;

        let without_tls = Proxy::to(server, &fs::read(t.lab.certificate().0)?, None).await?;
        let variables = [
            ("WITHOUT_TLS", without_tls.url.as_str()),
            ("HERE", t.namespace()),
            ("TEAM", team.namespace()),
            ("HOST", t.lab.host()),
            ("SERVER", server),
            ("TOKEN", token),
            ("CA", text(&lab, "/clusters/0/cluster/certificate-authority")),
            ("PROXY", &tunnel.url()),
            ("DEAD", "http://user:secret@127.0.0.1:1"),
            ("KUBECONFIG", "good"),
        ];
        let variables = variables.map(|(name, value)| (name, value.to_owned())).to_vec();
        Ok(Self { folder, variables, tunnel })
    }

    /// What the line prints, and whether it came through the proxy.
    async fn run(&self, line: &str) -> Result<(Output, bool)> {
        let (mut shell, before) = (command("sh", ["-c", line]), self.tunnel.opened());
        for name in ["HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"] {
            shell.env_remove(name).env_remove(name.to_lowercase());
        }
        let output = shell.current_dir(&self.folder).envs(self.variables.clone()).attempt("").await?;
        Ok((output, self.tunnel.opened() > before))
    }

    async fn compare(&self, table: &str, prefix: &str) -> Result<()> {
        let mut mismatches = Vec::new();
        for row in table.trim().lines() {
            let [variables, flags, expected] = Vec::from_iter(row.split('|').map(str::trim))[..] else {
                panic!("{row}")
            };
            for words in ["get ssc -o json", "weir status -o json"] {
                let (output, is_proxied) =
                    self.run(&format!("{variables} {prefix} kubectl {words} {flags}")).await?;
                let is_right = match expected.strip_prefix("fails ") {
                    Some(_) if words.starts_with("get") => output.code == Some(1),
                    Some(complaint) => {
                        output.code == Some(1)
                            && output.stderr.contains(complaint)
                            && !output.stderr.contains("secret")
                    }
                    None => {
                        let found: Value = serde_json::from_str(&output.stdout).unwrap_or_default();
                        let name = [text(&found, "/items/0/metadata/name"), text(&found, "/0/name")].concat();
                        expected == if is_proxied { format!("{name} proxied") } else { name }
                    }
                };
                if !is_right {
                    mismatches.push(format!(
                        "{row}\n  {words}: {:?} {:.80} {}",
                        output.code, output.stdout, output.stderr
                    ));
                }
            }
        }
        ensure!(mismatches.is_empty(), "{}", mismatches.join("\n"));
        Ok(())
    }
}

fn clients_authority(t: &Scene, suffix: &str) -> String {
    t.lab.certificate().0.with_file_name(format!("clients.{suffix}")).display().to_string()
}

async fn by_the_same_files(t: &Scene) -> Result<()> {
    let desk = Desk::new(t).await?;
    desk.compare(FILES, "").await?;
    // Here kubectl would try port 8080 of this machine.
    let (output, _) = desk.run("KUBECONFIG=gone:blank kubectl weir status").await?;
    assert_holds(output.stderr, "gone does not exist, and blank has no current-context");
    Ok(())
}

async fn as_the_same_user(t: &Scene) -> Result<()> {
    let desk = Desk::new(t).await?;
    let folder = desk.folder.path();
    for key in ["client", "other"] {
        openssl(folder, &format!("ecparam -name prime256v1 -genkey -out {key}.key")).await?;
    }
    let authority = format!("-CA {} -CAkey {}", clients_authority(t, "crt"), clients_authority(t, "key"));
    let request =
        "req -new -x509v1 -config /dev/null -key client.key -subj /CN=old/O=system:masters -out v1.crt";
    openssl(folder, &format!("{request} {authority}")).await?;
    assert_holds(openssl(folder, "x509 -text -in v1.crt").await?, "Version: 1 ");
    desk.compare(USERS, "").await
}

/// Without a real node the API server is on loopback, for which no proxy is used.
async fn through_the_same_proxy(t: &Scene) -> Result<()> {
    Desk::new(t).await?.compare(PROXIES, "").await
}

async fn from_inside_a_pod(t: &Scene) -> Result<()> {
    Desk::new(t).await?.compare(IN_A_POD, ENTER_POD).await
}
