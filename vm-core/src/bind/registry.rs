//! Where a host declares its bindings.

use core::marker::PhantomData;

use super::thunk::{Callable, dynamic_thunk, query_thunk};
use super::{
    AnyOutcome, ArgList, AssetKind, DynamicCall, HostFn, Item, Keyed, Literal, Outcome, PureFn,
    PutList, ScopeKind, ScriptEnum, Shape, Ty, Value, VmFn, enum_signature,
};
use crate::Runtime;
use crate::bundle::{Effect, ImportKind};
use crate::fault::Fail;
use crate::machine::{Linker, Offer};
use crate::types::{TypeKind, name_id};

/// A host's declarations. They must be the same each time that they are run.
pub type Bindings<'a, H> = &'a dyn Fn(&mut Registry<'_, H>);

/// A method that the host calls by name on the scripts that declare it, with the arguments `A`.
pub struct Event<A> {
    pub name: &'static str,
    /// Covariant, so that an event declared with `&str` takes a string of any lifetime.
    args: PhantomData<fn() -> A>,
}

impl<A: PutList> Event<A> {
    pub const fn new(name: &'static str) -> Self {
        Self { name, args: PhantomData }
    }
}

/// A signal of the component or handle that `K` names, with the arguments `A`.
pub struct HostSignal<K, A> {
    pub name: &'static str,
    pub(crate) id: u32,
    types: PhantomData<fn(K, A)>,
}

impl<K: Keyed, A: PutList> HostSignal<K, A> {
    pub const fn new(name: &'static str) -> Self {
        let mut params = A::TYPES;
        while let [param, rest @ ..] = params {
            assert!(
                !param.slice && !matches!(param.kind, TypeKind::String),
                "a host signal cannot carry strings or slices"
            );
            params = rest;
        }
        Self { name, id: name_id(name), types: PhantomData }
    }
}

/// Takes a host's declarations; see the [module](super).
pub struct Registry<'a, H> {
    pub(crate) linker: Option<Linker<'a>>,
    #[cfg(feature = "describe")]
    listener: Option<&'a mut dyn FnMut(Item<'_>)>,
    host: PhantomData<fn(&mut H) -> &mut H>,
}

impl<'a, H> Registry<'a, H> {
    pub(crate) fn linking(linker: Linker<'a>) -> Self {
        Self {
            linker: Some(linker),
            #[cfg(feature = "describe")]
            listener: None,
            host: PhantomData,
        }
    }

    /// A registry that hands every declaration to `listener`.
    #[cfg(feature = "describe")]
    pub fn describing(listener: &'a mut dyn FnMut(Item<'_>)) -> Self {
        Self { linker: None, listener: Some(listener), host: PhantomData }
    }

    /// Describes something. Without the feature `describe` this is nothing, and takes no flash.
    #[inline(always)]
    pub fn note(&mut self, _item: Item<'_>) -> &mut Self {
        #[cfg(feature = "describe")]
        if let Some(listener) = &mut self.listener {
            listener(_item);
        }
        self
    }

    #[inline(always)]
    pub fn scope<'s>(&'s mut self, kind: ScopeKind, name: &'s str) -> Scope<'s, 'a, H> {
        self.note(Item::Scope(kind, name));
        let callables =
            if kind == ScopeKind::Module { ImportKind::Function } else { ImportKind::Method };
        Scope { registry: self, owner: name, callables }
    }

    /// A module that scripts import by `path`, such as `game/combat`.
    #[inline(always)]
    pub fn module<'s>(&'s mut self, path: &'s str) -> Scope<'s, 'a, H> {
        self.scope(ScopeKind::Module, path)
    }

    /// The methods of `NodeRef`. Each takes the node first.
    #[inline(always)]
    pub fn nodes(&mut self) -> Scope<'_, 'a, H> {
        self.scope(ScopeKind::Node, "NodeRef")
    }

    /// The methods of every `AssetRef`. Each takes an `AssetRef<()>` first.
    #[inline(always)]
    pub fn assets(&mut self) -> Scope<'_, 'a, H> {
        self.scope(ScopeKind::Asset, "AssetRef")
    }

    /// A handle type. Each method takes the handle first, and must accept nil.
    #[inline(always)]
    pub fn handle<K: Keyed>(&mut self) -> Scope<'_, 'a, H> {
        self.scope(ScopeKind::Handle, K::TYPE.name)
    }

    /// Lets scripts write `AssetRef<T>` for a kind of asset that they cannot look inside.
    #[inline(always)]
    pub fn asset_kind<T: AssetKind>(&mut self) -> &mut Self {
        self.note(Item::AssetKind(T::NAME))
    }

    /// Reserves a method's name, so that the compiler checks its signature. [`Runtime::send`] calls it.
    #[inline(always)]
    pub fn event<A: PutList>(&mut self, event: &Event<A>) -> &mut Self {
        self.note(Item::Event { name: event.name, params: A::TYPES })
    }

    /// Documents the event or asset kind before.
    #[inline(always)]
    pub fn doc(&mut self, text: &str) -> &mut Self {
        self.note(Item::Doc(text))
    }
}

