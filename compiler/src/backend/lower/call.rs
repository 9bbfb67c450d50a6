//! Calls of scripts and of the host, coroutine starts and signals.

use aego_vm::isa::Op;
use aego_vm::types::{argument_size, name_id};
use smallvec::smallvec;

use super::{Exit, Lowering};
use crate::backend::ir::{Effect, Inst, Value, Values};
use crate::backend::link::owner_name;
use crate::backend::symbol::{Import, Symbol};
use crate::bindings::{Access, Owner};
use crate::hir::*;
use crate::manifest;

pub type Argument = (Type, Values);

impl Lowering<'_, '_> {
    /// Adds a value to an instruction's window, where it takes `room` bytes.
    pub fn pass(&mut self, inst: &mut Inst, ty: Type, values: &[Value], room: u32) {
        let window = inst.window.get_or_insert_default();
        let start = window.bytes;
        window.offsets.extend(self.layouts.of(ty).leaves.iter().map(|leaf| start + leaf.offset));
        window.bytes = start.saturating_add(room).min(1 << 24);
        inst.args.extend_from_slice(values);
    }

    pub fn arguments(&mut self, args: &[ExprId]) -> Vec<Argument> {
        args.iter().map(|&arg| (self.frame.body[arg].ty, self.expr(arg))).collect()
    }

    /// Emits an instruction whose operands are a symbol, arguments and the count of inlined frames.
    fn invoke(&mut self, inst: Inst, symbol: Symbol, args: &[Argument]) -> Value {
        let mut inst = inst.imm(&[self.func.symbol(symbol), self.callers.len() as i64]);
        inst.window.get_or_insert_default();
        for (ty, values) in args {
            let room = argument_size(self.layouts.size(*ty) as usize);
            self.pass(&mut inst, *ty, values, room as u32);
        }
        self.emit(inst)
    }

    /// Gives the result, unless the call was inlined with `exit`.
    pub(super) fn script_call(&mut self, id: ExprId, exit: Option<Exit>) -> Option<Values> {
        let Expr { ty, ref kind } = self.frame.body[id];
        let (function, target, args) = match kind {
            ExprKind::RefCall(function, args) => {
                (*function, Some(self.expr(args[0])[0]), &args[1..])
            }
            ExprKind::Call(function, args) => {
                let is_method = self.program.function(*function).script.is_some();
                (*function, self.frame.this.filter(|_| is_method), &args[..])
            }
            _ => unreachable!("it is given only calls"),
        };
        let args = self.arguments(args);
        if !self.will_inline(function, target.is_some()) {
            let op = if target.is_some() { Op::CallRef } else { Op::Call };
            let call = Inst::op(op, ty, target.as_slice()).with(Effect::Anything);
            let result = self.invoke(call, Symbol::Function(function), &args);
            return Some(self.unpack(result, ty));
        }
        let args: Vec<_> = args.into_iter().map(|(_, values)| values).collect();
        if let Some(exit) = exit {
            self.inline(function, target, &args, exit);
            return None;
        }
        Some(self.joined(ty, |this, first, end| {
            this.inline(function, target, &args, Exit::Store(first, end));
        }))
    }

    pub fn start(&mut self, function: ItemId, args: &[ExprId]) -> Value {
        let args = self.arguments(args);
        let start = Inst::op(Op::Start, Type::of(Kind::Coroutine), &[]).with(Effect::Anything);
        self.invoke(start, Symbol::Function(function), &args)
    }

    pub fn emit_signal(&mut self, signal: u32, args: &[ExprId]) -> Value {
        let (args, signal) = (self.arguments(args), Symbol::Signal(self.own_script(), signal));
        self.invoke(Inst::action(Op::Emit, &[], Effect::Anything), signal, &args)
    }

