use super::scalar::{Scalar, whole_number};

const PREFIXES: [&str; 6] = ["K", "M", "G", "T", "P", "E"];

/// A positive number of bytes: `20000000000`, `20G` or `20GB` in powers of 1000, `20Gi` or `20GiB` in
/// powers of 1024.
pub fn parse_size(written: &Scalar) -> Result<u64, String> {
    let text = written.text();
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let bytes = bytes_in(unit.strip_prefix(' ').unwrap_or(unit)).and_then(|unit| multiply(number, unit));
    bytes.filter(|bytes| *bytes > 0 && i64::try_from(*bytes).is_ok()).ok_or_else(|| {
        format!(
            "{written} is not a size: write a positive, whole number of bytes, such as 20Gi, 20GB or 500M"
        )
    })
}

/// Lower case is refused, but for `k`: `20m` is twenty thousandths to Kubernetes, and `20Gb` may be bits.
fn bytes_in(unit: &str) -> Option<u128> {
    let unit = unit.strip_suffix('B').unwrap_or(unit);
    if unit.is_empty() {
        return Some(1);
    }
    let (prefix, base) = unit.strip_suffix('i').map_or((unit, 1000_u128), |prefix| (prefix, 1024));
    let prefix = if prefix == "k" { "K" } else { prefix };
    (1..).zip(PREFIXES).find(|(_, known)| *known == prefix).map(|(power, _)| base.pow(power))
}

/// A decimal times `unit`, if that is a whole number.
fn multiply(decimal: &str, unit: u128) -> Option<u64> {
    let (whole, fraction) = decimal.split_once('.').unwrap_or((decimal, ""));
    let scale = 10_u128.checked_pow(fraction.len().try_into().ok()?)?;
    let scaled = u128::from(whole_number(&format!("{whole}{fraction}"))?).checked_mul(unit)?;
    scaled.is_multiple_of(scale).then(|| u64::try_from(scaled / scale).ok()).flatten()
}

/// The value of a Kubernetes quantity, such as `500m`, `256Mi` or `1e3`.
pub fn parse_quantity(text: &str) -> Option<f64> {
    let text = text.trim();
    let end = text.find(|c: char| !c.is_ascii_digit() && !"+-.".contains(c)).unwrap_or(text.len());
    let (number, unit) = text.split_at(end);
    let factor = match unit {
        "n" => 1e-9,
        "u" => 1e-6,
        "m" => 1e-3,
        "" | "k" | "M" | "G" | "T" | "P" | "E" | "Ki" | "Mi" | "Gi" | "Ti" | "Pi" | "Ei" => {
            bytes_in(unit)? as f64
        }
        exponent => 10_f64.powi(exponent.strip_prefix(['e', 'E'])?.parse().ok()?),
    };
    Some(number.parse::<f64>().ok()? * factor)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimal_and_binary_units_differ() {
        let sizes = [
            ("20Gi", 20 << 30),
            ("20GiB", 20 << 30),
            ("20G", 20_000_000_000),
            ("20 GB", 20_000_000_000),
            ("20000000000", 20_000_000_000),
            ("1.5Gi", 3 << 29),
            ("1kB", 1000),
        ];
        for (text, bytes) in sizes {
            assert_eq!(parse_size(&text.into()), Ok(bytes), "{text}");
        }
    }

    #[test]
    fn a_size_that_could_be_misread_is_refused() {
        for text in ["", "0", "-1", "20m", "20Gb", "20gi", "1.5", "1..5G", "G", "9Ei", "1,000", "1e9", "1i"] {
            assert!(parse_size(&text.into()).is_err(), "{text}");
        }
    }

    #[test]
    fn quantities_are_read_as_kubernetes_reads_them() {
        let parsed = ["500m", "1Ki", "1e3", "2", "256MB", "1K", ""].map(parse_quantity);
        assert_eq!(parsed, [Some(0.5), Some(1024.0), Some(1000.0), Some(2.0), None, None, None]);
    }
}
