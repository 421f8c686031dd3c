//! Other people's domains, which a story must not stray into.

use crate::{Globs, Inquiry, RepoPath};

/// Work that someone else has in hand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Workstream {
    pub name: String,
    pub owner: String,
    pub paths: Globs,
    pub labels: Vec<String>,
    pub words: Vec<String>,
}

impl Workstream {
    /// What puts a story, whose fix would touch `paths`, in its domain.
    pub fn claim_on(&self, inquiry: &Inquiry, paths: &[RepoPath]) -> Option<String> {
        let spaced = |text: &str| {
            let lower = text.to_lowercase();
            let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
            format!(" {} ", words.collect::<Vec<_>>().join(" "))
        };
        let is_said = |word: &&String| {
            !spaced(word).trim().is_empty()
                && inquiry.story.parts().any(|part| spaced(part).contains(&spaced(word)))
        };
        let label = self.labels.iter().find(|label| inquiry.has_label(label));
        let path = paths.iter().find(|path| self.paths.matches_in_any_case(path));
        (label.map(|label| format!("it is labelled {label}")))
            .or_else(|| path.map(|path| format!("it concerns {path}")))
            .or_else(|| self.words.iter().find(is_said).map(|word| format!("it speaks of {word}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Story;

    #[test]
    fn a_domain_is_known_by_label_path_or_whole_words_in_any_case() {
        let workstream = Workstream {
            name: "search".into(),
            owner: "the search team".into(),
            paths: Globs::new(vec!["src/search".into()]).unwrap(),
            labels: vec!["area/search".into()],
            words: vec!["Search box".into(), " ".into()],
        };
        let claim = |body: &str, label: &str| {
            let story = Story { body: body.into(), ..Story::default() };
            let inquiry = Inquiry::new(story, vec![label.into()]);
            workstream.claim_on(&inquiry, &inquiry.paths_named().collect::<Vec<_>>())
        };
        assert_eq!(claim("", "Area/Search").unwrap(), "it is labelled area/search");
        assert_eq!(claim("See `./src/search/a.js:3`.", "").unwrap(), "it concerns src/search/a.js");
        assert_eq!(claim("The SEARCH-box\r\nhangs", "").unwrap(), "it speaks of Search box");
        assert_eq!(claim("The research boxes in src/searching.js", "search"), None);
    }
}
