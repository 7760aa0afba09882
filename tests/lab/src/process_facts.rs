//! What Linux knows of a running process.

use std::fs;

use anyhow::{Context, Result};

/// One of the figures in `/proc/<pid>/status`, such as `VmRSS`, in MiB.
pub fn memory(pid: u32, figure: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let kibibytes =
        status.lines().find(|line| line.starts_with(figure)).and_then(|line| line.split_whitespace().nth(1));
    Ok(kibibytes.context("no such figure")?.parse::<f64>()? / 1024.0)
}

/// The seconds that its threads have spent on a processor.
pub fn processor_time(pid: u32) -> Result<f64> {
    let mut nanoseconds = 0.0;
    for thread in fs::read_dir(format!("/proc/{pid}/task"))? {
        let figures = fs::read_to_string(thread?.path().join("schedstat"))?;
        nanoseconds += figures.split(' ').next().unwrap_or_default().parse::<f64>()?;
    }
    Ok(nanoseconds / 1e9)
}

/// The processes that run the program of this name.
pub fn running(program: &str) -> Vec<u32> {
    let pids = fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|it| it.file_name().to_str()?.parse().ok());
    pids.filter(|pid| {
        fs::read_to_string(format!("/proc/{pid}/comm")).is_ok_and(|name| name.trim() == program)
    })
    .collect()
}
