//! Java's regular expressions, on the fastest engine that gives Java's answer.

mod classes;
mod escapes;
mod parse;
mod shape;
mod tree;

use std::ops::{Range, RangeInclusive};
use std::sync::OnceLock;

use arrow::array::{Array, BooleanArray, StringArray};
use arrow::buffer::BooleanBuffer;

use self::shape::Shape;
use self::tree::{Anchor, Node, TERMINATORS};
use crate::budget;

const MAX_PATTERN_LENGTH: usize = 50_000;
const MAX_BACKTRACKS: usize = 1_000_000;
/// What one search with backtracking counts for, in steps of the budget.
const BACKTRACKING_STEPS: usize = 1024;
/// Steps inside a look-around are not counted as backtracking, and can grow with the square of the length.
const LONG_TO_BACKTRACK: usize = 2 << 10;
const LONG_TEXT: usize = 16 << 10;

type Result<T> = std::result::Result<T, String>;

/// A pattern as `java.util.regex` reads it.
#[derive(Clone, Debug)]
pub struct JavaRegex {
    shape: Option<Shape>,
    /// Linear time, with anchors that are right for all but unusual texts. `None` if the pattern needs backtracking.
    plain: Option<regex::Regex>,
    unusual: Unusual,
    exact: OnceLock<Result<fancy_regex::Regex>>,
    exact_pattern: String,
    /// For each capturing group, its name if it has one.
    names: Vec<Option<String>>,
}

/// The texts on which the plain pattern's anchors are not Java's.
#[derive(Clone, Copy, Debug)]
struct Unusual {
    final_break: bool,
    any_break: bool,
    beyond_ascii: bool,
}

impl JavaRegex {
    pub fn new(pattern: &str) -> Result<Self> {
        if pattern.len() > MAX_PATTERN_LENGTH {
            return Err(format!("the pattern is longer than {MAX_PATTERN_LENGTH} bytes"));
        }
        budget::check().map_err(|error| error.message)?;
        let (tree, names) = parse::parse(pattern).map_err(|cause| format!("invalid pattern: {cause}"))?;
        let has = |anchors: &[Anchor]| tree.any(&|node| matches!(node, Node::Anchor(one) if anchors.contains(one)));
        let regex = Self {
            shape: Shape::of(&tree),
            plain: (!tree.any(&Node::backtracks)).then(|| regex::Regex::new(&tree.pattern(false)).ok()).flatten(),
            unusual: Unusual {
                final_break: has(&[Anchor::End { unix: false }, Anchor::End { unix: true }]),
                any_break: tree.any(&|node| matches!(node, Node::Anchor(Anchor::Line { .. }))),
                beyond_ascii: has(&[Anchor::Boundary(true), Anchor::Boundary(false)]),
            },
            exact: OnceLock::new(),
            exact_pattern: tree.pattern(true),
            names,
        };
        if regex.plain.is_none() {
            regex.exact()?;
        }
        Ok(regex)
    }

    /// Whether the pattern matches anywhere in `text`. An error means that finding out takes too long.
    #[inline]
    pub fn is_match(&self, text: &str) -> Result<bool> {
        match self.shape.as_ref().and_then(|shape| shape.test(text)) {
            Some(verdict) => Ok(verdict),
            None => self.search(text),
        }
    }

    /// For a pattern like `^[a-z ]+$`: a text surely matches if it has one of these sizes, and only these bytes.
    pub fn one_class(&self) -> Option<(RangeInclusive<usize>, &[bool; 256])> {
        self.shape.as_ref()?.one_class()
    }

    fn search(&self, text: &str) -> Result<bool> {
        let plain = self.plain_for(text);
        self.pace(plain, text)?;
        match plain {
            Some(plain) => Ok(plain.is_match(text)),
            None if self.is_stepwise(text) => Ok(self.backtrack(text, 0)?.is_some()),
            None => self.exact()?.is_match(text).map_err(gave_up),
        }
    }

    fn is_stepwise(&self, text: &str) -> bool {
        self.plain.is_none() && text.len() > LONG_TO_BACKTRACK
    }

    /// The groups of the first match. In a long text each start is tried on its own, so that it can be stopped.
    fn backtrack(&self, text: &str, from: usize) -> Result<Option<Vec<Option<Range<usize>>>>> {
        let (exact, anchored) = (self.exact()?, self.is_stepwise(text));
        for start in (from..=if anchored { text.len() } else { from }).filter(|start| text.is_char_boundary(*start)) {
            budget::spend(BACKTRACKING_STEPS).map_err(|error| error.message)?;
            let input = fancy_regex::RegexInput::new(text).from_pos(start).anchored(anchored);
            if let Some(found) = exact.captures_input(input).map_err(gave_up)? {
                return Ok(Some(found.iter().map(|group| group.map(|group| group.range())).collect()));
            }
        }
        Ok(None)
    }

