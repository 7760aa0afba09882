//! A command-line parser's complaint, for a log that is read a line at a time.

/// The complaint and its hint on one line, without the usage text that follows them.
pub fn one_line(complaint: &str) -> String {
    let is_usage = |line: &&str| line.starts_with("Usage:") || line.starts_with("For more information");
    let lines: Vec<&str> = complaint
        .lines()
        .take_while(|line| !is_usage(line))
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    format!("{}; see --help", lines.join(" "))
}
