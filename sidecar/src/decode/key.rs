//! A message's key.

use bytes::Bytes;
use weir_shared::consumer::Key;

use super::{pointer, sections::Contents};

/// As text, so that the number 7 and the string "7" are one key.
pub(crate) fn of(message: &[u8], place: &Key) -> Option<Bytes> {
    let contents = Contents::of(message);
    let value = match place {
        Key::Json(steps) => return pointer::follow(contents.body().as_bytes(), steps).map(Bytes::from),
        Key::Property(wanted) => contents.properties().find(|(property, _)| property == wanted)?.1,
        // A request does not keep the case of a name, so a user may never have seen it.
        Key::Header(name) => {
            let name = name.as_bytes();
            let alike =
                contents.fields().filter(|field| field.is_header && field.name.eq_ignore_ascii_case(name));
            alike.min_by_key(|field| *field.name != *name)?.value
        }
    };
    Some(value.text()?.into_owned().into())
}
