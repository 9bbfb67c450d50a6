//! Passes the newest value from one thread to another that must never wait.
//!
//! `tests/handover.rs` compiles this file against loom's `Mutex`.

use super::Mutex;

pub struct Handover<T>(Mutex<Option<T>>);

impl<T> Default for Handover<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T> Handover<T> {
    /// Leaves `value` in place of one that was not taken, which is dropped here, outside the lock.
    pub fn offer(&self, value: T) {
        let stale = self.0.lock().map(|mut slot| slot.replace(value));
        drop(stale);
    }

    /// `None` also while an offer is being made; the next call gets it.
    pub fn take(&self) -> Option<T> {
        self.0.try_lock().ok()?.take()
    }
}
