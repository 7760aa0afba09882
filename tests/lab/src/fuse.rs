//! Stopping a controller after a single write.

use tokio::sync::watch;

/// Lets one write through, among all the proxies that share it, and then nothing until it is reset.
#[derive(Clone, Default)]
pub struct Fuse(watch::Sender<FuseState>);

#[derive(Clone, Copy, Default, PartialEq)]
enum FuseState {
    #[default]
    Whole,
    Writing,
    Blown,
}

impl Fuse {
    pub async fn blown(&self) {
        // The wait fails only once every sender is gone, and this is one.
        drop(self.0.subscribe().wait_for(|state| *state == FuseState::Blown).await);
    }

    /// Whether this write is the one that goes through.
    pub fn claim(&self) -> bool {
        self.0.send_if_modified(|it| {
            *it == FuseState::Whole && std::mem::replace(it, FuseState::Writing) == FuseState::Whole
        })
    }

    pub fn blow(&self) {
        self.0.send_replace(FuseState::Blown);
    }

    pub fn reset(&self) {
        self.0.send_replace(FuseState::Whole);
    }
}
