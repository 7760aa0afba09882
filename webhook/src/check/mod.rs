//! `weir-webhook check`: the cluster's verdict on files, without the cluster.

mod cluster;
mod document;
mod error;
mod node;
mod references;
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
    Ok(judge(&sources::read(&options.files)?, cluster))
}

fn judge(sources: &[Source], mut cluster: Cluster) -> Report {
    let files = Vec::from_iter(sources.iter().map(|source| (&source.name, document::objects(&source.bytes))));
    for object in files.iter().flat_map(|(_, objects)| objects.iter().flatten()) {
        cluster.expect(&object.to_json());
    }
    let mut report = Report::default();
    for (file, objects) in files {
        match objects {
            Ok(objects) => objects.iter().for_each(|it| report.add(file, it, cluster.apply(&it.to_json()))),
            Err(error) => report.add_unreadable(file, error),
        }
    }
    report
}

/// Whether a file with these contents has an object of Weir's.
#[cfg(test)]
pub(crate) fn reads(bytes: &[u8]) -> bool {
    let report = judge(&[Source { name: String::new(), bytes: bytes.to_vec() }], Cluster::new("default"));
    report.render(crate::cli::Format::Text).contains("1 object checked")
}
