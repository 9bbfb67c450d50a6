//! Checks the trees of scenes and prefabs against the scripts and components, and writes them.

use std::collections::HashMap;

use aego_vm::bundle::NONE;
use aego_vm::world::format::{self, Asset, Property, Span, Wide};
use aego_vm::world::tags::is_tag;

use super::flatten::{Entry, Flattener, Node, Part, Sort, Tree};
use super::types::{FieldType, Owner};
use super::{Loader, nesting};
use crate::aetext::Position;

/// Components that become something else in a bundle.
const TAGS: &str = "engine.Tags";
const PERSIST: &str = "save.Persist";

impl Node<'_> {
    fn has(&self, component: &str) -> bool {
        self.parts.iter().any(|part| part.sort == Sort::Component(component))
    }
}

/// The nodes that are not removed, parents first, each with its parent.
fn walk(tree: &Tree<'_>) -> Vec<(usize, Option<usize>)> {
    let mut stack = Vec::from_iter(tree.roots.iter().rev().map(|&root| (root, None)));
    let mut order = Vec::with_capacity(tree.nodes.len());
    while let Some((index, parent)) = stack.pop() {
        if !tree.nodes[index].removed {
            order.push((index, parent));
            stack
                .extend(tree.nodes[index].children.iter().rev().map(|&child| (child, Some(index))));
        }
    }
    order
}

impl<'a> Loader<'a> {
    pub(super) fn scenes(&mut self) {
        let catalog = self.catalog;
        let mut trees = Vec::from_iter(catalog.files.iter().map(|_| Tree::default()));
        for index in nesting::order(catalog, self.report) {
            let file = &catalog.files[index];
            let tree = Flattener::run(catalog, &trees, self.report, file);
            let nodes = self.tree(&tree);
            self.asset(file, if file.kind == Asset::SCENE { &file.path } else { "" }, nodes);
            if file.kind == Asset::PREFAB {
                trees[index] = tree;
            }
        }
    }

    fn tree(&mut self, tree: &Tree<'_>) -> Span {
        let (order, first) = (walk(tree), self.out.count::<format::Node>());
        let mut places = vec![NONE; tree.nodes.len()];
        order.iter().zip(0..).for_each(|(&(index, _), place)| places[index] = place);
        for (index, parent) in order {
            let (node, first_part) = (&tree.nodes[index], self.out.count::<format::Part>());
            if node.is_3d && parent.is_some_and(|parent| !tree.nodes[parent].is_3d) {
                self.report.error(
                    &node.origin.0.path,
                    node.origin.1,
                    "a 3D node cannot be under a 2D one",
                );
            }
            let mut scripts = Vec::new();
            for part in &node.parts {
                if let Some((kind, owner)) = self.owner(node, part, &mut scripts) {
                    self.part((kind, owner), part, (tree, &places));
                }
            }
            let flags = [
                (node.enabled, format::Node::ENABLED),
                (node.is_3d, format::Node::IS_3D),
                (node.has(PERSIST), format::Node::PERSIST),
            ];
            let record = format::Node {
                id: Wide::new(node.id),
                prefab: Wide::new(node.prefab),
                name: self.out.text(node.name),
                parent: parent.map_or(NONE, |parent| places[parent]),
                flags: flags.iter().filter(|flag| flag.0).map(|flag| flag.1).sum(),
                layers: node.layers,
                parts: self.out.since::<format::Part>(first_part),
            };
            self.out.push(record);
        }
        self.out.since::<format::Node>(first)
    }

    /// The kind and the type of a part that has fields to write. `scripts` are those the node has so far.
    fn owner(
        &mut self,
        node: &Node<'_>,
        part: &Part<'_>,
        scripts: &mut Vec<u32>,
    ) -> Option<(u32, &'a Owner)> {
        let (types, (file, at)) = (self.types, part.origin);
        let (kind, word, name, owner) = match part.sort {
            Sort::Transform => {
                return Some((format::Part::TRANSFORM, &types.transforms[usize::from(node.is_3d)]));
            }
            Sort::Component(PERSIST) => return None,
            Sort::Component(TAGS) => {
                self.tags(part);
                return None;
            }
            Sort::Component(name) => {
                (format::Part::COMPONENT, "component", name, types.components.get(name))
            }
            Sort::Script(name) => {
                (format::Part::SCRIPT, "script", name, types.scripts.as_ref()?.get(name))
            }
        };
        let Some(owner) = owner else {
            self.report.warn(&file.path, at, format_args!("unknown {word} {name} is skipped"));
            return None;
        };
        if kind == format::Part::SCRIPT {
            if !part.enabled {
                return None;
            }
            // It can be there under its former name too.
            if scripts.contains(&owner.hint) {
                self.report.warn(
                    &file.path,
                    at,
                    format_args!("the node already has {}; this is skipped", owner.name),
                );
                return None;
            }
            scripts.push(owner.hint);
        }
        Some((kind, owner))
    }

    fn part(
        &mut self,
        (kind, owner): (u32, &Owner),
        part: &Part<'_>,
        (tree, places): (&Tree<'_>, &[u32]),
    ) {
        let first = self.out.count::<Property>();
        // A value that an override replaces is not checked: the node that it names may be removed.
        let own = |entry: &&Entry<'_>| entry.file.key == part.origin.0.key;
        let overrides: HashMap<&str, Position> = part
            .entries
            .iter()
            .filter(|entry| !own(entry))
            .map(|entry| (entry.name, entry.pair.at))
            .collect();
        let stands = |entry: &&Entry<'_>| {
            overrides.get(entry.name).is_none_or(|&at| !own(entry) && at == entry.pair.at)
        };
        for entry in part.entries.iter().filter(stands) {
            let find =
                |field: &FieldType| match entry.target.filter(|&target| places[target] != NONE) {
                    None => Err("names a node that is not there".to_owned()),
                    Some(target)
                        if field.referent.is_empty() || tree.nodes[target].has(&field.referent) =>
                    {
                        Ok(places[target])
                    }
                    Some(_) => Err(format!("names a node without a {}", field.referent)),
                };
            self.property(&entry.file.path, owner, (entry.name, entry.pair), &find);
        }
        let (name, properties) = (self.out.text(&owner.name), self.out.since::<Property>(first));
        self.out.push(format::Part { kind, name, hint: owner.hint, properties });
    }

    fn tags(&mut self, part: &Part<'_>) {
        let (lists, others): (Vec<&Entry<'_>>, Vec<_>) = part.entries.iter().partition(|entry| {
            entry.name.eq_ignore_ascii_case("tags") && entry.pair.value.as_list().is_some()
        });
        for entry in others {
            self.report.warn(
                &entry.file.path,
                entry.pair.at,
                format_args!("{TAGS} has only the list `tags`; this is skipped"),
            );
        }
        let Some(entry) = lists.last() else { return };
        for value in entry.pair.value.as_list().unwrap_or_default() {
            if let Some(tag) = value.as_text().filter(|tag| is_tag(tag)) {
                let (name, properties) = (self.out.text(tag), self.out.extend::<Property>([]));
                self.out.push(format::Part { kind: format::Part::TAG, name, hint: 0, properties });
            } else {
                self.report.warn(
                    &entry.file.path,
                    entry.pair.at,
                    format_args!("the malformed tag {value} is skipped"),
                );
            }
        }
    }
}
