//! Which calls are inlined, and how.

use super::{Exit, Frame, Lowering};
use crate::backend::ir::{InlinedCall, Value, Values};
use crate::hir::{Function, ItemId, Role};

// Sizes are in tree nodes; a line has about six.
/// About as much code as the call itself.
const TINY: u32 = 12;
const SMALL: u32 = 80;
const SMALL_IN_LOOP: u32 = 280;
const SMALL_RECURSIVE: u32 = 40;
const DEEPEST: usize = 5;
/// Inlining deeper in the tree than this could exhaust the native stack.
const MOST_NESTING: u32 = 200;

/// How many nodes may be added to a function, which keeps building linear.
pub fn allowance(function: &Function) -> u32 {
    1000 + (function.body.exprs.len() as u32).min(20_000) * 2
}

impl Lowering<'_, '_> {
    /// Decides, and if so takes the callee's size from the allowance.
    pub fn will_inline(&mut self, id: ItemId, through_ref: bool) -> bool {
        let outermost = *self.callers.first().unwrap_or(&self.frame.id);
        // A sleeping coroutine survives a reload of other packages, so it must not hold their code.
        let foreign = id.package != outermost.package && self.in_coroutine();
        if !self.policy.grow
            || !self.reachable
            || foreign
            || self.callers.len() >= DEEPEST
            || self.nesting > MOST_NESTING
            || self.func.inlines.len() >= usize::from(u16::MAX)
        {
            return false;
        }
        let callee = self.surveys.callee(self.program, id);
        let role = self.program.function(outermost).role;
        let runs_once = matches!(role, Role::Ready | Role::Reloaded | Role::Test);
        let limit = if id == self.frame.id || self.callers.contains(&id) {
            // Each level may multiply the copies, so the limit halves with each.
            let is_direct = id == self.frame.id && self.callers.iter().all(|&caller| caller == id);
            if is_direct && !callee.loops { SMALL_RECURSIVE >> self.callers.len() } else { 0 }
        } else if self.loop_depth > 0 {
            // A call matters less to a callee that spends its time in loops of its own.
            if callee.loops { SMALL_IN_LOOP / 2 } else { SMALL_IN_LOOP }
        } else if runs_once {
            TINY
        } else {
            SMALL
        };
        // Inlined code finds the other instance anew at each use, so nothing may stop it meanwhile.
        callee.size < limit
            && (callee.leaf
                || !through_ref
                || !self.in_coroutine() && self.surveys.stops_nothing(self.program, id))
            && (callee.size <= TINY && callee.leaf || self.spend(callee.size + 1))
    }

    /// Takes from the allowance, if that much is left.
    pub fn spend(&mut self, size: u32) -> bool {
        self.allowance.checked_sub(size).map(|left| self.allowance = left).is_some()
    }

    pub fn inline(&mut self, id: ItemId, this: Option<Value>, args: &[Values], exit: Exit) {
        if let Some(target) = this {
            self.deref(target);
        }
        if !self.reachable {
            return;
        }
        self.block().units += 1;
        let (at, variables) = (self.at, self.variables.len);
        self.at.inline = Some(self.func.inlines.len() as u16);
        self.func.inlines.push(InlinedCall { function: id, at });
        let callee = Frame::new(id, self.program.function(id), this, exit);
        let caller = std::mem::replace(&mut self.frame, callee);
        self.callers.push(caller.id);
        self.func.depth = self.func.depth.max(self.callers.len() as u32);
        self.body(args);
        self.callers.pop();
        (self.frame, self.at, self.variables.len) = (caller, at, variables);
    }
}