    pub fn connect(&mut self, connect: &Connect) -> Value {
        let source = match connect.signal {
            SignalSource::Own(_) => self.own_ref(),
            SignalSource::Script(source, _) | SignalSource::Host(source, _) => self.expr(source)[0],
        };
        let listener = match connect.owner {
            Some(owner) => self.expr(owner)[0],
            None => self.own_ref(),
        };
        let handler = self.func.symbol(Symbol::Function(connect.handler));
        let ty = Type::of(Kind::Connection);
        let inst = |op| Inst::op(op, ty, &[source, listener]).with(Effect::Ordered);
        let signal = match connect.signal {
            SignalSource::Own(index) => Symbol::Signal(self.own_script(), index),
            SignalSource::Script(source, index) => Symbol::Signal(self.script_of(source), index),
            SignalSource::Host(key, id) => {
                let bindings = &self.program.bindings;
                let signal = &bindings.signals[id.index()];
                let names = [&owner_name(bindings, signal.owner), &*signal.name];
                let [owner, name] = names.map(|name| i64::from(name_id(name)));
                let key = [(self.frame.body[key].ty, smallvec![source])];
                let open = self.import(Import::Signal(id), Effect::Ordered, Type::BOOL, &key);
                return self.joined(ty, |this, result, end| {
                    let yes = this.label();
                    this.jump_if(open, yes, end);
                    this.bind(yes);
                    let connection = this.emit(inst(Op::ConnectHost).imm(&[owner, name, handler]));
                    this.variables.set(result, connection);
                })[0];
            }
        };
        let signal = self.func.symbol(signal);
        self.emit(inst(Op::Connect).imm(&[signal, handler]))
    }

    fn import(&mut self, import: Import, effect: Effect, ty: Type, args: &[Argument]) -> Value {
        self.invoke(Inst::op(Op::CallHost, ty, &[]).with(effect), Symbol::Import(import), args)
    }

    /// `node.Get<T>()` or `node.Has<T>()`.
    pub fn lookup(&mut self, import: Import, node: ExprId, ty: Type) -> Value {
        let args = self.arguments(&[node]);
        self.import(import, Effect::Ordered, ty, &args)
    }

    pub fn host_expr(&mut self, id: HostFnId, args: &[ExprId]) -> Values {
        let args = self.arguments(args);
        self.host_call(id, &args)
    }

    pub fn host_call(&mut self, id: HostFnId, args: &[Argument]) -> Values {
        let function = self.program.bindings.function(id);
        if let Some(result) = self.intrinsic(function, args) {
            return smallvec![result];
        }
        let effect = match function.call.effect {
            manifest::Effect::Vm => Effect::Anything,
            // What a slice holds can change while the slice stays the same.
            manifest::Effect::Pure if args.iter().all(|(ty, _)| self.is_plain(*ty)) => Effect::Pure,
            _ => Effect::Ordered,
        };
        let key = match (function.owner, function.result.kind(), function.access) {
            (Owner::Data(own), Kind::Data(data), Access::Call)
                if own == data && args.len() == 1 =>
            {
                (data, args[0].1[0])
            }
            (Owner::Table(own), Kind::Data(data), _) if own == data => {
                let ty = Type::of(Kind::DataRef(data));
                (data, self.import(Import::Row(id, data), effect, ty, args))
            }
            _ => {
                let result = self.import(Import::Function(id), effect, function.result, args);
                return self.unpack(result, function.result);
            }
        };
        self.copy_data(key)
    }

    fn is_plain(&self, ty: Type) -> bool {
        !matches!(ty.kind(), Kind::Slice | Kind::Data(_))
    }

    /// Reads every field of a data asset or row.
    fn copy_data(&mut self, (data, key): (DataId, Value)) -> Values {
        let (ty, key) =
            (Type::of(Kind::Data(data)), [(Type::of(Kind::DataRef(data)), smallvec![key])]);
        let mut whole = self.zero(ty);
        for (index, field) in
            (0..).zip(&self.program.bindings.data_types[data.index()].members.fields)
        {
            let (piece, values) = (self.follow(ty, [index]), self.host_call(field.get, &key));
            self.insert(ty, &mut whole, piece, &values);
        }
        whole
    }
}
