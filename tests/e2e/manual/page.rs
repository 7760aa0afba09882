//! The commands of the README, the tutorial and the page on backups, as they are written.

use std::fs;

use tempfile::TempDir;
use weir_lab::consumed::Consumed;

use super::common::empty_default_vhost;
use crate::support::prelude::*;

cases! {
    Shared: [the_readme_shows_what_admission_says, #[slow] #[real] the_tutorial_goes_as_it_says],
    Alone: [#[real] the_readmes_example_works_and_comes_back_from_a_backup],
}

/// A shell whose kubectl works in the scene's namespace.
struct Shell {
    folder: TempDir,
    exports: String,
}

impl Shell {
    fn open(t: &Scene) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let mut kubeconfig: Value = serde_json::from_slice(&fs::read(t.lab.kubeconfig())?)?;
        kubeconfig["contexts"][0]["context"]["namespace"] = json!(t.namespace());
        fs::write(folder.path().join("kubeconfig"), kubeconfig.to_string())?;
        Ok(Self { folder, exports: String::new() })
    }

    /// With both outputs in `stdout`, as on a terminal.
    async fn run(&self, script: &str) -> Result<Output> {
        let mut bash = command("bash", ["-ec", &format!("exec 2>&1\n{}{script}", self.exports)]);
        bash.env("KUBECONFIG", self.folder.path().join("kubeconfig"))
            .current_dir(&self.folder)
            .attempt("")
            .await
    }
}

fn blocks(page: &str, language: &str) -> Result<Vec<String>> {
    let text = fs::read_to_string(checkout().join(page))?;
    Ok(text.split("```").filter_map(|block| block.strip_prefix(language)).map(str::to_owned).collect())
}

/// Splits what follows a `$` into the command and its output.
fn split_step(step: &str) -> (&str, &str) {
    let mut end = 0;
    for line in step.split_inclusive('\n') {
        end += line.len();
        let typed = &step[..end];
        let is_in_document = typed.contains("<<END") && line != "END\n";
        let is_in_quotes = !typed.contains("<<END") && typed.matches('\'').count() % 2 == 1;
        if !is_in_document && !is_in_quotes && !line.ends_with("\\\n") {
            break;
        }
    }
    step.split_at(end)
}

/// Word for word, but a word with a digit in it may differ, and `...` stands for any words.
fn is_like(shown: &[&str], printed: &[&str]) -> bool {
    match (shown, printed) {
        (["...", rest @ ..], _) => (0..=printed.len()).any(|left_out| is_like(rest, &printed[left_out..])),
        ([word, rest @ ..], [other, others @ ..]) => {
            (word == other || word.contains(|c: char| c.is_ascii_digit())) && is_like(rest, others)
        }
        _ => shown.is_empty() && printed.is_empty(),
    }
}

/// Types each command of the page's console blocks, and holds its output to what the page shows.
async fn follow(t: &Scene, page: &str) -> Result<()> {
    let mut shell = Shell::open(t)?;
    for block in blocks(page, "console")? {
        for step in block.replace("\n$ ", "\n\0").split('\0').skip(1) {
            let (typed, shown) = split_step(step);
            let shown = shown
                .replace("default/", &format!("{}/", t.namespace()))
                .replace("-n default", &format!("-n {}", t.namespace()));
            let attempt = async || {
                let printed = shell.run(typed).await?.stdout;
                let [expected, found] =
                    [&shown, &printed].map(|text| Vec::from_iter(text.split_whitespace()));
                ensure!(is_like(&expected, &found), "$ {typed}{printed}");
                Ok(())
            };
            // A person is slower than this test, and would find things settled.
            let only_looks =
                ["kubectl get", "kubectl logs", "kubectl weir status"].iter().any(|it| typed.starts_with(it));
            if only_looks {
                eventually("the page's output", attempt).await?
            } else {
                attempt().await?
            }
            if typed.starts_with("export ") {
                shell.exports += typed;
            }
        }
    }
    Ok(())
}

async fn the_readme_shows_what_admission_says(t: &Scene) -> Result<()> {
    follow(t, "README.md").await?;
    assert_eq!(t.api.get(STREAM, "payments").await?["spec"]["routingKeys"], json!(["eu", "us"]));
    Ok(())
}

async fn the_tutorial_goes_as_it_says(t: &Scene) -> Result<()> {
    let consumed = Consumed::follow(&t.lab, t.namespace(), "ledger");
    follow(t, "docs/tutorial.md").await?;
    let mut handled = Vec::from_iter(consumed.lines()?.iter().map(|line| line.body.parse::<u64>().unwrap()));
    handled.sort();
    assert_eq!(handled, Vec::from_iter(0..200));
    Ok(())
}

async fn the_readmes_example_works_and_comes_back_from_a_backup(t: &Scene) -> Result<()> {
    let default = empty_default_vhost(t).await?;
    let (shell, consumed) = (Shell::open(t)?, Consumed::follow(&t.lab, t.namespace(), "invoicing"));
    let succeed = async |script: &str| {
        let output = shell.run(script).await?;
        ensure!(output.code == Some(0), "{script}: {}", output.stdout);
        Ok(output.stdout)
    };
    assert_holds(succeed(&blocks("README.md", "sh")?[1]).await?, "2 of 2 pods are Ready");
    messages::publish(&default, "orders", 0..100).await?;
    consumed.all_of(100).await?;

    let [back_up, restore] = &blocks("docs/backup.md", "sh")?[..] else { panic!("the page has changed") };
    succeed(back_up).await?;
    succeed("kubectl delete ssc,sst --all --cascade=foreground").await?;
    messages::publish(&default, "orders", 100..200).await?;
    succeed(restore).await?;
    assert_eq!(consumed.all_of(200).await?.len(), 200);
    Ok(())
}
