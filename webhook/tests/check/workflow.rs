//! In a repository: against its history, in a hook, and on what people paste.

use std::{fs, path::Path};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;
use weir_lab::{
    admission_table::manifest,
    api::{STREAM, items, merged, text},
    checkout,
    command::{Output, Run, command},
    environment::install::objects,
};

use super::WEBHOOK;

fn orders(partitions: u32) -> String {
    manifest(
        STREAM,
        "orders",
        &format!("{{partitions: {partitions}, rabbitmqClusterReference: {{name: rabbit}}}}"),
    )
}

pub(crate) struct Repository(TempDir);

impl Repository {
    pub(crate) async fn with(files: &[(&str, &str)]) -> Result<Self> {
        let repository = Self(tempfile::tempdir()?);
        for (path, contents) in files {
            repository.write(path, contents)?;
        }
        let commit = "git init && git add --all && git -c user.name=test -c user.email=test@example.com commit --no-gpg-sign -m first";
        command("sh", ["-c", commit]).current_dir(&repository.0).run().await?;
        Ok(repository)
    }

    pub(crate) fn write(&self, path: &str, contents: &str) -> Result<()> {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap())?;
        Ok(fs::write(path, contents)?)
    }

    /// Runs a line of shell, in which `weir-webhook` is this build's.
    async fn run(&self, line: &str) -> Result<Output> {
        let path = format!("{}:{}", Path::new(WEBHOOK).parent().unwrap().display(), std::env::var("PATH")?);
        command("sh", ["-c", line]).env("PATH", path).current_dir(&self.0).attempt("").await
    }

    /// Asserts the exit status, and that either output holds `words`.
    pub(crate) async fn expect(&self, line: &str, code: i32, words: &str) -> Result<()> {
        let output = self.run(line).await?;
        ensure!(
            output.code == Some(code) && format!("{}{}", output.stdout, output.stderr).contains(words),
            "{line}: {output:?}"
        );
        Ok(())
    }
}

#[tokio::test]
async fn the_previous_manifests_may_be_a_revision() -> Result<()> {
    let files = [
        ("prod/the stream.yaml", &*orders(4)),
        ("test/stream.yaml", &orders(1)),
        ("test/broken.yaml", "a: ["),
    ];
    let repository = Repository::with(&files).await?;
    let shrinks = "cannot shrink from 4 to 2";
    repository.write("prod/the stream.yaml", &orders(2))?;
    repository.write("test/broken.yaml", "a: []")?;
    for (line, code, words) in [
        ("weir-webhook check prod", 0, "0 denied"),
        ("weir-webhook check prod --against HEAD", 1, shrinks),
        ("cd prod && weir-webhook check ./the* --against HEAD", 1, shrinks),
        (
            "weir-webhook check test --against HEAD --deny-warnings",
            0,
            "warning: cannot use HEAD:test/broken.yaml as previous manifests",
        ),
        ("mv prod/the* prod/renamed.yaml && weir-webhook check prod/renamed.yaml --against HEAD", 1, shrinks),
        (
            "weir-webhook check prod --against HEAD~1",
            2,
            "HEAD~1: it is no path, and git knows no such revision",
        ),
        ("weir-webhook check prod --against=--all", 2, "git knows no such revision"),
        ("weir-webhook check - --against HEAD", 2, "standard input has no version in HEAD"),
        ("weir-webhook check /dev/null --against HEAD", 2, "is outside this git repository"),
        ("rm -rf .git && git init && weir-webhook check prod --against HEAD", 0, "0 denied"),
    ] {
        repository.expect(line, code, words).await?;
    }
    Ok(())
}

