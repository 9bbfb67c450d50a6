//! Reading and writing locals, fields and elements, and their parts.

use aego_vm::isa::Op;
use aego_vm::types::{NODE_FIELD, SELF_FIELD};
use smallvec::smallvec;

use super::Lowering;
use crate::backend::ir::{BANKS, CLASS_COUNT, Class, Code, Effect, Inst, Value, Values};
use crate::backend::layout::{Piece, is_record};
use crate::hir::*;

/// The instruction for `size` bytes, given the one for 4. Those for 8, 16 and any size follow it.
pub fn sized(size: u32, four: Op) -> Op {
    Op::ALL[four as usize + [4, 8, 16].iter().position(|&each| each == size).unwrap_or(3)]
}

/// Memory that only accesses with an equal description can touch: a script's instances or a type's
/// elements, and an offset in them.
pub type Memory = (Type, u32);

/// Memory that holds a value. Nothing is looked up or checked until it is accessed.
#[derive(Clone, Copy)]
enum Holder {
    /// The running instance, if there is no `target`.
    Field {
        target: Option<Value>,
        script: ItemId,
        offset: u32,
    },
    Element {
        slice: Value,
        index: Value,
    },
}

/// One load or store: what it covers, and the class of that memory.
struct Access {
    piece: Piece,
    class: Class,
}

impl Lowering<'_, '_> {
    pub fn zero(&mut self, ty: Type) -> Values {
        let layout = self.layouts.of(ty);
        let zero = |leaf: &Piece| {
            self.func.constant(Code::Const, leaf.ty, self.layouts.size(leaf.ty), [0; 2])
        };
        layout.leaves.iter().map(zero).collect()
    }

    /// Where a path of field or lane indices leads in a value.
    pub fn follow(&mut self, ty: Type, path: impl IntoIterator<Item = u32>) -> Piece {
        path.into_iter().fold(Piece { offset: 0, ty }, |outer, index| {
            let inner = self.layouts.of(outer.ty).parts[index as usize];
            Piece { offset: outer.offset + inner.offset, ty: inner.ty }
        })
    }

    /// The leaves of `piece`, with their offsets in the whole.
    fn leaves_of(&mut self, piece: Piece) -> smallvec::SmallVec<[Piece; 4]> {
        if !is_record(piece.ty) {
            return smallvec![piece];
        }
        let moved = |leaf: &Piece| Piece { offset: piece.offset + leaf.offset, ty: leaf.ty };
        self.layouts.of(piece.ty).leaves.iter().map(moved).collect()
    }

    /// The leaf of `ty` that holds the byte at `offset`, and its index.
    fn leaf_at(&mut self, ty: Type, offset: u32) -> (usize, Piece) {
        if !is_record(ty) {
            return (0, Piece { offset: 0, ty });
        }
        let leaves = &self.layouts.of(ty).leaves;
        let index = leaves.partition_point(|leaf| leaf.offset <= offset) - 1;
        (index, leaves[index])
    }

    pub fn part(&mut self, whole: Value, piece: Piece) -> Value {
        self.emit(Inst::new(Code::Part, piece.ty, &[whole]).imm(&[piece.offset.into()]))
    }

    /// The leaves of a value that an instruction gave whole.
    pub fn unpack(&mut self, whole: Value, ty: Type) -> Values {
        let layout = self.layouts.of(ty);
        let leaf = |leaf: &Piece| if layout.split { self.part(whole, *leaf) } else { whole };
        layout.leaves.iter().map(leaf).collect()
    }

    pub fn extract(&mut self, ty: Type, whole: &[Value], piece: Piece) -> Values {
        let mut values = Values::new();
        for wanted in self.leaves_of(piece) {
            let (index, leaf) = self.leaf_at(ty, wanted.offset);
            let mut value = whole[index];
            if leaf.ty != wanted.ty {
                value = self.part(value, Piece { offset: wanted.offset - leaf.offset, ..wanted });
            }
            // Left in place, a field would keep the large struct from being changed in place.
            if leaf.ty != wanted.ty && is_record(leaf.ty) {
                value = self.emit(Inst::new(Code::Copy, wanted.ty, &[value]));
            }
            values.push(value);
        }
        values
    }

    pub fn insert(&mut self, ty: Type, whole: &mut [Value], piece: Piece, values: &[Value]) {
        for (wanted, &value) in self.leaves_of(piece).into_iter().zip(values) {
            let (index, leaf) = self.leaf_at(ty, wanted.offset);
            let (old, offset) = (whole[index], wanted.offset - leaf.offset);
            whole[index] = if leaf.ty == wanted.ty {
                value
            } else if leaf.ty.is_vector() {
                let lanes = (0..leaf.ty.lanes().len() as u32 * 4).step_by(4).map(|at| {
                    let lane = Piece { offset: at, ty: Type::FLOAT };
                    if at == offset { value } else { self.part(old, lane) }
                });
                let lanes = lanes.collect();
                self.vector(leaf.ty, lanes)
            } else {
                self.emit(Inst::new(Code::Insert, leaf.ty, &[old, value]).imm(&[offset.into()]))
            };
        }
    }

