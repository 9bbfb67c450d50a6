//! A project in a temporary folder.

use std::path::{Path, PathBuf};

pub const SCENE_ID: &str = "000000000000000000000000000000f1";

pub struct Project(tempfile::TempDir);

impl Project {
    /// Its scene has one node, `Main`, with the script `Main` of this text.
    pub fn with_main(script: &str) -> Self {
        let project = Self(tempfile::Builder::new().prefix("aego").tempdir().unwrap());
        project.write(
            "project.aego",
            &format!("project version=1 {{ module=\"game\" mainScene=asset(\"{SCENE_ID}\") }}"),
        );
        project.write_asset(
            "scenes/main.aescene",
            SCENE_ID,
            r#"scene version=1 { node "000000000000000000000000000000a1" name="Main" {
                component "engine.Script" version=1 { script "game.main.Main" enabled=true {} }
            } }"#,
        );
        project.write("scripts/main/main.aes", script);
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

    pub fn write_asset(&self, name: &str, id: &str, text: &str) {
        self.write(name, text);
        self.write(&format!("{name}.meta"), &format!("meta version=1 {{ id=\"{id}\" }}"));
    }
}
