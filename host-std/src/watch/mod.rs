//! Hot reload on the desktop: files are watched, compiled and verified off the game's thread.

mod builder;
mod handover;

use std::path::Path;
use std::sync::{Arc, Mutex, mpsc};
use std::thread::JoinHandle;
use std::time::Instant;

use aego_compiler::{BuildOptions, Manifest};
use aego_vm::Generation;
use builder::Builder;
use handover::Handover;
use notify::event::{AccessKind, AccessMode, EventKind};
use notify::{RecursiveMode, Watcher as _};

use crate::{Compiler, Engine, Error, Result, Session, Sources, console};

/// The compiler's deepest trees need this much in a debug build.
const COMPILER_STACK: usize = 8 << 20;

/// What came of a change to the files.
pub struct Update {
    /// Diagnostics, ready to print.
    pub messages: Vec<String>,
    /// Whether the files compile as they are now.
    pub compiled: bool,
    /// The newest code that did compile. It may be the one that runs already.
    pub generation: Option<Generation<'static>>,
}

enum Message {
    Changed,
    Stop,
}

/// Watches a project or a script file until it is dropped.
pub struct Watcher {
    handover: Arc<Handover<Update>>,
    messages: mpsc::Sender<Message>,
    builder: Option<JoinHandle<()>>,
    _files: notify::RecommendedWatcher,
}

impl Watcher {
    /// `running` is the bundle that was built from `path` with this manifest and these options.
    pub fn start(
        path: &Path,
        manifest: Manifest,
        options: BuildOptions,
        running: &[u8],
    ) -> Result<Self> {
        let (sender, messages) = mpsc::channel();
        let files = watch_files(&Sources::find(path)?, sender.clone())
            .map_err(|cause| Error::at(path, format_args!("cannot watch for changes: {cause}")))?;
        let handover = Arc::new(Handover::default());
        let (path, latest, shared) = (path.to_owned(), running.into(), handover.clone());
        let build = move || match Compiler::open(path, manifest) {
            Ok(compiler) => _ = Builder { compiler, options, messages, latest }.run(&shared),
            Err(error) => {
                shared.offer(Update {
                    messages: vec![format!("aego: {error}")],
                    compiled: false,
                    generation: None,
                });
            }
        };
        let thread =
            std::thread::Builder::new().name("aego-watch".into()).stack_size(COMPILER_STACK);
        let builder = Some(thread.spawn(build).map_err(Error::failed)?);
        Ok(Self { handover, messages: sender, builder, _files: files })
    }

    /// The newest update, if there is one. It never waits.
    pub fn poll(&self) -> Option<Update> {
        self.handover.take()
    }

    /// Reloads `session` if there is new code, and reports on stderr. Call it before each frame.
    pub fn apply<E: Engine>(&self, session: &mut Session<'_, E>) {
        let Some(Update { messages, compiled, generation }) = self.poll() else { return };
        messages.iter().for_each(console::complain);
        if !compiled {
            console::complain("Hot reload skipped: the previous code runs on");
        }
        let is_new = |next: &Generation<'_>| next.bundle().bytes() != session.vm.bundle().bytes();
        if let Some(next) = generation.filter(is_new) {
            let begun = Instant::now();
            let outcome = session.reload(next);
            let time = begun.elapsed().as_secs_f64() * 1e3;
            _ = session.console.flush();
            console::complain(match outcome {
                Ok(report) => format!("{report}, {time:.1} ms"),
                Err(error) => format!("Hot reload failed, and the previous code runs on: {error}"),
            });
        }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        _ = self.messages.send(Message::Stop);
        _ = self.builder.take().map(JoinHandle::join);
    }
}

/// It watches folders, since saving by rename replaces the file itself.
fn watch_files(
    sources: &Sources,
    changes: mpsc::Sender<Message>,
) -> notify::Result<notify::RecommendedWatcher> {
    let (root, depth) = match sources {
        Sources::File(path) => {
            (path.canonicalize()?.with_file_name(""), RecursiveMode::NonRecursive)
        }
        Sources::Project(root) => (root.clone(), RecursiveMode::Recursive),
    };
    let folder = root.clone();
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        // After an error, events may have been lost.
        if event.map_or(true, |event| matters(&event, &folder)) {
            _ = changes.send(Message::Changed);
        }
    })?;
    watcher.watch(&root, depth).map(|()| watcher)
}

/// Building reads the files, and a game writes saves and logs, so not every event is a reason to build.
fn matters(event: &notify::Event, root: &Path) -> bool {
    let is_source = |path: &std::path::PathBuf| {
        let inside = path.strip_prefix(root).unwrap_or(path);
        let is_hidden = inside.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
        // A folder that is moved in or out has no extension to go by.
        let is_folder =
            ["scripts", "scenes", "prefabs", "assets"].iter().any(|top| inside.starts_with(top));
        let extension =
            inside.extension().map(|extension| extension.as_encoded_bytes().to_ascii_lowercase());
        !is_hidden
            && extension.map_or(is_folder, |text| {
                text.starts_with(b"ae") && text != b"aeb" || text == b"meta"
            })
    };
    let is_read =
        matches!(event.kind, EventKind::Access(how) if how != AccessKind::Close(AccessMode::Write));
    event.need_rescan() || !is_read && event.paths.iter().any(is_source)
}