    /// A search cannot be interrupted, so one of a long text is tried first on its start, and given up if that is slow.
    #[inline]
    fn pace(&self, plain: Option<&regex::Regex>, text: &str) -> Result<()> {
        if text.len() > LONG_TEXT && self.plain.is_some() {
            self.rehearse(plain, text)?;
        }
        budget::spend(text.len() + if plain.is_some() { 1 } else { BACKTRACKING_STEPS }).map_err(|error| error.message)
    }

    #[cold]
    fn rehearse(&self, plain: Option<&regex::Regex>, text: &str) -> Result<()> {
        let quarter = &text[..text.floor_char_boundary(text.len() / 4)];
        self.pace(plain, quarter)?;
        let start = budget::thread_time();
        match plain {
            Some(plain) => _ = std::hint::black_box(plain.is_match(quarter)),
            None => _ = std::hint::black_box(self.exact()?.is_match(quarter)),
        }
        budget::afford((budget::thread_time() - start) * 4).map_err(|error| error.message)
    }

    /// [`Self::is_match`] for each text. NULL stays NULL.
    pub fn matches(&self, texts: &StringArray) -> Result<BooleanArray> {
        let mut failure = None;
        let verdicts = BooleanBuffer::collect_bool(texts.len(), |row| {
            texts.is_valid(row)
                && failure.is_none()
                && self.is_match(texts.value(row)).unwrap_or_else(|error| failure.replace(error).is_some())
        });
        failure.map_or_else(|| Ok(BooleanArray::new(verdicts, texts.nulls().cloned())), Err)
    }

    /// The number of capturing groups, without the whole match.
    pub fn group_count(&self) -> usize {
        self.names.len()
    }

    /// Shows `visit` the groups of each match, the whole match first, until it returns false.
    ///
    /// As with Java's `find`, an empty match may directly follow another match.
    pub fn each_match(&self, text: &str, mut visit: impl FnMut(&[Option<Range<usize>>]) -> bool) -> Result<()> {
        let mut plain = self.plain_for(text).map(|plain| (plain, plain.capture_locations()));
        let (mut groups, mut from) = (Vec::new(), 0);
        self.pace(plain.as_ref().map(|(plain, _)| *plain), text)?;
        while from <= text.len() {
            // Each search may read to the end of the text.
            budget::spend(text.len() - from).map_err(|error| error.message)?;
            groups.clear();
            if let Some((plain, found)) = &mut plain {
                if plain.captures_read_at(found, text, from).is_some() {
                    groups.extend((0..found.len()).map(|group| found.get(group).map(|(start, end)| start..end)));
                }
            } else {
                groups.extend(self.backtrack(text, from)?.into_iter().flatten());
            }
            let Some(Some(whole)) = groups.first().cloned() else { break };
            // A group that can never take part may be missing from the compiled pattern.
            groups.resize(self.names.len() + 1, None);
            if !visit(&groups) {
                break;
            }
            let next = || text[whole.end..].chars().next().map_or(1, char::len_utf8);
            from = whole.end + if whole.is_empty() { next() } else { 0 };
        }
        Ok(())
    }

    fn plain_for(&self, text: &str) -> Option<&regex::Regex> {
        let unusual = (self.unusual.final_break && text.ends_with(TERMINATORS))
            || (self.unusual.any_break && (text.is_empty() || text.contains(TERMINATORS)))
            || (self.unusual.beyond_ascii && !text.is_ascii());
        self.plain.as_ref().filter(|_| !unusual)
    }

    fn exact(&self) -> Result<&fancy_regex::Regex> {
        let compile = || {
            let compiled = fancy_regex::RegexBuilder::new(&self.exact_pattern).backtrack_limit(MAX_BACKTRACKS).build();
            compiled.map_err(|error| format!("the pattern is too large or not supported: {error}"))
        };
        self.exact.get_or_init(compile).as_ref().map_err(Clone::clone)
    }
}

fn gave_up(_: fancy_regex::Error) -> String {
    format!("the pattern needs more than {MAX_BACKTRACKS} backtracking steps for one value; simplify it")
}
