//! The tables of a bundle. Every record is a row of little-endian 32-bit words.
//!
//! A *name* is an offset in [`Section::Text`], where a 16-bit length precedes the bytes; offset 0 is
//! the empty name. A *list* is an index of 16-bit words in [`Section::Lists`], where a count
//! precedes the items; index 0 is the empty list.

use super::Section;
use crate::types::TypeKind;

/// Stands for a missing index.
pub const NONE: u32 = u32::MAX;

/// A row of one of the bundle's tables.
pub trait Record: Copy + Default {
    const SECTION: Section;
    const SIZE: usize;

    /// All zeros, if `bytes` is too short.
    fn read(bytes: &[u8]) -> Self;
    fn write(&self, out: &mut impl Extend<u8>);
}

macro_rules! records {
    ($($(#[$doc:meta])* $name:ident in $section:ident { $($(#[$note:meta])* $field:ident,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name { $($(#[$note])* pub $field: u32,)* }

        impl Record for $name {
            const SECTION: Section = Section::$section;
            const SIZE: usize = size_of::<Self>();

            #[inline]
            fn read(bytes: &[u8]) -> Self {
                let Some([$($field,)* ..]) = bytes.as_chunks().0.first_chunk::<{ Self::SIZE / 4 }>() else {
                    return Self::default();
                };
                Self { $($field: u32::from_le_bytes(*$field)),* }
            }

            fn write(&self, out: &mut impl Extend<u8>) {
                $(out.extend(self.$field.to_le_bytes());)*
            }
        }
    )*};
}

records! {
    /// Functions lie in the code in the order of their records, with nothing between them.
    Function in Functions {
        /// Name, without its script's.
        name,
        /// Name of its source file.
        file,
        /// Name: its package's path.
        package,
        /// Index of its script, or [`NONE`].
        script,
        /// [`FunctionFlags`].
        flags,
        /// The `SignatureHash` of its parameters and result.
        signature,
        /// Offset in the code of its first instruction, which follows its `Prologue`.
        code,
        /// Offset of the end of its last instruction.
        end,
        /// For a coroutine, the most bytes that any of its yields keeps.
        saved,
        /// Index of a twin without inlined calls, run when the depth limit is near; else [`NONE`].
        fallback,
    }

    /// A binding that the code needs. Sorted by `owner`'s text, then `name`'s, then `kind`.
    Import in Imports {
        /// An [`ImportKind`].
        kind,
        /// An [`Effect`].
        effect,
        /// Name: a module's path, `NodeRef`, `AssetRef`, or a host type's full name.
        owner,
        /// Name.
        name,
        /// A `SignatureHash`.
        signature,
        /// Bytes of its arguments.
        args,
        /// Bytes of its result.
        result,
    }

    /// A struct's members' types come before it. A slice's element may come anywhere.
    Type in Types {
        /// A [`TypeKind`].
        kind,
        /// Name, for the kinds that have one.
        name,
        /// Bytes; as an element, also its stride.
        size,
        /// A struct's or enum's first member, or a slice's element type.
        first,
        /// How many members.
        count,
        /// List of the offsets of the strings and slices inside a value.
        handles,
    }

    /// A field of a struct or script, or a member of an enum.
    Member in Members {
        /// Name.
        name,
        /// A field's type.
        ty,
        /// A field's offset, or an enum member's value as an `i32`.
        offset,
        /// [`MemberFlags`].
        flags,
        /// Name: its `@former` names, each ended by a line feed.
        former,
        /// Index of its [`Hints`], or [`NONE`].
        hints,
    }

    /// What `@export` says about a field. Numbers are the low and high halves of an `f64`, NaN if absent.
    Hints in Hints {
        min_low,
        min_high,
        max_low,
        max_high,
        step_low,
        step_high,
        /// Name, as are the rest.
        unit,
        display,
        tip,
        category,
    }

    /// Ordered by package path, then as declared.
    Script in Scripts {
        /// Name: the package's path with dots for slashes, a dot, and the script's own name.
        name,
        /// Name: its `@former` short names, each ended by a line feed.
        former,
        /// [`ScriptFlags`].
        flags,
        /// A struct type whose members are its fields, from `types::FIRST_FIELD` on.
        fields,
        /// Offset in [`Section::Data`] of a fresh instance's bytes.
        defaults,
        /// Its methods and their fallbacks are consecutive functions.
        first_function,
        function_count,
        first_signal,
        signal_count,
        /// Index of the function, or [`NONE`], as are the next three.
        ready,
        fixed_update,
        update,
        reloaded,
        /// Changes when its package's source, or the interface of a dependency, does.
        stamp_low,
        stamp_high,
    }

    Signal in Signals {
        /// Name.
        name,
        /// The `SignatureHash` that a handler has.
        signature,
    }

    /// The registers that hold live handles during an instruction that may collect, or a yield.
    /// Sorted by `end`; an instruction with none has no record. Its own operands count, except the
    /// arguments of `Call` and `CallRef`, which belong to the callee.
    Roots in Roots {
        /// Offset in the code of the instruction's end.
        end,
        /// List of registers.
        registers,
    }

    /// Every yield, sorted by `end`, with the values that it keeps.
    Yield in Yields {
        /// Offset in the code of the instruction's end.
        end,
        /// List of pairs: a register, then its type.
        values,
    }

    /// Debug data: the source line of the code from `start` to the next record. Sorted by `start`.
    Line in Lines {
        start,
        line,
        /// Index of the innermost [`Inline`] around this code, or [`NONE`].
        inline,
    }

    /// Debug data: one inlined call.
    Inline in Inlines {
        /// Index of the function that was inlined.
        function,
        /// The line of the call.
        line,
        /// An earlier record, if the call is itself in inlined code; else [`NONE`].
        parent,
    }
}

impl Type {
    pub fn kind(&self) -> TypeKind {
        TypeKind::ALL.get(self.kind as usize).copied().unwrap_or(TypeKind::Void)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FunctionFlags: u32 {
        const COROUTINE = 1;
        /// A `Test…` function of a `_test.aes` file.
        const TEST = 2;
        /// Another function's `fallback`: never found by name.
        const FALLBACK = 4;
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct MemberFlags: u32 {
        const EXPORT = 1;
        const PERSIST = 2;
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ScriptFlags: u32 {
        const HIDE = 1;
    }
}

/// How much a binding may touch, which tells the optimiser what survives a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Effect {
    /// Only its arguments, and it cannot fail.
    Pure,
    /// The host's state too, and it may fail.
    Host,
    /// The VM too: it may allocate, write to slices, stop instances and run scripts.
    Vm,
}

/// What an import is. A receiver is the first parameter; `K` below is the owner's own key type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ImportKind {
    /// A module's function.
    Function,
    /// A method. The receiver of an `AssetRef` method is an `Asset` without a name. A data type has
    /// `Row(Table, string) Asset`, `Has(Table, string) bool` and `Len(Table) int`.
    Method,
    /// Reads a field of a component or data type: `(K) T`.
    Get,
    /// Writes a field of a component: `(K, T)`.
    Set,
    /// `node.Get<T>()`, with an empty name: `(NodeRef) K`.
    GetComponent,
    /// `node.Has<T>()`, with an empty name: `(NodeRef) bool`.
    HasComponent,
    /// Called as `(K) bool` before connecting: false gives a nil `Connection`. Its signature is a
    /// handler's.
    Signal,
    /// Never called. Its signature hashes its type, then its value.
    Constant,
    /// Never called. Its signature hashes each member's name, then its value as an `i64`.
    Enum,
}
