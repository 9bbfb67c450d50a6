//! Frames from a timer's ticks.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A count that one timer interrupt raises. It needs no compare-and-swap, which a Cortex-M0 lacks.
#[derive(Default)]
pub struct Ticks(AtomicU32);

impl Ticks {
    pub const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    /// Call it from one interrupt only.
    pub fn tick(&self) {
        self.0.store(self.count().wrapping_add(1), Relaxed);
    }

    /// It wraps.
    pub fn count(&self) -> u32 {
        self.0.load(Relaxed)
    }
}

/// Says when frames of a fixed length are due, so scripts see the same times on every run.
pub struct FrameClock<'t> {
    ticks: &'t Ticks,
    /// The count at which the last frame was due.
    done: u32,
    ticks_per_frame: u32,
    seconds: f32,
    /// The most frames that run back to back after a stall. Time beyond that is dropped.
    pub catch_up: u32,
}

impl<'t> FrameClock<'t> {
    /// The first frame is due one frame from now.
    ///
    /// # Panics
    /// If either number is 0.
    pub fn new(ticks: &'t Ticks, ticks_per_second: u32, ticks_per_frame: u32) -> Self {
        assert!(ticks_per_second != 0 && ticks_per_frame != 0);
        let seconds = ticks_per_frame as f32 / ticks_per_second as f32;
        Self { ticks, done: ticks.count(), ticks_per_frame, seconds, catch_up: 4 }
    }

    /// The length in seconds of the frame that is due, if one is.
    pub fn poll(&mut self) -> Option<f32> {
        let due = self.ticks.count().wrapping_sub(self.done) / self.ticks_per_frame;
        let dropped = due.checked_sub(1)?.saturating_sub(self.catch_up.saturating_sub(1));
        self.done = self.done.wrapping_add((dropped + 1) * self.ticks_per_frame);
        Some(self.seconds)
    }

    /// Calls `sleep`, such as a wait for the next interrupt, until a frame is due, and gives its length.
    pub fn wait(&mut self, mut sleep: impl FnMut()) -> f32 {
        loop {
            match self.poll() {
                Some(seconds) => return seconds,
                None => sleep(),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_keep_their_pace_when_the_count_wraps() {
        let ticks = Ticks(AtomicU32::new(u32::MAX - 24));
        let mut clock = FrameClock::new(&ticks, 1000, 10);
        for frame in 1..=5u32 {
            assert_eq!(clock.wait(|| ticks.tick()), 0.01);
            assert_eq!(ticks.count(), (10 * frame).wrapping_sub(25));
        }
    }

    #[test]
    fn a_stall_is_caught_up_only_so_far() {
        let ticks = Ticks::new();
        let mut clock = FrameClock::new(&ticks, 1000, 10);
        (0..1007).for_each(|_| ticks.tick());
        assert_eq!(core::iter::from_fn(|| clock.poll()).count(), 4);
        clock.wait(|| ticks.tick());
        assert_eq!(ticks.count(), 1010);
    }
}
