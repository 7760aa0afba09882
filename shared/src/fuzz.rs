//! The values that users write, mutated.

use serde_json::{Value, value::RawValue};

use crate::{
    json_text,
    numbers::Numbers,
    units::{Age, Amount, parse_quantity, parse_size},
};

#[test]
fn an_age_reads_back_from_the_brokers_notation() {
    weir_fuzz::text(&["7d", "1Y2M3D4h5m6s", "P1Y2M3W4DT5H6M7S"], |text| {
        Age::parse(&text.into())
            .inspect(|age| assert_eq!(Age::parse(&age.to_string().as_str().into()), Ok(*age)))
            .is_ok()
    });
}

#[test]
fn a_size_agrees_with_kubernetes_where_both_read_it() {
    weir_fuzz::text(&["20Gi", "1.5 GB", "20000000000"], |text| {
        let quantity = parse_quantity(text);
        let agrees = |bytes: &u64| assert!(quantity.is_none_or(|it| (it / *bytes as f64 - 1.0).abs() < 1e-9));
        parse_size(&text.into()).inspect(agrees).is_ok()
    });
}

#[test]
fn a_percentage_never_exceeds_the_whole() {
    weir_fuzz::text(&["25%", "100%", "3"], |text| {
        let is_bounded = |amount: &Amount| assert!(!text.ends_with('%') || amount.rounded_up(7) <= 7);
        Amount::parse(&text.into()).inspect(is_bounded).is_ok()
    });
}

#[test]
fn numbers_read_back_from_their_ranges() {
    weir_fuzz::text(&["0-9,12,14-15", "7"], |text| {
        let numbers = Numbers::from(text.to_owned());
        assert_eq!(Numbers::from(String::from(numbers.clone())), numbers);
        !numbers.is_empty()
    });
}

/// Revision hashes rest on this.
#[test]
fn json_has_one_canonical_text_however_large_it_is() {
    weir_fuzz::text(&[r#"{"b": [1.5, {"d": null, "c": "é\"[,"}], "a": -0}"#], |text| {
        let padded = format!(r#"{{"z": "{}", "a": {text}}}"#, "x".repeat(9000));
        let (Ok(raw), Ok(value)) =
            (serde_json::from_str::<&RawValue>(&padded), serde_json::from_str::<Value>(&padded))
        else {
            return false;
        };
        let Ok(canonical) = json_text::canonical(raw) else { return false };
        assert_eq!(canonical.get(), value.to_string());
        assert_eq!(json_text::count(canonical.get()).1, blocks(&value));
        true
    });
}

fn blocks(value: &Value) -> usize {
    match value {
        Value::Object(fields) => 1 + fields.values().map(blocks).sum::<usize>(),
        Value::Array(items) => items.iter().map(blocks).sum(),
        _ => 0,
    }
}
