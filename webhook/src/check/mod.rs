//! `weir-webhook check`: the cluster's verdict on files, without the cluster.

mod cluster;
mod document;
mod error;
mod history;
mod node;
mod pasted;
mod quirks;
mod references;
mod report;
mod sources;
mod successors;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use cluster::Cluster;
use document::Document;
pub use error::Error;
use history::Revision;
use node::SyntaxError;
pub use report::Report;
use sources::Source;

use crate::cli::CheckOptions;

pub fn run(options: &CheckOptions) -> Result<ExitCode, Error> {
    let report = examine(options)?;
    for remark in report.remarks() {
        eprintln!("warning: {remark}");
    }
    let is_refused_for_warnings = options.deny_warnings && report.has_warnings();
    let code =
        if report.is_admitted() && !is_refused_for_warnings { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    match io::stdout().write_all(report.render(options.output).as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(code),
    }
}

/// Judges the files, and prints nothing.
pub fn examine(options: &CheckOptions) -> Result<Report, Error> {
    if options.files.iter().chain(&options.against).filter(|path| sources::is_stdin(path)).count() > 1 {
        return Err(Error::StdinTwice);
    }
    let files = sources::find(&options.files)?;
    let (mut cluster, mut report) = (Cluster::new(&options.namespace), Report::default());
    for previous in &options.against {
        let revision = Revision::named(previous)?;
        let sources = match &revision {
            Some(revision) => {
                revision.sources(&options.files, &files, |error| report.remark(error.to_string()))?
            }
            None => sources::read(&sources::find(std::slice::from_ref(previous))?)?,
        };
        for Source { name: file, bytes } in sources {
            match document::read(&bytes) {
                Ok(document) => document.objects.iter().for_each(|it| cluster.store(&it.to_json())),
                Err(SyntaxError { line, message }) => {
                    let error = Error::Against { file, line, message };
                    // Nobody can correct a file in history, and this change may be its correction.
                    if revision.is_none() {
                        return Err(error);
                    }
                    report.remark(error.to_string());
                }
            }
        }
    }
    Ok(judge(&sources::read(&files)?, cluster, report))
}

/// Each file is parsed twice, so that only one at a time is in memory.
fn judge(sources: &[Source], mut cluster: Cluster, mut report: Report) -> Report {
    for document in sources.iter().filter_map(|source| document::read(&source.bytes).ok()) {
        document.objects.iter().for_each(|object| cluster.expect(&object.to_json()));
    }
    for Source { name, bytes } in sources {
        match document::read(bytes) {
            Ok(Document { objects, warning }) => {
                if let Some(warning) = warning {
                    report.add_slip(name, warning);
                }
                objects.iter().for_each(|it| report.add(name, it, cluster.apply(&it.to_json())));
            }
            Err(error) => report.add_unreadable(name, error),
        }
    }
    if report.is_empty() {
        report.remark("the input is empty, so nothing was checked".to_owned());
    }
    report
}

/// Whether a file with these contents has an object of Weir's.
#[cfg(test)]
pub(crate) fn reads(bytes: &[u8]) -> bool {
    let report = judge(
        &[Source { name: String::new(), bytes: bytes.to_vec() }],
        Cluster::new("default"),
        Report::default(),
    );
    report.render(crate::cli::Format::Text).contains("1 object checked")
}
