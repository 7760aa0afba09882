//! The list of Weir's kinds. Tests hold the manifests and the chart to it.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    SuperStream,
    SuperStreamConsumer,
    OffsetReset,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::SuperStream, Self::SuperStreamConsumer, Self::OffsetReset];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::SuperStream => "SuperStream",
            Self::SuperStreamConsumer => "SuperStreamConsumer",
            Self::OffsetReset => "OffsetReset",
        }
    }

    /// The name of its resource, as webhook rules and roles give it.
    pub fn plural(self) -> &'static str {
        match self {
            Self::SuperStream => "superstreams",
            Self::SuperStreamConsumer => "superstreamconsumers",
            Self::OffsetReset => "offsetresets",
        }
    }
}
