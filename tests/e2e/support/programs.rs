//! The consumers in other languages: building them, and running them in pods.
//!
//! No registry is in reach, so a pod gets its program and the host's JDK or Python through volumes.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use weir_lab::{
    checkout,
    command::{Run, command, on_path},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Program {
    /// The lab's image has it.
    Rust,
    Go,
    Java,
    Python,
    /// Spring with its default settings.
    Spring,
}

/// Where a JDK or a Python finds its libraries and its settings.
const SYSTEM_FOLDERS: [&str; 4] = ["/usr", "/lib", "/lib64", "/etc"];

impl Program {
    pub(crate) const EXAMPLES: [Self; 4] = [Self::Rust, Self::Go, Self::Java, Self::Python];

    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub(crate) fn source(self) -> PathBuf {
        checkout().join(if self == Self::Spring { "tests" } else { "examples" }).join(self.name())
    }

    /// The tool that builds it, if that is not on the `PATH`.
    pub(crate) fn missing_tool(self) -> Option<&'static str> {
        let tool = match self {
            Self::Rust => return None,
            Self::Go => "go",
            Self::Java | Self::Spring => "mvn",
            Self::Python => "python3",
        };
        on_path(tool).is_none().then_some(tool)
    }

    fn folder(self) -> PathBuf {
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs").join(self.name())
    }

    /// Builds a copy of the source as its Dockerfile would, unless that has been done. This downloads, which cannot be
    /// done from inside the lab. Each tool keeps its downloads in its own cache.
    pub(crate) async fn build(self) -> Result<()> {
        let script = match self {
            Self::Rust => return Ok(()),
            Self::Go => "CGO_ENABLED=0 go build -o consumer .",
            Self::Java | Self::Spring => {
                "mvn --batch-mode --quiet package && ln -s \"$(command -v java)\" runtime"
            }
            Self::Python => {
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

    /// Makes a pod spec's first container run this program.
    pub(crate) fn install(self, pod: &mut Value) {
        let folder = self.folder();
        // The JVM or the interpreter, in the folder `bin` of its home.
        let runtime = fs::canonicalize(folder.join("runtime")).ok();
        let words = match self {
            Self::Rust => return,
            Self::Go => json!([folder.join("consumer")]),
            Self::Python => json!([folder.join("venv/bin/python"), folder.join("consumer.py")]),
            Self::Java | Self::Spring => {
                // Without its optimising compiler, a JVM starts in half the time.
                json!([
                    runtime,
                    "-XX:TieredStopAtLevel=1",
                    "-XX:+UseSerialGC",
                    "-jar",
                    folder.join("target/consumer.jar")
                ])
            }
        };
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
