//! One partition, as the broker sees a consumer read it.

#[derive(Clone, Debug, PartialEq)]
pub struct PartitionState {
    pub name: String,
    /// The pod that reads it, or should.
    pub pod: Option<String>,
    pub active_readers: usize,
    /// Unknown without a reader, and for one that speaks AMQP.
    pub lag: Option<u64>,
}
