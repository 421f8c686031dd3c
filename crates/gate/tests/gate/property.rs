use driveby_core::Verdict;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

/// A comment or sentence with a correction, then code with `‹` and `›` around it.
const FILES: &[(&str, &str)] = &[
    ("a.rs", "/// For «teh→the» user.\n‹fn recieve ( a : u8 ) -> u8 { g ( \"teh\" ) + 1 }›\n"),
    ("a.py", "# For «teh→the» user.\n‹def recieve ( a ) : return g ( 'teh' ) + 1›\n"),
    ("a.js", "// For «teh→the» user.\n‹const recieve = a => g ( `teh` , /teh/ ) + 1›\n"),
    ("a.ts", "/** For «teh→the» user. */\n‹let recieve : number = g ( 'teh' ) ;›\n"),
    ("a.go", "package a\n\n// For «teh→the» user.\n‹var recieve = g ( `teh` ) + 1›\n"),
    ("A.java", "// For «teh→the» user.\n‹class A { int recieve = g ( \"teh\" ) ; }›\n"),
    ("a.c", "/* For «teh→the» user. */\n‹int recieve ( void ) { return g ( \"teh\" ) ; }›\n"),
    ("a.cpp", "// For «teh→the» user.\n‹auto recieve = g ( \"teh\" ) + 1 ;›\n"),
    ("a.rb", "# For «teh→the» user.\n‹recieve = g :teh , 'teh'›\n"),
    ("a.sh", "# For «teh→the» user.\n‹echo teh recieve | tr a b›\n"),
    ("a.md", "For «teh→the» user.\n\n```\n‹echo teh recieve›\n```\n"),
    ("a.rst", "For «teh→the» user::\n\n    ‹echo teh recieve›\n"),
];

fn changed(token: &str, how: u8, other: &str) -> String {
    match how {
        0 => token.replace("teh", "the").replace("recieve", "receive"),
        1 => String::new(),
        2 => other.to_owned(),
        3 => format!("{other}{token}"),
        _ => format!("{token} {other}"),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_change_to_a_code_token_ends_inertness(
        (path, marked) in select(FILES),
        which: Index,
        how in 0..5_u8,
        other in select(&["x", "0", "the", "!", ";", "//", "#", "/*", "*/", "\"", "\\", "\n"][..]),
    ) {
        let [head, code, tail] = marked.split(['‹', '›']).collect::<Vec<_>>()[..] else {
            panic!("{path} marks its code once");
        };
        prop_assert_eq!(edit(path, &[head, code, tail].concat()).judge().verdict, Verdict::Inert);

        let mut tokens: Vec<_> = code.split(' ').map(str::to_owned).collect();
        let token = which.get_mut(&mut tokens);
        let new = changed(token, how, other);
        prop_assume!(new != *token);
        *token = format!("«{token}→{new}»");
        let case = edit(path, &[head, &tokens.join(" "), tail].concat());
        prop_assert_ne!(case.judge().verdict, Verdict::Inert, "{}", case.patch.to_diff());
    }

    #[test]
    fn arbitrary_text_is_judged_and_every_reason_names_its_file(
        path in select(&["a.md", "a.rs", "test_a.py", "a.rst", "package.json", "a.test.js"][..]),
        pieces in prop::collection::vec((select(PIECES), select(PIECES), any::<bool>()), 1..30),
    ) {
        let before: String = pieces.iter().map(|piece| piece.0).collect();
        let after: String = pieces.iter().map(|&(old, new, keep)| if keep { old } else { new }).collect();
        let judgement = nothing().change(path, text(&before), text(&after)).judge();
        prop_assert_eq!(judgement.reasons.is_empty(), judgement.verdict == Verdict::Inert);
        prop_assert!(judgement.reasons.iter().all(|reason| reason.path.is_some()));
    }
}

const PIECES: &[&str] = &[
    "teh",
    "the",
    " ",
    "\n",
    "\r\n",
    "é",
    "è",
    "İ",
    "語",
    "\u{a0}",
    "[a](",
    ")",
    "#",
    "//",
    "`",
    "\"",
    "#[test]",
    "fn a() {}",
    "return",
    "noqa",
    "://",
    "    ",
];
