//! `weir-webhook check`: the cluster's verdict on files, without the cluster.

mod cluster;
mod document;
mod error;
mod node;
mod report;
mod scalar;
mod sources;
mod yaml;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use cluster::Cluster;
pub use error::Error;
pub use report::Report;
use sources::Source;

use crate::cli::CheckOptions;

pub fn run(options: &CheckOptions) -> Result<ExitCode, Error> {
    let report = examine(options)?;
    match io::stdout().write_all(report.render(options.output).as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(if report.is_admitted() { ExitCode::SUCCESS } else { ExitCode::FAILURE }),
    }
}

/// Judges the files, and prints nothing.
pub fn examine(options: &CheckOptions) -> Result<Report, Error> {
    if options.files.iter().chain(&options.against).filter(|path| sources::is_stdin(path)).count() > 1 {
        return Err(Error::StdinTwice);
    }
    let mut cluster = Cluster::new(&options.namespace);
    for source in sources::read(&options.against)? {
        let unreadable = |error: node::SyntaxError| Error::Against {
            file: source.name.clone(),
            line: error.line,
            message: error.message,
        };
        document::objects(&source.bytes)
            .map_err(unreadable)?
            .iter()
            .for_each(|it| cluster.store(&it.to_json()));
    }
    let mut report = Report::default();
    for source in sources::read(&options.files)? {
        judge(&source, &cluster, &mut report);
    }
    Ok(report)
}

fn judge(source: &Source, cluster: &Cluster, report: &mut Report) {
    match document::objects(&source.bytes) {
        Ok(objects) => {
            objects.iter().for_each(|it| report.add(&source.name, it, cluster.apply(&it.to_json())))
        }
        Err(error) => report.add_unreadable(&source.name, error),
    }
}

/// Whether a file with these contents has an object of Weir's.
#[cfg(test)]
pub(crate) fn reads(bytes: &[u8]) -> bool {
    let mut report = Report::default();
    judge(&Source { name: String::new(), bytes: bytes.to_vec() }, &Cluster::new("default"), &mut report);
    report.render(crate::cli::Format::Text).contains("1 object checked")
}
