//! Reads a scene or prefab into one tree, with each placed prefab copied in and its changes applied.

use std::collections::HashMap;

use aego_vm::world::format::{Asset, id_key};
use aego_vm::world::{LONGEST_NAME, key_of};

use super::catalog::{Catalog, File, reference};
use super::report::Report;
use crate::aetext::{Block, Pair, Position, Value};

/// Components and scripts on one node.
const MOST_PARTS: usize = 256;

/// A value for a field.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub file: &'a File,
    pub name: &'a str,
    pub pair: &'a Pair,
    /// The node that it names by an id of its own file.
    pub target: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort<'a> {
    Transform,
    Component(&'a str),
    Script(&'a str),
}

#[derive(Clone)]
pub struct Part<'a> {
    pub sort: Sort<'a>,
    pub origin: (&'a File, Position),
    pub enabled: bool,
    /// A later one replaces an earlier one.
    pub entries: Vec<Entry<'a>>,
}

#[derive(Clone)]
pub struct Node<'a> {
    pub id: u64,
    /// The key of the prefab that it is a placed root of, or 0.
    pub prefab: u64,
    pub origin: (&'a File, Position),
    pub name: &'a str,
    pub enabled: bool,
    pub is_3d: bool,
    pub removed: bool,
    pub layers: u32,
    pub parts: Vec<Part<'a>>,
    pub children: Vec<usize>,
}

#[derive(Default)]
pub struct Tree<'a> {
    /// A prefab's root is the first. A placed prefab's nodes are together, in the order of its own.
    pub nodes: Vec<Node<'a>>,
    pub roots: Vec<usize>,
    ids: HashMap<u64, usize>,
    /// For each placed prefab's root, the index of the prefab's file.
    placed: HashMap<usize, usize>,
}

fn combine(outer: u64, inner: u64) -> u64 {
    key_of([outer.to_le_bytes(), inner.to_le_bytes()].as_flattened())
}

/// `transform`, a component's full name, or `script/` and a script's.
fn sort_of(owner: &str) -> Sort<'_> {
    match owner.strip_prefix("script/") {
        Some(script) => Sort::Script(script),
        None if matches!(owner, "transform" | "transform3d") => Sort::Transform,
        None => Sort::Component(owner),
    }
}

pub struct Flattener<'a, 'b> {
    catalog: &'a Catalog,
    /// By file. Those that this one places are there.
    trees: &'b [Tree<'a>],
    report: &'b mut Report,
    file: &'a File,
    tree: Tree<'a>,
}

