//! What the example consumer's pods have printed, kept beyond their deletion.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    fs::{self, File},
    io::{Read, Seek},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Result, ensure};
use parking_lot::Mutex;

use crate::environment::Lab;

#[derive(Clone, Debug)]
pub struct Line {
    pub at: jiff::Timestamp,
    pub pod: String,
    /// Tells one run of a pod's container from another.
    pub run: usize,
    pub partition: String,
    pub offset: u64,
    pub body: String,
}

/// The kubelet deletes a pod's log with the pod, but a file that is held open can still be read.
pub struct Consumed(Arc<Mutex<BTreeMap<PathBuf, (String, File)>>>);

impl Consumed {
    pub fn follow(lab: &Lab, namespace: &str, consumer: &str) -> Self {
        let logs = Arc::new(Mutex::new(BTreeMap::new()));
        let (follower, root, prefix) =
            (Arc::downgrade(&logs), lab.log("pods"), format!("{namespace}_{consumer}-"));
        std::thread::spawn(move || {
            while let Some(logs) = follower.upgrade() {
                for pod in entries(&root) {
                    let folder = pod.file_name().unwrap_or_default().to_string_lossy();
                    let Some(name) = folder.split('_').nth(1).filter(|_| folder.starts_with(&prefix)) else {
                        continue;
                    };
                    for path in entries(&pod.join("app")) {
                        if let Ok(file) = File::open(&path) {
                            logs.lock().entry(path).or_insert((name.to_owned(), file));
                        }
                    }
                }
                std::thread::sleep(Duration::from_millis(100));
            }
        });
        Self(logs)
    }

    /// Every message printed so far, in the order of printing.
    pub fn lines(&self) -> Result<Vec<Line>> {
        let mut lines = Vec::new();
        for (run, (pod, file)) in self.0.lock().values_mut().enumerate() {
            let mut text = String::new();
            file.rewind().and_then(|()| file.read_to_string(&mut text))?;
            for line in text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')) {
                if let [at, "stdout", "F", "consumed", partition, offset, body] =
                    line.splitn(7, ' ').collect::<Vec<_>>()[..]
                {
                    let (pod, partition, body) = (pod.clone(), partition.to_owned(), body.to_owned());
                    lines.push(Line { at: at.parse()?, pod, run, partition, offset: offset.parse()?, body });
                }
            }
        }
        lines.sort_by_key(|line| line.at);
        Ok(lines)
    }

    /// The lines, once they hold every number below `count`.
    pub async fn all_of(&self, count: u64) -> Result<Vec<Line>> {
        self.each_of(&(0..count).collect()).await
    }

    /// The lines, once they hold each of `numbers`.
    pub async fn each_of(&self, numbers: &BTreeSet<u64>) -> Result<Vec<Line>> {
        crate::wait::eventually("every message to be consumed", async || {
            let lines = self.lines()?;
            let seen: HashSet<u64> = lines.iter().filter_map(|line| line.body.parse().ok()).collect();
            let missing: Vec<&u64> = numbers.iter().filter(|number| !seen.contains(number)).collect();
            ensure!(missing.is_empty(), "{} are missing, such as {}", missing.len(), missing[0]);
            Ok(lines)
        })
        .await
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
