//! Coroutines and signals.

use super::call::{called, ret, returned_entry, take_turn};
use super::*;
use crate::NodeRef;
use crate::fault::Code;
use crate::interp::cpu::cold;
use crate::machine::{ENTRY_SIZE, EntryKind, HANDLER_OVERHEAD, Machine, Step, Trap};
use crate::memory::{NONE, copy_words, some};
use crate::sched::Wait;
use crate::signals::{SCRIPT_OWNER, SignalId};

impl Machine {
    /// The 8-aligned end and size of the arguments at `args`. They begin 8-aligned, unless forged.
    #[inline(always)]
    fn arguments(args: u32, bytes: u32) -> (u32, u32) {
        let end = (args + bytes + 7) & !7;
        (end, end - args)
    }

    #[inline(never)]
    fn start(&mut self, args: u32, bytes: u32, inlined: u32, dst: u32) -> Step {
        let (end, bytes) = Self::arguments(args, bytes);
        self.begin_start(self.own_key() as u32, end, bytes, inlined, dst)
    }

    #[inline(never)]
    fn emit(&mut self, signal: u32, args: u32, bytes: u32, inlined: u32) -> Step<bool> {
        let (end, bytes) = Self::arguments(args, bytes);
        let id = SignalId { owner: SCRIPT_OWNER, key: self.own_key(), signal };
        let heard = self.begin_emit(EntryKind::Emit, id, end, bytes, inlined)?;
        if heard {
            // As if a handler that spent nothing had returned.
            self.calls.top = self.calls.top.wrapping_sub(1);
            self.regs.budget = self.budget + HANDLER_OVERHEAD;
        }
        Ok(heard)
    }

    #[inline(never)]
    fn connect_script(
        &mut self,
        owner: u32,
        key: u64,
        signal: u32,
        listener: u64,
        handler: *const u8,
    ) -> Step<u64> {
        let source_runs = owner != SCRIPT_OWNER || self.instances.running(key).is_some();
        match self.instances.running(listener).filter(|_| source_runs) {
            Some(listener) => {
                self.connect(SignalId { owner, key, signal }, listener, self.offset_of(handler))
            }
            None => self.trap(Trap::DeadInstance),
        }
    }

    #[inline(never)]
    fn get_script(&mut self, node: u64, script: u32) -> Step<u64> {
        if node == 0 {
            return self.refuse(Code::DeadReference, "node reference is nil");
        }
        let running = self
            .instances
            .on_node(NodeRef(node), script)
            .filter(|&slot| self.instances.is_running(slot));
        Ok(running.and_then(|slot| self.instances.id(slot)).map_or(0, |instance| instance.0))
    }

    /// One copy serves every yield in firmware; elsewhere each has its own, for its own kind of wait.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn yield_for(&mut self, saved: u32, wait: Wait) -> Step {
        self.suspend(saved, wait)
    }
}

