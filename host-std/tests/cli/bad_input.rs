use crate::{Desk, HELLO, script};

#[test]
fn bad_usage_is_exit_code_2() {
    let desk = Desk::with(&[("a.aes", &script(HELLO)), ("m", "manifest {")]);
    desk.fails("", 2, "Usage:");
    desk.fails("buld", 2, "'build'");
    desk.fails("run a.aes --frames many", 2, "--frames");
    desk.fails("run a.aes --heap 4G", 2, "below 2G");
    desk.fails("build a.aes", 2, "--output");
    desk.fails("build a.aes -o a.aes", 2, "is a folder or a source");
    desk.fails("check --explain AES9999", 2, "no such code");
    desk.fails("check a.aes --manifest m", 2, "bad bindings: m:1:11: expected");
    desk.fails("check a.aes --manifest absent", 2, "bad bindings: absent:");
}

#[test]
fn a_path_that_is_not_there_or_not_ours_is_named() {
    let desk = Desk::with(&[("notes.txt", "hello"), ("empty.aeb", "")]);
    for command in ["run", "check", "test", "build -o out.aeb"] {
        desk.fails(&format!("{command} absent.aes"), 1, "aego: absent.aes: ");
        desk.fails(&format!("{command} absent"), 1, "aego: absent: ");
        desk.fails(command, 1, "no project.aego here");
    }
    desk.fails("run notes.txt", 1, "notes.txt: AES6100 the file is not an Aego bundle");
    desk.fails("run empty.aeb", 1, "not an Aego bundle");
    desk.fails("check notes.txt", 1, "expected a .aes file");
}

#[test]
fn invalid_utf8_is_a_diagnostic() {
    let desk = Desk::with(&[]);
    desk.write("a.aes", b"package demo\nconst A = \"\xff\"\n");
    desk.fails("run a.aes", 1, "a.aes:2:12 AES1");
    desk.fails("run a.aes", 1, "UTF-8");
}

#[test]
fn lines_that_end_in_cr_alone_are_named() {
    let desk = Desk::with(&[("a.aes", "package demo\r// A comment.\rscript Lost {}\r")]);
    desk.fails("run a.aes", 1, "a.aes:1:13 AES1001 this file's lines end in a carriage return");
}

#[test]
fn a_scripts_extension_may_be_in_capitals() {
    let desk = Desk::with(&[("a.aes", &script(HELLO)), ("B.AES", &script(HELLO))]);
    assert_eq!(desk.ok("run B.AES"), desk.ok("run a.aes"));
}

#[test]
fn a_damaged_bundle_is_refused() {
    let desk = Desk::with(&[("a.aes", &script(HELLO))]);
    desk.ok("build a.aes -o a.aeb");
    let bundle = desk.read("a.aeb");
    desk.write("a.aeb", &bundle[..bundle.len() - 1]);
    desk.fails("run a.aeb", 1, "a.aeb: AES6100 the bundle is damaged or cut short");
}

#[test]
fn a_failed_build_leaves_the_old_output_and_nothing_else() {
    let desk = Desk::with(&[("a.aes", &script(HELLO))]);
    desk.ok("build a.aes -o a.aeb");
    desk.fails("build a.aes -o absent/a.aeb", 1, "absent/a.aeb: cannot write");
    desk.write("a.aes", "package demo\nscript {");
    desk.fails("build a.aes -o a.aeb", 1, "a.aes:2:8 AES1101");
    assert_eq!(desk.ok("run a.aeb"), "hello\n");
    assert_eq!(std::fs::read_dir(&desk.0).unwrap().count(), 2);
}

#[test]
#[cfg(unix)]
fn writing_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let desk = Desk::with(&[("a.aes", &script(HELLO)), ("real.aeb", "")]);
    std::fs::set_permissions(desk.path("real.aeb"), PermissionsExt::from_mode(0o600)).unwrap();
    symlink("real.aeb", desk.path("link.aeb")).unwrap();
    desk.ok("build a.aes -o link.aeb");
    assert_eq!(desk.ok("run real.aeb"), "hello\n");
    assert_eq!(desk.path("real.aeb").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
