use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use crate::aetext::{Block, Value};
use crate::{Error, PROJECT_FILE, Result, Sources, console, files};

#[derive(clap::Args)]
pub struct Args {
    /// The folder to make the project in
    folder: PathBuf,
}

impl Args {
    pub fn execute(self) -> Result {
        let folder = &self.folder;
        std::fs::create_dir_all(folder).map_err(|cause| Error::at(folder, cause))?;
        let real = folder.canonicalize().map_err(|cause| Error::at(folder, cause))?;
        let mut wanted = contents(&real.file_name().unwrap_or_default().to_string_lossy());
        let exists = |name: &str| folder.join(name).symlink_metadata().is_ok();
        wanted.retain(|(name, _)| *name != ".gitignore" || !exists(name));
        let taken = wanted.iter().find(|(name, _)| exists(name)).map(|(name, _)| folder.join(name));
        if let Some(path) = Sources::project_file(folder).or(taken) {
            return Err(Error::at(&path, "the file exists, so nothing was made"));
        }
        for (name, text) in wanted {
            let path = folder.join(name);
            let parent = path.parent().unwrap_or(folder);
            std::fs::create_dir_all(parent).map_err(|cause| Error::at(parent, cause))?;
            files::write(&path, text.as_bytes())?;
        }
        console::print(format_args!("made a project; run it with: aego run {}\n", folder.display()))
    }
}

fn contents(name: &str) -> Vec<(&'static str, String)> {
    let (module, scene_id) = (module_name(name), fresh_id());
    let file = |head| Block::new(head).with_attribute("version", 1);
    let project = file("project")
        .with_field("name", name)
        .with_field("module", &module[..])
        .with_field("mainScene", Value::Asset(scene_id.clone()));
    let script = Block::labelled("script", &format!("{module}.main.Main"));
    let scripts = Block::labelled("component", "engine.Script").with_blocks([script]);
    let node = Block::labelled("node", &fresh_id()).with_attribute("name", "Main");
    let scene = file("scene").with_blocks([node.with_blocks([scripts])]);
    let meta = file("meta").with_field("id", &scene_id[..]).with_field("importer", "scene");
    vec![
        (PROJECT_FILE, project.to_string()),
        ("scenes/main.aescene", scene.to_string()),
        ("scenes/main.aescene.meta", meta.to_string()),
        ("scripts/main/main.aes", include_str!("template/main.aes").to_owned()),
        ("scripts/main/main_test.aes", include_str!("template/main_test.aes").to_owned()),
        (".gitignore", ".aego/\n*.aeb\n".to_owned()),
    ]
}

/// As much of the project's name as an import path can hold.
fn module_name(name: &str) -> String {
    let name = name.to_ascii_lowercase();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    match Vec::from_iter(words).join("_") {
        module if module.is_empty() || module == "aego" => "game".to_owned(),
        module => module,
    }
}

/// 32 random hex digits.
fn fresh_id() -> String {
    let random = RandomState::new();
    format!("{:016x}{:016x}", random.hash_one(0), random.hash_one(1))
}
