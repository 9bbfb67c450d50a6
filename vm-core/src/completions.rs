//! Carries the results of work done on another thread, or in an interrupt, to awaitable handles.
//!
//! The queue is heapless's wait-free ring, which needs only atomic loads and stores, so it works on
//! processors without compare-and-swap. It has one [`Completer`]: give each interrupt a queue of its own,
//! and let several threads share one in a mutex, which the game thread never takes.

use heapless::spsc::{Consumer, Producer, Queue};

use crate::Runtime;
use crate::bind::Keyed;

/// A queue with room for `N - 1` results `T` of handles `K`.
pub struct Completions<K, T, const N: usize>(Queue<(K, T), N>);

impl<K, T, const N: usize> Completions<K, T, N> {
    pub const fn new() -> Self {
        Self(Queue::new())
    }

    /// The end for the thread or interrupt, and the end for the game thread.
    pub fn split(&mut self) -> (Completer<'_, K, T>, Inbox<'_, K, T>) {
        let (producer, consumer) = self.0.split();
        (Completer(producer), Inbox(consumer))
    }
}

impl<K, T, const N: usize> Default for Completions<K, T, N> {
    fn default() -> Self {
        Self::new()
    }
}

pub struct Completer<'q, K, T>(Producer<'q, (K, T)>);

impl<K, T> Completer<'_, K, T> {
    /// Says that the work of `handle` has ended. It never waits.
    ///
    /// # Errors
    /// Gives `result` back if the queue is full. With room for every handle in flight, it never is.
    pub fn complete(&mut self, handle: K, result: T) -> Result<(), T> {
        self.0.enqueue((handle, result)).map_err(|(_, result)| result)
    }
}

pub struct Inbox<'q, K, T>(Consumer<'q, (K, T)>);

impl<K: Keyed, T> Inbox<'_, K, T> {
    /// Hands each result to `store`, in the order that they came, and then wakes the coroutines that
    /// wait for its handle. `store` must make the handle's `Done` true, and may emit its signals.
    ///
    /// Call it between frames. It never waits, and what arrives meanwhile is left for the next call.
    pub fn deliver<H>(
        &mut self,
        vm: &mut Runtime<H>,
        mut store: impl FnMut(&mut Runtime<H>, K, T),
    ) {
        for (handle, result) in (0..self.0.len()).map_while(|_| self.0.dequeue()) {
            store(vm, handle, result);
            vm.complete(handle);
        }
    }
}
