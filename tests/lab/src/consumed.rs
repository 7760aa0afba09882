//! What the example consumer's pods have printed, kept beyond their deletion.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    fs::{self, File},
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Result, ensure};
use parking_lot::{Mutex, MutexGuard};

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

pub struct Consumed(Arc<Mutex<Logs>>);

#[derive(Default)]
struct Logs {
    /// The kubelet deletes a pod's log with the pod, but a file that is held open can still be read.
    open: BTreeMap<PathBuf, Log>,
    runs: usize,
    /// In the order of their reading.
    consumed: Vec<Line>,
    rejected: Vec<Line>,
}

struct Log {
    pod: String,
    run: usize,
    file: BufReader<File>,
    /// What has come of the next line.
    begun: String,
}

impl Consumed {
    pub fn follow(lab: &Lab, namespace: &str, consumer: &str) -> Self {
        let logs = Arc::<Mutex<Logs>>::default();
        let (follower, root, prefix) =
            (Arc::downgrade(&logs), lab.log("pods"), format!("{namespace}_{consumer}-"));
        std::thread::spawn(move || {
            while let Some(logs) = follower.upgrade() {
                for pod in entries(&root) {
                    let folder = pod.file_name().unwrap_or_default().to_string_lossy();
                    if let Some(name) = folder.split('_').nth(1).filter(|_| folder.starts_with(&prefix)) {
                        entries(&pod.join("app")).for_each(|path| logs.lock().open(name, path));
                    }
                }
                std::thread::sleep(Duration::from_millis(100));
            }
        });
        Self(logs)
    }

    /// Every message printed so far, in the order of printing.
    pub fn lines(&self) -> Result<Vec<Line>> {
        self.lines_after(0)
    }

    /// The same, without the first `count` that were read.
    pub fn lines_after(&self, count: usize) -> Result<Vec<Line>> {
        let mut lines = self.read()?.consumed.get(count..).unwrap_or_default().to_vec();
        lines.sort_by_key(|line| line.at);
        Ok(lines)
    }

    /// The messages for which the example handler has asked for a dead letter.
    pub fn rejections(&self) -> Result<Vec<Line>> {
        Ok(self.read()?.rejected.clone())
    }

    fn read(&self) -> Result<MutexGuard<'_, Logs>> {
        let mut logs = self.0.lock();
        logs.read_on()?;
        Ok(logs)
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

impl Logs {
    fn open(&mut self, pod: &str, path: PathBuf) {
        if !self.open.contains_key(&path)
            && let Ok(file) = File::open(&path)
        {
            let log =
                Log { pod: pod.to_owned(), run: self.runs, file: BufReader::new(file), begun: String::new() };
            self.open.insert(path, log);
            self.runs += 1;
        }
    }

    /// Reads what is new, and closes the logs that had been deleted before that.
    fn read_on(&mut self) -> Result<()> {
        let deleted = Vec::from_iter(self.open.keys().filter(|path| !path.exists()).cloned());
        for log in self.open.values_mut() {
            while log.file.read_line(&mut log.begun)? > 0 && log.begun.ends_with('\n') {
                let text = std::mem::take(&mut log.begun);
                let words = Vec::from_iter(text.trim_end_matches('\n').splitn(7, ' '));
                let [at, "stdout", "F", outcome, partition, offset, body] = words[..] else { continue };
                let lines = match outcome {
                    "consumed" => &mut self.consumed,
                    "rejected" => &mut self.rejected,
                    _ => continue,
                };
                let (pod, partition, body) = (log.pod.clone(), partition.to_owned(), body.to_owned());
                lines.push(Line {
                    at: at.parse()?,
                    pod,
                    run: log.run,
                    partition,
                    offset: offset.parse()?,
                    body,
                });
            }
        }
        self.open.retain(|path, _| !deleted.contains(path));
        Ok(())
    }
}

pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
