//! What `project.aego` says about the main scene, the clock and input.

use std::collections::HashSet;

use aego_vm::world::LONGEST_NAME;
use aego_vm::world::format::{Action, Asset, Binding, Project, Wide};
use aego_vm::world::input::{Button, Key};

use super::Loader;
use super::catalog::reference;
use crate::PROJECT_FILE;
use crate::aetext::{Block, Pair, Position, Value};

const MOST_ACTIONS: usize = 1024;

const ACTION_KINDS: [(&str, u32); 5] = [
    ("button", Action::BUTTON),
    ("axis1", Action::AXIS),
    ("axis2", Action::AXIS_2),
    ("pointer", Action::POINTER),
    ("pointerDelta", Action::POINTER_DELTA),
];

struct Declared<'a> {
    name: &'a str,
    at: Position,
    kind: u32,
    buffer: f32,
    bindings: Vec<String>,
}

impl<'a> Declared<'a> {
    fn axis(name: &'a str, at: Position, bindings: impl IntoIterator<Item = String>) -> Self {
        Self { name, at, kind: Action::AXIS, buffer: 0.0, bindings: bindings.into_iter().collect() }
    }
}

/// The key codes of `a+b`. A pad's controls are the host's to feed, so a chord with one is 0.
fn chord(text: &str) -> Result<u32, String> {
    let mut codes = Vec::new();
    for control in text.split('+').map(str::trim).filter(|control| !control.is_empty()) {
        let key = match control.split_once('.').unwrap_or(("Key", control)) {
            ("Key", name) => Key::named(name),
            ("Mouse", name) => Button::named(name).map(Key::from),
            ("Pad", _) => return Ok(0),
            _ => None,
        };
        codes.push(key.ok_or_else(|| format!("unknown control `{control}`"))?.0);
    }
    let packed = codes.iter().fold(0, |packed: u32, &code| packed << 8 | u32::from(code));
    if codes.len() <= 4 { Ok(packed) } else { Err("a chord has more than 4 controls".into()) }
}

fn binding(text: &str) -> Result<Binding, String> {
    match text.split('/').map(chord).collect::<Result<Vec<_>, _>>()?[..] {
        [right] => Ok(Binding { right, ..Binding::default() }),
        [left, right] => Ok(Binding { left, right, ..Binding::default() }),
        [up, down, left, right] => Ok(Binding { up, down, left, right }),
        _ => Err("expected one control, negative/positive, or up/down/left/right".into()),
    }
}

impl Loader<'_> {
    fn number(
        &mut self,
        block: Option<&Block>,
        name: &str,
        (low, high): (f64, f64),
        default: f64,
    ) -> f64 {
        let (pairs, expected) = (
            block.map_or(&[][..], |block| &block.fields),
            format!("a number from {low} to {high}"),
        );
        let within = |value: &Value| value.as_f64().filter(|x| (low..=high).contains(x));
        self.report.read(PROJECT_FILE, (pairs, name), &expected, within).unwrap_or(default)
    }

    pub(super) fn settings(&mut self, project: &Block) -> Project {
        let (engine, input) = (project.all("engine").last(), project.all("input").last());
        let scene = |value: &Value| {
            reference(value)
                .filter(|&key| key == 0 || self.catalog.find(value, Asset::SCENE).is_some())
        };
        let expected = "asset(\"id\"), with the id in a scene's .meta file";
        let main_scene =
            self.report.read(PROJECT_FILE, (&project.fields, "mainScene"), expected, scene);
        self.actions(input);
        Project {
            stamp: Wide::default(),
            main_scene: Wide::new(main_scene.unwrap_or(0)),
            fixed_step: Wide::new(
                (1.0 / self.number(engine, "fixedHz", (0.01, 1000.0), 60.0)).to_bits(),
            ),
            longest_frame: Wide::new(
                self.number(engine, "maxFrameDelta", (0.001, 1000.0), 0.1).to_bits(),
            ),
            most_steps: self.number(engine, "maxFixedSteps", (1.0, 1000.0), 4.0) as u32,
            players: self.number(input, "players", (1.0, 4.0), 1.0) as u32,
        }
    }

    fn actions(&mut self, input: Option<&Block>) {
        let mut actions = Vec::new();
        for block in input.iter().flat_map(|input| &input.blocks) {
            match &block.head[..] {
                "action" => actions.extend(self.action(block)),
                "axes" => actions.extend(block.blocks.iter().map(older_axis)),
                // Every action is always on.
                "context" => {}
                _ => self.report.unknown_block(PROJECT_FILE, block),
            }
        }
        if input.is_none() {
            for (name, keys) in
                [("horizontal", ["A/D", "Left/Right"]), ("vertical", ["S/W", "Down/Up"])]
            {
                actions.push(Declared::axis(name, Position::default(), keys.map(String::from)));
            }
        }
        let mut seen = HashSet::new();
        for Declared { name, at, kind, buffer, bindings } in actions {
            if !seen.insert(name) {
                self.report.error(
                    PROJECT_FILE,
                    at,
                    format_args!("there is already an action `{name}`"),
                );
            } else if seen.len() > MOST_ACTIONS || name.len() > LONGEST_NAME {
                let limits = format!(
                    "there can be {MOST_ACTIONS} actions, with names of up to {LONGEST_NAME} bytes"
                );
                return self.report.error(PROJECT_FILE, at, limits);
            }
            let bindings = bindings.iter().filter_map(|text| {
                let skip = |why| {
                    self.report.warn(PROJECT_FILE, at, format_args!("{why}; \"{text}\" is skipped"))
                };
                binding(text).map_err(skip).ok()
            });
            let (bindings, name) = (self.out.extend(bindings), self.out.text(name));
            self.out.push(Action { name, kind, buffer: buffer.to_bits(), bindings });
        }
    }

    fn action<'b>(&mut self, block: &'b Block) -> Option<Declared<'b>> {
        let kind = |value: &Value| {
            ACTION_KINDS.iter().find(|kind| Some(kind.0) == value.as_text()).map(|kind| kind.1)
        };
        let texts = |value: &Value| {
            value.as_list()?.iter().map(|text| text.as_text().map(String::from)).collect()
        };
        let (fields, kinds) = (&block.fields[..], ACTION_KINDS.map(|kind| kind.0).join(", "));
        let Some(name) = block.field("name").and_then(Value::as_text) else {
            self.report.error(PROJECT_FILE, block.at, "an action needs a name");
            return None;
        };
        Some(Declared {
            name,
            at: block.at,
            kind: self
                .report
                .read(PROJECT_FILE, (fields, "type"), &format!("one of {kinds}"), kind)
                .unwrap_or(Action::BUTTON),
            buffer: self.number(Some(block), "buffer", (0.0, 1000.0), 0.0) as f32,
            bindings: self
                .report
                .read(PROJECT_FILE, (fields, "bind"), "a list of strings", texts)
                .unwrap_or_default(),
        })
    }
}

/// `horizontal { negative=A positive=D altNegative=Left altPositive=Right }`
fn older_axis(axis: &Block) -> Declared<'_> {
    let key = |name| {
        Pair::find(&axis.fields, name).and_then(|pair| pair.value.as_text()).unwrap_or_default()
    };
    let pairs = [("negative", "positive"), ("altNegative", "altPositive")];
    Declared::axis(
        &axis.head,
        axis.at,
        pairs.map(|(less, more)| format!("{}/{}", key(less), key(more))),
    )
}
