//! The result for a person to read.

use model::{Verdict, shortened};

use super::report::{ContainerResult, Report, Status};
use crate::offline::terminal::{Colour, aligned, counted, printable};

const LONGEST_TITLE: usize = 48;

pub fn render(report: &Report) -> String {
    let mut lines: Vec<_> =
        report.warnings.iter().map(|warning| note("", "warning", Colour::Yellow, warning)).collect();
    for container in &report.containers {
        lines.extend(of_container(container));
        lines.push(String::new());
    }
    let verdict = match report.verdict {
        Verdict::Passed => Colour::Green.paint("Passed"),
        Verdict::Failed => Colour::Red.paint("Failed"),
        Verdict::Incomplete => Colour::Magenta.paint("Incomplete"),
    };
    lines.push(format!("{verdict}: {} in {:.2} s\n", report.summary.words(), report.seconds));
    lines.join("\n")
}

fn of_container(container: &ContainerResult) -> Vec<String> {
    let rows = container.rows.map(|rows| format!("  {}", counted(rows, "row"))).unwrap_or_default();
    let mut lines = vec![Colour::Bold.paint(&printable(&container.name)) + &rows];
    lines.extend(container.errors.iter().map(|error| note("  ", "error", Colour::Magenta, error)));
    lines.extend(container.warnings.iter().map(|warning| note("  ", "warning", Colour::Yellow, warning)));
    let rows = container.checks.iter().map(|check| [shortened(&check.title, LONGEST_TITLE), check.tally()]);
    for (check, row) in container.checks.iter().zip(aligned(rows, &[1])) {
        let colour = match check.status {
            Status::Passed => Colour::Green,
            Status::Failed => Colour::Red,
            Status::Warned => Colour::Yellow,
            Status::Error => Colour::Magenta,
            Status::Skipped => Colour::Dim,
        };
        let needs_a_look = check.status != Status::Passed || !check.warnings.is_empty();
        let place = if needs_a_look {
            Colour::Dim.paint(&printable(&format!("{}:{}", check.file, check.line)))
        } else {
            String::new()
        };
        lines.push(
            format!("  {}  {row}{place}", colour.paint(&format!("{:5}", check.status.label()))).trim_end().to_owned(),
        );
        lines.extend(check.details().iter().map(|detail| format!("           {}", printable(detail))));
        lines.extend(check.warnings.iter().map(|warning| note("           ", "warning", Colour::Yellow, warning)));
    }
    lines
}

fn note(margin: &str, kind: &str, colour: Colour, text: &str) -> String {
    format!("{margin}{}: {}", colour.paint(kind), printable(text))
}
