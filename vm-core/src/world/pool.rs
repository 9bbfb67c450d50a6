//! A table whose slots are freed and used again.

use bytemuck::{Pod, Zeroable};

use crate::Refusal;
use crate::memory::{Block, NONE, Table, some};

/// Stands in `Pool::next` for a slot that is in use.
pub(crate) const USED: u32 = NONE - 1;

/// Freed slots are used again last in, first out.
pub(crate) struct Pool<'m, T> {
    pub items: Table<'m, T>,
    /// For each slot, the next free one, or [`USED`].
    pub next: Table<'m, u32>,
    pub free: u32,
}

impl<'m, T: Pod + Zeroable> Pool<'m, T> {
    pub fn new(block: &mut Block<'m>, capacity: u32) -> Self {
        Self { items: block.table(capacity), next: block.table(capacity), free: NONE }
    }

    pub fn is_full(&self) -> bool {
        self.free == NONE && self.items.is_full()
    }

    /// A slot that holds what it last did, or zeros. `full` names the capacity to raise.
    pub fn take(&mut self, full: Refusal) -> Result<u32, Refusal> {
        let slot = take_slot(&mut self.next, &mut self.free).ok_or(full)?;
        if slot == self.items.count() {
            self.items.push(T::zeroed());
        }
        Ok(slot)
    }

    pub fn give_back(&mut self, slot: u32) {
        *self.next.at_mut(slot) = core::mem::replace(&mut self.free, slot);
    }

    #[inline]
    pub fn is_used(&self, slot: u32) -> bool {
        self.next.get(slot as usize) == Some(&USED)
    }
}

/// Apart from `Pool`, so that every kind shares it.
#[cfg_attr(target_os = "none", inline(never))]
fn take_slot(next: &mut Table<'_, u32>, free: &mut u32) -> Option<u32> {
    let Some(slot) = some(*free) else { return next.push(USED) };
    *free = core::mem::replace(next.at_mut(slot), USED);
    Some(slot)
}

impl<'m, T> core::ops::Deref for Pool<'m, T> {
    type Target = Table<'m, T>;

    fn deref(&self) -> &Self::Target {
        &self.items
    }
}

impl<T> core::ops::DerefMut for Pool<'_, T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.items
    }
}
