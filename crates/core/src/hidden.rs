//! Characters that a reader would miss.

/// Whether a reader would not see `c`, or would see it break or reorder a line.
pub fn is_hidden(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c,
            '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
            | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}'
            | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}' | '\u{1bca0}'..='\u{1bca3}'
            | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
}

/// Each character of `text`, and whether it is hidden without need.
pub fn needlessly_hidden(text: &str) -> impl Iterator<Item = (char, bool)> {
    // Emoji, Persian and the Indic scripts need joiners and selectors. Latin letters never do.
    let shapes = |c| matches!(c, '\u{200c}' | '\u{200d}' | '\u{fe0e}' | '\u{fe0f}');
    let before = std::iter::once(' ').chain(text.chars());
    text.chars().zip(before).map(move |(c, before)| {
        let is_needed = shapes(c) && before != c && !before.is_ascii();
        (c, is_hidden(c) && !is_needed)
    })
}
