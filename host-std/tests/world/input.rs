//! Input that the host feeds.

use aego::vm::Vec2;
use aego::vm::world::World;
use aego::vm::world::input::{Button, Key};

use crate::{Play, scene_with_main};

const ACTIONS: &str = r#"input version=2 { players=2
    action { name=Fire type=button buffer=0.04 bind=["Key.X", "Mouse.Left", "Pad.B", "Key.LCtrl+Key.F"] }
    action { name="Move" type=axis2 bind=["Key.W/Key.S/Key.A/Key.D"] }
    action { name=Look type=pointerDelta }
    context { name=Play actions=[Fire, Move] }
}"#;

fn play(input: &str, members: &str) -> Play {
    let project = format!("project {{ mainScene=asset(\"$a0\") {input} }}");
    let script = format!(
        "func b(on bool) string {{ if on {{ return \"1\" }}; return \"0\" }}\nscript Main {{ {members} }}"
    );
    Play::new(&[
        ("project.aego", &project),
        ("main.aes", &script),
        ("main.aescene", &scene_with_main("", "")),
    ])
}

fn logging(input: &str, text: &str) -> Play {
    play(input, &format!("func Update(dt float) {{ log.Info({text}) }}"))
}

impl Play {
    fn world(&mut self) -> &mut World<'static> {
        &mut self.session.host.world
    }

    /// Presses `X` and releases `-X`, then runs a frame.
    fn keys(&mut self, changes: &str) -> String {
        for change in changes.split_whitespace() {
            self.world().set_key(
                Key::named(change.trim_start_matches('-')).unwrap(),
                !change.starts_with('-'),
            );
        }
        self.frames(1)
    }
}

#[test]
fn edges_last_one_frame_and_a_tap_is_not_lost() {
    let text = r#"b(input.Pressed("Fire")) + b(input.Held("Fire")) + b(input.Released("Fire")) + " " +
        b(input.KeyPressed(input.KeyX)) + b(input.Down(input.KeyX)) + b(input.KeyReleased(input.KeyX))"#;
    let mut play = logging(ACTIONS, text);
    let log = ["X", "X", "-X", "", "X -X", "", "F", "LCtrl"].map(|keys| play.keys(keys)).concat();
    assert_eq!(log, "110 110|010 010|001 001|000 000|110 101|001 000|000 000|110 000|");
}

#[test]
fn the_first_fixed_step_after_a_press_sees_it() {
    let mut play =
        play(ACTIONS, r#"func FixedUpdate(dt float) { log.Info(b(input.Pressed("Fire"))) }"#);
    play.world().set_key(Button::named("Left").unwrap(), true);
    [0.001, 0.001, 0.04].into_iter().for_each(|seconds| play.session.frame(seconds));
    assert_eq!(play.frames(1), "1|0|0|");
}

#[test]
fn axes_players_and_the_pointer() {
    let text = r#"string(input.Axis2("Move").Y) + " " + string(input.AxisP(1, "Move")) + " " +
        string(input.Axis2("Look").X) + " " + string(input.Pointer().X) + b(input.PressedP(1, "Move"))"#;
    let mut play = logging(ACTIONS, text);
    assert_eq!(
        play.keys("W") + &play.keys("D") + &play.keys("S"),
        "-1 0 0 00|-0.70710677 0 0 00|0 0 0 00|"
    );
    play.world().set_action(1, "Move", Vec2::new(-0.75, 0.0)).unwrap();
    play.world().set_pointer(Vec2::new(30.0, 0.0));
    assert_eq!(play.frames(2), "0 -0.75 30 301|0 -0.75 0 300|");
    let refused = play.world().set_action(2, "Move", Vec2::default()).unwrap_err();
    assert_eq!(refused.message(), "input player 2 is out of range, the project has 2");
}

#[test]
fn a_press_is_buffered_until_it_is_old_or_consumed() {
    let update = r#"func Update(dt float) {
        if time.Frame() == 6 { input.Consume("Fire") }
        log.Info(b(input.Buffered("Fire", 0)) + b(input.Buffered("Fire", 1)))
    }"#;
    let mut play = play(ACTIONS, update);
    assert_eq!(
        ["", "X", "", "", "", ""].map(|keys| play.keys(keys)).concat(),
        "00|11|11|11|01|00|"
    );
}

#[test]
fn the_older_form_and_the_default_axes() {
    let mut older = logging(
        "input { axes { steer { negative=Q positive=E altPositive=Up } } }",
        "string(input.Axis(\"steer\"))",
    );
    assert_eq!(older.keys("Q") + &older.keys("-Q E Up"), "-1|1|");
    let mut default =
        logging("", r#"string(input.Axis("horizontal")) + string(input.Axis("vertical"))"#);
    assert_eq!(default.keys("Left W"), "-11|");
}