    pub fn vector(&mut self, ty: Type, mut lanes: Values) -> Value {
        if lanes.len() == 3 {
            lanes.push(lanes[2]);
        }
        self.op(if lanes.len() == 2 { Op::MakeV2 } else { Op::MakeV4 }, ty, &lanes)
    }

    fn local(&mut self, local: LocalId, ty: Type) -> (usize, Values) {
        let count = if is_record(ty) { self.layouts.of(ty).leaves.len() } else { 1 };
        match self.frame.locals[local.index()] {
            Some(first) if self.reachable => {
                (first as usize, self.variables.range(first as usize, count))
            }
            _ => (0, self.zero(ty)),
        }
    }

    fn field(&mut self, target: Option<ExprId>, field: u32) -> Holder {
        let (target, script) = match target {
            None => (self.frame.this, self.own_script()),
            Some(target) => (Some(self.expr(target)[0]), self.script_of(target)),
        };
        let offset = self.layouts.script(script).parts[field as usize].offset;
        Holder::Field { target, script, offset }
    }

    pub fn script_of(&self, target: ExprId) -> ItemId {
        match self.frame.body[target].ty.kind() {
            Kind::ScriptRef(script) => script,
            _ => unreachable!("the checker made sure of a ScriptRef"),
        }
    }

    fn element(&mut self, slice: ExprId, index: ExprId) -> Holder {
        Holder::Element { slice: self.expr(slice)[0], index: self.expr(index)[0] }
    }

    fn header_field(&mut self, offset: usize, ty: Type) -> Value {
        let (target, script) = (self.frame.this, self.own_script());
        let holder = Holder::Field { target, script, offset: offset as u32 };
        self.load(holder, ty, Piece { offset: 0, ty }, false)[0]
    }

    pub fn own_ref(&mut self) -> Value {
        self.header_field(SELF_FIELD, Type::of(Kind::ScriptRef(self.own_script())))
    }

    /// Reads a local, field or element, or a part of any value.
    pub fn read(&mut self, mut id: ExprId) -> Values {
        let body = self.frame.body;
        let mut path = smallvec::SmallVec::<[u32; 4]>::new();
        while let ExprKind::Part(whole, index) = body[id].kind {
            path.push(index);
            id = whole;
        }
        let ty = body[id].ty;
        let piece = self.follow(ty, path.iter().rev().copied());
        let holder = match body[id].kind {
            ExprKind::Node => return smallvec![self.header_field(NODE_FIELD, ty)],
            ExprKind::Field(field) => self.field(None, field),
            ExprKind::RefField { target, field } => self.field(Some(target), field),
            ExprKind::Element { slice, index } => self.element(slice, index),
            ExprKind::Local(local) if path.is_empty() => return self.local(local, ty).1,
            _ => {
                let whole = self.expr(id);
                return self.extract(ty, &whole, piece);
            }
        };
        self.load(holder, ty, piece, false)
    }

    /// `place = value`, or `place op= value`.
    pub fn assign(&mut self, place: &Place, op: Option<BinOp>, value: ExprId) {
        let ty = place.root_ty;
        let piece = self.follow(ty, place.path.iter().copied());
        let holder = match place.root {
            Root::Field(field) => self.field(None, field),
            Root::RefField { target, field } => self.field(Some(target), field),
            Root::Element { slice, index } => self.element(slice, index),
            Root::Local(local) => {
                let (first, mut whole) = self.local(local, ty);
                let old = op.map(|op| (op, self.extract(ty, &whole, piece)[0]));
                let fresh = self.func.insts.len();
                let mut values = self.new_value(old, place.ty, value);
                // Where a loop says `a = b` is the best place for that move, if one is needed at all.
                for value in &mut values {
                    let is_move = value.index() < fresh && self.func.known(*value).is_none();
                    if is_move && self.loop_depth > 0 && self.policy.grow {
                        *value = self.emit(Inst::new(Code::Copy, self.func[*value].ty, &[*value]));
                    }
                }
                self.insert(ty, &mut whole, piece, &values);
                return (first..).zip(whole).for_each(|(at, value)| self.variables.set(at, value));
            }
            Root::HostField { target, get, set } => {
                let target = [(self.frame.body[target].ty, self.expr(target))];
                let old = op.map(|op| {
                    let whole = self.host_call(get, &target);
                    (op, self.extract(ty, &whole, piece)[0])
                });
                let mut values = self.new_value(old, place.ty, value);
                if !place.path.is_empty() {
                    let part = std::mem::replace(&mut values, self.host_call(get, &target));
                    self.insert(ty, &mut values, piece, &part);
                }
                let [target] = target;
                return drop(self.host_call(set, &[target, (ty, values)]));
            }
        };
        let old = op.map(|op| (op, self.load(holder, ty, piece, true)[0]));
        let values = self.new_value(old, place.ty, value);
        self.store(holder, ty, piece, &values);
    }