#[tokio::test]
async fn the_hook_warns_of_replacing_the_operators_super_stream() -> Result<()> {
    let hooks: Value =
        serde_saphyr::from_str(&fs::read_to_string(checkout().join(".pre-commit-hooks.yaml"))?)?;
    let arguments = Vec::from_iter(items(&hooks[0]["args"]).iter().filter_map(Value::as_str)).join(" ");
    let hook = format!("{} {arguments} stream.yaml", text(&hooks[0], "/entry"));
    let theirs = orders(3).replace("weir.dev/", "rabbitmq.com/");
    let repository = Repository::with(&[("stream.yaml", &theirs)]).await?;

    let mut renamed = objects(&orders(3))?.remove(0);
    (renamed["metadata"]["name"], renamed["spec"]["name"]) = (json!("new"), json!("orders"));
    let warning =
        "pruning that one deletes the messages, unless `kubectl weir adopt orders` has been run first";
    for (contents, is_warned) in [
        (orders(3), true),
        (renamed.to_string(), true),
        (merged(renamed, &json!({"metadata": {"namespace": "shop"}})).to_string(), true),
        (format!("{theirs}\n---\n{}", orders(3)), false),
        (orders(3).replace("orders", "other"), false),
    ] {
        repository.write("stream.yaml", &contents)?;
        let output = repository.run(&hook).await?;
        assert!(
            output.code == Some(0) && output.stdout.contains(warning) == is_warned,
            "{contents}: {output:?}"
        );
    }
    Ok(())
}

#[tokio::test]
async fn a_warning_fails_only_under_deny_warnings() -> Result<()> {
    let theirs = orders(3).replace("weir.dev/", "rabbitmq.com/");
    let repository =
        Repository::with(&[("good.yaml", &orders(3)), ("theirs.yaml", &theirs), ("empty/a.yaml", "# none")])
            .await?;
    repository.expect("weir-webhook check good.yaml --deny-warnings", 0, "1 object checked").await?;
    for input in ["theirs.yaml", "empty", "-"] {
        repository.expect(&format!("weir-webhook check {input}"), 0, "warning: ").await?;
        repository.expect(&format!("weir-webhook check {input} --deny-warnings"), 1, "warning: ").await?;
    }
    let empty = repository.run("weir-webhook check - -o json").await?;
    assert_eq!(empty.stderr, "warning: the input is empty, so nothing was checked\n");
    assert_eq!(serde_json::from_str::<Value>(&empty.stdout)?["checked"], 0);
    Ok(())
}

#[tokio::test]
async fn what_came_along_from_a_web_page_is_named() -> Result<()> {
    let clean = "apiVersion: weir.dev/v1alpha1\nkind: SuperStream\nmetadata:\n  name: orders\nspec:\n  rabbitmqClusterReference: {name: a}\n";
    let repository = Repository::with(&[("a.yaml", clean)]).await?;
    for (contents, code, words) in [
        (format!("```yaml\n{clean}```\n"), 1, "a.yaml:1: error: a Markdown fence"),
        (format!("{clean}```\n"), 1, "a.yaml:7: error: a Markdown fence"),
        (clean.replace("kind: ", "kind:\u{A0}"), 1, "a.yaml:2: error: a no-break space"),
        (clean.replace("  ", "\u{A0}\u{A0}"), 1, "a.yaml:4: warning: a no-break space"),
    ] {
        repository.write("a.yaml", &contents)?;
        repository.expect("weir-webhook check a.yaml", code, words).await?;
    }
    // Inside a value, both are just text.
    let notes = "  annotations:\n    note: |\n      ```\n      the size:\u{A0}10\u{A0}MB\n      ```\nspec:";
    repository.write("a.yaml", &clean.replace("spec:", notes))?;
    repository.expect("weir-webhook check a.yaml --deny-warnings", 0, "1 object checked").await
}

#[tokio::test]
async fn a_file_past_the_limit_is_refused_at_once() -> Result<()> {
    let repository = Repository::with(&[("a.yaml", &orders(3))]).await?;
    let limited = "ulimit -v 1048576;";
    // This input never ends.
    repository
        .expect(&format!("{limited} yes 'a: 1' | weir-webhook check -"), 2, "<stdin> is larger than 16 MiB")
        .await?;
    let padded = |size: usize| format!("{}\n#{}", orders(3), " ".repeat(size - orders(3).len() - 2));
    for (size, code, words) in
        [(16 << 20, 0, "1 object checked"), ((16 << 20) + 1, 2, "a.yaml is larger than 16 MiB")]
    {
        repository.write("a.yaml", &padded(size))?;
        repository.expect(&format!("{limited} weir-webhook check a.yaml"), code, words).await?;
    }
    Ok(())
}
