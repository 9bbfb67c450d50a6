use crate::Desk;

/// Does what the page says: runs its commands, writes its files, and compares its output.
#[test]
fn the_tutorial_can_be_followed() {
    let (desk, mut printed, mut compared) = (Desk::with(&[]), String::new(), false);
    let parts = Vec::from_iter(include_str!("../../../docs/tutorial.md").split("```"));
    for [prose, block] in parts.as_chunks().0 {
        let (language, text) = block.split_once('\n').unwrap();
        match language {
            "sh" => {
                text.lines().for_each(|line| printed = desk.ok(line.strip_prefix("aego ").unwrap()))
            }
            "text" => {
                assert_eq!(printed, text);
                compared = true;
            }
            _ => desk
                .write(prose.rsplit("Replace `").next().unwrap().split('`').next().unwrap(), text),
        }
    }
    assert!(compared);
}
