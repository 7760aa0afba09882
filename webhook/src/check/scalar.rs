//! Unquoted scalars as kubectl reads them, which is by YAML 1.1: `no` is false and `010` is eight.

use serde_json::Value;

pub fn plain(text: &str) -> Result<Value, String> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => false.into(),
        _ if is_not_finite(text) => {
            return Err(format!("{text} is a number that JSON lacks: put it in quotes"));
        }
        _ => number(text).unwrap_or_else(|| text.into()),
    })
}

fn is_not_finite(text: &str) -> bool {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    [".inf", ".Inf", ".INF"].contains(&unsigned) || [".nan", ".NaN", ".NAN"].contains(&text)
}

fn number(text: &str) -> Option<Value> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) {
        return None;
    }
    let text = text.replace('_', "");
    let is_decimal = text.chars().all(|c| c.is_ascii_digit() || "+-.eE".contains(c));
    integer(&text).or_else(|| text.parse().ok().filter(|it: &f64| is_decimal && it.is_finite()).map(float))
}

fn integer(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text).to_ascii_lowercase();
    let prefixes = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8), ("", 10)];
    let (digits, radix) = prefixes.into_iter().find_map(|(prefix, radix)| {
        unsigned.strip_prefix(prefix).filter(|digits| !digits.is_empty()).map(|digits| (digits, radix))
    })?;
    let magnitude = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    match text.starts_with('-') {
        true => 0_i64.checked_sub_unsigned(magnitude).map(Value::from),
        false => Some(magnitude.into()),
    }
}

/// kubectl sends `3.0` as `3`.
pub fn float(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() < i64::MAX as f64 {
        (number as i64).into()
    } else {
        number.into()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::plain;

    #[test]
    fn scalars_follow_yaml_1_1() {
        let texts = [
            "no",
            "nO",
            "010",
            "09",
            "0x1F",
            "1_000",
            "-3",
            "3.0",
            "1e3",
            ".5",
            "0",
            "1:30",
            "2026-01-02",
            "7d",
        ];
        let values = texts.map(|text| plain(text).unwrap());
        assert_eq!(
            json!(values),
            json!([false, "nO", 8, 9, 31, 1000, -3, 3, 1000, 0.5, 0, "1:30", "2026-01-02", "7d"])
        );
    }
}
