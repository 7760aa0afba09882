//! Someone who has one role in one namespace, and runs `kubectl weir`.

use tempfile::NamedTempFile;
use tokio::process::Command;
use weir_lab::environment::install::write_kubeconfig;

use super::prelude::*;

pub(crate) struct User<'a> {
    t: &'a Scene,
    kubeconfig: NamedTempFile,
}

impl<'a> User<'a> {
    pub(crate) async fn with_role(t: &'a Scene, role: &str) -> Result<Self> {
        let here = t.namespace();
        t.api.create(SERVICE_ACCOUNT, role, json!({})).await?;
        let binding = format!(
            "create rolebinding {role} -n {here} --clusterrole {role} --serviceaccount {here}:{role}"
        );
        kubectl(binding.split(' ')).run().await?;
        let (token, kubeconfig) =
            (kubectl(["create", "token", role, "-n", here]).run().await?, NamedTempFile::new()?);
        let server = format!("https://{}:{}", t.lab.host(), t.lab.api_port);
        write_kubeconfig(&t.lab, kubeconfig.path(), &server, token.trim())?;
        let user = Self { t, kubeconfig };
        eventually("the binding", async || user.weir("status").run().await).await?;
        Ok(user)
    }

    pub(crate) fn shell(&self, line: &str) -> Command {
        let mut shell = command("sh", ["-c", line]);
        shell.env("KUBECONFIG", self.kubeconfig.path());
        shell
    }

    pub(crate) fn weir(&self, words: &str) -> Command {
        self.shell(&format!("exec kubectl weir {words} -n {}", self.t.namespace()))
    }

    /// Runs it on a terminal, and types `answer`.
    pub(crate) async fn answering(&self, words: &str, answer: &str) -> Result<Output> {
        let line = format!(
            "script --quiet --return --command 'kubectl weir {words} -n {}' /dev/null",
            self.t.namespace()
        );
        self.shell(&line).env("TERM", "xterm").env_remove("NO_COLOR").attempt(answer).await
    }
}
