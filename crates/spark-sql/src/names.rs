//! The numbers in the names of the columns and functions that planning makes.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

/// Beyond the reach of the process's own counter. From here on all numbers have one length, and so sort as text.
const FIRST_REPEATABLE: u64 = 1_000_000_000_000_000_000;

thread_local! {
    static REPEATABLE: Cell<Option<u64>> = const { Cell::new(None) };
}

pub fn next_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    REPEATABLE.replace(REPEATABLE.get().map(|next| next + 1)).unwrap_or_else(|| NEXT.fetch_add(1, Ordering::Relaxed))
}

/// Gives what `plan` makes the same names in every process, so that another can make its functions again.
///
/// The results of two such calls must never meet in one plan.
pub fn with_repeatable_names<T>(plan: impl FnOnce() -> T) -> T {
    struct Restore(Option<u64>);
    impl Drop for Restore {
        fn drop(&mut self) {
            REPEATABLE.set(self.0);
        }
    }
    let _restore = Restore(REPEATABLE.replace(Some(FIRST_REPEATABLE)));
    plan()
}

/// Whether a function was made under [`with_repeatable_names`].
pub fn is_repeatable_name(name: &str) -> bool {
    let number = name.rsplit(|c: char| !c.is_ascii_digit()).next().and_then(|digits| digits.parse::<u64>().ok());
    number.is_some_and(|number| number >= FIRST_REPEATABLE)
}
