//! What a reset would do, in words.

use std::cmp::Ordering;

use weir_shared::{
    consumer::Standstill,
    fault::{counted, some_of, word},
    reset::Move,
};

use crate::text::{command, paragraph, table};

pub(crate) fn render(moves: &[Move], standstills: &[Standstill], is_balanced: bool) -> String {
    let offset = |offset: Option<i64>| offset.map_or("none".to_owned(), |it| it.to_string());
    let rows =
        moves.iter().map(|it| vec![it.routing_key.clone(), offset(it.from), offset(it.to), effect(it)]);
    let pods = match moves.len() {
        _ if is_balanced => "All the consumer's pods stop",
        1 => "This partition's pod stops",
        _ => "These partitions' pods stop",
    };
    let mut note = format!("{pods} until the offsets are stored.");
    if moves
        .iter()
        .any(|it| it.from.is_some() && it.to.is_some() && it.from != it.to && it.messages.is_none())
    {
        note += " A rough count may be too high, as each store takes up an offset too.";
    }
    let table = table(&["KEY", "STORED", "TO STORE", "EFFECT"], 1, rows).join("\n");
    format!("{table}\n\n{}{}", paragraph(&note, 0), outage(moves, standstills))
}

/// Nobody should give a message up unseen.
pub(crate) fn way_to_look(moves: &[Move], consumer: &str, has_delivery: bool, place: &[String]) -> String {
    let Some(skip) = moves.iter().find(|it| is_skip(it)) else { return String::new() };
    let login =
        if has_delivery { "" } else { ", with a Secret that has your streamUri, username and password" };
    let mut words = Vec::from(
        ["kubectl", "weir", "peek", consumer, &format!("--key={}", skip.routing_key)].map(str::to_owned),
    );
    words.extend((!has_delivery).then(|| "--secret=SECRET".to_owned()));
    let purpose = paragraph(&format!("To see the first message that this skips{login}:"), 0);
    purpose + &command(&[&words, place].concat(), 2)
}

fn is_skip(it: &Move) -> bool {
    it.to > it.from && it.messages != Some(0)
}

/// A skip is no cure for an outage, and loses a good message.
fn outage(moves: &[Move], standstills: &[Standstill]) -> String {
    let may_be_outage = |it: &&Move| {
        standstills.iter().any(|still| still.routing_key == it.routing_key && !still.others_moved)
    };
    let skipped = moves.iter().filter(|it| is_skip(it)).filter(may_be_outage);
    let keys = some_of(skipped.map(|it| word(&it.routing_key)));
    if keys.is_empty() {
        return String::new();
    }
    let warning = format!(
        "No other pod has moved its offset since {keys} stopped, so the cause may be shared, such as a database that \
         is down. A skip then loses good messages, and cures nothing."
    );
    paragraph(&warning, 0)
}

fn effect(it: &Move) -> String {
    match (it.from, it.to) {
        (_, None) => "none: it has no messages".to_owned(),
        (None, Some(to)) => format!("starts after offset {to}"),
        (Some(from), Some(to)) => {
            let count = match it.messages {
                Some(exact) => counted(exact.unsigned_abs() as usize, "message"),
                None => format!("about {}", counted(to.abs_diff(from) as usize, "message")),
            };
            match to.cmp(&from) {
                Ordering::Greater => format!("skips {count}"),
                Ordering::Less => format!("repeats {count}"),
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
            ("eu", Some(41), Some(53), Some(1)),
            ("us", Some(900), Some(1), None),
            ("apac", Some(7), Some(7), Some(0)),
            ("new", None, Some(9), None),
            ("\u{1b}[0m", None, None, None),
        ];
        let moves = examples.map(|(key, from, to, messages)| Move {
            routing_key: key.to_owned(),
            from,
            to,
            messages,
            stored: None,
        });
        insta::assert_snapshot!(render(&moves, &[], false));
    }

    #[test]
    fn peek_is_named_before_a_skip_alone() {
        let named = |to, has_delivery| {
            let moved =
                Move { routing_key: "e u".to_owned(), from: Some(41), to: Some(to), ..Move::default() };
            way_to_look(&[moved], "app", has_delivery, &["-n".into(), "pay".into()])
        };
        assert!(named(42, true).ends_with("  kubectl weir peek app '--key=e u' -n pay\n"));
        assert!(
            named(42, false).ends_with("'--key=e u' --secret=SECRET -n pay\n") && named(9, true).is_empty()
        );
    }

    #[test]
    fn only_a_skip_of_a_partition_that_may_share_its_cause_is_warned_of() {
        let warns = |to, key: &str, others_moved| {
            let moved =
                Move { routing_key: "eu".to_owned(), from: Some(41), to: Some(to), ..Move::default() };
            let standstill =
                Standstill { routing_key: key.to_owned(), others_moved, ..Standstill::default() };
            render(&[moved], &[standstill], false).contains("since eu stopped, so the cause may be shared")
        };
        assert!(warns(42, "eu", false));
        assert!(!warns(42, "eu", true) && !warns(42, "us", false) && !warns(9, "eu", false));
    }
}