/// The declarations of one module or type.
pub struct Scope<'s, 'a, H> {
    registry: &'s mut Registry<'a, H>,
    owner: &'s str,
    pub(super) callables: ImportKind,
}

pub(super) const fn after_last_dot(name: &str) -> &str {
    let mut start = name.len();
    while start > 0 && name.as_bytes()[start - 1] != b'.' {
        start -= 1;
    }
    name.split_at(start).1
}

impl<H> Scope<'_, '_, H> {
    #[inline(always)]
    pub fn note(&mut self, item: Item<'_>) -> &mut Self {
        self.registry.note(item);
        self
    }

    #[inline(never)]
    fn link(&mut self, kind: ImportKind, name: &str, offer: &Offer, data: u32) -> &mut Self {
        if let Some(linker) = &mut self.registry.linker {
            linker.offer(kind, self.owner, name, offer, data);
        }
        self
    }

    #[inline(always)]
    pub(super) fn link_table(&mut self, find: &dyn Fn(u32) -> Option<Offer>) {
        if let Some(linker) = &mut self.registry.linker {
            linker.offer_table((self.owner, self.callables), find);
        }
    }

    #[inline(always)]
    fn declare(&mut self, kind: ImportKind, name: &str, callable: Callable<H>) -> &mut Self {
        self.note(callable.item(kind, name)).link(kind, name, &callable.offer, 0)
    }

