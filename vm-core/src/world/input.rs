//! `aego/input`. The host feeds the world between frames, and scripts see it from the next frame on.

use bytemuck::{Pod, Zeroable};

use super::format::{self, Assets};
pub use super::keys::{Button, Key};
use super::math::{length2, normalize};
use super::{Mode, World, WorldHost};
use crate::Code;
use crate::bind::Binding;
use crate::num::{abs, clamp, int_text};
use crate::{Fail, Reason, Refusal, Registry, Vec2, declare};

/// A bit for each key code.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Keys(pub [u8; 32]);

impl Keys {
    fn has(&self, key: Key) -> bool {
        self.0[usize::from(key.0 / 8)] >> (key.0 % 8) & 1 != 0
    }

    fn toggle(&mut self, key: Key) {
        self.0[usize::from(key.0 / 8)] ^= 1 << (key.0 % 8);
    }
}

/// The keyboard and mouse.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Devices {
    pub down: Keys,
    /// Since the frame before.
    pub pressed: Keys,
    pub released: Keys,
    pub pointer: Vec2,
    /// Where the pointer was in the frame before.
    pub last_pointer: Vec2,
}

/// One player's action.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Action {
    /// A symbol.
    pub name: u32,
    pub player: u32,
    /// What the host has set, and that with the keys added.
    pub fed: Vec2,
    pub value: Vec2,
    /// Real seconds since a press that is not yet consumed; else infinity.
    pub since_press: f32,
    /// The default window of `Buffered`.
    pub buffer: f32,
    pub flags: u32,
}

impl Action {
    pub const HELD: u32 = 1;
    pub const PRESSED: u32 = 2;
    pub const RELEASED: u32 = 4;
    /// The two edges again, shifted by this, until a fixed step has seen them.
    pub const FIXED: u32 = 2;

    fn new(name: u32, player: u32) -> Self {
        Self { name, player, since_press: f32::INFINITY, ..Self::zeroed() }
    }
}

impl Devices {
    /// A key that was tapped between two frames counts for one.
    fn chord(&self, codes: u32) -> f32 {
        let held = |code| code == 0 || self.down.has(Key(code)) || self.pressed.has(Key(code));
        u8::from(codes != 0 && codes.to_le_bytes().into_iter().all(held)).into()
    }

    fn pointer_delta(&self) -> Vec2 {
        Vec2::new(self.pointer.x - self.last_pointer.x, self.pointer.y - self.last_pointer.y)
    }

    fn read(&self, assets: Assets<'_>, action: &format::Action) -> Vec2 {
        let add = |sum: Vec2, format::Binding { up, down, left, right }| {
            Vec2::new(
                sum.x + self.chord(right) - self.chord(left),
                sum.y + self.chord(down) - self.chord(up),
            )
        };
        match action.kind {
            format::Action::POINTER => self.pointer,
            format::Action::POINTER_DELTA => self.pointer_delta(),
            _ => assets.rows(action.bindings).fold(Vec2::default(), add),
        }
    }
}

/// One thing that a host feeds the world, for recording and replaying. `Name` holds an action's name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change<Name> {
    Key { key: Key, down: bool },
    Pointer(Vec2),
    Action { player: u32, name: Name, value: Vec2 },
}

