//! The world, and the files of projects.
#![cfg(feature = "compiler")]

mod capacity;
mod input;
mod native;
mod prefabs;
mod problems;
mod tree;

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use aego::compiler::BuildOptions;
use aego::console::Recording;
use aego::{Compiled, Compiler, Console, Native, RunOptions, Session, Standard};

/// Writes out the short ids of the tests: `$a1` is 30 zeros and `a1`.
fn long_ids(text: &str) -> String {
    text.replace('$', &"0".repeat(30))
}

fn build_folder<N: Native>(root: impl AsRef<Path>) -> Compiled {
    let manifest = aego::manifest::of::<Standard<N>>().unwrap();
    Compiler::open(root, manifest).unwrap().build(BuildOptions::default()).unwrap()
}

/// Builds a project of these files. `name$id` gets a sidecar, `main.aescene` is the main scene, and
/// `main.aes` is the package `game/main` without its first line.
fn build<N: Native>(files: &[(&str, &str)]) -> Compiled {
    let root = tempfile::tempdir().unwrap();
    let write =
        |name: &str, text: &str| std::fs::write(root.path().join(name), long_ids(text)).unwrap();
    std::fs::create_dir_all(root.path().join("scripts/main")).unwrap();
    write("project.aego", r#"project { mainScene=asset("$a0") }"#);
    write("main.aescene", "scene {}");
    write("main.aescene.meta", r#"meta { id="$a0" }"#);
    for &(name, text) in files {
        if let Some((name, id)) = name.split_once('$') {
            write(&format!("{name}.meta"), &format!("meta {{ id=\"${id}\" }}"));
            write(name, text);
        } else if name == "main.aes" {
            let used = ["curve", "input", "log", "scene", "time", "tween"]
                .into_iter()
                .filter(|it| text.contains(&format!("{it}.")));
            let imports: String = used.map(|name| format!("import \"aego/{name}\"; ")).collect();
            write("scripts/main/main.aes", &format!("package main; {imports}{text}"));
        } else {
            write(name, text);
        }
    }
    build_folder::<N>(root.path())
}

/// The bundle of a project without a warning.
fn bundle<N: Native>(files: &[(&str, &str)]) -> Vec<u8> {
    let compiled = build::<N>(files);
    assert_eq!(Vec::from_iter(compiled.messages(false)), [""; 0]);
    compiled.into_bundle().unwrap()
}

struct Play<N: Native = ()> {
    session: Session<'static, Standard<N>>,
    heard: Rc<RefCell<Recording>>,
}

impl<N: Native> Play<N> {
    fn start(bundle: Vec<u8>, flags: &str) -> aego::Result<Self> {
        let (console, heard) = Console::new(Recording::default());
        let options = RunOptions::from_flags(flags.split_whitespace())?;
        Ok(Self {
            session: Session::start(Box::leak(Box::default()), bundle.leak(), &options, &console)?,
            heard,
        })
    }

    fn new(files: &[(&str, &str)]) -> Self {
        Self::start(bundle::<N>(files), "").unwrap()
    }

    /// Runs frames and takes their log, with `|` after each line. Each fault follows as `!message`.
    fn frames(&mut self, count: u64) -> String {
        self.session.run_frames(count);
        let Recording { stdout, faults, .. } = self.heard.take();
        faults.iter().fold(stdout.replace('\n', "|"), |log, fault| log + "!" + &fault.message)
    }
}

/// A scene of one node that has the script `Main` with these fields, after `others`.
fn scene_with_main(others: &str, fields: &str) -> String {
    let script =
        format!(r#"component "engine.Script" {{ script "game.main.Main" {{ {fields} }} }}"#);
    format!(r#"scene {{ {others} node name="Main" {{ {script} }} }}"#)
}
