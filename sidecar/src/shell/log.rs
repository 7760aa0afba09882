//! A partition's lines in the log, at a bounded rate.
//!
//! `kubectl weir status` shows the last line, so a line that has to wait is written later, unless a newer one replaces it.

use std::time::{Duration, Instant};

use weir_shared::sidecar::log_prefix;

use crate::note::Note;

/// So many lines may come at once, and then one in each interval.
const BURST: u32 = 10;
const INTERVAL: Duration = Duration::from_secs(5);
/// A state that lasts is told again, so that it stays in the tail of the log.
const REPEAT_AFTER: Duration = Duration::from_secs(60);

pub(super) struct Log {
    prefix: String,
    limiter: Limiter,
}

impl Log {
    pub(super) fn new(now: Instant, routing_key: &str) -> Self {
        Self { prefix: log_prefix(routing_key), limiter: Limiter::new(now) }
    }

    pub(super) fn add(&mut self, now: Instant, note: Note) {
        self.limiter.offer(now, note);
        self.flush(now);
    }

    /// Writes the line that waits, or tells when it may be.
    pub(super) fn flush(&mut self, now: Instant) -> Option<Instant> {
        if let Some((note, left_out)) = self.limiter.take(now) {
            let more = if left_out > 0 {
                format!(" ({left_out} lines before this are left out)")
            } else {
                String::new()
            };
            match note.is_trouble() {
                true => tracing::warn!("{}{note}{more}", self.prefix),
                false => tracing::info!("{}{note}{more}", self.prefix),
            }
        }
        self.limiter.due_at()
    }
}

struct Limiter {
    /// When the next line may be written. Each moves it on by an interval.
    free_at: Instant,
    waiting: Option<Note>,
    left_out: u64,
    last: Option<(Note, Instant)>,
    no_key_told_at: Option<Instant>,
}

impl Limiter {
    fn new(now: Instant) -> Self {
        Self { free_at: now, waiting: None, left_out: 0, last: None, no_key_told_at: None }
    }

    fn offer(&mut self, now: Instant, note: Note) {
        let is_recent = |at: Instant| now < at + REPEAT_AFTER;
        if matches!(note, Note::NoKey { .. }) {
            if self.no_key_told_at.is_some_and(is_recent) {
                return;
            }
            self.no_key_told_at = Some(now);
        }
        if !self.last.as_ref().is_some_and(|(last, at)| *last == note && is_recent(*at)) {
            self.last = Some((note.clone(), now));
            self.left_out += u64::from(self.waiting.replace(note).is_some());
        }
    }

    fn due_at(&self) -> Option<Instant> {
        // The clock may not have run for as long as a burst takes to earn.
        self.waiting
            .as_ref()
            .map(|_| self.free_at.checked_sub(INTERVAL * (BURST - 1)).unwrap_or(self.free_at))
    }

    fn take(&mut self, now: Instant) -> Option<(Note, u64)> {
        let is_due = self.due_at()? <= now;
        let note = self.waiting.take_if(|_| is_due)?;
        self.free_at = self.free_at.max(now) + INTERVAL;
        Some((note, std::mem::take(&mut self.left_out)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is written if a note comes every 10 ms for so many seconds, and then none for a minute.
    fn written(seconds: u64, note: impl Fn(u64) -> Note) -> Vec<(Note, u64)> {
        let began = Instant::now();
        let mut limiter = Limiter::new(began);
        let lines = (0..(seconds + 60) * 100).filter_map(|tick| {
            let now = began + Duration::from_millis(10 * tick);
            if tick < seconds * 100 {
                limiter.offer(now, note(tick));
            }
            limiter.take(now)
        });
        lines.collect()
    }

    #[test]
    fn a_flood_is_counted_and_its_last_line_is_written() {
        let lines = written(100, |tick| Note::Reading { from: tick });
        assert_eq!(lines.len(), 30);
        assert_eq!(lines.last().unwrap().0, Note::Reading { from: 9999 });
        assert_eq!(lines.iter().map(|(_, left_out)| 1 + left_out).sum::<u64>(), 10_000);
    }

    #[test]
    fn what_lasts_is_told_once_a_minute() {
        assert_eq!(written(150, |_| Note::Standby).len(), 3);
        assert_eq!(written(150, |offset| Note::NoKey { offset }).len(), 3);
    }
}
