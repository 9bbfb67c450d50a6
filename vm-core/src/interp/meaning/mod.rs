//! What each instruction does. `isa::list` names these functions and gives their operands.

/// Declares meanings. Each must become part of its handler.
macro_rules! meanings {
    ($($item:item)*) => {$(#[inline(always)] $item)*};
}

mod arithmetic;
mod branch;
mod call;
mod events;
mod memory;

pub(super) use arithmetic::*;
pub(super) use branch::*;
pub(super) use call::*;
pub(super) use events::*;
pub(super) use memory::*;

use super::cpu::{Cell, Cpu, Flow, Reg};

type Word = Reg<1>;
type Pair = Reg<2>;
type Quad = Reg<4>;
/// As many bytes as another operand says.
type Span = Reg<0>;
