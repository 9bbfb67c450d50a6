//! Recorded input, which `--input` feeds to the world frame by frame.

use std::path::Path;

use aego_vm::Vec2;
use aego_vm::world::World;
use aego_vm::world::input::{Button, Key};

use crate::aetext::{self, Block, Error, Pair, Position, Value};
use crate::files;

#[derive(Default)]
pub struct Replay {
    file: String,
    /// By frame, then as written.
    changes: Vec<(u64, Change, Position)>,
}

type Change = aego_vm::world::input::Change<String>;
type Read<T> = Result<T, Error>;

impl Replay {
    pub fn read(path: &Path) -> crate::Result<Self> {
        let mut replay = Self { file: path.display().to_string(), changes: Vec::new() };
        let root = aetext::parse(&replay.file, &files::read(path)?)?;
        root.expect(&replay.file, "recording", 1)?;
        root.blocks.iter().try_for_each(|block| replay.frame(block))?;
        replay.changes.sort_by_key(|change| change.0);
        Ok(replay)
    }

    fn error(&self, at: Position, message: impl std::fmt::Display) -> Error {
        Error::new(&self.file, at, message)
    }

    fn frame(&mut self, block: &Block) -> Read<()> {
        let number = block.attribute("at").and_then(Value::as_int).filter(|&n| n > 0);
        let (Some(number), "frame") = (number, &*block.head) else {
            return Err(self.error(block.at, "expected `frame at=N { … }`, with N from 1"));
        };
        let mut changes = Vec::new();
        for pair in &block.fields {
            match &*pair.name {
                "down" | "up" => changes.extend(self.keys(pair)?),
                "pointer" => changes.push(Change::Pointer(
                    vector(&pair.value).ok_or_else(|| self.error(pair.at, "expected [x, y]"))?,
                )),
                _ => return Err(self.error(pair.at, "a frame has `down`, `up` and `pointer`")),
            }
        }
        let frame = number.unsigned_abs();
        self.changes.extend(changes.into_iter().map(|change| (frame, change, block.at)));
        for inner in &block.blocks {
            let usage =
                r#"expected `action "Name" [player=N] value=V {}`: a bool, a number or [x, y]"#;
            let change = action(inner).ok_or_else(|| self.error(inner.at, usage))?;
            self.changes.push((frame, change, inner.at));
        }
        Ok(())
    }

    fn keys(&self, pair: &Pair) -> Read<Vec<Change>> {
        let named = |name: &str| match name.strip_prefix("Mouse") {
            Some(button) => Button::named(button).map(Key::from),
            None => Key::named(name),
        };
        let change = |name: &Value| match name.as_text().and_then(named) {
            Some(key) => Ok(Change::Key { key, down: pair.name == "down" }),
            None => Err(self.error(pair.at, format_args!("there is no key {name}"))),
        };
        pair.value
            .as_list()
            .unwrap_or(std::slice::from_ref(&pair.value))
            .iter()
            .map(change)
            .collect()
    }

    /// Each with its frame, in order.
    pub fn changes(&self) -> impl Iterator<Item = (u64, &Change)> {
        self.changes.iter().map(|(frame, change, _)| (*frame, change))
    }

    /// Refuses the recording if it names an action or a player that the started world does not have.
    pub fn check(&self, world: &mut World<'_>) -> Read<()> {
        self.changes.iter().try_for_each(|(_, change, at)| {
            world.expect(change).map_err(|fail| self.error(*at, fail.message()))
        })
    }

    /// Makes the changes of the frame that is about to run. It goes by the world's clock, so it
    /// follows a rewind.
    pub fn feed(&self, world: &mut World<'_>) {
        let frame = world.clock().frame.wrapping_add(1);
        let rest = &self.changes[self.changes.partition_point(|change| change.0 < frame)..];
        for (_, change, _) in rest.iter().take_while(|change| change.0 == frame) {
            // After `check`, it fails only if a reload has dropped the action.
            _ = world.feed(change);
        }
    }
}

fn vector(value: &Value) -> Option<Vec2> {
    let [x, y] = value.as_list()? else { return None };
    Some(Vec2::new(x.as_f32()?, y.as_f32()?))
}

fn action(block: &Block) -> Option<Change> {
    let value = block.attribute("value").filter(|_| block.head == "action")?;
    let single = value.as_bool().map(f32::from).or(value.as_f32());
    Some(Change::Action {
        player: block.attribute("player").map_or(Some(0), Value::as_int)?.try_into().ok()?,
        name: block.label.clone()?,
        value: single.map(|x| Vec2::new(x, 0.0)).or(vector(value))?,
    })
}
