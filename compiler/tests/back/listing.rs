//! The text of `aego dump script`.

use aego_compiler::{DumpError, Optimise, dump};

use crate::{build, bytes};

const SOURCE: &str = r#"import "aego/log"
enum Mood { Calm; Angry }
script Door {
    signal Opened(by int)
    var visits int
    func Count() { visits++ }
}
script Guard {
    var door ScriptRef<Door>
    func Ready() {
        door.Opened.Connect(OnOpened)
        door.visits = 0
    }
    func OnOpened(by int) {
        door.Count()
        log.Info("halt")
    }
}"#;

fn listing(target: &str, function: Option<&str>) -> Result<String, DumpError> {
    let built = build(SOURCE, Optimise::Speed);
    dump(&built.checked.program, bytes(&built), target, function)
}

#[test]
fn a_listing_has_a_header_and_source_lines() {
    // Which instructions are fused is the interpreter's choice.
    let text = listing("Guard", Some("OnOpened")).unwrap();
    let unmarked = [" / ", " | ", " \\ "].iter().fold(text, |text, mark| text.replace(mark, "   "));
    let expected = r#"package game/demo
  import aego/log
  extern aego/log.Info
  enum Mood { Calm Angry }
  signal Door.Opened(int)
  scriptref game.demo.Door
  field game.demo.Door.visits
  method game.demo.Door.Count
  connect game.demo.Door.Opened -> game.demo.Guard.OnOpened

func Guard.OnOpened (frame 16, cost 2, depth 2)
  ; demo.aes:15 door.Count()
      0   LoadField8    r0, .door
      6   Deref         p0, r0
  ; demo.aes:6 func Count() { visits++ }  (inlined Door.Count)
     12   Load8         r0, p0, +16
     20   AddI          r0, r0, 1
     30   Store8        p0, +16, r0
  ; demo.aes:16 log.Info("halt")
     38   Const8        r8, "halt"
     50   CallHost      r8, aego/log.Info
  ; demo.aes:17 }
     60   Return
"#;
    assert_eq!(unmarked, expected);
}

#[test]
fn targets_are_packages_or_scripts_by_any_ending_of_their_names() {
    let count = |target| listing(target, None).map(|text| text.matches("\nfunc ").count());
    for (target, functions) in
        [("", 3), ("demo", 3), ("game/demo", 3), ("Door", 1), ("game.demo.Guard", 2)]
    {
        assert_eq!(count(target), Ok(functions), "{target}");
    }
    assert_eq!(count("emo"), Err(DumpError::NoTarget("emo".into())));
    assert_eq!(listing("Door", Some("Ready")), Err(DumpError::NoFunction("Ready".into())));
}
