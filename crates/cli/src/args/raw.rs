//! What is read from the process's arguments before clap has them, or when it cannot.

use std::ffi::OsString;

/// The process's arguments. A claim such as "--force is misspelt" is a sentence and no option, so it
/// gets a space in front, which the engine trims.
pub(crate) fn typed() -> impl Iterator<Item = OsString> {
    let mut takes_words = false;
    std::env::args_os().map(move |arg| {
        takes_words |= arg == "nominate" || arg == "known" || arg == "workaround";
        let text = arg.to_str().filter(|text| text.starts_with('-') && !text.starts_with("-C"));
        let is_sentence = |text: &&str| text.split('=').next().is_some_and(|it| it.contains(' '));
        match text.filter(is_sentence) {
            Some(sentence) if takes_words => format!(" {sentence}").into(),
            _ => arg,
        }
    })
}

/// The other arguments, if the command is `gossip`. Its words are free text, which clap cannot take.
pub(crate) fn for_gossip() -> Option<Vec<OsString>> {
    let (mut args, mut options) = (std::env::args_os().skip(1), Vec::new());
    loop {
        let arg = args.next()?;
        match arg.to_str()? {
            "gossip" => return Some(options.into_iter().chain(args).collect()),
            "--json" => options.push(arg),
            "-C" => options.extend([arg, args.next()?]),
            other => {
                let dir = other.strip_prefix("-C")?.trim_start_matches('=');
                options.extend(["-C".into(), dir.into()]);
            }
        }
    }
}

/// It has to be known even if parsing fails.
pub(crate) fn asks_for_the_hook() -> bool {
    let mut args = std::env::args_os().skip(1);
    while let Some(arg) = args.next() {
        if arg == "-C" || arg == "--agent" {
            args.next();
        } else if !arg.as_encoded_bytes().starts_with(b"-") {
            return arg == "hook";
        }
    }
    false
}

pub(crate) fn asks_for_json() -> bool {
    std::env::args_os().take_while(|arg| arg != "--").any(|arg| arg == "--json")
}
