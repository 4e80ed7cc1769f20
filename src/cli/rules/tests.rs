use super::*;
use crate::policy::rules;

rules! {
    /// A rack has 42 units. More do not fit.
    HEIGHT = deny "rack-height" in "rack";
    /// A rack has two feeds.
    POWER = warn "rack-power" in "rack";
    /// A room is cooled.
    ROOM = deny "room";
    /// A room has a door.
    DOOR = deny "room-door" in "room";
}

fn entries() -> Vec<Entry> {
    RULES.iter().map(|rule| Entry { rule, kinds: vec!["Rack"] }).collect()
}

fn any_example() -> ShownExample {
    ShownExample::of_unknown_version().unwrap()
}

fn explained(name: &str, format: Format) -> String {
    let entries = entries();
    let rule = entries.iter().find(|entry| entry.rule.name == name).map(|it| (it, any_example()));
    Explanation { name, rule, family: in_family(&entries, name) }.to_format(format)
}

fn explained_as_json(name: &str) -> Value {
    serde_json::from_str(&explained(name, Format::Json)).unwrap()
}

#[test]
fn the_name_of_a_family_lists_its_rules() {
    let expected = "\
rack: a family of rules

A waiver or a setting with this name applies to each of these rules:

  NAME         VERDICT  WAIVABLE  WHY
  rack-height  deny     yes       A rack has 42 units.
  rack-power   warn     yes       A rack has two feeds.
";
    assert_eq!(explained("rack", Format::Text), expected);
    let family = explained_as_json("rack");
    assert_eq!([&family["name"], &family["rules"][1]["name"]], ["rack", "rack-power"]);
}

#[test]
fn a_rule_names_its_family_in_every_format() {
    assert!(explained("rack-power", Format::Text).contains("\nKinds: Rack\nFamily: rack\n\n"));
    assert_eq!(explained_as_json("rack-power")["family"], "rack");
    assert!(explained("rack-power", Format::Markdown).contains("Its family is [`rack`](#rack)."));
}

#[test]
fn a_rule_that_shares_its_name_with_a_family_is_explained_before_that_family() {
    let text = explained("room", Format::Text);
    assert!(text.starts_with("room: denies") && text.ends_with("A room has a door.\n"), "{text}");
    let room = explained_as_json("room");
    assert_eq!([&room["severity"], &room["rules"][0]["name"]], ["error", "room-door"]);
}

#[test]
fn a_page_has_one_anchor_for_each_rule_and_each_family() {
    let section = |entry: &Entry| Ok(markdown::section(entry, &any_example()));
    let page = markdown::body(&Vec::from_iter(&entries()), section).unwrap();
    let anchors = Vec::from_iter(page.lines().filter_map(|line| line.strip_prefix("### ")));
    assert_eq!(anchors, ["rack", "rack-height", "rack-power", "room", "room-door"]);
    assert!(page.contains("rules: [`rack-height`](#rack-height), [`rack-power`](#rack-power).\n"));
}