impl<'a, 'b> Flattener<'a, 'b> {
    pub fn run(
        catalog: &'a Catalog,
        trees: &'b [Tree<'a>],
        report: &'b mut Report,
        file: &'a File,
    ) -> Tree<'a> {
        let mut this = Self { catalog, trees, report, file, tree: Tree::default() };
        for block in &file.block.blocks {
            if block.head == "node" {
                let root = this.node(block);
                this.tree.roots.push(root);
            } else {
                this.report.unknown_block(&file.path, block);
            }
        }
        let Self { mut tree, report, .. } = this;
        if file.kind == Asset::PREFAB && tree.roots.len() != 1 && !file.block.head.is_empty() {
            report.error(
                &file.path,
                file.block.at,
                "a prefab must hold exactly one node, its root",
            );
            return Tree::default();
        }
        let entries = tree
            .nodes
            .iter_mut()
            .flat_map(|node| &mut node.parts)
            .flat_map(|part| &mut part.entries);
        for entry in entries.filter(|entry| entry.file.key == file.key) {
            entry.target = reference(&entry.pair.value).and_then(|id| tree.ids.get(&id).copied());
        }
        tree
    }

    fn warn(&mut self, at: Position, message: impl std::fmt::Display) {
        self.report.warn(&self.file.path, at, message);
    }

    fn node(&mut self, block: &'a Block) -> usize {
        let (index, origin) = (self.tree.nodes.len(), (self.file, block.at));
        let given = block.label.as_deref().and_then(id_key).filter(|&id| id != 0);
        let id = given
            .filter(|&id| self.claim(id, index, block.at))
            .unwrap_or(combine(self.file.key, index as u64));
        let prefab = block.attribute("prefab").and_then(|prefab| self.place(prefab, id, block.at));
        if prefab.is_none() {
            let space = |value: &Value| {
                ["2d", "3d"].iter().position(|&space| Some(space) == value.as_text())
            };
            let space = self.report.read(
                &self.file.path,
                (&block.attributes, "space"),
                "\"2d\" or \"3d\"",
                space,
            );
            let (is_3d, parts, children) = (space == Some(1), Vec::new(), Vec::new());
            let (name, enabled, removed) = ("Node", true, false);
            self.tree.nodes.push(Node {
                id,
                prefab: 0,
                origin,
                name,
                enabled,
                is_3d,
                removed,
                layers: 1,
                parts,
                children,
            });
        }
        for pair in
            block.attributes.iter().filter(|pair| !matches!(&pair.name[..], "prefab" | "space"))
        {
            self.set_attribute(index, &pair.name, pair);
        }
        for pair in &block.fields {
            self.warn(
                pair.at,
                format_args!("`{}` is skipped: a node's attributes go before its brace", pair.name),
            );
        }
        let is_change = |inner: &Block| {
            ["id", "override", "addComponent", "removeComponent", "addNode", "remove", "order"]
                .contains(&&inner.head[..])
        };
        // Orders come last, as they may name added nodes.
        let (orders, others) =
            (block.all("order"), block.blocks.iter().filter(|inner| inner.head != "order"));
        for inner in others.chain(orders) {
            match prefab {
                Some(prefab) if is_change(inner) => self.change(prefab, index, inner),
                None if is_change(inner) && block.attribute("prefab").is_some() => {}
                _ => self.add(index, inner),
            }
        }
        index
    }

    /// False if another node has the id.
    fn claim(&mut self, id: u64, index: usize, at: Position) -> bool {
        let is_own = *self.tree.ids.entry(id).or_insert(index) == index;
        if !is_own {
            self.warn(at, "another node has this id, and references go to that one");
        }
        is_own
    }

    /// Copies a prefab's nodes, and gives the index of its file.
    fn place(&mut self, prefab: &Value, id: u64, at: Position) -> Option<usize> {
        let Some(source) = self.catalog.find(prefab, Asset::PREFAB) else {
            self.warn(at, format_args!("{prefab} is no prefab; an empty node takes its place"));
            return None;
        };
        let offset = self.tree.nodes.len();
        for mut node in self.trees[source].nodes.iter().cloned() {
            let targets = node
                .parts
                .iter_mut()
                .flat_map(|part| &mut part.entries)
                .flat_map(|entry| &mut entry.target);
            targets.chain(&mut node.children).for_each(|index| *index += offset);
            self.tree.nodes.push(Node { id: combine(id, node.id), ..node });
        }
        let root = self.tree.nodes.get_mut(offset)?;
        (root.id, root.prefab, root.origin) = (id, self.catalog.files[source].key, (self.file, at));
        self.tree.placed.insert(offset, source);
        Some(source)
    }

    fn set_attribute(&mut self, index: usize, name: &str, pair: &'a Pair) {
        let (node, value) = (&mut self.tree.nodes[index], &pair.value);
        let (done, expected) = match name {
            "name" => {
                let name = value.as_text().filter(|name| name.len() <= LONGEST_NAME);
                (
                    name.map(|name| node.name = name),
                    &format!("a string of at most {LONGEST_NAME} bytes")[..],
                )
            }
            "enabled" => (value.as_bool().map(|on| node.enabled = on), "true or false"),
            "layers" => (value.as_int().map(|mask| node.layers = mask as u32), "a whole number"),
            _ => return self.warn(pair.at, format_args!("a node has no `{name}`; it is skipped")),
        };
        if done.is_none() {
            self.report.error(
                &self.file.path,
                pair.at,
                format_args!("`{name}` must be {expected}"),
            );
        }
    }

    /// Adds a child, a transform, a component or a script.
    fn add(&mut self, index: usize, block: &'a Block) {
        let is_3d = self.tree.nodes[index].is_3d;
        match (&block.head[..], block.label.as_deref()) {
            ("node", _) => {
                let child = self.node(block);
                self.tree.nodes[index].children.push(child);
            }
            ("transform", _) if is_3d => {
                self.warn(block.at, "a 3D node takes `transform3d`; this is skipped")
            }
            ("transform3d", _) if !is_3d => {
                self.warn(block.at, "a 2D node takes `transform`; this is skipped")
            }
            ("transform" | "transform3d", _) => self.add_part(index, Sort::Transform, block),
            ("component", Some("engine.Script")) => {
                for script in &block.blocks {
                    if script.head == "script" {
                        self.add(index, script)
                    } else {
                        self.report.unknown_block(&self.file.path, script)
                    }
                }
            }
            ("component", Some(name)) => self.add_part(index, Sort::Component(name), block),
            ("script", Some(name)) => self.add_part(index, Sort::Script(name), block),
            (head @ ("component" | "script"), None) => {
                self.report.error(
                    &self.file.path,
                    block.at,
                    format_args!("a {head} needs its full name in quotes"),
                );
            }
            _ => self.report.unknown_block(&self.file.path, block),
        }
    }

    fn add_part(&mut self, index: usize, sort: Sort<'a>, block: &'a Block) {
        let (file, parts) = (self.file, &mut self.tree.nodes[index].parts);
        block.blocks.iter().for_each(|inner| self.report.unknown_block(&file.path, inner));
        let enabled = self.report.read(
            &file.path,
            (&block.attributes, "enabled"),
            "true or false",
            Value::as_bool,
        );
        let entries =
            block.fields.iter().map(|pair| Entry { file, name: &pair.name, pair, target: None });
        match parts.iter().position(|part| part.sort == sort) {
            Some(known) if sort == Sort::Transform => parts[known].entries.extend(entries),
            Some(_) => self.warn(block.at, "the node already has one of these; this is skipped"),
            None if parts.len() >= MOST_PARTS => {
                self.report.error(
                    &file.path,
                    block.at,
                    format_args!("a node has more than {MOST_PARTS} components and scripts"),
                );
            }
            None => {
                let (origin, enabled) = ((file, block.at), enabled.unwrap_or(true));
                parts.push(Part { sort, origin, enabled, entries: entries.collect() });
            }
        }
    }

    /// The node at `key`, such as `id` or `id/id`, in the copy of the file `prefab` that begins at `offset`.
    fn locate(&self, (prefab, offset): (usize, usize), key: &str) -> Option<usize> {
        let step = |(tree, offset): (Option<&Tree<'_>>, usize), id| {
            let index = *tree?.ids.get(&id_key(id)?)?;
            Some((tree?.placed.get(&index).map(|&inner| &self.trees[inner]), offset + index))
        };
        key.split('/').try_fold((Some(&self.trees[prefab]), offset), step).map(|found| found.1)
    }

    /// Applies one block of a placed prefab.
    fn change(&mut self, prefab: usize, root: usize, block: &'a Block) {
        if block.attribute("orphan") == Some(&Value::Bool(true)) {
            return;
        }
        let key = block.label.as_deref().unwrap_or_default();
        let Some(index) = self.locate((prefab, root), key) else {
            return self
                .warn(block.at, format_args!("the prefab has no node \"{key}\"; this is skipped"));
        };
        let text = |name| block.attribute(name).and_then(Value::as_text);
        let done = match &block.head[..] {
            "id" => {
                block.attribute("node").and_then(reference).ok_or("it needs node=node(\"id\")").map(
                    |id| {
                        if id != 0 && self.claim(id, index, block.at) && index != root {
                            self.tree.nodes[index].id = id;
                        }
                    },
                )
            }
            "override" => match (
                text("prop").and_then(|prop| prop.rsplit_once('.')),
                Pair::find(&block.attributes, "value"),
            ) {
                (Some(prop), Some(pair)) => self.replace(index, prop, pair),
                _ => Err("it needs prop=\"owner.field\" and a value"),
            },
            "removeComponent" => {
                let (owner, parts) =
                    (text("owner").unwrap_or_default(), &mut self.tree.nodes[index].parts);
                let count = parts.len();
                parts.retain(|part| {
                    part.sort != sort_of(owner)
                        && !(owner == "engine.Script" && matches!(part.sort, Sort::Script(_)))
                });
                if parts.len() < count { Ok(()) } else { Err("the node has no such owner") }
            }
            "remove" if index == root => Err("a prefab's root cannot be removed"),
            "remove" => {
                self.tree.nodes[index].removed = true;
                Ok(())
            }
            "order" => block
                .attribute("children")
                .and_then(Value::as_list)
                .ok_or("it needs a list of children")
                .map(|keys| {
                    let own = |key| self.tree.ids.get(&id_key(key)?).copied();
                    let listed = keys
                        .iter()
                        .filter_map(Value::as_text)
                        .filter_map(|key| self.locate((prefab, root), key).or(own(key)));
                    let ranks: HashMap<usize, usize> = listed.zip(0..).collect();
                    self.tree.nodes[index]
                        .children
                        .sort_by_key(|child| ranks.get(child).copied().unwrap_or(usize::MAX));
                }),
            _ => {
                block.blocks.iter().for_each(|added| self.add(index, added));
                Ok(())
            }
        };
        if let Err(why) = done {
            self.warn(block.at, format_args!("`{}` is skipped: {why}", block.head));
        }
    }

    fn replace(
        &mut self,
        index: usize,
        (owner, name): (&'a str, &'a str),
        pair: &'a Pair,
    ) -> Result<(), &'static str> {
        if owner == "node" {
            self.set_attribute(index, name, pair);
            return Ok(());
        }
        let (sort, file, parts) = (sort_of(owner), self.file, &mut self.tree.nodes[index].parts);
        if sort == Sort::Transform && parts.iter().all(|part| part.sort != sort) {
            parts.push(Part { sort, origin: (file, pair.at), enabled: true, entries: Vec::new() });
        }
        let part =
            parts.iter_mut().find(|part| part.sort == sort).ok_or("the node has no such owner")?;
        if name == "#enabled" {
            part.enabled = pair.value.as_bool().ok_or("#enabled must be true or false")?;
        } else {
            part.entries.push(Entry { file, name, pair, target: None });
        }
        Ok(())
    }
}
