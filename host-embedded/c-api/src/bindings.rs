//! Turns C's table of bindings into declarations on a [`Registry`].

use core::ffi::{c_char, c_void};

use aego_vm::bind::{DynamicCall, Item, Literal, Scope, ScopeKind, Ty};
use aego_vm::bundle::ImportKind;
use aego_vm::types::{TypeKind, name_id};
use aego_vm::{Fail, Registry, Runtime, world};

use crate::declaration::{Signature, list, malformed, split, type_named};
use crate::engine::{AegoCall, Engine};
use crate::error::{AegoError, AegoStatus, Outcome};
use crate::pointers::{given, text};
use crate::value::AegoKinds;

/// The most members of an enum. They are gathered on the native stack.
pub const AEGO_MAX_MEMBERS: usize = 128;

/// One line of a table of bindings. docs/c-api.md lists the declarations.
#[repr(C)]
pub struct AegoBinding {
    /// Such as `module game/door` or `func Open(speed float) bool`.
    pub declaration: *const c_char,
    /// Any status but `AEGO_OK` is a fault in the script that called it; see `aego_fail`.
    pub callback: Option<unsafe extern "C" fn(call: *mut AegoCall) -> AegoStatus>,
    /// Given to the callback. For a `const`, its `bool`, `int64_t`, `float` or text.
    pub data: *const c_void,
    /// For editors and manuals, or null.
    pub doc: *const c_char,
}

/// What a call needs to know of a line, so that it parses nothing.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Parsed {
    /// The `name_id`s of its scope and of itself.
    pub owner: u32,
    pub name: u32,
    /// For a handler.
    pub signature: u32,
    pub kinds: AegoKinds,
    /// A `Role`, or 0.
    pub role: u16,
}

/// The lines that C refers to by name.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    Type = 1,
    Signal,
    Handler,
}

/// A scope, and the receiver of what is declared in it.
#[derive(Clone, Copy)]
struct Owner<'a> {
    kind: ScopeKind,
    name: &'a str,
    receiver: Option<Ty<'a>>,
}

struct Line<'a, 'r> {
    registry: &'a mut Registry<'r, Engine>,
    table: &'a [AegoBinding],
    index: usize,
    parsed: Parsed,
}

/// Declares the modules that need no scene, then `table`, and tells `keep` about each of its lines.
pub(crate) fn declare(
    registry: &mut Registry<'_, Engine>,
    table: &[AegoBinding],
    keep: &mut dyn FnMut(Parsed),
) -> Outcome {
    world::log::bind(registry);
    world::rand::bind(registry);
    #[cfg(feature = "math")]
    world::math::bind(registry);
    registry.event(&world::save::ON_SAVE).doc("The game is being saved.");
    registry.event(&world::save::ON_LOAD).doc("A save has been loaded, and Ready has run.");
    let mut owner = None;
    for (index, binding) in table.iter().enumerate() {
        let mut line = Line { registry, table, index, parsed: bytemuck::Zeroable::zeroed() };
        line.declare(binding.words()?, &mut owner)?;
        keep(line.parsed);
    }
    Ok(())
}

fn call(engine: &mut Engine, vm: &mut Runtime<Engine>, call: &mut DynamicCall) -> Result<(), Fail> {
    engine.run(vm, call.data as usize, call.args, &mut call.result)
}

/// `node.Get<T>()`: the node's own key, if the component's callback says that it has one.
fn get_component(engine: &mut Engine, index: u32, node: u64) -> Result<u64, Fail> {
    if node == 0 {
        return Err(Fail::dead("node reference is nil"));
    }
    ask(engine, index, node).map(|has| has * node)
}

fn ask(engine: &mut Engine, index: u32, key: u64) -> Result<u64, Fail> {
    engine.ask(index as usize, key).map(u64::from).map_err(AegoError::to_fail)
}

