//! Components and data types: Rust structs that scripts reach through a key.

use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};

use super::{
    ArgList, AssetKind, AssetRef, Component, ComponentRef, HostSignal, Item, Keyed, NodeRef,
    Outcome, PartFn, Put, PutList, Registry, Scope, ScopeKind, TableRef, Value,
};
use crate::Runtime;
use crate::bundle::ImportKind;
use crate::fault::{Fail, Reason, Refusal};

/// The declarations of a struct `T`, which `find` finds in the host from a key `K` at every access.
/// It derefs to its [`Scope`], for methods that need more than the struct.
pub struct ComponentScope<'s, 'a, H, K, T, Find> {
    scope: Scope<'s, 'a, H>,
    find: Find,
    types: PhantomData<fn(K) -> T>,
}

const GONE: Refusal = &Reason::Dead("the reference is nil, or what it named is gone");

impl<'a, H> Registry<'a, H> {
    /// A component. `find` gives `None` if the node is nil or destroyed, or does not have one.
    #[inline(always)]
    pub fn component<T: Component>(
        &mut self,
        find: impl Copy + Fn(&mut H, NodeRef) -> Option<&mut T>,
    ) -> ComponentScope<'_, 'a, H, ComponentRef<T>, T, impl Copy + Fn(&mut H, u64) -> Option<&mut T>>
    {
        let mut scope = self.scope(ScopeKind::Component, T::NAME);
        scope.on_host::<(NodeRef,), _>(ImportKind::GetComponent, "", move |host, (node,)| {
            if node.is_nil() {
                return Err(&Reason::Dead("node reference is nil"));
            }
            Ok(ComponentRef::<T>::new(find(host, node).map_or(0, |_| node.0)))
        });
        scope.on_host::<(NodeRef,), _>(ImportKind::HasComponent, "", move |host, (node,)| {
            find(host, node).is_some()
        });
        // So that a doc which follows is the component's.
        scope.note(Item::Scope(ScopeKind::Component, T::NAME));
        ComponentScope {
            scope,
            find: finder(move |host, key| find(host, NodeRef(key))),
            types: PhantomData,
        }
    }

    /// A data type, which scripts read through an `AssetRef<T>`. `find` gives the current record of an
    /// asset, or of a table's row.
    #[inline(always)]
    pub fn data<T: AssetKind>(
        &mut self,
        find: impl Copy + Fn(&mut H, AssetRef<T>) -> Option<&mut T>,
    ) -> ComponentScope<'_, 'a, H, AssetRef<T>, T, impl Copy + Fn(&mut H, u64) -> Option<&mut T>>
    {
        let find = finder(move |host, key| find(host, AssetRef::new(key)));
        ComponentScope { scope: self.scope(ScopeKind::Data, T::NAME), find, types: PhantomData }
    }
}

/// Tells Rust that the closure's result borrows from the host.
#[inline(always)]
fn finder<H, T, F: Fn(&mut H, u64) -> Option<&mut T>>(find: F) -> F {
    find
}

impl<H, K: Keyed, T, Find: Copy + Fn(&mut H, u64) -> Option<&mut T>>
    ComponentScope<'_, '_, H, K, T, Find>
{
    /// A field that scripts can only read: `|health| health.current`.
    #[inline(always)]
    pub fn read_only<V: Put>(&mut self, name: &str, get: impl Copy + Fn(&T) -> V) -> &mut Self {
        let find = self.find;
        self.scope.on_host::<(K,), _>(ImportKind::Get, name, move |host, (key,)| {
            find(host, key.key()).map(|found| get(found)).ok_or(GONE)
        });
        self
    }

    /// A string that scripts can only read: `|label| &label.text`.
    #[inline(always)]
    pub fn text(&mut self, name: &str, get: impl Copy + Fn(&T) -> &str) -> &mut Self {
        let find = self.find;
        let read = move |host: &mut H, vm: &mut Runtime<H>, key: K| {
            vm.new_text(get(find(host, key.key()).ok_or(GONE)?))
        };
        self.scope.vm_func_as::<(K,), _, _>(ImportKind::Get, name, read);
        self
    }

    /// A list of which scripts read a copy: `|path| &path.points`.
    #[inline(always)]
    pub fn list<V: Value>(&mut self, name: &str, get: impl Copy + Fn(&T) -> &[V]) -> &mut Self {
        let find = self.find;
        let read = move |host: &mut H, vm: &mut Runtime<H>, key: K| {
            vm.new_slice(get(find(host, key.key()).ok_or(GONE)?))
        };
        self.scope.vm_func_as::<(K,), _, _>(ImportKind::Get, name, read);
        self
    }

    #[inline(always)]
    pub fn doc(&mut self, text: &str) -> &mut Self {
        self.scope.doc(text);
        self
    }

    #[inline(always)]
    pub fn params(&mut self, names: &[&str]) -> &mut Self {
        self.scope.params(names);
        self
    }
}

