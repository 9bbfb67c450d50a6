//! Calls from the host to scripts.
#![allow(unsafe_code)]

use super::{Instance, Runtime, ScriptId};
use crate::NodeRef;
use crate::bind::{Arg, Event, PutList, Reader, Shape, Writer};
use crate::bundle::{Effect, Function, FunctionFlags, NONE, Script};
use crate::fault::{Code, Fail};
use crate::machine::{ENTRY_SIZE, EntryKind, Machine, Step, Trap, Trapped};

/// A method or package function, found once and called many times. A reload makes it stale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Method {
    /// Its index in the bundle's functions.
    pub function: u32,
    /// Part of that bundle's checksum.
    pub bundle: u32,
}

impl<H> Runtime<H> {
    /// The functions from `first` on that the host may call, with their records.
    fn callable(
        &self,
        first: u32,
        count: u32,
    ) -> impl Iterator<Item = (Method, Function)> + use<'_, H> {
        let bundle = self.bundle().checksum() as u32;
        let hidden = (FunctionFlags::COROUTINE | FunctionFlags::FALLBACK).bits();
        let functions = self
            .bundle()
            .range::<Function>(first, count)
            .filter(move |(_, record)| record.flags & hidden == 0);
        functions.map(move |(function, record)| (Method { function, bundle }, record))
    }

    /// A method that is not a coroutine.
    pub fn method(&self, script: ScriptId, name: &str) -> Option<Method> {
        let script = self.bundle().get::<Script>(script.0);
        let named = |(_, record): &(Method, Function)| {
            self.bundle().name_bytes(record.name) == name.as_bytes()
        };
        self.callable(script.first_function, script.function_count)
            .find(named)
            .map(|(method, _)| method)
    }

    /// Every package function with its record, package by package and as declared.
    pub fn functions(&self) -> impl Iterator<Item = (Method, Function)> + use<'_, H> {
        self.callable(0, NONE).filter(|(_, record)| record.script == NONE)
    }

    /// A function of the package with that path, such as `game/rules`.
    pub fn function(&self, package: &str, name: &str) -> Option<Method> {
        let text = |name| self.bundle().name_bytes(name);
        let named = |(_, record): &(Method, Function)| {
            text(record.name) == name.as_bytes() && text(record.package) == package.as_bytes()
        };
        self.functions().find(named).map(|(method, _)| method)
    }

    /// Calls a method of `instance`, or a package function with `None`, on a budget of its own. `args`
    /// is a tuple, and `R` is the result's type or `()`.
    ///
    /// # Errors
    /// If the types differ from the script's, or the instance is not running. A fault in the script
    /// goes to [`Host::fault`](super::Host::fault), stops `instance`, and is returned too.
    #[inline]
    pub fn call<A: PutList, R: Arg>(
        &mut self,
        host: &mut H,
        instance: impl Into<Option<Instance>>,
        method: Method,
        args: A,
    ) -> Result<R::Of<'_>, Fail> {
        let shape = const { Shape::new(A::TYPES, R::TYPE, Effect::Vm) };
        let instance = instance.into();
        let result = self.lend(host, |machine| {
            let (mut slot, mut code) = (NONE, 0);
            // SAFETY: `begin_call` gives a frame with room for the arguments and the result.
            unsafe {
                let place = |machine: &mut Machine| {
                    (slot, code) = machine.begin_call(instance, method, shape)?;
                    Ok(machine.regs.fp)
                };
                let mut writer = Writer::new(machine, args.needs(), place)?;
                args.write(&mut writer);
                let result = machine.finish_call(slot, code)?;
                R::read(&mut Reader::new(machine, result, false)).ok_or(Trapped)
            }
        });
        self.checked(result)
    }

    /// [`call`](Self::call) for types known only at run time. `args` and the result are laid out as
    /// [`Value`](crate::bind::Value) lays them out, and `texts` are the string arguments, each with
    /// its offset in `args`.
    pub fn call_dynamic(
        &mut self,
        host: &mut H,
        instance: Option<Instance>,
        (method, shape): (Method, Shape),
        (args, texts): (&[u8], &[(usize, &str)]),
    ) -> Result<&[u8], Fail> {
        use crate::bind::Put;
        if args.len() != shape.args.into()
            || texts.iter().any(|&(at, _)| at.saturating_add(8) > args.len())
        {
            return Err(Fail::coded(Code::Unresolved, "the arguments do not match their types"));
        }
        let done = self.lend(host, |machine| {
            machine.make_room(
                texts.iter().fold(0, |sum, (_, text)| text.needs().0.saturating_add(sum)),
                texts.len() as u32,
            )?;
            let (slot, code) = machine.begin_call(instance, method, shape)?;
            let frame = machine.entry + ENTRY_SIZE;
            machine.stack.slice_mut(frame, shape.args.into()).copy_from_slice(args);
            for &(at, text) in texts {
                let value = machine.store_text(text.as_bytes());
                machine.stack.set_value(frame + at as u32, value);
            }
            machine.finish_call(slot, code).map(|_| frame)
        });
        self.checked(done).map(|frame| self.machine.stack.slice(frame, shape.result.into()))
    }

    /// The text of a string value's 8 bytes, such as `call_dynamic` gives. Read it before the next
    /// call that may allocate.
    pub fn text(&self, value: &[u8]) -> Option<&str> {
        str::from_utf8(self.machine.text(u64::from_le_bytes(*value.first_chunk()?))?).ok()
    }

    /// Calls `event` on one running instance, if its script declares it. A fault goes to the host.
    pub fn send_to<A: PutList>(
        &mut self,
        host: &mut H,
        instance: Instance,
        event: &Event<A>,
        args: A,
    ) -> Result<(), Fail> {
        let running =
            self.whereabouts(instance).filter(|_| self.state(instance) == super::State::Running);
        let Some(method) = running.and_then(|(_, script)| self.method(script, event.name)) else {
            return Ok(());
        };
        let result = self.call::<A, ()>(host, instance, method, args);
        result.or_else(|fail| {
            if self.state(instance) == super::State::Running { Err(fail) } else { Ok(()) }
        })
    }

    /// Calls `event` on each of a node's instances, as they were attached.
    ///
    /// # Errors
    /// Only if a call could not begin, as when bindings and scripts nest too deeply.
    pub fn send<A: PutList + Clone>(
        &mut self,
        host: &mut H,
        node: NodeRef,
        event: &Event<A>,
        args: A,
    ) -> Result<(), Fail> {
        // A handler may remove instances, so each step looks for the one after the last that survives.
        let mut last = None;
        for _ in 0..self.instances_on(node).count() {
            let mut rest = self.instances_on(node);
            let Some(next) = last
                .map_or(Some(()), |last| rest.any(|other| other == last).then_some(()))
                .and_then(|()| rest.next())
            else {
                break;
            };
            drop(rest);
            self.send_to(host, next, event, args.clone())?;
            last = self.whereabouts(next).map(|_| next).or(last);
        }
        Ok(())
    }
}

