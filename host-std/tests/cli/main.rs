//! The `aego` command, run as a user runs it.
#![cfg(feature = "compiler")]

mod bad_input;
mod commands;
mod profile;
mod projects;
mod running;
mod sizing;
mod tutorial;

use std::path::PathBuf;
use std::process::Command;

/// A working folder.
struct Desk(tempfile::TempDir);

/// The exit code, stdout and stderr.
type Ran = (i32, String, String);

impl Desk {
    fn with(files: &[(&str, &str)]) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| desk.write(name, text));
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_aego"));
        command.current_dir(&self.0).args(args.split_whitespace());
        command
    }

    fn run(&self, args: &str) -> Ran {
        let output = self.command(args).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }

    /// The stdout of a command that succeeds without a word on stderr.
    #[track_caller]
    fn ok(&self, args: &str) -> String {
        let (code, stdout, stderr) = self.run(args);
        assert_eq!((code, &*stderr), (0, ""), "{args}");
        stdout
    }

    #[track_caller]
    fn fails(&self, args: &str, code: i32, cause: &str) {
        let ran = self.run(args);
        assert!(ran.0 == code && ran.1.is_empty() && ran.2.contains(cause), "{args}: {ran:#?}");
    }
}

/// A file whose one script has these members. It imports the modules that they use.
fn script(members: &str) -> String {
    let used = ["input", "log", "rand", "time"]
        .iter()
        .filter(|name| members.contains(&format!("{name}.")));
    let imports: String = used.map(|name| format!("import \"aego/{name}\"; ")).collect();
    format!("package demo; {imports}\nscript Main {{\n{members}\n}}\n")
}

const HELLO: &str = r#"func Ready() { log.Info("hello") }"#;