    fn new_value(&mut self, old: Option<(BinOp, Value)>, ty: Type, value: ExprId) -> Values {
        match old {
            None => self.expr(value),
            Some((_, old)) if ty == Type::STRING => smallvec![self.concat(Some(old), value)],
            Some((op, old)) => {
                let right = self.expr(value)[0];
                smallvec![self.arithmetic(op, ty, old, right)]
            }
        }
    }

    pub fn deref(&mut self, target: Value) -> Value {
        self.emit(Inst::action(Op::Deref, &[target], Effect::ChecksAndReads(BANKS)))
    }

    fn access(&mut self, holder: Holder, ty: Type, piece: Piece) -> Access {
        let leaf = self.leaf_at(ty, piece.offset).1.offset;
        let memory = match holder {
            Holder::Field { script, offset, .. } => {
                (Type::of(Kind::ScriptRef(script)), offset + leaf)
            }
            Holder::Element { .. } => (ty.slice(), leaf),
        };
        let next = 1 + (self.classes.len() % (CLASS_COUNT - 1)) as Class;
        Access { piece, class: *self.classes.entry(memory).or_insert(next) }
    }

    /// The load of `access`, or with a value its store. Without an access it only checks the holder.
    fn transfer(
        &mut self,
        holder: Holder,
        ty: Type,
        access: Option<(Access, Option<Value>)>,
    ) -> Value {
        let (mut args, mut offset) = (Values::new(), 0);
        let size = access.as_ref().map(|(access, _)| self.layouts.size(access.piece.ty));
        let (load, store) = match holder {
            Holder::Field { target, offset: field, .. } => {
                offset = field;
                args.extend(target.map(|target| self.deref(target)));
                if target.is_some() {
                    (Op::Load4, Op::Store4)
                } else {
                    (Op::LoadField4, Op::StoreField4)
                }
            }
            Holder::Element { slice, index } => {
                let stride = self.layouts.size(ty);
                let view = Inst::action(Op::View, &[slice], Effect::Reads(BANKS));
                args.extend([self.emit(view.imm(&[stride.into()])), index]);
                if size == Some(stride) && stride <= 8 {
                    (Op::LoadElem4, Op::StoreElem4)
                } else {
                    let place = Inst::action(Op::ElemPlace, &args, Effect::Checks);
                    args = smallvec![self.emit(place.imm(&[stride.into()]))];
                    (Op::Load4, Op::Store4)
                }
            }
        };
        let (Some((Access { piece, class }, value)), Some(size)) = (access, size) else {
            return Value::default();
        };
        args.extend(value);
        let inst = match value {
            Some(_) => Inst::action(sized(size, store), &args, Effect::Writes(class)),
            None => Inst::op(sized(size, load), piece.ty, &args).with(match load {
                Op::LoadElem4 => Effect::ChecksAndReads(class),
                _ => Effect::Reads(class),
            }),
        };
        self.emit(inst.imm(&[(offset + piece.offset).into()]))
    }

    fn load(&mut self, holder: Holder, ty: Type, piece: Piece, to_update: bool) -> Values {
        let leaves = self.leaves_of(piece);
        if leaves.is_empty() {
            self.transfer(holder, ty, None);
        }
        let load = |wanted: Piece| {
            let (leaf, mut access) =
                (self.leaf_at(ty, wanted.offset).1, self.access(holder, ty, wanted));
            // One load serves all lanes, but it would stall on a lane that has just been stored.
            let stalls = to_update || self.lane_stores >> access.class & 1 != 0;
            if leaf.ty == wanted.ty || !leaf.ty.is_vector() || stalls {
                return self.transfer(holder, ty, Some((access, None)));
            }
            access.piece = leaf;
            let vector = self.transfer(holder, ty, Some((access, None)));
            self.part(vector, Piece { offset: wanted.offset - leaf.offset, ..wanted })
        };
        leaves.into_iter().map(load).collect()
    }

    fn store(&mut self, holder: Holder, ty: Type, piece: Piece, values: &[Value]) {
        if values.is_empty() {
            self.transfer(holder, ty, None);
        }
        for (wanted, &value) in self.leaves_of(piece).into_iter().zip(values) {
            let access = self.access(holder, ty, wanted);
            if self.leaf_at(ty, wanted.offset).1.ty != wanted.ty {
                self.lane_stores |= 1 << access.class;
            }
            self.transfer(holder, ty, Some((access, Some(value))));
        }
    }
}
