//! Small named examples of each decision about a super stream, and seeded brokers.

mod fixture;
mod growth;
mod health;
mod lifecycle;
mod ownership;
mod properties;
mod remedies;
mod retention;
