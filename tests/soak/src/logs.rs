//! Keeps the log of every container, which the kubelet would delete with its pod.

use std::{fs, time::Duration};

use anyhow::Result;
use weir_lab::{consumed::entries, environment::Lab};

/// Links each into the folder `containers` of the lab's logs, for as long as this process lives.
pub(crate) fn keep(lab: &Lab) -> Result<()> {
    let (pods, kept) = (lab.log("pods"), lab.log("containers"));
    fs::create_dir(&kept)?;
    std::thread::spawn(move || {
        loop {
            for log in entries(&pods).flat_map(|pod| entries(&pod)).flat_map(|container| entries(&container))
            {
                let name = log.strip_prefix(&pods).unwrap_or(&log).to_string_lossy().replace('/', "_");
                // It fails for one that is linked already.
                drop(fs::hard_link(&log, kept.join(name)));
            }
            std::thread::sleep(Duration::from_millis(500));
        }
    });
    Ok(())
}