impl World<'_> {
    /// # Errors
    /// As [`set_action`](Self::set_action).
    pub fn feed(&mut self, change: &Change<impl AsRef<str>>) -> Result<(), Fail> {
        match change {
            Change::Key { key, down } => self.set_key(*key, *down),
            Change::Pointer(position) => self.set_pointer(*position),
            Change::Action { player, name, value } => {
                self.set_action(*player, name.as_ref(), *value)?
            }
        }
        Ok(())
    }

    /// Checks, before the first frame, that a change could be fed later.
    ///
    /// # Errors
    /// As [`set_action`](Self::set_action).
    pub fn expect(&mut self, change: &Change<impl AsRef<str>>) -> Result<(), Fail> {
        let Change::Action { player, name, .. } = change else { return Ok(()) };
        self.set_action(*player, name.as_ref(), Vec2::default())
    }

    /// A key, or a [`Button`], goes down or up. The keyboard and mouse are player 0's.
    pub fn set_key(&mut self, key: impl Into<Key>, down: bool) {
        let (key, devices) = (key.into(), &mut self.state.devices);
        if key.0 != u8::MAX && devices.down.has(key) != down {
            devices.down.toggle(key);
            let edges = if down { &mut devices.pressed } else { &mut devices.released };
            if !edges.has(key) {
                edges.toggle(key);
            }
        }
    }

    pub fn set_pointer(&mut self, position: Vec2) {
        self.state.devices.pointer = position;
    }

    /// Sets an action from a device that the world knows nothing of, such as a pad. It stays so, and adds
    /// to what its keys give. A button or a single axis uses `x`. Players count from 0.
    ///
    /// # Errors
    /// If the project has no such action or player. The sandbox takes any.
    pub fn set_action(&mut self, player: u32, name: &str, value: Vec2) -> Result<(), Fail> {
        if self.action(player.into(), name)?.is_none() {
            self.add_action(name, player)?;
        }
        self.action(player.into(), name).map(|action| _ = action.map(|action| action.fed = value))
    }

    fn add_action(&mut self, name: &str, player: u32) -> Result<u32, Refusal> {
        if self.actions.is_full() {
            return Err(&Reason::Full("actions"));
        }
        let action = Action::new(self.symbols.hold(name)?, player);
        Ok(self.actions.push(action).unwrap_or_default())
    }

    /// `None` outside a project, where every name is an action that is idle until it is fed.
    #[inline(never)]
    fn action(&mut self, player: i64, name: &str) -> Result<Option<&mut Action>, Fail> {
        let (symbol, strict) = (self.symbols.find(name), self.mode() == Mode::Project);
        let players = self.state.players.into();
        let same = |action: &&mut Action| {
            Some(action.name) == symbol && i64::from(action.player) == player
        };
        match self.actions.iter_mut().find(same) {
            None if strict && !(0..players).contains(&player) => {
                let why = " is out of range, the project has ";
                Err(Fail::joined(
                    Code::HostFailure,
                    &["input player ", &int_text(player), why, &int_text(players)],
                ))
            }
            None if strict => {
                Err(Fail::quoting("unknown input action ", name, ", declare it in project.aego"))
            }
            found => Ok(found),
        }
    }

    /// Makes the project's actions, player by player for each. They keep what they were fed.
    pub(super) fn load_actions(&mut self, assets: Assets<'_>) -> Result<(), Refusal> {
        self.state.players = assets.project().players;
        let mut next = 0;
        for declared in assets.all::<format::Action>() {
            for player in 0..self.state.players {
                let name = assets.text(declared.name);
                let old = (next..self.actions.count()).find(|&index| {
                    let action = self.actions.at(index);
                    action.player == player && self.symbols.text(action.name) == name
                });
                let index = old.map_or_else(|| self.add_action(name, player), Ok)?;
                self.actions.swap(next as usize, index as usize);
                self.actions.at_mut(next).buffer = f32::from_bits(declared.buffer);
                next += 1;
            }
        }
        self.actions[next as usize..].iter().for_each(|action| self.symbols.release(action.name));
        self.actions.set_count(next);
        Ok(())
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn begin_input(&mut self, assets: Assets<'_>) {
        let (devices, players) = (&self.state.devices, self.state.players.max(1));
        for (index, action) in (0..).zip(self.actions.iter_mut()) {
            let declared = assets.get::<format::Action>(index / players);
            let keys =
                if action.player == 0 { devices.read(assets, &declared) } else { Vec2::default() };
            let sum = Vec2::new(action.fed.x + keys.x, action.fed.y + keys.y);
            let length = length2(sum.lanes());
            action.value = match declared.kind {
                format::Action::POINTER | format::Action::POINTER_DELTA => sum,
                _ if length > 1.0 => normalize(sum),
                _ => sum.lanes().map(|lane| if abs(lane) <= 1.0 { lane } else { 0.0 }).into(),
            };
            let (was_held, held) = (action.flags & Action::HELD != 0, length >= 0.5);
            let edge = match (was_held, held) {
                (false, true) => Action::PRESSED,
                (true, false) => Action::RELEASED,
                _ => 0,
            };
            let unseen = action.flags & (Action::PRESSED | Action::RELEASED) << Action::FIXED;
            action.flags = u32::from(held) | edge | edge << Action::FIXED | unseen;
            action.since_press = if edge == Action::PRESSED {
                0.0
            } else {
                action.since_press + self.state.clock.real_delta
            };
        }
    }

    /// After a fixed step, and in a pause.
    pub(super) fn forget_fixed_edges(&mut self) {
        let edges = (Action::PRESSED | Action::RELEASED) << Action::FIXED;
        self.actions.iter_mut().for_each(|action| action.flags &= !edges);
    }

    pub(super) fn end_input(&mut self) {
        let Devices { down, pointer, .. } = self.state.devices;
        self.state.devices = Devices { down, pointer, last_pointer: pointer, ..Devices::default() };
    }

    fn action_is(&mut self, player: i64, name: &str, flag: u32) -> Result<bool, Fail> {
        let fixed = self.state.clock.in_fixed_step != 0 && flag != Action::HELD;
        let flag = if fixed { flag << Action::FIXED } else { flag };
        Ok(self.action(player, name)?.is_some_and(|action| action.flags & flag != 0))
    }

    fn action_value(&mut self, player: i64, name: &str) -> Result<Vec2, Fail> {
        Ok(self.action(player, name)?.map_or(Vec2::default(), |action| action.value))
    }
}

