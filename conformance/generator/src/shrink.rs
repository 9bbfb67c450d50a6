//! Makes a failing program small. Edits know nothing of scopes: one that breaks the program no longer fails the same way.

use crate::Program;
use crate::tree::{Node, Role};
use crate::types::{BOOL, FLOAT, INT, STRING};

impl Program {
    /// A program that still `fails`, and that no single edit can make smaller.
    pub fn shrink(mut self, mut fails: impl FnMut(&Program) -> bool) -> Program {
        while self.shrink_at(&mut Vec::new(), &mut fails) {}
        self
    }

    fn node(&mut self, path: &[usize]) -> &mut Node {
        path.iter().fold(&mut self.root, |node, &child| &mut node.children[child])
    }

    fn shrink_at(
        &mut self,
        path: &mut Vec<usize>,
        fails: &mut impl FnMut(&Program) -> bool,
    ) -> bool {
        let mut shrank = false;
        let mut tried = 0;
        while let Some(smaller) = smaller_forms(self.node(path)).into_iter().nth(tried) {
            let before = std::mem::replace(self.node(path), smaller);
            if fails(self) {
                shrank = true;
            } else {
                *self.node(path) = before;
                tried += 1;
            }
        }
        for child in 0..self.node(path).children.len() {
            path.push(child);
            shrank |= self.shrink_at(path, fails);
            path.pop();
        }
        shrank
    }
}

fn smaller_forms(node: &Node) -> Vec<Node> {
    let mut forms = Vec::new();
    match node.role {
        // Later lines go first, since they use what earlier ones declare.
        Role::Lines => {
            for (at, line) in node.children.iter().enumerate().rev() {
                let blocks = line.children.iter().filter(|child| child.role == Role::Lines);
                for instead in [&[][..]].into_iter().chain(blocks.map(|block| &block.children[..]))
                {
                    let (before, after) = (&node.children[..at], &node.children[at + 1..]);
                    forms.push(Node::lines([before, instead, after].concat()));
                }
            }
        }
        Role::Expression(ty) => {
            let plain =
                [(BOOL, "true"), (BOOL, "false"), (INT, "1"), (FLOAT, "1.0"), (STRING, "\"a\"")];
            let plain = plain.into_iter().filter(|(of, _)| *of == ty);
            forms.extend(plain.map(|(_, text)| Node::literal(ty, text)));
            let mut inner: Vec<_> = node.children.iter().collect();
            while let Some(part) = inner.pop() {
                if part.ty() == Some(ty) {
                    forms.push(part.clone());
                } else {
                    inner.extend(&part.children);
                }
            }
        }
        Role::Literal(_) | Role::Other => {}
    }
    forms
}
