//! Notices an allocation that no test has an honest use for.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const VAST: usize = 1 << 30;
static LARGEST: AtomicUsize = AtomicUsize::new(0);

/// Where memory is overcommitted, a vast allocation would go unnoticed.
struct Watched;

#[global_allocator]
static ALLOCATOR: Watched = Watched;

// SAFETY: every call is handed to the system's allocator as it is.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        note(layout.size());
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        note(layout.size());
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        note(size);
        unsafe { System.realloc(old, layout, size) }
    }

    unsafe fn dealloc(&self, old: *mut u8, layout: Layout) {
        unsafe { System.dealloc(old, layout) }
    }
}

fn note(size: usize) {
    if size > VAST {
        LARGEST.fetch_max(size, Relaxed);
    }
}

/// The size of the largest since the last call.
pub fn take_vast() -> Option<usize> {
    Some(LARGEST.swap(0, Relaxed)).filter(|size| *size > 0)
}