impl<H, T: Component, Find: Copy + Fn(&mut H, u64) -> Option<&mut T>>
    ComponentScope<'_, '_, H, ComponentRef<T>, T, Find>
{
    /// A field that scripts read and write: `|sprite| &mut sprite.tint`.
    #[inline(always)]
    pub fn field<V: Value>(
        &mut self,
        name: &str,
        field: impl Copy + Fn(&mut T) -> &mut V,
    ) -> &mut Self {
        let find = self.find;
        self.scope
            .on_host::<(ComponentRef<T>, V), _>(ImportKind::Set, name, move |host, (key, value)| {
                find(host, key.0).map(|found| *field(found) = value).ok_or(GONE)
            })
            .on_host::<(ComponentRef<T>,), _>(ImportKind::Get, name, move |host, (key,)| {
                find(host, key.0).map(|found| *field(found)).ok_or(GONE)
            });
        self
    }

    /// Lets scripts write a field that [`read_only`](Self::read_only) or [`text`](Self::text) declared,
    /// through code that can convert or refuse: `|label: &mut Label, text: &str| …`.
    #[inline(always)]
    pub fn setter<A: ArgList, R: Outcome<Value = ()>, F: PartFn<ComponentRef<T>, T, A, R>>(
        &mut self,
        name: &str,
        set: F,
    ) -> &mut Self {
        self.on_part(ImportKind::Set, name, set)
    }

    /// A method that needs only the component: `|health: &mut Health, amount: i64| …`.
    #[inline(always)]
    pub fn method<A: ArgList, R: Outcome, F: PartFn<ComponentRef<T>, T, A, R>>(
        &mut self,
        name: &str,
        method: F,
    ) -> &mut Self {
        self.on_part(ImportKind::Method, name, method)
    }

    #[inline(always)]
    fn on_part<A: ArgList, R: Outcome, F: PartFn<ComponentRef<T>, T, A, R>>(
        &mut self,
        kind: ImportKind,
        name: &str,
        method: F,
    ) -> &mut Self {
        let find = self.find;
        self.scope.on_host::<A, _>(kind, name, move |host, args| {
            method.call(find(host, F::key(&args).0).ok_or(GONE)?, args).into_result()
        });
        self
    }

    /// Call [`Runtime::end_signals`](crate::Runtime::end_signals) when the component or its node goes.
    #[inline(always)]
    pub fn signal<A: PutList>(&mut self, signal: &HostSignal<ComponentRef<T>, A>) -> &mut Self {
        let find = self.find;
        self.scope
            .signal(signal, move |host, key| Ok(find(host, key.0).map(|_| true).ok_or(GONE)?));
        self
    }

    /// Marks it as the engine's, so that a project's component of the same short name hides it.
    #[inline(always)]
    pub fn engine(&mut self) -> &mut Self {
        self.scope.note(Item::Engine);
        self
    }
}

impl<H, T: AssetKind, Find> ComponentScope<'_, '_, H, AssetRef<T>, T, Find> {
    /// Lets scripts use a `TableRef<T>`. `row` gives a key that the type's `find` knows, or `None` if
    /// there is no such row; `len` gives `None` if there is no such table.
    #[inline(always)]
    pub fn table(
        &mut self,
        row: impl Copy + Fn(&mut H, TableRef<T>, &str) -> Option<AssetRef<T>>,
        len: impl Copy + Fn(&mut H, TableRef<T>) -> Option<u32>,
    ) -> &mut Self {
        self.scope
            .on_host::<(TableRef<T>, &str), _>(
                ImportKind::Method,
                "Row",
                move |host, (table, id)| {
                    len(host, table).ok_or(GONE)?;
                    row(host, table, id)
                        .ok_or_else(|| Fail::dead("the table has no row \"").text(id).text("\""))
                },
            )
            .on_host::<(TableRef<T>, &str), _>(
                ImportKind::Method,
                "Has",
                move |host, (table, id)| {
                    len(host, table).map(|_| row(host, table, id).is_some()).ok_or(GONE)
                },
            )
            .on_host::<(TableRef<T>,), _>(ImportKind::Method, "Len", move |host, (table,)| {
                len(host, table).ok_or(GONE)
            });
        self
    }
}

impl<'s, 'a, H, K, T, Find> Deref for ComponentScope<'s, 'a, H, K, T, Find> {
    type Target = Scope<'s, 'a, H>;

    fn deref(&self) -> &Self::Target {
        &self.scope
    }
}

impl<H, K, T, Find> DerefMut for ComponentScope<'_, '_, H, K, T, Find> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.scope
    }
}