pub fn bind<'m, H: WorldHost<'m>>(registry: &mut Registry<'_, H>) {
    let mut module = registry.module("aego/input");
    module.doc(
        "The actions that project.aego declares, and raw keys. An action's press or release lasts one \
         frame in Update, and one step in FixedUpdate. Players count from 0.",
    );
    macro_rules! actions {
        ($($doc:literal $name:ident = |$world:ident, $player:ident, $action:ident| $read:expr;)*) => {
            declare!(module, [$(
                Binding::func(stringify!($name), |host: &mut H, $action: &str| {
                    let ($world, $player) = (host.world(), 0);
                    $read
                })
                .params(&["action"])
                .doc($doc),
                Binding::func(concat!(stringify!($name), "P"), |host: &mut H, $player: i64, $action: &str| {
                    let $world = host.world();
                    $read
                })
                .params(&["player", "action"])
                .doc(concat!(stringify!($name), ", for one player."))
            ),*])
        };
    }
    actions! {
        "Whether the action has just begun." Pressed = |world, player, name| world.action_is(player, name, Action::PRESSED);
        "Whether the action has just ended." Released = |world, player, name| world.action_is(player, name, Action::RELEASED);
        "Whether the action is at least half on." Held = |world, player, name| world.action_is(player, name, Action::HELD);
        "The action's value, from -1 to 1." Axis = |world, player, name| world.action_value(player, name).map(|value| clamp(value.x, -1.0, 1.0));
        "The action's direction, at most 1 long, with Y down." Axis2 = |world, player, name| world.action_value(player, name);
    }
    declare!(module, [
Binding::func("Buffered", |host: &mut H, action: &str, window: f32| {
            let within = |action: &mut Action| {
                action.since_press.is_finite() && action.since_press <= if window > 0.0 { window } else { action.buffer }
            };
            host.world().action(0, action).map(|action| action.is_some_and(within))
        })
        .params(&["action", "window"])
        .doc("Whether the action was pressed in the last window seconds, and not consumed. 0 uses its buffer."),
Binding::func("Consume", |host: &mut H, action: &str| {
            let consume = |action: &mut Action| {
                action.since_press = f32::INFINITY;
                action.flags &= !(Action::PRESSED | Action::PRESSED << Action::FIXED);
            };
            host.world().action(0, action).map(|action| _ = action.map(consume))
        })
        .params(&["action"])
        .doc("Uses up the latest press, so that Pressed and Buffered no longer see it."),
]);
    macro_rules! devices {
        ($($doc:literal $name:ident($($param:ident: $ty:ty)?) = |$devices:ident| $read:expr;)*) => {
            declare!(module, [$(
                Binding::func(stringify!($name), |host: &mut H $(, $param: $ty)?| {
                    let $devices = &host.world().state.devices;
                    $read
                })
                .params(&[$(stringify!($param))?])
                .doc($doc)
            ),*])
        };
    }
    devices! {
        "Whether the key is down." Down(key: Key) = |devices| devices.down.has(key);
        "Whether the key went down for this frame." KeyPressed(key: Key) = |devices| devices.pressed.has(key);
        "Whether the key came up for this frame." KeyReleased(key: Key) = |devices| devices.released.has(key);
        "Whether the button is down." MouseDown(button: Button) = |devices| devices.down.has(button.into());
        "Whether the button went down for this frame." MousePressed(button: Button) = |devices| devices.pressed.has(button.into());
        "Where the pointer is." Pointer() = |devices| devices.pointer;
        "How far the pointer has moved since the frame before." PointerDelta() = |devices| devices.pointer_delta();
        "The same as Pointer." MousePos() = |devices| devices.pointer;
        "The same as Pointer, as a headless world has no camera." MouseWorld() = |devices| devices.pointer;
    }
    declare!(module, Key::CONSTANTS);
    declare!(module, Button::CONSTANTS);
}