impl Machine {
    /// Pushes the entry, whose frame has room for the arguments and the result. Gives the instance's
    /// slot and the function's code.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn begin_call(
        &mut self,
        instance: Option<Instance>,
        method: Method,
        shape: Shape,
    ) -> Step<(u32, u32)> {
        self.may_enter()?;
        let (slot, script) = match instance.map(|instance| self.instances.running(instance.0)) {
            None => (NONE, NONE),
            Some(Some(slot)) => (slot, self.instances.slots.at(slot).script),
            Some(None) => return self.trap(Trap::DeadInstance),
        };
        let current = method.bundle == self.bundle.checksum() as u32;
        let Some(function) =
            self.function(method.function).filter(|found| current && found.script == script)
        else {
            return self.refuse(
                Code::Unresolved,
                "the method is of another script, or of the code before a reload",
            );
        };
        if function.signature != shape.signature {
            return self.refuse_types(function.name);
        }
        self.push_entry(
            EntryKind::Call,
            self.stack_top,
            shape.args.max(shape.result.into()).into(),
            self.inlined,
        )?
        .instance = slot;
        Ok((slot, function.code))
    }

    #[cold]
    #[inline(never)]
    fn refuse_types<T>(&mut self, name: u32) -> Step<T> {
        let why = " has other parameters or another result than the host gave";
        self.refuse_with(Code::Unresolved, &[self.bundle.name(name), why])
    }

    /// Runs the call that was begun, and gives its result's address.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn finish_call(&mut self, slot: u32, code: u32) -> Step<*const u8> {
        let (at, frame) = (self.entry, self.regs.fp);
        let outermost = self.entry_at(at).parent == NONE;
        if outermost {
            self.total_left = self.total_budget;
        }
        let fields = self.instances.live.get(slot as usize).map_or(0, |live| live.fields);
        (self.regs.this, self.regs.budget) = (self.heap.arena.pointer(fields), self.budget);
        if self.total_left >= 0 {
            self.run_function(code);
        } else {
            self.refuse_over_total();
        }
        if self.entry_at(at).cursor == NONE { self.trap(Trap::Failed) } else { Ok(frame) }
    }
}
