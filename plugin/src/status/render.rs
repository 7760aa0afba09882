//! The screens. Each leads with what is wrong, and ends with the command to run.

use std::cmp::Reverse;

use console::style;
use jiff::Timestamp;
use weir_shared::{
    fault::{counted, some_of},
    text::printable,
};

use super::{
    advice::Advice,
    report::{Partition, Report},
};
use crate::text::{age, command, or_dash, paragraph, table};

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub max_rows: usize,
    pub is_wide: bool,
    pub now: Timestamp,
}

impl Layout {
    /// How many of a table's columns of names may be cut short.
    fn abridged(self, names: usize) -> usize {
        if self.is_wide { 0 } else { names }
    }
}

pub(crate) fn one(report: &Report, advice: &[Advice], layout: Layout) -> String {
    let (mut screen, now) = (String::new(), layout.now);
    for problem in &report.problems {
        let lasted = problem.since.map(|since| format!(", for {}", age(since, now))).unwrap_or_default();
        let heading = paragraph(&format!("{}{lasted}", problem.reason), 0);
        screen += &format!("{}\n{}", style(heading.trim_end()).red().bold(), paragraph(&problem.message, 2));
    }
    if report.problems.is_empty() {
        let verdict = report.caveat.as_deref().unwrap_or("nothing is wrong");
        let heading = paragraph(&format!("{}: {verdict}", or_dash(report.summary.as_ref())), 0);
        let heading = style(heading.trim_end()).bold();
        screen += &format!("{}\n", if report.caveat.is_none() { heading.green() } else { heading });
    }
    screen += &format!("\n{}", facts(report, now));
    if !report.partitions.is_empty() {
        screen += &format!("\n{}", partitions(report, layout));
    }
    screen + &next(advice)
}

fn facts(report: &Report, now: Timestamp) -> String {
    let Report { namespace, name, stream, desired_pods, ready_pods, updated_pods, .. } = report;
    let mut lines = vec![format!("Consumer  {namespace}/{name}, of SuperStream {stream}")];
    let pods = format!("{ready_pods} of {desired_pods} pods are Ready, and {updated_pods} updated");
    if let Some(release) = &report.release {
        let stage = match (
            release.rolled_back.as_ref().and_then(|it| it.at.as_ref()),
            &release.update_ended_at,
            &release.update_started_at,
        ) {
            (Some(failed), ..) => format!("rolled back {} ago", age(failed.0, now)),
            (None, Some(ended), _) => format!("ended {} ago", age(ended.0, now)),
            (None, None, started) => {
                format!("under way for {}", or_dash(started.as_ref().map(|it| age(it.0, now))))
            }
        };
        let letters = release.dead_letters.map(|count| counted(count as usize, "dead letter"));
        let letters = letters.map(|letters| format!(", with {letters}")).unwrap_or_default();
        lines.push(format!("Release   {:.8}, {stage}{letters}; {pods}", release.release));
    }
    let lag = waiting(report.lag, report.oldest_unhandled_at, now);
    let changed = report.measured_at.map(|at| format!("; the figures last changed {} ago", age(at, now)));
    lines.push(format!("Lag       {lag}{}", changed.unwrap_or_default()));
    if let Some(letters) = &report.dead_letters {
        let oldest = letters.oldest_at.as_ref().map(|time| time.0);
        lines.push(format!("Letters   {}", waiting(letters.count, oldest, now)));
    }
    if !report.pods_with_older_sidecars.is_empty() {
        let pods = some_of(&report.pods_with_older_sidecars);
        lines.push(format!("Sidecar   is of an older Weir in {pods}; the next release or restart renews it"));
    }
    lines.iter().map(|line| paragraph(line, 0)).collect()
}

fn waiting(count: Option<i64>, oldest: Option<Timestamp>, now: Timestamp) -> String {
    match (count, oldest) {
        (None, _) => "unknown".to_owned(),
        (Some(count), None) => count.to_string(),
        (Some(count), Some(oldest)) => format!("{count}, of which the oldest is {} old", age(oldest, now)),
    }
}

/// Lower is worse.
fn severity(partition: &Partition) -> u8 {
    use weir_shared::consumer::PartitionState::{Held, Suspended, Unknown};
    match partition.known_state() {
        _ if partition.is_troubled() => 0,
        Some(Held | Suspended | Unknown) => 1,
        _ => 2,
    }
}

