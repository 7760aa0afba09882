//! The findings, for people and for programs.

use serde::Serialize;
use serde_json::json;
use weir_shared::fault::{counted, quote, word};

use super::{
    cluster::Verdict,
    node::{Content, Node, SyntaxError},
};
use crate::cli::Format;

#[derive(Default)]
pub struct Report {
    findings: Vec<Finding>,
    /// Warnings about the run as a whole, which go to standard error.
    remarks: Vec<String>,
    checked: usize,
    denied: usize,
    skipped: usize,
    unreadable: usize,
}

#[derive(Default, Serialize)]
struct Finding {
    file: String,
    line: usize,
    severity: &'static str,
    kind: Option<String>,
    name: Option<String>,
    field: Option<String>,
    message: String,
}

impl Report {
    pub(super) fn add(&mut self, file: &str, object: &Node, verdict: Verdict) {
        let (findings, count) = match verdict {
            Verdict::Skipped(findings) => (findings, &mut self.skipped),
            Verdict::Judged(findings) => (findings, &mut self.checked),
        };
        *count += 1;
        self.denied += usize::from(!findings.faults.is_empty());
        let first = self.findings.len();
        for (severity, faults) in [("error", findings.faults), ("warning", findings.warnings)] {
            self.findings.extend(faults.into_iter().map(|fault| Finding {
                file: file.to_owned(),
                line: object.line_of(&fault.field),
                severity,
                kind: text_at(object, &["kind"]),
                name: text_at(object, &["metadata", "name"]),
                field: Some(fault.field),
                message: fault.message,
            }));
        }
        self.findings[first..].sort_by_key(|finding| finding.line);
    }

    pub(super) fn add_unreadable(&mut self, file: &str, error: SyntaxError) {
        self.unreadable += 1;
        self.findings.push(Finding::of_file(file, "error", error));
    }

    pub(super) fn add_slip(&mut self, file: &str, slip: SyntaxError) {
        self.findings.push(Finding::of_file(file, "warning", slip));
    }

    pub(super) fn remark(&mut self, remark: String) {
        self.remarks.push(remark);
    }

    pub fn remarks(&self) -> &[String] {
        &self.remarks
    }

    pub(super) fn is_empty(&self) -> bool {
        self.checked + self.skipped + self.unreadable == 0
    }

    /// Those that a change to the files can cure.
    pub(crate) fn has_warnings(&self) -> bool {
        self.is_empty() || self.findings.iter().any(|finding| finding.severity == "warning")
    }

    pub fn is_admitted(&self) -> bool {
        self.denied + self.unreadable == 0
    }

    pub fn render(&self, format: Format) -> String {
        let Self { findings, checked, denied, skipped, unreadable, .. } = self;
        match format {
            Format::Json => {
                let admitted = self.is_admitted();
                let report = json!({"admitted": admitted, "checked": checked, "skipped": skipped, "findings": findings});
                format!("{report:#}\n")
            }
            Format::Text => {
                let lines: String = findings.iter().map(Finding::line).collect();
                let mut summary =
                    format!("{} checked, {denied} denied, {skipped} skipped", counted(*checked, "object"));
                if *unreadable > 0 {
                    summary += &format!("; {} unreadable", counted(*unreadable, "file"));
                }
                format!("{lines}{summary}\n")
            }
        }
    }
}

impl Finding {
    fn of_file(file: &str, severity: &'static str, SyntaxError { line, message }: SyntaxError) -> Self {
        Self { file: file.to_owned(), line, severity, message, ..Self::default() }
    }

    fn line(&self) -> String {
        let Self { file, line, severity, message, .. } = self;
        let subject = self.field.as_ref().map(|field| {
            let kind = word(self.kind.as_deref().unwrap_or("object"));
            format!("{kind} {}: {field}: ", quote(self.name.as_deref().unwrap_or_default()))
        });
        format!("{file}:{line}: {severity}: {}{message}\n", subject.unwrap_or_default())
    }
}

fn text_at(node: &Node, path: &[&str]) -> Option<String> {
    match (&node.content, path) {
        (Content::Scalar(value), []) => value.as_str().map(str::to_owned),
        (Content::Map(fields), [first, rest @ ..]) => text_at(fields.get(*first)?, rest),
        _ => None,
    }
}
