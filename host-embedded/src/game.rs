//! The state behind the whole standard library, saved games included.

use core::borrow::{Borrow, BorrowMut};

use aego_vm::bundle::Bundle;
use aego_vm::world::World;
use aego_vm::world::save::{SaveHost, Saves, Storage};
use aego_vm::{LiveState, StateVisitor};

use crate::{Console, Device};

/// A [`Device`]'s state, for a game that is saved to `storage`. Its hash is that of `aego run`.
pub struct Game<'m, S> {
    pub world: World<'m>,
    pub saves: Saves<'m>,
    pub storage: S,
}

impl<'m, S> Borrow<World<'m>> for Game<'m, S> {
    fn borrow(&self) -> &World<'m> {
        &self.world
    }
}

impl<'m, S> BorrowMut<World<'m>> for Game<'m, S> {
    fn borrow_mut(&mut self) -> &mut World<'m> {
        &mut self.world
    }
}

impl<'m, C: Console, S: Storage> SaveHost<'m> for Device<C, Game<'m, S>> {
    fn world_and_saves(&mut self) -> (&mut World<'m>, &mut Saves<'m>) {
        (&mut self.state.world, &mut self.state.saves)
    }

    fn storage(&mut self) -> &mut dyn Storage {
        &mut self.state.storage
    }
}

impl<S> LiveState for Game<'_, S> {
    fn visit(&mut self, state: &mut StateVisitor<'_>) {
        self.world.visit(state);
        self.saves.visit(state);
        state.part("");
    }

    fn layout(&self) -> u64 {
        self.world.layout() ^ self.saves.layout().rotate_left(16)
    }

    fn is_sound(&self, bundle: &Bundle<'_>) -> bool {
        self.world.is_sound(bundle) && self.saves.is_sound(bundle)
    }
}
