//! A script's fault, and the stack that goes with it.

mod fail;

use core::fmt;

pub use fail::{Code, Fail, Reason, Refusal};

use crate::bundle::{Bundle, Function, Inline, Line, NONE, Script};
use crate::machine::Machine;
use crate::{Instance, NodeRef};

/// What [`Host::fault`](crate::Host::fault) is told, while the script's stack still stands.
pub struct Fault<'a> {
    pub(crate) machine: &'a Machine,
    /// The slot of the instance that stops, or `NONE`.
    pub(crate) slot: u32,
}

impl<'a> Fault<'a> {
    pub fn code(&self) -> Code {
        self.machine.fail.code()
    }

    pub fn message(&self) -> &'a str {
        self.machine.fail.message()
    }

    /// The instance that stops. A package function or a handler of the host's has none.
    pub fn instance(&self) -> Option<Instance> {
        self.machine.instances.id(self.slot)
    }

    /// The full name of the instance's script, or empty.
    pub fn script(&self) -> &'a str {
        let bundle = &self.machine.bundle;
        let script =
            self.machine.instances.slots.get(self.slot as usize).map_or(NONE, |slot| slot.script);
        bundle.name(bundle.get::<Script>(script).name)
    }

    pub fn node(&self) -> NodeRef {
        self.instance().map_or(NodeRef::NIL, |_| self.machine.instances.node(self.slot))
    }

    /// Every call, innermost first, inlined ones included.
    pub fn stack(&self) -> impl Iterator<Item = Frame<'a>> + use<'a> {
        let (bundle, mut frames) = (self.machine.bundle, self.machine.frames());
        let mut calls = Inlined { bundle, offset: 0, next: None };
        // `flat_map` is several times the size in firmware.
        core::iter::from_fn(move || {
            if calls.next.is_none() {
                calls = Inlined::at(bundle, frames.next()?.0 - 1);
            }
            calls.next()
        })
    }
}

/// `CODE: message (Name at file:line)`
impl fmt::Display for Fault<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.machine.fail.fmt(f)?;
        self.stack()
            .next()
            .map_or(Ok(()), |frame| write!(f, " ({frame} at {}:{})", frame.file, frame.line))
    }
}

/// One call on a script's stack. It displays as `Script.Method`, or as a package function's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame<'a> {
    /// The script's own name, without its package; empty for a package function.
    pub script: &'a str,
    pub function: &'a str,
    pub file: &'a str,
    /// Where the statement begins; 0 in a stripped bundle.
    pub line: u32,
}

impl<'a> Frame<'a> {
    /// The source calls that the code at `offset` is in, innermost first.
    pub fn at(bundle: Bundle<'a>, offset: u32) -> impl Iterator<Item = Self> + use<'a> {
        Inlined::at(bundle, offset)
    }
}

/// The source calls that one instruction is in.
struct Inlined<'a> {
    bundle: Bundle<'a>,
    offset: u32,
    /// A line, and the inlined call that it is in.
    next: Option<(u32, u32)>,
}

impl<'a> Inlined<'a> {
    fn at(bundle: Bundle<'a>, offset: u32) -> Self {
        let no_line = Line { inline: NONE, ..Line::default() };
        let found = bundle.search::<Line>(offset).map_or(no_line, |index| bundle.get(index));
        Self { bundle, offset, next: Some((found.line, found.inline)) }
    }
}

impl<'a> Iterator for Inlined<'a> {
    type Item = Frame<'a>;

    fn next(&mut self) -> Option<Frame<'a>> {
        let ((line, inline), bundle) = (self.next.take()?, &self.bundle);
        let function = if inline < bundle.count::<Inline>() {
            let call = bundle.get::<Inline>(inline);
            self.next = Some((call.line, call.parent));
            call.function
        } else {
            bundle.function_at(self.offset)
        };
        let function = bundle.get::<Function>(function);
        Some(Frame {
            script: bundle.short_script_name(function.script),
            function: bundle.name(function.name),
            file: bundle.name(function.file),
            line,
        })
    }
}

impl fmt::Display for Frame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dot = if self.script.is_empty() { "" } else { "." };
        [self.script, dot, self.function].into_iter().try_for_each(|part| f.write_str(part))
    }
}

impl<'a> Bundle<'a> {
    /// A script's name without its package.
    pub fn short_script_name(&self, script: u32) -> &'a str {
        let name = self.name(self.get::<Script>(script).name);
        let start = name.bytes().rposition(|byte| byte == b'.').map_or(0, |dot| dot + 1);
        name.get(start..).unwrap_or_default()
    }
}
