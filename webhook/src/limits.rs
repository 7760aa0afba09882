//! What bounds the time and the memory that a client can take.

use std::time::Duration;

use weir_shared::json_text::skip_string;

/// A review holds two objects of up to 3 MiB each.
pub(crate) const MAX_BODY_BYTES: usize = 7 << 20;
pub(crate) const MAX_HEAD_BYTES: usize = 64 << 10;
/// How long a client has for the handshake, then for its first request's head, then for each body.
pub(crate) const READ_TIMEOUT: Duration = Duration::from_secs(5);
pub const MAX_CONNECTIONS: usize = 4096;
pub const MAX_DEPTH: usize = 64;
/// A parsed value takes many times the bytes of its text, so the body's size alone bounds memory poorly.
pub(crate) const MAX_VALUES: usize = 200_000;
/// Outside the pod specs, which stay text, each block of fields takes about 700 bytes. No valid spec
/// within `MAX_VALUES` has this many there.
pub(crate) const MAX_BLOCKS: usize = 70_000;
/// For all the bodies that are being read or judged, but for the small ones.
pub(crate) const MAX_BYTES_IN_FLIGHT: usize = 32 << 20;

/// Checks the depth and the number of values of a JSON text without building it.
pub(crate) fn check_bulk(json: &str) -> Result<(), String> {
    let (mut depth, mut values) = (0_usize, 0_usize);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => skip_string(&mut bytes),
            b'{' | b'[' if depth == MAX_DEPTH => {
                return Err(format!(
                    "is nested more than {MAX_DEPTH} levels deep: no pod spec needs that; flatten it"
                ));
            }
            b'{' | b'[' => (depth, values) = (depth + 1, values + 1),
            b'}' | b']' => depth = depth.saturating_sub(1),
            b',' => values += 1,
            _ => {}
        }
    }
    if values > MAX_VALUES {
        return Err(format!(
            "holds {values} values and at most {MAX_VALUES} are read: divide it among several objects"
        ));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_is_counted_outside_strings_only() {
        let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        assert_eq!(check_bulk(&nested(MAX_DEPTH)), Ok(()));
        assert!(check_bulk(&nested(MAX_DEPTH + 1)).unwrap_err().contains("64 levels"));
        assert_eq!(check_bulk(&format!(r#"["\"{}"]"#, nested(500))), Ok(()));
    }
}
