//! Text for a terminal. Whatever comes from the cluster passes through [`printable`].

use std::io::{self, Write};

use comfy_table::{Table, presets::NOTHING};
use console::{measure_text_width, truncate_str};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;
use weir_shared::text::{printable, shell_word};

pub(crate) const WIDTH: usize = 100;
const GAP: usize = 2;
const MIN_NAME_WIDTH: usize = 7;

/// JSON itself escapes only the characters below the space.
pub(crate) fn json(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(serde_json::to_string_pretty(value)?.lines().map(|line| printable(line) + "\n").collect())
}

/// YAML would write a mark that turns the direction of text as it is, so each string is cleaned first.
pub(crate) fn yaml(value: &impl Serialize) -> anyhow::Result<String> {
    fn cleaned(value: Value) -> Value {
        match value {
            Value::String(text) => printable(&text).into(),
            Value::Array(items) => items.into_iter().map(cleaned).collect(),
            Value::Object(fields) => fields.into_iter().map(|(name, field)| (name, cleaned(field))).collect(),
            other => other,
        }
    }
    Ok(serde_saphyr::to_string(&cleaned(serde_json::to_value(value)?))?)
}

pub(crate) fn print(text: &str) -> io::Result<()> {
    io::stdout().write_all(text.as_bytes())
}

pub(crate) fn eprint(text: &str) -> io::Result<()> {
    io::stderr().write_all(text.as_bytes())
}

/// Lines that fit the width, each indented so far.
pub(crate) fn paragraph(text: &str, indent: usize) -> String {
    let indent = " ".repeat(indent);
    let options = textwrap::Options::new(WIDTH).initial_indent(&indent).subsequent_indent(&indent);
    let options = options
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&printable(text), options) + "\n"
}

/// A command that a shell takes as it is, over as many lines as it needs.
pub(crate) fn command(words: &[String], indent: usize) -> String {
    let mut lines = vec![" ".repeat(indent.saturating_sub(1))];
    for word in words.iter().map(|word| shell_word(word)) {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() + 3 <= WIDTH => *line += &format!(" {word}"),
            _ => lines.push(format!("{:indent$}  {word}", "")),
        }
    }
    lines.join(" \\\n") + "\n"
}

/// A line for the header, and one for each row. The first `names` columns are abridged until the lines fit.
pub(crate) fn table(
    header: &[&str],
    names: usize,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> Vec<String> {
    let cells = |row: Vec<String>| Vec::from_iter(row.iter().map(|cell| printable(cell)));
    let rows =
        Vec::from_iter([header.iter().map(ToString::to_string).collect()].into_iter().chain(rows).map(cells));
    let widest = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| measure_text_width(cell)).max().unwrap_or(0)
    };
    let mut widths = Vec::from_iter((0..header.len()).map(widest));
    while widths.iter().map(|width| width + GAP).sum::<usize>() > WIDTH + GAP
        && let Some(width) = widths.iter_mut().take(names).max().filter(|width| **width > MIN_NAME_WIDTH)
    {
        *width -= 1;
    }
    let mut table = Table::new();
    table.load_preset(NOTHING).add_rows(
        rows.iter()
            .map(|row| Vec::from_iter(row.iter().zip(&widths).map(|(cell, width)| abridged(cell, *width)))),
    );
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, GAP as u16)));
    table.trim_fmt().lines().map(str::to_owned).collect()
}

/// Names that Kubernetes makes differ at their ends, so the middle goes.
fn abridged(text: &str, width: usize) -> String {
    if measure_text_width(text) <= width {
        return text.to_owned();
    }
    let reversed = |text: &str| String::from_iter(text.chars().rev());
    let tail = reversed(&truncate_str(&reversed(text), width / 2, ""));
    format!("{}{tail}", truncate_str(text, width - width / 2, "…"))
}

/// As kubectl gives an age.
pub(crate) fn age(since: Timestamp, now: Timestamp) -> String {
    match now.duration_since(since).as_secs().max(0) {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// A dash for what is unknown, which must never look like zero.
pub(crate) fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".to_owned(), |value| value.to_string())
}