meanings! {
    pub fn start(c: &mut Cpu, dst: Pair, callee: isize, args: Span, bytes: u32, inlined: u32) -> Flow {
        let (code, args) = (c.pc.wrapping_offset(callee), c.stack_offset(args));
        if c.outside(|m| m.start(args, bytes, inlined, dst.0 as u32)).is_err() {
            return Flow::Trap;
        }
        let room = c.machine().calls.current().room.get();
        c.enter(code, room)
    }

    pub fn started(c: &mut Cpu) -> Flow {
        let (dst, key) = (returned_entry(c).cursor, returned_entry(c).value);
        let flow = called(c);
        // The register is the `Start`'s own operand, in the frame that is current again.
        c.reg(Reg::<2>(dst as usize)).set_int(key as i64);
        flow
    }

    fn sleep(c: &mut Cpu, saved: u32, wait: Wait) -> Flow {
        c.outside(|m| m.yield_for(saved, wait)).map_or(Flow::Trap, |()| ret(c))
    }

    pub fn yield_frame(c: &mut Cpu, saved: u32) -> Flow {
        sleep(c, saved, Wait::Frames(1))
    }

    pub fn yield_frames(c: &mut Cpu, count: Pair, saved: u32) -> Flow {
        sleep(c, saved, Wait::Frames(c.int(count)))
    }

    pub fn yield_fixed(c: &mut Cpu, count: Pair, saved: u32) -> Flow {
        sleep(c, saved, Wait::Fixed(c.int(count)))
    }

    pub fn yield_wait(c: &mut Cpu, seconds: Word, saved: u32) -> Flow {
        sleep(c, saved, Wait::Seconds(c.float(seconds)))
    }

    pub fn yield_coroutine(c: &mut Cpu, other: Pair, saved: u32) -> Flow {
        sleep(c, saved, Wait::Coroutine(c.key(other)))
    }

    pub fn yield_handle(c: &mut Cpu, key: Pair, owner: u32, saved: u32) -> Flow {
        sleep(c, saved, Wait::Handle { owner, key: c.key(key) })
    }

    pub fn next_coroutine(c: &mut Cpu) -> Flow {
        c.outside(Machine::resume_next).map_or(Flow::Trap, |()| Flow::Jumped)
    }

    pub fn stop(c: &mut Cpu, coroutine: Pair) -> Flow {
        let key = c.key(coroutine);
        let m = c.machine();
        if let Some(slot) = m.sched.running(key) {
            m.end_coroutine(slot);
        }
        Flow::Next
    }

    pub fn running(c: &mut Cpu, dst: Word, coroutine: Pair) -> Flow {
        let key = c.key(coroutine);
        let running = c.machine().sched.running(key).is_some();
        c.give_bool(dst, running)
    }

    pub fn emit(c: &mut Cpu, signal: u32, args: Span, bytes: u32, inlined: u32) -> Flow {
        emit_with(c, signal, args, bytes, inlined, next_handler)
    }

    /// Native code has its own way to take the `turns`.
    pub fn emit_with(c: &mut Cpu, signal: u32, args: Span, bytes: u32, inlined: u32, turns: impl FnOnce(&mut Cpu) -> Flow) -> Flow {
        let args = c.stack_offset(args);
        match c.outside(|m| m.emit(signal, args, bytes, inlined)) {
            Ok(true) if cfg!(target_os = "none") => {
                c.pc = crate::machine::return_address(crate::isa::Op::NextHandler);
                Flow::Jumped
            }
            Ok(true) => turns(c),
            unheard => unheard.into(),
        }
    }

    pub fn next_handler(c: &mut Cpu) -> Flow {
        next_handler_with(c, take_turn)
    }

    /// `take` is given the listener's fields and the handler's code.
    pub fn next_handler_with(c: &mut Cpu, take: impl FnOnce(&mut Cpu, u32, u32) -> Flow) -> Flow {
        let (entry, left) = (returned_entry(c), c.budget);
        let m = c.machine();
        m.total_left -= m.budget + HANDLER_OVERHEAD - left;
        if entry.parent == NONE {
            // Each handler of a signal that the host emits between calls is an outer call.
            m.total_left = m.total_budget;
        }
        if m.total_left < 0 {
            m.calls.top = m.calls.top.wrapping_add(1);
            c.pc = m.code;
            return c.trap(Trap::TotalBudget);
        }
        while let Some(slot) = some(entry.cursor) {
            let m = c.machine();
            // SAFETY: the cursor is a connection of a list that nothing is taken from during an `Emit`.
            let (connection, link) = unsafe {
                (*m.signals.connections.get_unchecked(slot as usize), *m.signals.of_source.links.get_unchecked(slot as usize))
            };
            entry.cursor = if slot == entry.last { NONE } else { link.next };
            m.signals.connections.prefetch(link.next);
            m.signals.of_source.links.prefetch(link.next);
            if connection.until < entry.value {
                continue;
            }
            entry.instance = connection.listener;
            let Some(fields) = m.instances.live.get(connection.listener as usize).map(|live| live.fields) else {
                cold();
                let flow = c.outside(|m| m.call_host_handler(slot)).map_or(Flow::Trap, |()| Flow::Jumped);
                c.budget = c.machine().budget;
                return flow;
            };
            let bytes = entry.args as usize;
            // SAFETY: the arguments lie just below the entry, which made room for a copy above it.
            unsafe { copy_words(c.fp.sub(ENTRY_SIZE as usize + bytes), c.fp, bytes) };
            return take(c, fields, connection.handler);
        }
        called(c)
    }

    pub fn connect(c: &mut Cpu, dst: Pair, source: Pair, signal: u32, listener: Pair, handler: isize) -> Flow {
        connect_host(c, dst, source, SCRIPT_OWNER, signal, listener, handler)
    }

    pub fn connect_host(c: &mut Cpu, dst: Pair, key: Pair, owner: u32, signal: u32, listener: Pair, handler: isize) -> Flow {
        let (key, listener, handler) = (c.key(key), c.key(listener), c.pc.wrapping_offset(handler));
        let connection = c.outside(|m| m.connect_script(owner, key, signal, listener, handler));
        c.give_key(dst, connection)
    }

    pub fn disconnect(c: &mut Cpu, connection: Pair) -> Flow {
        let key = c.key(connection);
        let m = c.machine();
        if let Some(slot) = m.signals.connected(key) {
            m.disconnect(slot);
        }
        Flow::Next
    }

    pub fn connected(c: &mut Cpu, dst: Word, connection: Pair) -> Flow {
        let key = c.key(connection);
        let connected = c.machine().signals.connected(key).is_some();
        c.give_bool(dst, connected)
    }

    pub fn get_script(c: &mut Cpu, dst: Pair, node: Pair, script: u32) -> Flow {
        let node = c.key(node);
        let found = c.outside(|m| m.get_script(node, script));
        c.give_key(dst, found)
    }
}
