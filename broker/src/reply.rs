//! Reading a reply as it arrives, within a bound on memory.

use serde::de::DeserializeOwned;
use weir_shared::management::Error;

/// Of what is kept of one reply.
const MAX_KEPT_BYTES: usize = 16 << 20;
const MAX_ITEM_BYTES: usize = 1 << 20;

pub(crate) trait Body {
    fn take_in(&mut self, bytes: &[u8]) -> Result<(), Error>;
}

impl Body for Vec<u8> {
    fn take_in(&mut self, bytes: &[u8]) -> Result<(), Error> {
        if self.len() + bytes.len() > MAX_KEPT_BYTES {
            return Err(Error::TooLarge(MAX_KEPT_BYTES >> 20));
        }
        self.extend_from_slice(bytes);
        Ok(())
    }
}

/// A JSON list of objects, of which only the wanted ones are kept. A vhost may have 100,000 queues of others.
pub(crate) struct List<T, F> {
    is_wanted: F,
    kept: Vec<T>,
    kept_bytes: usize,
    unread: Vec<u8>,
    next: Next,
}

#[derive(Clone, Copy, PartialEq)]
enum Next {
    Start,
    ItemOrEnd,
    Item,
    CommaOrEnd,
    Nothing,
}

impl<T, F> List<T, F> {
    pub(crate) fn keeping(is_wanted: F) -> Self {
        Self { is_wanted, kept: Vec::new(), kept_bytes: 0, unread: Vec::new(), next: Next::Start }
    }

    /// A list that was cut short must not pass for a shorter one.
    pub(crate) fn finish(self) -> Result<Vec<T>, Error> {
        if self.next == Next::Nothing { Ok(self.kept) } else { Err(Error::NotABroker) }
    }
}

impl<T: DeserializeOwned, F: Fn(&T) -> bool> List<T, F> {
    /// Takes one mark or one item from the start of `bytes`, and gives its length; nothing if it is not all there.
    fn step(&mut self, bytes: &[u8]) -> Result<Option<usize>, Error> {
        let Some(first) = bytes.first() else { return Ok(None) };
        self.next = match (self.next, first) {
            (next, b' ' | b'\t' | b'\n' | b'\r') => next,
            (Next::Start, b'[') => Next::ItemOrEnd,
            (Next::CommaOrEnd, b',') => Next::Item,
            (Next::ItemOrEnd | Next::CommaOrEnd, b']') => Next::Nothing,
            (Next::ItemOrEnd | Next::Item, b'{') => return self.item(bytes),
            _ => return Err(Error::NotABroker),
        };
        Ok(Some(1))
    }

    fn item(&mut self, bytes: &[u8]) -> Result<Option<usize>, Error> {
        let mut items = serde_json::Deserializer::from_slice(bytes).into_iter::<T>();
        let item = match items.next() {
            Some(Ok(item)) => item,
            Some(Err(error)) if !error.is_eof() => return Err(Error::NotABroker),
            _ if bytes.len() > MAX_ITEM_BYTES => return Err(Error::TooLarge(MAX_ITEM_BYTES >> 20)),
            _ => return Ok(None),
        };
        if (self.is_wanted)(&item) {
            self.kept.push(item);
            self.kept_bytes += items.byte_offset();
        }
        if self.kept_bytes > MAX_KEPT_BYTES {
            return Err(Error::TooLarge(MAX_KEPT_BYTES >> 20));
        }
        self.next = Next::CommaOrEnd;
        Ok(Some(items.byte_offset()))
    }
}

impl<T: DeserializeOwned, F: Fn(&T) -> bool> Body for List<T, F> {
    fn take_in(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let (mut unread, mut read) = (std::mem::take(&mut self.unread), 0);
        unread.extend_from_slice(bytes);
        while let Some(length) = self.step(&unread[read..])? {
            read += length;
        }
        unread.drain(..read);
        self.unread = unread;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(text: &str, chunk_bytes: usize) -> Result<Vec<Value>, Error> {
        let mut list = List::keeping(|item: &Value| item["skip"].is_null());
        text.as_bytes().chunks(chunk_bytes).try_for_each(|chunk| list.take_in(chunk))?;
        list.finish()
    }

    #[test]
    fn a_list_reads_the_same_wherever_it_is_split() {
        let text = r#" [ {"a": "],é\"\u00e9\ud83d\ude00"}, {"skip": true},{"b": [-1.5e3, null, {}]} ]
        "#;
        for chunk_bytes in 1..=text.len() {
            let kept = vec![json!({"a": "],é\"é😀"}), json!({"b": [-1500.0, null, {}]})];
            assert_eq!(read(text, chunk_bytes), Ok(kept), "{chunk_bytes}");
        }
        assert_eq!(read("[]", 1), Ok(Vec::new()));
    }

    #[test]
    fn a_fuzzed_list_reads_as_it_does_in_one_piece() {
        weir_fuzz::text(&[r#"[{"a": "],\"\u00e9"}, {"skip": 1}, {"b": [-1.5e3, null, {}]}]"#], |text| {
            let whole =
                serde_json::from_str::<Vec<Value>>(text).ok().filter(|it| it.iter().all(Value::is_object));
            let kept = whole.map(|items| items.into_iter().filter(|item| item["skip"].is_null()).collect());
            assert_eq!(read(text, 3).ok(), kept);
            kept.is_some()
        });
    }

    #[test]
    fn anything_but_a_whole_list_is_refused() {
        for text in [
            "",
            "[",
            "[{}",
            "[{},",
            "[{},]",
            "[]\x0C",
            "[{}{}]",
            "[1]",
            "{}",
            "[][]",
            "<html>",
            "[{\"a\" 1}]",
        ] {
            assert_eq!(read(text, 2), Err(Error::NotABroker), "{text}");
        }
    }

    #[test]
    fn only_what_is_kept_counts_against_the_limit() {
        let list = |field: &str| json!(vec![json!({field: "x".repeat(100_000)}); 200]).to_string();
        assert_eq!(read(&list("skip"), 50_000), Ok(Vec::new()));
        assert_eq!(read(&list("keep"), 50_000), Err(Error::TooLarge(16)));
        assert_eq!(
            read(&json!([{"skip": "x".repeat(2 << 20)}]).to_string(), 50_000),
            Err(Error::TooLarge(1))
        );
    }
}