fn partitions(report: &Report, layout: Layout) -> String {
    let mut chosen = Vec::from_iter(report.partitions.iter().enumerate());
    chosen.sort_by_key(|(_, it)| (severity(it), Reverse(it.lag)));
    chosen.truncate(layout.max_rows);
    chosen.sort_by_key(|(position, _)| *position);
    let header = ["KEY", "POD", "NODE", "VERSION", "RESTARTS", "STATE", "LAG", "AGE", "STORED"];
    let columns = header.len() - usize::from(!layout.is_wide);
    let rows = chosen.iter().map(|(_, it)| {
        let pod = it.pod.as_ref();
        let row = [
            it.routing_key.clone(),
            or_dash(pod.map(|pod| &pod.name)),
            or_dash(pod.and_then(|pod| pod.node.as_ref())),
            or_dash(pod.and_then(|pod| pod.version.as_ref())),
            or_dash(pod.and_then(|pod| pod.restarts)),
            it.state.clone(),
            or_dash(it.lag),
            or_dash(it.oldest_unhandled_at.map(|at| age(at, layout.now))),
            or_dash(it.stored_offset),
        ];
        row[..columns].to_vec()
    });
    let lines = table(&header[..columns], layout.abridged(4), rows);
    let mut text = marked(lines, chosen.iter().map(|(_, it)| severity(it) == 0));
    for (key, parent) in chosen.iter().filter_map(|(_, it)| Some((&it.routing_key, it.waits_for.as_ref()?))) {
        let left = parent.remaining.map(|count| format!(", with about {count} to go")).unwrap_or_default();
        text += &paragraph(
            &format!("Key {key} waits for offset {} of {}{left}.", parent.offset, parent.partition),
            0,
        );
    }
    for (key, line) in chosen.iter().filter_map(|(_, it)| Some((&it.routing_key, it.sidecar.as_ref()?))) {
        text += &paragraph(
            &format!("Key {key}, {} ago, in the sidecar of {}:", age(line.at, layout.now), line.pod),
            0,
        );
        text += &paragraph(&line.words, 2);
    }
    let hidden = report.partitions.len() - chosen.len();
    if hidden + report.omitted_partitions > 0 {
        let more = if hidden > 0 { format!("; --all shows {hidden} more") } else { String::new() };
        text += &format!(
            "These are the worst, with {} left out{more}.\n",
            counted(hidden + report.omitted_partitions, "partition")
        );
    }
    text
}

/// A table's lines, with the bad rows in red.
fn marked(lines: Vec<String>, are_bad: impl Iterator<Item = bool>) -> String {
    let lines = lines.into_iter().zip([false].into_iter().chain(are_bad));
    lines
        .map(|(line, is_bad)| if is_bad { format!("{}\n", style(line).red()) } else { line + "\n" })
        .collect()
}

fn next(advice: &[Advice]) -> String {
    let steps = advice.iter().map(|it| {
        format!("\n{}{}\n", paragraph(&it.purpose, 0), style(command(&it.command, 2).trim_end()).bold())
    });
    steps.collect()
}

/// `namespace` is absent if they are those of every namespace.
pub(crate) fn all(reports: &[Report], namespace: Option<&str>, flags: &[String], layout: Layout) -> String {
    if reports.is_empty() {
        let place =
            namespace.map_or("The cluster".to_owned(), |name| format!("Namespace {}", printable(name)));
        return format!("{place} has no SuperStreamConsumer.\n");
    }
    let mut reports = Vec::from_iter(reports);
    reports.sort_by_key(|it| it.problems.is_empty());
    let header = ["NAMESPACE", "NAME", "STREAM", "READY", "STATE", "LAG", "BEHIND", "UPDATED", "MESSAGE"];
    let first = usize::from(namespace.is_some());
    let columns = first..header.len() - if layout.is_wide { 0 } else { 2 };
    let rows = reports.iter().map(|it| {
        let row = [
            it.namespace.clone(),
            it.name.clone(),
            it.stream.clone(),
            format!("{}/{}", it.ready_pods, it.desired_pods),
            or_dash(it.summary.as_ref()),
            or_dash(it.lag),
            or_dash(it.oldest_unhandled_at.map(|at| age(at, layout.now))),
            it.updated_pods.to_string(),
            or_dash(it.problems.first().map(|problem| &problem.message)),
        ];
        row[columns.clone()].to_vec()
    });
    let lines = table(&header[columns.clone()], layout.abridged(3 - first), rows);
    let troubled = reports.first().filter(|it| !it.problems.is_empty());
    let advice = troubled
        .map(|it| Advice::new("See what is wrong:", &["weir", "status", &it.name], &it.namespace, flags));
    marked(lines, reports.iter().map(|it| !it.problems.is_empty())) + &next(advice.as_slice())
}
