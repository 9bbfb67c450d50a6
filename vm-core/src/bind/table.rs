//! Bindings as constant tables, which take much less flash than declaring them one by one.

use core::marker::PhantomData;

use super::thunk::Callable;
use super::{
    AnyOutcome, ArgList, HostFn, HostSignal, Item, Keyed, Literal, PureFn, PutList, Scope,
    ScriptEnum, Ty, Value, VmFn, enum_signature,
};
use crate::bundle::ImportKind;
use crate::machine::{Offer, import_id};
use crate::types::name_id;

/// Declares a table of [`Binding`]s or [`Constant`]s in a scope. Two of one name do not compile.
///
/// ```
/// use aego_vm::bind::{Binding, Registry};
///
/// fn bind(registry: &mut Registry<'_, u32>) {
///     let mut module = registry.module("game/score");
///     aego_vm::declare!(module, [
///         Binding::func("Add", |score: &mut u32, points: u32| *score += points).params(&["points"]),
///         Binding::func("Total", |score: &mut u32| *score).doc("The points so far."),
///     ]);
/// }
/// ```
#[macro_export]
macro_rules! declare {
    ($scope:expr, $rows:expr $(,)?) => {
        $crate::bind::Row::declare_all(
            &mut $scope,
            const {
                let rows = &const { $rows };
                let mut pair = 0;
                while pair < rows.len() * rows.len() {
                    let (a, b) = (pair / rows.len(), pair % rows.len());
                    assert!(a == b || rows[a].id != rows[b].id, "two names of a table hash alike");
                    pair += 1;
                }
                rows
            },
        )
    };
}

/// What [`declare!`](crate::declare) takes.
pub trait Row<H>: Sized {
    #[doc(hidden)]
    fn declare_all(scope: &mut Scope<'_, '_, H>, rows: &[Self]);
}

/// What only tools need to know of a row.
#[derive(Clone, Copy)]
struct Notes {
    #[cfg(feature = "describe")]
    items: [Option<Item<'static>>; 5],
}

impl Notes {
    const NONE: Self = Self {
        #[cfg(feature = "describe")]
        items: [None; _],
    };

    #[allow(unused_mut)]
    const fn and(mut self, _item: Item<'static>) -> Self {
        #[cfg(feature = "describe")]
        {
            let mut free = 0;
            while self.items[free].is_some() {
                free += 1;
            }
            self.items[free] = Some(_item);
        }
        self
    }

    /// A function in a type's scope is a method.
    #[inline(always)]
    fn tell<H>(&self, _scope: &mut Scope<'_, '_, H>) {
        #[cfg(feature = "describe")]
        for mut item in self.items.into_iter().flatten() {
            if let Item::Callable { kind: kind @ ImportKind::Function, .. } = &mut item {
                *kind = _scope.callables;
            }
            _scope.note(item);
        }
    }
}

/// A function, method, field or signal. Each constructor is like the [`Scope`] method of its name.
pub struct Binding<H> {
    #[doc(hidden)]
    pub id: u32,
    offer: Offer,
    notes: Notes,
    host: PhantomData<fn(&mut H) -> &mut H>,
}

impl<H> Binding<H> {
    const fn new(kind: ImportKind, name: &'static str, callable: Callable<H>) -> Self {
        let (id, notes) = (import_id(kind as u32, name_id(name)), Notes::NONE);
        let notes = notes.and(callable.item(kind, name));
        Self { id, offer: callable.offer, notes, host: PhantomData }
    }

    pub const fn pure<A: ArgList, R: Value>(name: &'static str, f: impl PureFn<A, R>) -> Self {
        Self::new(ImportKind::Function, name, Callable::pure(f))
    }

    pub const fn func<A: ArgList, R: AnyOutcome>(
        name: &'static str,
        f: impl HostFn<H, A, R>,
    ) -> Self {
        Self::func_as(ImportKind::Function, name, f)
    }

    pub const fn func_as<A: ArgList, R: AnyOutcome>(
        kind: ImportKind,
        name: &'static str,
        f: impl HostFn<H, A, R>,
    ) -> Self {
        Self::new(kind, name, Callable::func(f))
    }

    pub const fn vm_func<A: ArgList, R: AnyOutcome>(
        name: &'static str,
        f: impl VmFn<H, A, R>,
    ) -> Self {
        Self::new(ImportKind::Function, name, Callable::vm_func(f))
    }

    pub const fn signal<K: Keyed, A: PutList, R: AnyOutcome<Value = bool>>(
        signal: &HostSignal<K, A>,
        accepts: impl Copy + Fn(&mut H, K) -> R,
    ) -> Self {
        Self::new(ImportKind::Signal, signal.name, Callable::signal::<K, A, R>(accepts))
    }

    pub const fn awaitable<K: Keyed>(done: impl Copy + Fn(&mut H, K) -> bool) -> Self {
        Self::new(ImportKind::Function, "Done", Callable::on_key(done)).note(Item::Awaitable)
    }

    const fn note(self, item: Item<'static>) -> Self {
        Self { notes: self.notes.and(item), ..self }
    }

    #[must_use]
    pub const fn doc(self, text: &'static str) -> Self {
        self.note(Item::Doc(text))
    }

    #[must_use]
    pub const fn params(self, names: &'static [&'static str]) -> Self {
        self.note(Item::Params(names))
    }

    #[must_use]
    pub const fn intrinsic(self, name: &'static str) -> Self {
        self.note(Item::Intrinsic(name))
    }
}

impl<H> Row<H> for Binding<H> {
    #[inline(never)]
    fn declare_all(scope: &mut Scope<'_, '_, H>, rows: &[Self]) {
        rows.iter().for_each(|row| row.notes.tell(scope));
        scope.link_table(&|id| rows.iter().find(|row| row.id == id).map(|row| row.offer));
    }
}

/// A constant or an enum of a module.
#[derive(Clone, Copy)]
pub struct Constant {
    #[doc(hidden)]
    pub id: u32,
    signature: u32,
    notes: Notes,
}

impl Constant {
    pub const fn new(name: &'static str, ty: Ty<'static>, value: Literal<'static>) -> Self {
        Self {
            id: import_id(ImportKind::Constant as u32, name_id(name)),
            signature: value.signature(ty),
            notes: Notes::NONE.and(Item::Constant { name, ty, value }),
        }
    }

    /// A constant of the enum `E`.
    pub const fn member<E: ScriptEnum>(name: &'static str, number: i64) -> Self {
        Self::new(name, <E as Keyed>::TYPE, Literal::Int(number))
    }

    pub const fn enumeration<E: ScriptEnum>() -> Self {
        let name = super::registry::after_last_dot(<E as Keyed>::TYPE.name);
        Self {
            id: import_id(ImportKind::Enum as u32, name_id(name)),
            signature: enum_signature(E::MEMBERS),
            notes: Notes::NONE.and(Item::Enum { name, members: E::MEMBERS }),
        }
    }

    #[must_use]
    pub const fn doc(self, text: &'static str) -> Self {
        Self { notes: self.notes.and(Item::Doc(text)), ..self }
    }
}

impl<H> Row<H> for Constant {
    #[inline(never)]
    fn declare_all(scope: &mut Scope<'_, '_, H>, rows: &[Self]) {
        rows.iter().for_each(|row| row.notes.tell(scope));
        scope.link_table(&|id| {
            rows.iter().find(|row| row.id == id).map(|row| Offer::agreeing(row.signature))
        });
    }
}
