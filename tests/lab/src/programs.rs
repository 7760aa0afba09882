//! The programs in other languages: building them, and running them here or in pods.
//!
//! No registry is in reach, so a pod gets its program and the host's JDK, Node or Python through volumes.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::{
    checkout,
    command::{Run, command, on_path},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Program {
    /// The lab's image has it.
    Rust,
    Go,
    Java,
    Python,
    /// These two run under `delivery`.
    NodeHandler,
    PythonHandler,
    /// Spring with its default settings.
    Spring,
    /// These three publish with real clients. Java's and Go's are also the benchmark's peers.
    JavaClient,
    GoClient,
    PythonClient,
}

/// Where a JDK or a Python finds its libraries and its settings.
const SYSTEM_FOLDERS: [&str; 4] = ["/usr", "/lib", "/lib64", "/etc"];

impl Program {
    pub const EXAMPLES: [Self; 6] =
        [Self::Rust, Self::Go, Self::Java, Self::Python, Self::NodeHandler, Self::PythonHandler];
    pub const FIXTURES: [Self; 4] = [Self::Spring, Self::JavaClient, Self::GoClient, Self::PythonClient];

    pub fn name(self) -> &'static str {
        match self {
            Self::Rust => "rust",
            Self::Go => "go",
            Self::Java => "java",
            Self::Python => "python",
            Self::NodeHandler => "node-handler",
            Self::PythonHandler => "python-handler",
            Self::Spring => "spring",
            Self::JavaClient => "java-client",
            Self::GoClient => "go-client",
            Self::PythonClient => "python-client",
        }
    }

    pub fn source(self) -> PathBuf {
        match self.name().strip_suffix("-client") {
            Some(language) => checkout().join("tests/clients").join(language),
            None => {
                checkout().join(if self == Self::Spring { "tests" } else { "examples" }).join(self.name())
            }
        }
    }

    /// The tool that builds it, if that is not on the `PATH`.
    pub fn missing_tool(self) -> Option<&'static str> {
        let tool = match self {
            Self::Rust => return None,
            Self::Go | Self::GoClient => "go",
            Self::Java | Self::Spring | Self::JavaClient => "mvn",
            Self::NodeHandler => "node",
            Self::Python | Self::PythonHandler | Self::PythonClient => "python3",
        };
        on_path(tool).is_none().then_some(tool)
    }

    fn folder(self) -> PathBuf {
        // A test or a benchmark lies in the target folder's `<profile>/deps`.
        let own = std::env::current_exe().unwrap_or_default();
        own.ancestors().nth(3).unwrap_or(&own).join("tmp/programs").join(self.name())
    }

    /// Builds a copy of the source as its Dockerfile would, unless that has been done. This downloads, which cannot be
    /// done from inside the lab. Each tool keeps its downloads in its own cache.
    pub async fn build(self) -> Result<()> {
        let script = match self {
            Self::Rust => return Ok(()),
            Self::NodeHandler => "ln -s \"$(node --print process.execPath)\" runtime",
            Self::PythonHandler => "python3 -m venv --without-pip venv && ln -s venv/bin/python runtime",
            Self::Go | Self::GoClient => "CGO_ENABLED=0 go build -o consumer .",
            Self::Java | Self::Spring | Self::JavaClient => {
                "mvn --batch-mode --quiet package && ln -s \"$(command -v java)\" runtime"
            }
            Self::Python | Self::PythonClient => {
                "python3 -m venv venv && ln -s venv/bin/python runtime &&
                 venv/bin/pip install --quiet --disable-pip-version-check --requirement requirements.txt"
            }
        };
        let (folder, files) = (self.folder(), read_files(&self.source())?);
        let texts = files.iter().flat_map(|(path, text)| [path.to_str().unwrap_or_default(), text]);
        let done = folder.join(format!(".built-{}", weir_shared::digest::of_texts(texts.chain([script]))));
        if !done.exists() {
            eprintln!("Building {}...", self.source().display());
            drop(fs::remove_dir_all(&folder));
            for (path, text) in &files {
                let copy = folder.join(path.strip_prefix(self.source())?);
                fs::create_dir_all(copy.parent().context("no folder")?)?;
                fs::write(copy, text)?;
            }
            command("sh", ["-c", script]).current_dir(&folder).show().await?;
            fs::write(done, "")?;
        }
        Ok(())
    }

    /// The JVM or the interpreter, in the folder `bin` of its home.
    fn runtime(self) -> Option<PathBuf> {
        fs::canonicalize(self.folder().join("runtime")).ok()
    }

    /// The command that starts it.
    fn words(self) -> Vec<PathBuf> {
        let (folder, runtime) = (self.folder(), self.runtime().unwrap_or_default());
        let (python, jar) = (folder.join("venv/bin/python"), folder.join("target/consumer.jar"));
        match self {
            Self::Rust => vec!["example-consumer".into()],
            Self::Go | Self::GoClient => vec![folder.join("consumer")],
            Self::NodeHandler => vec![runtime, folder.join("handler.mjs")],
            Self::Python => vec![python, folder.join("consumer.py")],
            Self::PythonHandler => vec![python, folder.join("handler.py")],
            Self::PythonClient => vec![python, folder.join("client.py")],
            Self::JavaClient => vec![runtime, "-jar".into(), jar],
            // Without its optimising compiler, a JVM starts in half the time.
            Self::Java | Self::Spring => {
                vec![runtime, "-XX:TieredStopAtLevel=1".into(), "-XX:+UseSerialGC".into(), "-jar".into(), jar]
            }
        }
    }

    pub fn command(self) -> Command {
        let mut words = self.words().into_iter();
        command(words.next().unwrap_or_default(), words)
    }

    /// Makes a pod spec's first container run this program.
    pub fn install(self, pod: &mut Value) {
        if self == Self::Rust {
            return;
        }
        let (folder, runtime, words) = (self.folder(), self.runtime(), json!(self.words()));
        let mut shared = vec![folder];
        if let Some(home) = runtime.as_deref().and_then(|runtime| runtime.ancestors().nth(2)) {
            shared.extend(SYSTEM_FOLDERS.map(PathBuf::from).into_iter().filter(|folder| folder.exists()));
            shared.extend((!home.starts_with("/usr")).then(|| home.to_owned()));
        }
        let named = || shared.iter().enumerate().map(|(index, path)| (format!("host-{index}"), path));
        pod["volumes"] =
            named().map(|(name, path)| json!({"name": name, "hostPath": {"path": path}})).collect();
        pod["securityContext"] = json!({"runAsUser": 65532});
        let container = &mut pod["containers"][0];
        container["volumeMounts"] =
            named().map(|(name, path)| json!({"name": name, "mountPath": path, "readOnly": true})).collect();
        (container["image"], container["command"]) = (json!("localhost/busybox:dev"), words);
    }
}

/// Every file of a source folder with its text, but for what a build there has left.
fn read_files(folder: &Path) -> Result<Vec<(PathBuf, String)>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() && !path.ends_with("target") {
            files.extend(read_files(&path)?);
        } else if let Ok(text) = fs::read_to_string(&path) {
            files.push((path, text));
        }
    }
    files.sort();
    Ok(files)
}
