//! Reading a page of the manual, and typing what it shows.

use std::{fs, path::Path};

use tempfile::TempDir;

use crate::support::prelude::*;

pub(super) struct Page(String);

impl Page {
    pub(super) fn read(path: &str) -> Result<Self> {
        Ok(Self(fs::read_to_string(checkout().join(path))?))
    }

    pub(super) fn section(&self, heading: &str) -> Result<Self> {
        let (_, rest) = self.0.split_once(&format!("\n## {heading}\n")).context(heading.to_owned())?;
        Ok(Self(rest.split_once("\n## ").map_or(rest, |(section, _)| section).to_owned()))
    }

    /// The blocks of code in this language, without the indentation that those in a list have.
    pub(super) fn blocks(&self, language: &str) -> Vec<String> {
        let blocks = self.0.split("```").filter_map(|block| block.strip_prefix(language));
        let unindent = |block: &str| {
            let before_fence = block.rsplit('\n').next().unwrap_or_default();
            block.replace(&format!("\n{before_fence}"), "\n")
        };
        blocks.map(unindent).collect()
    }
}

/// A shell whose kubectl works in the scene's namespace.
pub(super) struct Shell {
    namespace: String,
    folder: TempDir,
    exports: String,
}

impl Shell {
    pub(super) fn open(t: &Scene) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let mut kubeconfig: Value = serde_json::from_slice(&fs::read(t.lab.kubeconfig())?)?;
        kubeconfig["contexts"][0]["context"]["namespace"] = json!(t.namespace());
        fs::write(folder.path().join("kubeconfig"), kubeconfig.to_string())?;
        Ok(Self { namespace: t.namespace().to_owned(), folder, exports: String::new() })
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// With both outputs in `stdout`, as on a terminal.
    async fn attempt(&self, script: &str) -> Result<Output> {
        let mut bash = command("bash", ["-ec", &format!("exec 2>&1\n{}{script}", self.exports)]);
        bash.env("KUBECONFIG", self.folder().join("kubeconfig")).current_dir(&self.folder).attempt("").await
    }

    pub(super) async fn run(&self, script: &str) -> Result<String> {
        let output = self.attempt(script).await?;
        ensure!(output.code == Some(0), "{script}: {}", output.stdout);
        Ok(output.stdout)
    }

    /// Types each command of the page's console blocks, and holds its output to what the page shows.
    pub(super) async fn follow(&mut self, page: &Page) -> Result<()> {
        let transcript = page.blocks("console").concat().replace("\n$ ", "\n\0");
        ensure!(transcript.contains('\0'), "the page shows no command");
        for (typed, shown) in transcript.split('\0').skip(1).map(split_step) {
            let shown = shown
                .replace("default/", &format!("{}/", self.namespace))
                .replace("-n default", &format!("-n {}", self.namespace));
            let attempt = async || {
                let printed = self.attempt(typed).await?.stdout;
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
                self.exports += typed;
            }
        }
        Ok(())
    }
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
