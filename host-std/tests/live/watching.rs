//! The watcher, against the ways that editors save.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use aego::console::Recording;
use aego::{Compiler, Console, Memory, RunOptions, Session, Standard, Update, Watcher, manifest};
use aego_compiler::BuildOptions;

use crate::project::Project;

/// Only so that a broken watcher fails the test and does not hang it.
pub const GIVE_UP: Duration = Duration::from_secs(60);

pub fn script(word: &str) -> String {
    format!(
        "package main\nimport \"aego/log\"\n\
         script Main {{ var n int; func Update(dt float) {{ n++; log.Info(\"{word} \" + string(n)) }} }}\n"
    )
}

struct Editor<'m> {
    file: PathBuf,
    watcher: Watcher,
    session: Session<'m, Standard>,
    output: std::rc::Rc<std::cell::RefCell<Recording>>,
    frames: u32,
}

impl Editor<'_> {
    /// What one more frame prints. The count shows that the instance has never been lost.
    fn frame(&mut self) -> String {
        self.session.run_frames(1);
        self.frames += 1;
        let line = std::mem::take(&mut self.output.borrow_mut().stdout);
        line.strip_suffix(&format!(" {}\n", self.frames))
            .unwrap_or_else(|| panic!("{line:?}"))
            .into()
    }

    fn run_until(&mut self, word: &str) {
        let begun = Instant::now();
        while self.frame() != word {
            assert!(begun.elapsed() < GIVE_UP, "{word} never loaded");
            std::thread::sleep(Duration::from_millis(2));
            self.watcher.apply(&mut self.session);
        }
    }

    fn next_update(&mut self) -> Update {
        let begun = Instant::now();
        loop {
            match self.watcher.poll() {
                Some(update) => return update,
                None => assert!(begun.elapsed() < GIVE_UP),
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

fn edit(work: impl FnOnce(&mut Editor<'_>)) {
    let project = Project::with_main(&script("first"));
    let (manifest, build) = (manifest::of::<Standard>().unwrap(), BuildOptions::default());
    let mut compiler = Compiler::open(project.root(), manifest.clone()).unwrap();
    let bundle = compiler.build(build).unwrap().into_bundle().unwrap();
    let (mut memory, (console, output)) = (Memory::default(), Console::new(Recording::default()));
    let session = Session::start(&mut memory, &bundle, &RunOptions::default(), &console).unwrap();
    let watcher = Watcher::start(project.root(), manifest, build, &bundle).unwrap();
    work(&mut Editor { file: project.main(), watcher, session, output, frames: 0 });
}

#[test]
fn a_save_by_rename_loads() {
    edit(|editor| {
        for word in ["second", "third"] {
            let draft = editor.file.with_file_name(".main.aes.tmp");
            fs::write(&draft, script(word)).unwrap();
            fs::rename(&draft, &editor.file).unwrap();
            editor.run_until(word);
        }
    });
}

#[test]
fn a_save_by_truncation_loads() {
    edit(|editor| {
        fs::write(&editor.file, "").unwrap();
        assert!(!editor.next_update().compiled);
        fs::write(&editor.file, script("second")).unwrap();
        editor.run_until("second");
    });
}

#[test]
fn a_burst_of_saves_ends_with_the_last() {
    edit(|editor| {
        for round in 0..200 {
            fs::write(&editor.file, script(&format!("v{round:03}"))).unwrap();
            std::thread::sleep(Duration::from_millis(round % 4 * (round % 3)));
            editor.watcher.apply(&mut editor.session);
            editor.frame();
        }
        editor.run_until("v199");
    });
}

#[test]
fn a_file_that_is_missing_for_a_moment_stops_no_instances() {
    edit(|editor| {
        fs::rename(&editor.file, editor.file.with_extension("aes~")).unwrap();
        std::thread::sleep(Duration::from_millis(50));
        editor.watcher.apply(&mut editor.session);
        fs::write(&editor.file, script("second")).unwrap();
        editor.run_until("second");
    });
}

#[test]
fn a_save_that_does_not_compile_is_reported_and_changes_nothing() {
    edit(|editor| {
        fs::write(&editor.file, script("second").replace("n++", "m++")).unwrap();
        let Update { messages, compiled, generation } = editor.next_update();
        assert!(!compiled && messages[0].contains("main.aes:3:"), "{messages:?}");
        assert_eq!(generation.unwrap().bundle().bytes(), editor.session.vm.bundle().bytes());
        assert_eq!(editor.frame(), "first");
    });
}

#[test]
fn a_new_package_is_seen() {
    edit(|editor| {
        let main = script("WORD").replace("\"WORD \"", "extra.Word + \" \"");
        fs::write(&editor.file, main.replace("import", "import \"game/extra\"\nimport")).unwrap();
        assert!(!editor.next_update().compiled);
        let folder = editor.file.parent().unwrap().with_file_name("extra");
        fs::create_dir(&folder).unwrap();
        for word in ["made", "edited"] {
            fs::write(
                folder.join("extra.aes"),
                format!("package extra\nconst Word = \"{word}\"\n"),
            )
            .unwrap();
            editor.run_until(word);
        }
    });
}
