//! AMQP 1.0's values. A list or a map stays bytes until it is walked, so reading one neither recurses nor allocates.

use std::borrow::Cow;

use jiff::Timestamp;
use uuid::Uuid;

/// What begins a value that has a descriptor.
pub(super) const DESCRIBED: u8 = 0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Value<'a> {
    Null,
    Bool(bool),
    Unsigned(u64),
    Signed(i64),
    Float(f32),
    Double(f64),
    Char(char),
    Time(Timestamp),
    Uuid(Uuid),
    /// Also a decimal, and a string that is not UTF-8.
    Binary(&'a [u8]),
    /// A string or a symbol.
    Text(&'a str),
    List(Items<'a>),
    /// Keys and values, in turn.
    Map(Items<'a>),
    Array(Items<'a>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Items<'a> {
    count: usize,
    bytes: &'a [u8],
    /// An array gives the type of its items once.
    shared_type: Option<u8>,
}

/// An item is `None` if it is malformed.
impl<'a> Iterator for Items<'a> {
    type Item = Option<Value<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.count = self.count.checked_sub(1)?;
        let code = self.shared_type.or_else(|| type_code(&mut self.bytes));
        Some(code.and_then(|code| Value::of_type(code, &mut self.bytes)))
    }
}

impl<'a> Items<'a> {
    /// A map's entries, up to the first that is malformed.
    pub(super) fn pairs(mut self) -> impl Iterator<Item = (Value<'a>, Value<'a>)> {
        std::iter::from_fn(move || Some((self.next()??, self.next()??)))
    }

    /// The same, as they are written.
    pub(super) fn encoded_pairs(mut self) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
        std::iter::from_fn(move || Some((self.next_encoded()?, self.next_encoded()?)))
    }

    fn next_encoded(&mut self) -> Option<&'a [u8]> {
        let from_here = self.bytes;
        self.next()??;
        from_here.get(..from_here.len() - self.bytes.len())
    }
}

impl<'a> Value<'a> {
    /// Takes one value off the front. A descriptor is passed over.
    pub(super) fn read(bytes: &mut &'a [u8]) -> Option<Self> {
        Self::of_type(type_code(bytes)?, bytes)
    }

    /// The same, for a value that must have no descriptor, such as a descriptor.
    pub(super) fn read_plain(bytes: &mut &'a [u8]) -> Option<Self> {
        Self::of_type(*bytes.split_off_first()?, bytes)
    }

    fn of_type(code: u8, bytes: &mut &'a [u8]) -> Option<Self> {
        // The upper four bits of a type say how wide its value is, or how wide the length before that.
        let length = match code >> 4 {
            0x4 => 0,
            class @ 0x5..=0x9 => 1 << (class - 0x5),
            class @ 0xA..=0xF => length(bytes, class % 2 == 1)?,
            _ => return None,
        };
        let data = bytes.split_off(..length)?;
        let is_wide = code & 0x10 != 0;
        Some(match code {
            0x40 => Self::Null,
            0x41 | 0x42 => Self::Bool(code == 0x41),
            0x56 => Self::Bool(data != [0]),
            0x43 | 0x44 | 0x50 | 0x52 | 0x53 | 0x60 | 0x70 | 0x80 => Self::Unsigned(unsigned(data)),
            0x51 | 0x54 | 0x55 | 0x61 | 0x71 | 0x81 => Self::Signed(signed(data)),
            0x72 => Self::Float(f32::from_be_bytes(data.try_into().ok()?)),
            0x82 => Self::Double(f64::from_be_bytes(data.try_into().ok()?)),
            0x73 => char::from_u32(unsigned(data) as u32).map_or(Self::Binary(data), Self::Char),
            0x83 => Timestamp::from_millisecond(signed(data)).map_or(Self::Signed(signed(data)), Self::Time),
            0x98 => Self::Uuid(Uuid::from_slice(data).ok()?),
            0x74 | 0x84 | 0x94 | 0xA0 | 0xB0 => Self::Binary(data),
            0xA1 | 0xB1 | 0xA3 | 0xB3 => str::from_utf8(data).map_or(Self::Binary(data), Self::Text),
            0x45 => Self::List(Items::default()),
            0xC0 | 0xD0 => Self::List(items(data, is_wide)?),
            0xC1 | 0xD1 => Self::Map(items(data, is_wide).filter(|items| items.count % 2 == 0)?),
            // The type of an array's items is read by `Items::of_array`, as it may have descriptors that are arrays.
            0xE0 | 0xF0 => Self::Array(items(data, is_wide)?),
            _ => return None,
        })
    }

    /// How it reads in a header or as a key. Nothing for a null, or for a value that holds others.
    pub(super) fn text(self) -> Option<Cow<'a, [u8]>> {
        let text = match self {
            Self::Null | Self::List(_) | Self::Map(_) | Self::Array(_) => return None,
            Self::Binary(bytes) => return Some(bytes.into()),
            Self::Text(text) => return Some(text.as_bytes().into()),
            Self::Bool(value) => value.to_string(),
            Self::Unsigned(value) => value.to_string(),
            Self::Signed(value) => value.to_string(),
            Self::Float(value) => value.to_string(),
            Self::Double(value) => value.to_string(),
            Self::Char(value) => value.to_string(),
            Self::Time(value) => value.to_string(),
            Self::Uuid(value) => value.to_string(),
        };
        Some(text.into_bytes().into())
    }
}

impl Items<'_> {
    /// The items of a [`Value::Array`], ready to be walked.
    pub(super) fn of_array(mut self) -> Option<Self> {
        if self.count > 0 {
            self.shared_type = Some(type_code(&mut self.bytes)?);
        }
        Some(self)
    }
}

fn type_code(bytes: &mut &[u8]) -> Option<u8> {
    loop {
        match *bytes.split_off_first()? {
            DESCRIBED => Value::read_plain(bytes)?,
            code => return Some(code),
        };
    }
}

fn items(mut data: &[u8], is_wide: bool) -> Option<Items<'_>> {
    Some(Items { count: length(&mut data, is_wide)?, bytes: data, shared_type: None })
}

fn length(bytes: &mut &[u8], is_wide: bool) -> Option<usize> {
    unsigned(bytes.split_off(..if is_wide { 4 } else { 1 })?).try_into().ok()
}

fn unsigned(data: &[u8]) -> u64 {
    data.iter().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

fn signed(data: &[u8]) -> i64 {
    let sign = if data.first().is_some_and(|byte| byte & 0x80 != 0) { -1 } else { 0 };
    data.iter().fold(sign, |number, byte| number << 8 | i64::from(*byte))
}
