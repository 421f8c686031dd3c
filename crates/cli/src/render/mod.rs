//! Responses as text for people.

mod audit;
mod autonomy;
mod clusters;
mod eval_gate;
mod findings;
mod forge;
mod gate;
pub(crate) mod improve;
mod init;
mod pause;
mod pool;
mod provenance;
mod retro;
mod setup;
mod store;
mod token;
mod watch;
mod work;

pub(crate) use audit::sarif;
pub(crate) use autonomy::revert_rate;
pub(crate) use findings::table;

pub(crate) trait Render {
    fn render(&self) -> String;

    /// A no gives exit code 1.
    fn is_yes(&self) -> bool {
        true
    }
}

/// Lines of text, built up one by one.
#[derive(Default)]
struct Page(String);

impl Page {
    fn line(&mut self, line: impl AsRef<str>) {
        self.0.extend([line.as_ref().trim_end(), "\n"]);
    }

    /// A blank line, unless the page is still empty, and then `title`.
    fn section(&mut self, title: impl AsRef<str>) {
        if !self.0.is_empty() {
            self.0.push('\n');
        }
        self.line(title);
    }

    fn indented(&mut self, text: &str) {
        text.lines().for_each(|line| self.line(format!("  {line}")));
    }
}

/// Pads every column but the last.
fn columns<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| one_line(&cell))).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0).min(48));
    let mut page = Page::default();
    for row in &rows {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        page.line(cells.collect::<String>());
    }
    page.0
}

fn headed<const N: usize>(head: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    columns(std::iter::once(head.map(String::from)).chain(rows))
}

/// So that a line break in someone's text cannot pass for a line of ours.
fn one_line(text: &str) -> String {
    text.lines().collect::<Vec<_>>().join(" ")
}

fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

const NO_DATA: &str = "no data";

fn or_no_data(figure: Option<String>) -> String {
    figure.unwrap_or_else(|| NO_DATA.into())
}

fn span(seconds: u64) -> String {
    let units = [(86_400, "d"), (3600, "h"), (60, "min")];
    match units.into_iter().find(|(length, _)| seconds >= *length) {
        Some((length, unit)) => format!("{:.1} {unit}", seconds as f64 / length as f64),
        None => format!("{seconds} s"),
    }
}
