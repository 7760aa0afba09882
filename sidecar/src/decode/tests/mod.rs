//! The decoders on examples, on seeded input and on mutated input. The end-to-end tests give them real clients' messages.

mod amqp;
mod chunks;
mod fuzz;
mod letters;
mod requests;
mod writing;

pub(crate) use writing::{batch, delivery, message, plain};
