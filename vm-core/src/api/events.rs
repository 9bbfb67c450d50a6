//! Signals and awaitable handles, from the host's side.
#![allow(unsafe_code)]

use super::{Instance, Runtime};
use crate::bind::{ArgList, HostSignal, Keyed, PutList, Reader, Shape, Ty, Writer};
use crate::bundle::{Effect, NONE, Script, Signal};
use crate::fault::{Code, Fail};
use crate::machine::{EntryKind, Machine, Step, Trap, Trapped};
use crate::signals::{SCRIPT_OWNER, SignalId};
use crate::types::name_id;

/// The same 64 bits as a script's `Connection`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Connection(pub u64);

/// The arguments of the signal or dynamic binding in progress; see [`Runtime::args`].
#[derive(Clone, Copy, Debug)]
pub struct SignalArgs {
    pub(crate) at: u32,
    pub(crate) len: u32,
}

const fn owner_of<K: Keyed>() -> u32 {
    const { name_id(K::TYPE.name) }
}

const fn handler_shape(params: &[Ty<'_>]) -> Shape {
    Shape::new(params, Ty::VOID, Effect::Vm)
}

impl<H> Runtime<H> {
    /// Runs the handlers of a component's or handle's signal, before returning. Their faults go to the
    /// host.
    ///
    /// # Errors
    /// Only if they could not begin, as when bindings and scripts nest too deeply.
    #[inline]
    pub fn emit<K: Keyed, A: PutList>(
        &mut self,
        host: &mut H,
        signal: &HostSignal<K, A>,
        source: K,
        args: A,
    ) -> Result<(), Fail> {
        let id = SignalId { owner: owner_of::<K>(), key: source.key(), signal: signal.id };
        let bytes = const { handler_shape(A::TYPES).args as u32 };
        let mut args = Some(args);
        self.emit_with(host, id, bytes, &mut |machine, at| {
            // SAFETY: `emit_with` made room for them.
            let writer =
                unsafe { Writer::new(machine, (0, 0), |machine| Ok(machine.stack.pointer(at))) };
            if let (Some(args), Ok(mut writer)) = (args.take(), writer) {
                args.write(&mut writer);
            }
        })
    }

    /// If anybody listens, lets `write` put `bytes` of arguments at an offset in the stack, and emits.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn emit_with(
        &mut self,
        host: &mut H,
        id: SignalId,
        bytes: u32,
        write: &mut dyn FnMut(&mut Machine, u32),
    ) -> Result<(), Fail> {
        let done = self.lend(host, |machine| {
            let Some(at) = machine.emit_place(id, bytes)? else { return Ok(()) };
            write(machine, at);
            machine.emit_from_host(id, bytes)
        });
        self.checked(done)
    }

    /// [`emit`](Self::emit) for types known only at run time. `owner` is the type's full name.
    pub fn emit_dynamic(
        &mut self,
        host: &mut H,
        (owner, signal): (&str, &str),
        key: u64,
        args: &[u8],
    ) -> Result<(), Fail> {
        let id = SignalId { owner: name_id(owner), key, signal: name_id(signal) };
        let bytes = u32::from(u16::try_from(args.len()).map_err(|_| Fail::full("stack"))?)
            .next_multiple_of(8);
        self.emit_with(host, id, bytes, &mut |machine, at| {
            machine.stack.slice_mut(at, args.len() as u32).copy_from_slice(args);
        })
    }

    /// Ends the connections to all signals of a component that is gone, or a handle that has finished.
    #[inline]
    pub fn end_signals<K: Keyed>(&mut self, source: K) {
        self.machine.end_signals(owner_of::<K>(), source.key());
    }

    /// Resumes the coroutines that wait for `handle`, in the next frame.
    #[inline]
    pub fn complete<K: Keyed>(&mut self, handle: K) {
        self.complete_by_id(owner_of::<K>(), handle.key());
    }

    /// [`complete`](Self::complete), where `owner` is the [`name_id`] of the type's full name.
    pub fn complete_by_id(&mut self, owner: u32, key: u64) {
        self.machine.sched.complete(owner, key);
    }

    /// [`end_signals`](Self::end_signals), where `owner` is the [`name_id`] of the type's full name.
    pub fn end_signals_by_id(&mut self, owner: u32, key: u64) {
        self.machine.end_signals(owner, key);
    }

    /// Sends a script's signal, whose parameters are the tuple `A`, to [`Host::signal`](super::Host::signal)
    /// with the number `handler`.
    pub fn connect<A: ArgList>(
        &mut self,
        source: Instance,
        signal: &str,
        handler: u32,
    ) -> Result<Connection, Fail> {
        self.connect_by_signature(
            source,
            signal,
            const { handler_shape(A::TYPES).signature },
            handler,
        )
    }

    /// [`connect`](Self::connect), given the [`Shape`] signature of a handler.
    pub fn connect_by_signature(
        &mut self,
        source: Instance,
        signal: &str,
        signature: u32,
        handler: u32,
    ) -> Result<Connection, Fail> {
        let machine = &mut self.machine;
        let connection = (|| {
            let Some(slot) = machine.instances.running(source.0) else {
                return machine.trap(Trap::DeadInstance);
            };
            let (bundle, script) = (
                machine.bundle,
                machine.bundle.get::<Script>(machine.instances.slots.at(slot).script),
            );
            let found = bundle.range::<Signal>(script.first_signal, script.signal_count).find(
                |(_, found)| {
                    bundle.name_bytes(found.name) == signal.as_bytes()
                        && found.signature == signature
                },
            );
            let Some((signal, _)) = found else {
                return machine.raise(
                    Fail::coded(Code::Unresolved, "the script has no signal ")
                        .text(signal)
                        .text(" with those parameters"),
                );
            };
            machine.connect(SignalId { owner: SCRIPT_OWNER, key: source.0, signal }, NONE, handler)
        })();
        self.checked(connection).map(Connection)
    }

    /// The same, for a signal of a component or handle.
    pub fn connect_host<K: Keyed, A>(
        &mut self,
        signal: &HostSignal<K, A>,
        source: K,
        handler: u32,
    ) -> Result<Connection, Fail> {
        let id = SignalId { owner: owner_of::<K>(), key: source.key(), signal: signal.id };
        let connection = self.machine.connect(id, NONE, handler);
        self.checked(connection).map(Connection)
    }

    pub fn is_connected(&self, connection: Connection) -> bool {
        self.machine.signals.connected(connection.0).is_some()
    }

    pub fn disconnect(&mut self, connection: Connection) {
        if let Some(slot) = self.machine.signals.connected(connection.0) {
            self.machine.disconnect(slot);
        }
    }

    /// The arguments, as the tuple `A` that the connection was made with.
    pub fn args<A: ArgList>(&mut self, args: SignalArgs) -> Result<A::Of<'_>, Fail> {
        let bytes = self.arg_bytes(args);
        if bytes.len() != const { handler_shape(A::TYPES).args as usize } {
            return Err(Fail::coded(Code::Unresolved, "the signal has other parameters"));
        }
        let at = self.machine.stack.pointer(args.at);
        // SAFETY: they are that long, and the result borrows the VM.
        let read = A::read(&mut unsafe { Reader::new(&mut self.machine, at, false) });
        self.checked(read.ok_or(Trapped))
    }

    /// The arguments, laid out as [`Value`](crate::bind::Value) lays them out.
    pub fn arg_bytes(&self, args: SignalArgs) -> &[u8] {
        let rest = self.machine.stack.bytes().get(args.at as usize..);
        rest.and_then(|rest| rest.get(..args.len as usize)).unwrap_or_default()
    }
}

impl Machine {
    /// Where the host writes a signal's arguments; `None` if nobody listens.
    fn emit_place(&mut self, id: SignalId, bytes: u32) -> Step<Option<u32>> {
        if self.signals.source(id).is_none() {
            return Ok(None);
        }
        self.may_enter()?;
        self.need_stack(self.stack_top + bytes)?;
        Ok(Some(self.stack_top))
    }

    fn emit_from_host(&mut self, id: SignalId, bytes: u32) -> Step {
        if self.begin_emit(EntryKind::HostEmit, id, self.stack_top + bytes, bytes, self.inlined)? {
            self.regs.budget = self.budget;
            self.run_turns(EntryKind::HostEmit.op());
        }
        Ok(())
    }
}
