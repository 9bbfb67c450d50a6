//! The `aego` command as a process: reloading, being interrupted and being killed.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::project::Project;

fn aego(project: &Project, args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_aego"));
    command
        .args(args.split(' '))
        .current_dir(project.root())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

/// Its exit code, stdout and stderr.
fn finish(mut command: Command) -> (Option<i32>, String, String) {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code(), stdout, stderr)
}

/// A process that does not outlive a failed test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[cfg(unix)]
#[test]
fn a_project_reloads_in_real_time_and_ends_cleanly_when_interrupted() {
    use crate::watching::{GIVE_UP, script};
    let project = Project::with_main(&script("first"));
    let Running(game) = &mut Running(aego(&project, "run").spawn().unwrap());
    let mut stdout = BufReader::new(game.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut stderr = BufReader::new(game.stderr.take().unwrap()).lines().map(Result::unwrap);
    // One short line could not fill a buffer, so the frame must have flushed it.
    assert_eq!(stdout.next().unwrap(), "first 1");

    std::fs::write(project.main(), script("second").replace("n++", "m++")).unwrap();
    assert!(stderr.by_ref().any(|line| line.contains("main.aes:3:") && line.contains("AES2001")));
    std::fs::write(project.main(), script("second")).unwrap();
    let mut frames = stdout.by_ref().take(GIVE_UP.as_secs() as usize * 60);
    assert_ne!(frames.find(|line| line.starts_with("second")).unwrap(), "second 1");
    let report = stderr.find(|line| line.starts_with("Hot reload 1")).unwrap();
    let counts =
        "Hot reload 1 → 2: 1 migrated, 0 reset, 0 coroutines canceled, 0 handlers disconnected, ";
    assert!(report.starts_with(counts) && report.ends_with(" ms"), "{report}");

    let interrupt = format!("kill -INT {}", game.id());
    assert!(Command::new("sh").args(["-c", &interrupt]).status().unwrap().success());
    assert_eq!(game.wait().unwrap().code(), Some(0));
}

#[test]
fn killing_the_process_in_mid_save_never_loses_the_save() {
    let project = Project::with_main(
        r#"package main
        import ("aego/log"; "aego/rand"; "aego/save")
        script Main {
            @persist var bulk string
            func Ready() {
                if len(bulk) > 0 { return }
                if rand.Seed() == 2 { save.Load("game"); return }
                bulk = "x"
                for i := 0; i < 18; i++ { bulk += bulk }
            }
            func Update(dt float) { if rand.Seed() == 1 { save.Save("game") } }
            func OnLoad() { log.Info(string(len(bulk))) }
        }"#,
    );
    let slot = project.root().join(".aego/saves/slot-game.aesave");
    let modified = || std::fs::metadata(&slot).and_then(|file| file.modified()).ok();
    for round in 0..12 {
        let before = modified();
        // It does nothing but save, so that is where the kill finds it.
        let mut game = Running(aego(&project, "run --frames 1000000").spawn().unwrap());
        while modified() == before {
            assert!(game.0.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        std::thread::sleep(std::time::Duration::from_micros(round * 700));
        drop(game);
        let loaded = finish(aego(&project, "run --frames 1 --seed 2"));
        assert_eq!(loaded, (Some(0), "262144\n".into(), String::new()));
    }
}

#[test]
fn the_determinism_check_is_silent_but_for_its_verdict() {
    let project = Project::with_main(
        r#"package main
        import ("aego/log"; "aego/rand"; "aego/save")
        script Main {
            var n int
            func Update(dt float) { n = rand.Int(0, 9); log.Info(string(save.Exists("a"))); save.Save("a") }
        }"#,
    );
    let check = |flags: &str| finish(aego(&project, &format!("test --determinism{flags}")));
    let (code, verdict, stderr) = check("");
    let hash = verdict.strip_prefix("determinism: ok, 600 frames, ").unwrap();
    assert_eq!((code, hash.len(), &*stderr), (Some(0), 17, ""));
    assert_eq!(check(" --every 7 --heap 1K --seed 0 --scene scenes/main.aescene").1, verdict);
    assert_ne!(check(" --seed 2").1, verdict);
    assert!(!project.root().join(".aego/saves").exists());
    let verbose = check(" --frames 3 -v").1;
    assert!(
        verbose.starts_with("covered: instances, coroutines, connections, ")
            && verbose.contains("random numbers")
    );
    assert_eq!(check(" --every 0").0, Some(2));
}
