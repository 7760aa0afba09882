//! Holds the manual to the code. What needs a cluster, such as the tutorial's commands, is among the end-to-end tests.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use weir_shared::reason::Reason;

use weir_lab::checkout;

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(checkout().join(path)).unwrap()
}

fn files_in(folder: &str) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(checkout().join(folder)).unwrap().map(|entry| entry.unwrap().path())
}

fn pages() -> Vec<PathBuf> {
    files_in("docs")
        .chain(
            ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "SECURITY.md", "examples/README.md"]
                .map(|page| checkout().join(page)),
        )
        .collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
}

/// The words between backticks.
fn code_words(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('`').skip(1).step_by(2)).flat_map(words)
}

/// The first cells of the rows under this heading, without the tables' headers.
fn first_cells<'a>(page: &'a str, heading: &str) -> Vec<&'a str> {
    let section = page.split_once(&format!("\n{heading}\n")).unwrap().1.split("\n## ").next().unwrap();
    let lines = Vec::from_iter(section.lines().chain([""]));
    let rows = lines.windows(2).filter(|pair| pair[0].starts_with("| ") && !pair[1].starts_with("|-"));
    rows.filter_map(|pair| pair[0].split('|').nth(1)).collect()
}

/// Each condition's reason and each event's is one of these.
#[test]
fn the_tables_of_reasons_hold_just_those_of_the_code() {
    let tables = [
        ("runbooks", "## Reasons of a SuperStream"),
        ("runbooks", "## Reasons of a consumer"),
        ("runbooks", "## Reasons of an OffsetReset"),
        ("runbooks", "## Trouble in Weir itself"),
        ("monitoring", "## Progress"),
        ("monitoring", "## Events"),
    ];
    let mut listed = BTreeSet::new();
    for (page, heading) in tables {
        let page = read(format!("docs/{page}.md"));
        let names = first_cells(&page, heading).into_iter().flat_map(code_words);
        listed.extend(names.filter(|word| word.starts_with(char::is_uppercase)).map(str::to_owned));
    }
    let known = BTreeSet::from_iter(Reason::NAMES.iter().map(|name| name.to_string()));
    assert!(
        listed == known,
        "only one of the two has {:?}",
        Vec::from_iter(listed.symmetric_difference(&known))
    );
}

#[test]
fn the_table_of_metrics_holds_just_those_of_the_code() {
    let manual = read("docs/monitoring.md");
    let listed = first_cells(&manual, "## Metrics").into_iter().flat_map(code_words);
    let listed = BTreeSet::from_iter(listed.map(|name| name.trim_end_matches("_total")));
    let source = String::from_iter(
        files_in("controller/src/metrics")
            .chain(["webhook/src/metrics.rs", "sidecar/src/shell/metrics.rs"].map(PathBuf::from))
            .map(read),
    );
    let literals = source.split('"').filter(|text| text.starts_with("weir_") && words(text).count() == 1);
    let known = BTreeSet::from_iter(literals);
    assert!(
        listed == known,
        "only one of the two has {:?}",
        Vec::from_iter(listed.symmetric_difference(&known))
    );
}

#[test]
fn each_client_has_the_same_rows() {
    let page = read("docs/clients.md");
    let (_, section) = page.split_once("\n## Each client's settings\n").unwrap();
    let tables = Vec::from_iter(section.trim().split("\n\n").filter(|block| block.starts_with('|')));
    for client in ["Java", "Spring", "Go", ".NET", "Node", "Python", "Rust", "AMQP"] {
        assert!(tables.iter().any(|table| table.starts_with(&format!("| {client}"))), "{client}");
    }
    for table in tables {
        let rows =
            Vec::from_iter(table.lines().skip(2).filter_map(|line| Some(line.split('|').nth(1)?.trim())));
        assert_eq!(rows, ["Name", "First message", "Storing", "One address", "Batches", "Traps"], "{table}");
    }
}

#[test]
fn the_runbooks_are_those_of_the_alerts() {
    let (alerts, runbooks) = (read("manifests/monitoring/alerts.yaml"), read("docs/runbooks.md"));
    let alerts = BTreeSet::from_iter(alerts.lines().filter_map(|line| line.trim().strip_prefix("- alert: ")));
    assert_eq!(alerts, runbooks.lines().filter_map(|line| line.strip_prefix("### ")).collect());
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let kept = heading
            .trim_start_matches(['#', ' '])
            .chars()
            .filter(|c| c.is_alphanumeric() || " -_".contains(*c));
        String::from_iter(kept).to_lowercase().replace(' ', "-")
    };
    let mut broken = Vec::new();
    for page in pages() {
        let text = read(&page);
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (path, wanted) = link.split_once('#').unwrap_or((link, ""));
            let file = if path.is_empty() { page.clone() } else { page.parent().unwrap().join(path) };
            let has_heading =
                || read(&file).lines().any(|line| line.starts_with('#') && anchor(line) == wanted);
            if !file.exists() || !(wanted.is_empty() || has_heading()) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_lists_every_page() {
    let readme = read("README.md");
    for page in files_in("docs") {
        assert!(readme.contains(&format!("](docs/{}) |", page.file_name().unwrap().display())), "{page:?}");
    }
}

#[test]
fn the_manual_names_the_files_of_this_version() {
    let mut versions = BTreeSet::new();
    for page in pages() {
        let text = read(page);
        let after_names = text.split("weir-").skip(1).chain(text.split("$IMAGE:").skip(1));
        let numbers =
            after_names.filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit() && c != '.').next());
        versions.extend(
            numbers.map(|number| number.trim_end_matches('.').to_owned()).filter(|it| !it.is_empty()),
        );
    }
    assert_eq!(versions, BTreeSet::from([env!("CARGO_PKG_VERSION").to_owned()]));
}

#[test]
fn the_changelog_is_of_this_version() {
    let version = env!("CARGO_PKG_VERSION");
    let changelog = read("CHANGELOG.md");
    let newest = changelog.lines().find_map(|line| line.strip_prefix("## ")?.split(' ').next());
    assert_eq!(newest, Some(version));
}
