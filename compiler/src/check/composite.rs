//! Checks composite literals.

use super::expressions::Use;
use super::index::Receiver;
use super::*;
use crate::syntax::sym;

impl<'a> Checker<'a> {
    pub(super) fn composite(
        &mut self,
        written: &ast::TypeExpr,
        elements: &[ast::Element],
        span: Span,
    ) -> Operand {
        let ty = self.resolve_type(written);
        self.record_receiver(written.span, Receiver::Value(ty));
        if !self.has_literal_shape(ty, elements, span) {
            for element in elements {
                self.meaning(element.value, false);
            }
            return Operand::Error;
        }
        if let Some(element_ty) = ty.element() {
            self.note_element_size(element_ty, span);
            let mut values = Vec::with_capacity(elements.len());
            for element in elements {
                values.push(self.expect(element.value, element_ty, Use::In("a slice literal")));
            }
            return self.typed(ty, ExprKind::Slice(values));
        }
        let (mut parts, mut keys) = (Vec::with_capacity(elements.len()), HashSet::new());
        for (position, element) in (0..).zip(elements) {
            let (index, name, part_ty) =
                self.literal_part(ty, position, element, &mut keys).unwrap_or((0, "", Type::ERROR));
            parts.push((index, self.expect(element.value, part_ty, Use::For("field", name))));
        }
        self.assemble(ty, parts)
    }

    /// Reports a literal whose elements cannot be matched to its type's parts, and says whether they can.
    fn has_literal_shape(&mut self, ty: Type, elements: &[ast::Element], span: Span) -> bool {
        let is_malformed =
            |element: &ast::Element| matches!(self.tree[element.value].kind, ast::ExprKind::Error);
        let keyed = elements.iter().filter(|element| element.key.is_some()).count();
        let count = self.program.part_count(ty);
        let (problem, note) = if ty == Type::ERROR || elements.last().is_some_and(is_malformed) {
            return false;
        } else if ty.element().is_some() {
            if keyed == 0 {
                return true;
            }
            ("a slice literal has no keys".to_owned(), "list the values alone")
        } else if count == 0 {
            (
                format!("{} has no fields to fill", self.type_name(ty)),
                "`var x T` gives the zero value of any type",
            )
        } else if keyed == elements.len() || keyed == 0 && elements.len() == count {
            return true;
        } else if keyed > 0 {
            (
                "a literal mixes values with and without keys".to_owned(),
                "give every value a key, or none",
            )
        } else {
            let name = self.type_name(ty);
            (
                format!("{name} takes {count} values, not {}", elements.len()),
                "with keys, as in T{X: 1}, the rest are zero",
            )
        };
        self.error_with_note(2028, span, problem, note);
        false
    }

    /// The index, name and type of the part that an element fills.
    fn literal_part(
        &mut self,
        ty: Type,
        position: u32,
        element: &ast::Element,
        keys: &mut HashSet<u32>,
    ) -> Option<(u32, &'a str, Type)> {
        let index = element.key.map_or(Some(position), |key| self.keyed_part(ty, key))?;
        let (name, part_ty) = self.program.part(ty, index as usize)?;
        let span = element.key.map_or(self.span(element.value), |key| key.span);
        if element.key.is_some() && !keys.insert(index) {
            self.error_with_note(
                2028,
                span,
                format!("field `{name}` is given twice"),
                "remove one of them",
            );
        } else if matches!(ty.kind(), Kind::Struct(id) if id.package != self.package.id)
            && !is_exported(name)
        {
            let message =
                format!("field `{name}` of {} is private to its package", self.type_name(ty));
            self.error_with_note(2009, span, message, "set only its exported fields, by key");
        }
        Some((index, name, part_ty))
    }

    fn keyed_part(&mut self, ty: Type, key: ast::Ident) -> Option<u32> {
        let program = self.program;
        if let Kind::Struct(id) = ty.kind() {
            let found =
                program.package(id.package).scope.member(Item::Struct(id.index), key.symbol);
            if let Some(item @ Item::StructField(_, index)) = found {
                self.record(key.span, Def::Item(id.package, item));
                return Some(index);
            }
        } else if let Some((index, _)) = self.builtin_part(ty, key) {
            return Some(index);
        }
        if key.symbol != sym::MISSING {
            self.unknown_member(
                2008,
                &self.type_name(ty),
                key,
                program.parts(ty).map(|(name, _)| name),
            );
        }
        None
    }

    /// A vector of constants is itself one value.
    fn assemble(&mut self, ty: Type, parts: Vec<(u32, ExprId)>) -> Operand {
        if parts.iter().any(|&(_, value)| self.body[value].ty == Type::ERROR) {
            let value = self.placeholder();
            return self.typed(ty, ExprKind::Composite(vec![(0, value)]));
        }
        let lanes = parts.iter().try_fold([0.0; 4], |mut lanes, &(index, value)| {
            let ExprKind::Const(Const::Float(lane)) = self.body[value].kind else { return None };
            *lanes.get_mut(index as usize)? = lane;
            Some(lanes)
        });
        match lanes.filter(|_| ty.is_vector()) {
            Some(lanes) => self.constant(ty, Const::Vector(lanes)),
            None => self.typed(ty, ExprKind::Composite(parts)),
        }
    }

    pub(super) fn note_element_size(&mut self, element: Type, span: Span) {
        if self.program.slots(element) > limits::ELEMENT_SLOTS {
            self.found.oversized.push((element, span));
        }
    }
}
