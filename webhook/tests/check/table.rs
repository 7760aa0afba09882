//! The admission table, which the end-to-end tests also put to a cluster.

use weir_lab::{
    admission_table::*,
    api::{CONSUMER, Kind, RESET, STREAM},
};
use weir_webhook::{
    check::examine,
    cli::{CheckOptions, Format},
};

/// Whether `check` admits the row's spec, and what it says.
fn check(kind: Kind, row: &Row) -> (bool, String) {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str, spec: &String| {
        std::fs::write(folder.path().join(name), manifest(kind, "case", spec)).unwrap();
        folder.path().join(name)
    };
    let options = CheckOptions {
        files: vec![file("new.yaml", &row.spec)],
        against: row.before.iter().map(|before| file("old.yaml", before)).collect(),
        deny_warnings: false,
        namespace: "here".to_owned(),
        output: Format::Text,
    };
    let report = examine(&options).unwrap();
    (report.is_admitted(), report.render(Format::Text))
}

#[test]
fn every_row_gets_its_answer_without_a_cluster() {
    let mut wrong = Vec::new();
    for (kind, table) in [(STREAM, STREAMS), (CONSUMER, CONSUMERS), (RESET, RESETS)] {
        for row in rows(table, "here") {
            let (is_admitted, said) = check(kind, &row);
            wrong.extend(row.mismatch(is_admitted, &said));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_legal_edit_is_admitted_without_a_cluster() {
    for (kind, table) in [(STREAM, STREAM_EDITS), (CONSUMER, CONSUMER_EDITS)] {
        for row in rows(table, "here") {
            let (is_admitted, said) = check(kind, &row);
            assert!(is_admitted, "{}\n{said}", row.line);
        }
    }
}