impl<'a, 'r> Line<'a, 'r> {
    fn binding(&self) -> &'a AegoBinding {
        &self.table[self.index]
    }

    fn declare<'t>(
        &mut self,
        (word, rest): (&str, &'t str),
        owner: &mut Option<Owner<'t>>,
    ) -> Outcome {
        let scope = |kind, name, receiver| Owner { kind, name, receiver };
        let keyed = |kind, ty| scope(kind, rest, Some(Ty::named(ty, rest)));
        let opened = match word {
            "module" => Some(scope(ScopeKind::Module, rest, None)),
            "nodes" => Some(scope(ScopeKind::Node, "NodeRef", Some(Ty::of(TypeKind::Node)))),
            "handle" => Some(keyed(ScopeKind::Handle, TypeKind::Handle)),
            "component" => Some(keyed(ScopeKind::Component, TypeKind::Component)),
            "data" => Some(keyed(ScopeKind::Data, TypeKind::Asset)),
            _ => None,
        };
        *owner = opened.or(*owner);
        self.parsed.owner = name_id(owner.map_or("", |owner| owner.name));
        match (word, *owner) {
            (_, Some(owner)) if opened.is_some() => self.open(owner)?,
            ("asset", _) => _ = self.registry.note(Item::AssetKind(rest)),
            ("event", _) => {
                let Signature { name, params, names, .. } =
                    Signature::parse(None, rest, self.table)?.without_slices()?;
                self.registry
                    .note(Item::Event { name, params: &params })
                    .note(Item::Params(&names));
            }
            ("handler", _) => {
                self.require_callback()?;
                return self.remember(Role::Handler, &Signature::parse(None, rest, self.table)?);
            }
            (_, Some(owner)) => self.member(owner, word, rest)?,
            (_, None) => return Err(malformed("a module or a type must come before", word)),
        }
        if !self.binding().doc.is_null() {
            // SAFETY: see the crate's note.
            self.registry.doc(unsafe { text(self.binding().doc) }?);
        }
        Ok(())
    }

    fn require_callback(&self) -> Outcome {
        match self.binding().callback {
            Some(_) => Ok(()),
            None => Err(malformed("there is no callback for", self.binding().words()?.1)),
        }
    }

    fn remember(&mut self, role: Role, signature: &Signature<'_>) -> Outcome {
        if signature.result != Ty::VOID {
            return Err(malformed("a signal or handler has no result:", signature.name));
        }
        let Parsed { owner, .. } = self.parsed;
        self.parsed = Parsed {
            owner,
            name: name_id(signature.name),
            signature: signature.shape().signature,
            kinds: signature.kinds(),
            role: role as u16,
        };
        Ok(())
    }

    fn open(&mut self, owner: Owner<'_>) -> Outcome {
        self.parsed.role = Role::Type as u16;
        if let (ScopeKind::Component, Some(component)) = (owner.kind, owner.receiver) {
            self.require_callback()?;
            let (node, index) = (&[Ty::of(TypeKind::Node)][..], self.index as u32);
            self.scope(owner)
                .dynamic_query(
                    (ImportKind::HasComponent, ""),
                    (node, Ty::of(TypeKind::Bool)),
                    index,
                    ask,
                )
                .dynamic_query(
                    (ImportKind::GetComponent, ""),
                    (node, component),
                    index,
                    get_component,
                );
        }
        self.scope(owner);
        Ok(())
    }

    fn scope<'s>(&'s mut self, owner: Owner<'s>) -> Scope<'s, 'r, Engine> {
        self.registry.scope(owner.kind, owner.name)
    }

    fn callable(&mut self, owner: Owner<'_>, kind: ImportKind, it: &Signature<'_>) -> Outcome {
        self.require_callback()?;
        self.parsed.kinds = it.kinds();
        let index = self.index as u32;
        let mut scope = self.scope(owner);
        scope.dynamic((kind, it.name), (&it.params, it.result), index, call);
        if matches!(kind, ImportKind::Function | ImportKind::Method) {
            scope.params(&it.names);
        }
        Ok(())
    }

    fn member(&mut self, owner: Owner<'_>, word: &str, rest: &str) -> Outcome {
        use ScopeKind::{Component, Data, Handle, Module};
        let (table, receiver, (name, ty)) = (self.table, owner.receiver, split(rest, b' '));
        match (word, owner.kind) {
            ("func", _) => {
                let kind = receiver.map_or(ImportKind::Function, |_| ImportKind::Method);
                self.callable(owner, kind, &Signature::parse(receiver, rest, table)?)
            }
            ("get", Component | Data) => {
                let getter = Signature::getter(receiver, name, type_named(ty, table)?);
                self.callable(owner, ImportKind::Get, &getter)
            }
            ("set", Component) => {
                let mut setter = Signature::getter(receiver, name, Ty::VOID);
                setter.add(name, type_named(ty, table)?)?;
                self.callable(owner, ImportKind::Set, &setter)
            }
            ("await", Handle) => {
                self.scope(owner).note(Item::Awaitable);
                let done = Signature::getter(receiver, "Done", Ty::of(TypeKind::Bool));
                self.callable(owner, ImportKind::Method, &done)
            }
            ("signal", Component | Handle) => self.signal(owner, rest),
            ("const", Module) => self.constant(owner, name, type_named(ty, table)?),
            ("enum", Module) => self.enumeration(owner, name, ty),
            _ => Err(malformed("this is no declaration here:", word)),
        }
    }

    fn signal(&mut self, owner: Owner<'_>, text: &str) -> Outcome {
        let it = Signature::parse(None, text, self.table)?.without_slices()?;
        if it.params.iter().any(|ty| ty.kind == TypeKind::String) {
            return Err(malformed("a host's signal cannot carry a string:", it.name));
        }
        self.remember(Role::Signal, &it)?;
        let (index, types) = (self.index as u32, (&*it.params, Ty::VOID));
        self.scope(owner)
            .dynamic_query((ImportKind::Signal, it.name), types, index, ask)
            .params(&it.names);
        Ok(())
    }

    fn constant(&mut self, owner: Owner<'_>, name: &str, ty: Ty<'_>) -> Outcome {
        let data = self.binding().data;
        // SAFETY: see the crate's note.
        let value = unsafe {
            match if ty.slice { TypeKind::Slice } else { ty.kind } {
                TypeKind::Bool => Literal::Bool(*given(data.cast::<u8>())? != 0),
                TypeKind::Int | TypeKind::Enum => Literal::Int(*given(data.cast())?),
                TypeKind::Float => Literal::Float(*given(data.cast())?),
                TypeKind::String => Literal::String(text(data.cast())?),
                _ => return Err(malformed("a constant is a bool, number, enum or string:", name)),
            }
        };
        self.scope(owner).literal(name, ty, value);
        Ok(())
    }

    /// `enum game/door.State Shut, Open = 5, Stuck`. Apart, since its list is large.
    #[inline(never)]
    fn enumeration(&mut self, owner: Owner<'_>, full_name: &str, text: &str) -> Outcome {
        let name = full_name.strip_prefix(owner.name).and_then(|rest| rest.strip_prefix('.'));
        let name =
            name.ok_or_else(|| malformed("an enum's name begins with its module's:", full_name))?;
        let mut members = heapless::Vec::<(&str, i64), AEGO_MAX_MEMBERS>::new();
        for member in list(text, b',') {
            let (name, value) = match split(member, b'=') {
                (name, "") => (name, members.last().map_or(0, |last| last.1.wrapping_add(1))),
                (name, value) => {
                    (name, value.parse().map_err(|_| malformed("bad number in", member))?)
                }
            };
            members.push((name, value)).map_err(|_| malformed("too many members in", full_name))?;
        }
        self.scope(owner).dynamic_enum(name, &members);
        Ok(())
    }
}
