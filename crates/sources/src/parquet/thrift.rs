//! Just enough of Thrift's compact protocol to look over a footer and the headers of pages before they are decoded.

use std::ops::Range;

const LIST: u8 = 9;
const STRUCT: u8 = 12;

const SCHEMA: u64 = 2;
const ROW_GROUPS: u64 = 4;
const CHILDREN: u64 = 5;

/// How deep the schema's groups go. The decoder recurses into them, and would overflow the stack.
pub(super) fn schema_depth(footer: &[u8]) -> Option<usize> {
    let (mut thrift, mut id) = (Thrift(footer), 0);
    while let Some(kind) = thrift.field(&mut id).filter(|_| id != SCHEMA) {
        thrift.skip(kind, 0)?;
    }
    // For each open group, how many of its children are still to come.
    let (mut open, mut deepest) = (Vec::<u64>::new(), 0);
    for _ in 0..thrift.list()?.1 {
        let mut children = 0;
        thrift.numbers(|id, number| children = if id == CHILDREN { number } else { children })?;
        open.last_mut().into_iter().for_each(|left| *left -= 1);
        open.push(children);
        deepest = deepest.max(open.len());
        while open.pop_if(|left| *left == 0).is_some() {}
    }
    Some(deepest)
}

/// The most row groups, or members of one group, that a footer states. The decoder reserves room for that many.
pub(super) fn largest_count(footer: &[u8]) -> u64 {
    let (mut thrift, mut id, mut largest) = (Thrift(footer), 0, 0);
    let mut next_field = || match (thrift.field(&mut id)?, id) {
        (_, SCHEMA) => (0..thrift.list()?.1).try_for_each(|_| {
            thrift.numbers(|id, number| largest = largest.max(if id == CHILDREN { number } else { 0 }))
        }),
        (_, ROW_GROUPS) => {
            largest = largest.max(thrift.list()?.1);
            None
        }
        (kind, _) => thrift.skip(kind, 0),
    };
    while next_field().is_some() {}
    largest
}

/// The size that each page of a column chunk says it decompresses to, as far as their headers can be read.
pub(super) fn page_sizes(chunk: &[u8]) -> impl Iterator<Item = u64> {
    const UNCOMPRESSED: u64 = 2;
    const COMPRESSED: u64 = 3;
    let mut thrift = Thrift(chunk);
    std::iter::from_fn(move || {
        let (mut stored, mut size) = (None, None);
        let whole = thrift.numbers(|id, number| match id {
            UNCOMPRESSED => size = Some(number),
            COMPRESSED => stored = Some(number as usize),
            _ => {}
        });
        thrift.0 = whole.and(stored).and_then(|stored| thrift.0.get(stored..)).unwrap_or_default();
        size
    })
}

/// The footer without each column chunk's later, optional fields. Some writers put data of their own there before the
/// format gave those numbers a meaning.
pub(super) fn without_extensions(footer: &[u8]) -> Option<Vec<u8>> {
    const ROW_GROUPS_COLUMNS_METADATA: [u64; 3] = [4, 1, 3];
    let mut cuts = Vec::new();
    Thrift(footer).find_extensions(&ROW_GROUPS_COLUMNS_METADATA, footer.len(), &mut cuts)?;
    let (mut kept, mut from) = (Vec::new(), 0);
    for cut in cuts {
        kept.extend(&footer[from..cut.start]);
        from = cut.end;
    }
    kept.extend(&footer[from..]);
    Some(kept)
}

struct Thrift<'a>(&'a [u8]);

impl Thrift<'_> {
    fn find_extensions(&mut self, path: &[u64], length: usize, cuts: &mut Vec<Range<usize>>) -> Option<()> {
        const FIRST_EXTENSION: u64 = 14;
        let (mut id, mut first) = (0, None);
        loop {
            let at = length - self.0.len();
            self.0.first()?;
            let Some(kind) = self.field(&mut id) else {
                cuts.extend(first.map(|first| first..at));
                return Some(());
            };
            match (path.split_first(), kind) {
                (Some((&next, rest)), LIST | STRUCT) if next == id => {
                    let count = if kind == LIST { self.list()?.1 } else { 1 };
                    (0..count).try_for_each(|_| self.find_extensions(rest, length, cuts))?;
                }
                _ => {
                    first = first.or((path.is_empty() && id >= FIRST_EXTENSION).then_some(at));
                    self.skip(kind, 0)?;
                }
            }
        }
    }

    /// Passes over a struct, and shows `visit` the id and value of each integer in it.
    fn numbers(&mut self, mut visit: impl FnMut(u64, u64)) -> Option<()> {
        let mut id = 0;
        self.0.first()?;
        while let Some(kind) = self.field(&mut id) {
            if let 4..=6 = kind { visit(id, self.number()? >> 1) } else { self.skip(kind, 0)? }
        }
        Some(())
    }

    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn number(&mut self) -> Option<u64> {
        crate::varint::unsigned(&mut self.0)
    }

    /// The next field's kind, or None at the end of the struct.
    fn field(&mut self, id: &mut u64) -> Option<u8> {
        let header = self.byte().filter(|&header| header != 0)?;
        *id = if header >> 4 == 0 { self.number()? >> 1 } else { *id + u64::from(header >> 4) };
        Some(header & 15)
    }

    /// The kind and number of the elements.
    fn list(&mut self) -> Option<(u8, u64)> {
        let header = self.byte()?;
        Some((header & 15, if header >> 4 == 15 { self.number()? } else { u64::from(header >> 4) }))
    }

    fn skip(&mut self, kind: u8, depth: usize) -> Option<()> {
        self.0.first().filter(|_| depth < 16)?;
        match kind {
            // A field's header holds a boolean.
            1 | 2 => {}
            3 => _ = self.byte()?,
            4..=6 => _ = self.number()?,
            7 | 8 => {
                let length = if kind == 7 { 8 } else { self.number()? as usize };
                self.0 = self.0.get(length..)?;
            }
            LIST => {
                let (kind, count) = self.list()?;
                (0..count).try_for_each(|_| self.skip(kind.max(3), depth + 1))?;
            }
            STRUCT => {
                while let Some(kind) = self.field(&mut 0) {
                    self.skip(kind, depth + 1)?;
                }
            }
            _ => return None,
        }
        Some(())
    }
}
