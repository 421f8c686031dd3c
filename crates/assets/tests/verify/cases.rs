use driveby_assets::verify::{Cases, Shortfall};
use driveby_assets::{Asset, AssetKind};

use crate::hook::MATRIX;
use crate::support::path;

trials![
    cases_survive_an_editor_and_a_misspelt_key_is_refused,
    letter_case_counts_only_in_what_the_asset_is_given,
    cases_that_prove_nothing_are_named
];

fn cases_survive_an_editor_and_a_misspelt_key_is_refused() {
    let cases = Cases::from_toml(MATRIX).unwrap();
    let edited = format!("\u{feff}{}", cases.to_toml().unwrap().replace('\n', "\r\n"));
    assert_eq!(Cases::from_toml(&edited).unwrap(), cases);
    let error = Cases::from_toml(&MATRIX.replace("input", "inptu")).unwrap_err();
    assert!(error.to_string().contains("unknown field `inptu`"), "{error}");
    assert!(Cases::from_toml("[[script]]\nname = 'a'\nfiles = { '../b' = '' }").is_err());
}

fn letter_case_counts_only_in_what_the_asset_is_given() {
    let given = "{ Expect = 'Deny' }";
    let typed = format!("[[Hook]]\nName = 'A'\nEVENT = 'stop'\nFields = {given}\nExpect = 'Deny '");
    let plain = format!("[[hook]]\nname = 'A'\nevent = 'Stop'\nfields = {given}\nexpect = 'deny'");
    let cases = Cases::from_toml(&typed).unwrap();
    assert_eq!(cases, Cases::from_toml(&plain).unwrap());
    assert_eq!(cases.hook[0].fields["Expect"], "Deny");
    let twice = Cases::from_toml(&format!("{plain}\nName = 'B'")).unwrap_err().to_string();
    assert!(twice.contains("line 6") && twice.contains("unknown field `Name`"), "{twice}");
}

fn cases_that_prove_nothing_are_named() {
    let lack = |kind, text: &str| {
        Cases::from_toml(text).unwrap().enough_for(&Asset { kind, path: path("a") }).err()
    };
    let of_hook = |from, to| lack(AssetKind::Hook, &MATRIX.replace(from, to));
    assert_eq!(lack(AssetKind::Hook, MATRIX), None);
    assert_eq!(of_hook("'deny'", "'allow'"), Some(Shortfall::NoDenyCase));
    assert_eq!(of_hook("git status", "ls"), Some(Shortfall::TooFewAllowCases(2)));
    assert!(matches!(of_hook("PreToolUse", "PreToolUsed"), Some(Shortfall::Flawed { .. })));
    let passive = MATRIX.replace("'deny'", "'allow'").replace("PreTool", "PostTool");
    assert_eq!(lack(AssetKind::Hook, &passive), Some(Shortfall::NoEffectCase));
    assert_eq!(lack(AssetKind::Script, ""), Some(Shortfall::NoGoldenCase));
    assert_eq!(lack(AssetKind::Script, MATRIX), Some(Shortfall::WrongKind(AssetKind::Script)));
    let one = "[[skill]]\nprompt = 'a'\nshould_trigger = true";
    let few = Shortfall::TooFewPrompts { positive: 1, negative: 0 };
    assert_eq!(lack(AssetKind::Skill, one), Some(few));
}