    /// Declares something of any `kind` that uses the host and the tuple of arguments `A`.
    #[inline(always)]
    pub(super) fn on_host<A: ArgList, R: AnyOutcome>(
        &mut self,
        kind: ImportKind,
        name: &str,
        run: impl Copy + for<'x> Fn(&mut H, A::Of<'x>) -> R,
    ) -> &mut Self {
        self.declare(kind, name, Callable::on_host::<A, R>(run))
    }

    /// A function whose result depends only on its arguments: `|x: f32| x * x`. The compiler may move
    /// or drop calls of it.
    #[inline(always)]
    pub fn pure<A: ArgList, R: Value, F: PureFn<A, R>>(
        &mut self,
        name: &str,
        function: F,
    ) -> &mut Self {
        self.declare(self.callables, name, Callable::pure(function))
    }

    /// A function that uses the host: `|game: &mut Game, name: &str| game.score(name)`. It may return
    /// a `Result<_, Fail>`.
    #[inline(always)]
    pub fn func<A: ArgList, R: Outcome, F: HostFn<H, A, R>>(
        &mut self,
        name: &str,
        function: F,
    ) -> &mut Self {
        self.func_as(self.callables, name, function)
    }

    /// [`func`](Self::func) for any kind of import, such as a field's getter or setter.
    #[inline(always)]
    pub fn func_as<A: ArgList, R: Outcome, F: HostFn<H, A, R>>(
        &mut self,
        kind: ImportKind,
        name: &str,
        function: F,
    ) -> &mut Self {
        self.declare(kind, name, Callable::func(function))
    }

    /// A function that uses the VM too, to emit, call scripts, stop them or work on slices:
    /// `|game: &mut Game, vm: &mut Runtime<Game>, node: NodeRef| vm.remove_node(node)`.
    #[inline(always)]
    pub fn vm_func<A: ArgList, R: Outcome, F: VmFn<H, A, R>>(
        &mut self,
        name: &str,
        function: F,
    ) -> &mut Self {
        self.vm_func_as(self.callables, name, function)
    }

    /// [`vm_func`](Self::vm_func) for any kind of import, such as the getter of a list field.
    #[inline(always)]
    pub fn vm_func_as<A: ArgList, R: Outcome, F: VmFn<H, A, R>>(
        &mut self,
        kind: ImportKind,
        name: &str,
        function: F,
    ) -> &mut Self {
        self.declare(kind, name, Callable::vm_func(function))
    }

    /// A function whose types are known only at run time. One `function` serves many, told apart by
    /// `data`.
    pub fn dynamic(
        &mut self,
        (kind, name): (ImportKind, &str),
        (params, result): (&[Ty<'_>], Ty<'_>),
        data: u32,
        function: impl Copy + Fn(&mut H, &mut Runtime<H>, &mut DynamicCall) -> Result<(), Fail>,
    ) -> &mut Self {
        let shape = Shape::new(params, result, Effect::Vm);
        self.note(Item::Callable { kind, name, params, result, effect: Effect::Vm });
        self.link(kind, name, &Offer { thunk: dynamic_thunk(function), shape }, data)
    }

    /// [`dynamic`](Self::dynamic) for the imports that must leave the VM alone: `GetComponent`,
    /// `HasComponent` and `Signal`. `ask` takes `data` and the key, and gives a key, or 0 or 1.
    pub fn dynamic_query(
        &mut self,
        (kind, name): (ImportKind, &str),
        (params, result): (&[Ty<'_>], Ty<'_>),
        data: u32,
        ask: impl Copy + Fn(&mut H, u32, u64) -> Result<u64, Fail>,
    ) -> &mut Self {
        let (effect, answer) = (Effect::Host, if kind == ImportKind::GetComponent { 8 } else { 4 });
        let shape = Shape { args: 8, result: answer, ..Shape::new(params, result, effect) };
        self.note(Item::Callable { kind, name, params, result, effect });
        self.link(kind, name, &Offer { thunk: query_thunk(ask), shape }, data)
    }

    /// A signal of this component or handle. `accepts` runs when a script connects: false gives it a
    /// nil `Connection`, as for a handle that has finished.
    #[inline(always)]
    pub fn signal<K: Keyed, A: PutList>(
        &mut self,
        signal: &HostSignal<K, A>,
        accepts: impl Copy + Fn(&mut H, K) -> Result<bool, Fail>,
    ) -> &mut Self {
        self.declare(ImportKind::Signal, signal.name, Callable::signal::<K, A, _>(accepts))
    }

    /// Declares `Done() bool` and lets coroutines `yield` this handle. Call [`Runtime::complete`] when
    /// one ends, fires or is cancelled.
    #[inline(always)]
    pub fn awaitable<K: Keyed>(&mut self, done: impl Copy + Fn(&mut H, K) -> bool) -> &mut Self {
        self.note(Item::Awaitable).declare(ImportKind::Method, "Done", Callable::on_key(done))
    }

    #[inline(never)]
    fn agree(&mut self, kind: ImportKind, name: &str, signature: u32) -> &mut Self {
        self.link(kind, name, &Offer::agreeing(signature), 0)
    }

    /// A constant of this module: a bool, a number or an enum's member.
    #[inline(always)]
    pub fn constant<T: Value>(&mut self, name: &str, value: T) -> &mut Self {
        self.literal(name, T::TYPE, Literal::of(value))
    }

    /// A constant of any type, strings included.
    #[inline(never)]
    pub fn literal(&mut self, name: &str, ty: Ty<'_>, value: Literal<'_>) -> &mut Self {
        self.note(Item::Constant { name, ty, value }).agree(
            ImportKind::Constant,
            name,
            value.signature(ty),
        )
    }

    /// An enum of this module, whose full name is the module's path, a dot, and its own.
    #[inline(always)]
    pub fn enumeration<E: ScriptEnum>(&mut self) -> &mut Self {
        let name = const { after_last_dot(<E as Keyed>::TYPE.name) };
        self.note(Item::Enum { name, members: E::MEMBERS });
        self.agree(ImportKind::Enum, name, const { enum_signature(E::MEMBERS) })
    }

    /// An enum whose members are known only at run time.
    pub fn dynamic_enum(&mut self, name: &str, members: &[(&str, i64)]) -> &mut Self {
        self.note(Item::Enum { name, members }).agree(
            ImportKind::Enum,
            name,
            enum_signature(members),
        )
    }

    /// Documents the declaration before, or the scope if there is none.
    #[inline(always)]
    pub fn doc(&mut self, text: &str) -> &mut Self {
        self.note(Item::Doc(text))
    }

    /// Names the parameters of the declaration before, without its receiver.
    #[inline(always)]
    pub fn params(&mut self, names: &[&str]) -> &mut Self {
        self.note(Item::Params(names))
    }

    /// Says that the function before means what the compiler's intrinsic of that name does.
    #[inline(always)]
    pub fn intrinsic(&mut self, name: &str) -> &mut Self {
        self.note(Item::Intrinsic(name))
    }
}
