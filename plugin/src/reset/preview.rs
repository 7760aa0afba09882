//! What a reset would do, in words.

use std::cmp::Ordering;

use weir_shared::{fault::counted, reset::Move};

use crate::text::{paragraph, table};

pub(crate) fn render(moves: &[Move], is_balanced: bool) -> String {
    let offset = |offset: Option<i64>| offset.map_or("none".to_owned(), |it| it.to_string());
    let rows = moves.iter().map(|it| [it.routing_key.clone(), offset(it.from), offset(it.to), effect(it)]);
    let pods = match moves.len() {
        _ if is_balanced => "All the consumer's pods stop",
        1 => "This partition's pod stops",
        _ => "These partitions' pods stop",
    };
    let note = format!(
        "{pods} until the offsets are stored. A count may be too high, as each store takes up an offset too."
    );
    format!(
        "{}\n\n{}",
        table(["KEY", "STORED", "TO STORE", "EFFECT"], 1, rows).join("\n"),
        paragraph(&note, 0)
    )
}

fn effect(it: &Move) -> String {
    match (it.from, it.to) {
        (_, None) => "none: it has no messages".to_owned(),
        (None, Some(to)) => format!("starts after offset {to}"),
        (Some(from), Some(to)) => {
            let count = counted(to.abs_diff(from) as usize, "message");
            match to.cmp(&from) {
                Ordering::Greater => format!("skips about {count}"),
                Ordering::Less => format!("repeats about {count}"),
                Ordering::Equal => "none".to_owned(),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_effect() {
        let examples = [
            ("eu", Some(41), Some(53)),
            ("us", Some(900), Some(1)),
            ("apac", Some(7), Some(7)),
            ("new", None, Some(9)),
            ("\u{1b}[0m", None, None),
        ];
        let moves =
            examples.map(|(key, from, to)| Move { routing_key: key.to_owned(), from, to, stored: None });
        insta::assert_snapshot!(render(&moves, false));
    }
}
