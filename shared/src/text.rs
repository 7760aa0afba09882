//! Text from outside, made safe for a terminal and for a shell.

/// Control characters, and the marks that turn the direction of text.
fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text`, with whatever a terminal would act on written as an escape that JSON and YAML know too.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unprintable(c) {
            shown += &format!("\\u{:04x}", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    shown
}

/// One word of a command to paste, which the shell passes on unchanged.
pub fn shell_word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:@,+=".contains(c);
    // To zsh, a word that begins with an equals sign is the path of a command.
    if !text.is_empty() && !text.starts_with('=') && text.chars().all(is_plain) {
        return text.to_owned();
    }
    // Messages put backticks around a command. One inside it would end the command early, in the middle of a quotation.
    // In fish, a backslash is an escape even between single quotes.
    if text.contains(|c| is_unprintable(c) || c == '`' || c == '\\') {
        let written = |byte: u8| match char::from(byte) {
            plain if is_plain(plain) => plain.to_string(),
            _ => format!("\\{byte:03o}"),
        };
        return format!("$'{}'", String::from_iter(text.bytes().map(written)));
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn a_terminal_gets_nothing_to_act_on() {
        let shown = printable("é\u{1b}[2J\r\u{7f}\u{9b}\u{202e}\u{2066}\u{61c}");
        assert_eq!(shown, r"é\u001b[2J\u000d\u007f\u009b\u202e\u2066\u061c");
    }

    #[test]
    fn a_shell_passes_each_word_on_unchanged() {
        let words = [
            "orders-eu",
            "",
            "a b",
            "$(echo run)",
            "`echo run`",
            "it's",
            "'; echo run; '",
            "\"$HOME\"",
            "a\\",
            "*",
            "~",
            "{a,b}",
            "!!",
            "#",
            "=ls",
            "--key=a b",
            "é",
            "a\nb",
            "\u{202e}'\\1",
            &"long".repeat(60),
        ];
        for word in words {
            let quoted = shell_word(word);
            assert!(printable(&quoted) == quoted && !quoted.contains('`'), "{quoted}");
            let echo =
                Command::new("bash").arg("-c").arg(format!("printf '[%s]' {quoted}")).output().unwrap();
            assert_eq!(String::from_utf8(echo.stdout).unwrap(), format!("[{word}]"), "{quoted}");
        }
    }
}
