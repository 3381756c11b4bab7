//! Text for a person at a terminal: colour, columns and progress.

use std::io::IsTerminal;
use std::sync::LazyLock;
use std::time::Duration;

use comfy_table::presets::NOTHING;
use comfy_table::{CellAlignment, Table};
use engine::Progress;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use model::shortened;

/// Work that ends sooner shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(150);
const BAR_STEPS: u64 = 1000;

#[derive(Clone, Copy)]
pub enum Colour {
    Bold = 1,
    Dim = 2,
    Red = 31,
    Green = 32,
    Yellow = 33,
    Magenta = 35,
}

impl Colour {
    /// For standard output.
    pub fn paint(self, text: &str) -> String {
        static WANTED: LazyLock<bool> = LazyLock::new(|| {
            let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
            let can_show =
                std::io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
            !is_set("NO_COLOR") && (can_show || std::env::var_os("CLICOLOR_FORCE").is_some_and(|value| value != "0"))
        });
        if *WANTED { format!("\x1b[{}m{text}\x1b[0m", self as u8) } else { text.to_owned() }
    }
}

/// On one line, with escapes for what could move the cursor or turn the text around.
pub fn printable(text: &str) -> String {
    let is_unsafe = |c: char| {
        c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.chars().map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// With commas between the thousands.
pub fn grouped(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

pub fn warn(message: &str) {
    eprintln!("warning: {}", printable(message));
}

/// Lines of equal width, each cell followed by two spaces. The columns in `to_right` are aligned as numbers are.
pub fn aligned<const N: usize>(rows: impl IntoIterator<Item = [String; N]>, to_right: &[usize]) -> Vec<String> {
    let mut table = Table::new();
    table.load_preset(NOTHING).add_rows(rows.into_iter().map(|row| row.map(|cell| printable(&cell))));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if to_right.contains(&index) { CellAlignment::Right } else { CellAlignment::Left });
    }
    table.lines().collect()
}

/// Shows how far `work` has come on standard error, if that is a terminal.
pub async fn with_bar<T, W: Future<Output = T>>(label: &str, work: impl FnOnce(Progress) -> W) -> T {
    let progress = Progress::default();
    let style = ProgressStyle::with_template("{prefix} [{wide_bar}] {percent:>3}% {msg} {elapsed}");
    let bar = ProgressBar::new(BAR_STEPS)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> "))
        .with_prefix(shortened(&printable(label), 40))
        .with_finish(ProgressFinish::AndClear);
    let draw = async {
        loop {
            tokio::time::sleep(BAR_DELAY).await;
            bar.set_message(counted(progress.rows(), "row"));
            bar.set_position((progress.fraction() * BAR_STEPS as f64) as u64);
        }
    };
    tokio::select! {
        done = work(progress.clone()) => done,
        never = draw => never,
    }
}
