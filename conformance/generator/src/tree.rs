//! A program as templates inside templates, which keeps just enough structure to shrink it.

use crate::types::{FLOAT, INT, STRING, Type};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Literal(Type),
    Expression(Type),
    /// A statement, a declaration, or a part of either.
    Other,
    /// Statements or declarations, one to a line. Any of them may be dropped.
    Lines,
}

/// Stands in a template for the next child.
pub const HOLE: char = '$';

/// Stands after a function's opening brace, for the variables that hide its literals.
pub const PROLOGUE: char = '#';

#[derive(Clone, Debug)]
pub struct Node {
    pub role: Role,
    pub template: String,
    pub children: Vec<Node>,
}

impl Node {
    pub fn new(role: Role, template: impl Into<String>, children: impl Into<Vec<Node>>) -> Node {
        Node { role, template: template.into(), children: children.into() }
    }

    pub fn literal(ty: Type, text: impl Into<String>) -> Node {
        Node::new(Role::Literal(ty), text, [])
    }

    pub fn expr(ty: Type, template: impl Into<String>, children: impl Into<Vec<Node>>) -> Node {
        Node::new(Role::Expression(ty), template, children)
    }

    pub fn other(template: impl Into<String>, children: impl Into<Vec<Node>>) -> Node {
        Node::new(Role::Other, template, children)
    }

    pub fn lines(children: Vec<Node>) -> Node {
        Node::new(Role::Lines, "", children)
    }

    pub fn ty(&self) -> Option<Type> {
        match self.role {
            Role::Literal(ty) | Role::Expression(ty) => Some(ty),
            Role::Other | Role::Lines => None,
        }
    }

    /// Errs toward yes: only a variable, field or element makes an expression surely not constant.
    pub fn may_be_constant(&self) -> bool {
        let is_name = self.children.is_empty() && matches!(self.role, Role::Expression(_));
        !is_name && self.children.iter().all(Node::may_be_constant)
    }

    /// With `opaque`, each literal passes through a variable, so the checker can fold nothing. Lines stay the same.
    pub fn render(&self, opaque: bool, out: &mut String) {
        let mut children = self.children.iter();
        match self.role {
            Role::Literal(INT) if opaque => out.extend(["(", &self.template, " + zero)"]),
            Role::Literal(FLOAT) if opaque => out.extend(["(", &self.template, " * one)"]),
            Role::Literal(STRING) if opaque => out.extend(["(", &self.template, " + empty)"]),
            Role::Lines => children.for_each(|child| {
                child.render(opaque, out);
                out.push('\n');
            }),
            _ => {
                for character in self.template.chars() {
                    match character {
                        HOLE => children.next().expect("a child for each hole").render(opaque, out),
                        PROLOGUE if opaque => out.push_str(" zero := 0; one := 1.0; empty := \"\""),
                        PROLOGUE => {}
                        _ => out.push(character),
                    }
                }
            }
        }
    }
}

/// `$, $, $`.
pub fn holes(count: usize) -> String {
    vec!["$"; count].join(", ")
}
