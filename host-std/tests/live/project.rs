//! A project in a temporary folder, and a game on the standard engine.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use aego::console::Recording;
use aego::{Compiler, Console, Memory, RunOptions, Session, Standard, manifest};
use aego_compiler::BuildOptions;
use aego_vm::{Snapshot, SnapshotError};

const SCENE_ID: &str = "000000000000000000000000000000f1";

pub struct Project(tempfile::TempDir);

impl Project {
    /// Its scene has one node, `Main`, with the script `Main` of this text.
    pub fn with_main(source: &str) -> Self {
        let project = Self(tempfile::Builder::new().prefix("aego").tempdir().unwrap());
        project.write(
            "project.aego",
            &format!("project version=1 {{ module=\"game\" mainScene=asset(\"{SCENE_ID}\") }}"),
        );
        project.write_scene(&node(1, "Main", &script("Main", "")));
        project.write("scripts/main/main.aes", source);
        project
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn main(&self) -> PathBuf {
        self.root().join("scripts/main/main.aes")
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.root().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    pub fn write_scene(&self, nodes: &str) {
        self.write_asset(
            "scenes/main.aescene",
            SCENE_ID,
            &format!("scene version=1 {{ {nodes} }}"),
        );
    }

    pub fn write_asset(&self, name: &str, id: &str, text: &str) {
        self.write(name, text);
        self.write(&format!("{name}.meta"), &format!("meta version=1 {{ id=\"{id}\" }}"));
    }
}

/// A scene's or prefab's node with that last byte of an id, and these blocks inside.
pub fn node(id: u8, name: &str, inside: &str) -> String {
    format!("node \"{id:032x}\" name=\"{name}\" {{ {inside} }}\n")
}

/// The component that attaches a script of the package `main`.
pub fn script(name: &str, fields: &str) -> String {
    format!(
        "component \"engine.Script\" version=1 {{ script \"game.main.{name}\" enabled=true {{ {fields} }} }}\n"
    )
}

pub fn build(path: impl AsRef<Path>) -> Vec<u8> {
    let mut compiler = Compiler::open(path, manifest::of::<Standard>().unwrap()).unwrap();
    compiler
        .build(BuildOptions::default())
        .unwrap()
        .into_bundle()
        .unwrap_or_else(|error| panic!("{error}"))
}

/// A game on the standard engine, and what it says.
pub struct Played<'m> {
    pub session: Session<'m, Standard>,
    output: Rc<RefCell<Recording>>,
}

impl<'m> Played<'m> {
    pub fn start(memory: &'m mut Memory, bundle: &'m [u8], options: &RunOptions) -> Self {
        let (console, output) = Console::new(Recording::default());
        Self { session: Session::start(memory, bundle, options, &console).unwrap(), output }
    }

    /// The lines of the next frames, then their warnings and errors, then their faults.
    pub fn run(&mut self, frames: u64) -> Vec<String> {
        self.session.run_frames(frames);
        let Recording { stdout, notes, faults } = self.output.take();
        let complaints =
            notes.into_iter().map(|note| note.1).chain(faults.iter().map(ToString::to_string));
        stdout.lines().map(String::from).chain(complaints).collect()
    }

    pub fn export(&mut self) -> Vec<u8> {
        let Session { vm, host, .. } = &mut self.session;
        let mut buffer = vec![0; vm.snapshot_size(host)];
        let mut snapshot = Snapshot::new(&mut buffer);
        vm.snapshot(host, &mut snapshot).unwrap();
        snapshot.export().to_vec()
    }

    pub fn import(&mut self, bytes: &[u8]) -> Result<(), SnapshotError> {
        let Session { vm, host, .. } = &mut self.session;
        let mut undo = vec![0; vm.snapshot_size(host)];
        vm.import(host, bytes, &mut Snapshot::new(&mut undo))
    }
}
