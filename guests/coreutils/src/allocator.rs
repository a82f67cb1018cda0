//! Free lists for small blocks in front of libc's allocator, which is slow
//! for the many short strings that the utilities make.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::{copy_nonoverlapping, null_mut};

const GRAIN: usize = 16;
const LARGEST: usize = 512;
const SLAB: Layout = Layout::new::<[u128; 1024]>();

struct Allocator {
    free: [Cell<*mut u8>; LARGEST / GRAIN + 1],
    next: Cell<*mut u8>,
    left: Cell<usize>,
}

// The guest has one thread.
unsafe impl Sync for Allocator {}

#[global_allocator]
static ALLOCATOR: Allocator = Allocator {
    free: [const { Cell::new(null_mut()) }; LARGEST / GRAIN + 1],
    next: Cell::new(null_mut()),
    left: Cell::new(0),
};

fn class(size: usize, align: usize) -> Option<usize> {
    (size <= LARGEST && align <= GRAIN).then(|| size.div_ceil(GRAIN))
}

impl Allocator {
    fn carve(&self, size: usize) -> *mut u8 {
        if self.left.get() < size {
            let slab = unsafe { System.alloc(SLAB) };
            if slab.is_null() {
                return slab;
            }
            self.next.set(slab);
            self.left.set(SLAB.size());
        }
        self.left.set(self.left.get() - size);
        self.next.replace(self.next.get().wrapping_add(size))
    }
}

// Not inlined: every call site would grow, and so would the time to compile.
unsafe impl GlobalAlloc for Allocator {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some(class) = class(layout.size(), layout.align()) else {
            return unsafe { System.alloc(layout) };
        };
        let block = self.free[class].get();
        if block.is_null() {
            return self.carve(class * GRAIN);
        }
        self.free[class].set(unsafe { *block.cast() });
        block
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match class(layout.size(), layout.align()) {
            Some(class) => unsafe { *block.cast() = self.free[class].replace(block) },
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        match (class(layout.size(), layout.align()), class(size, layout.align())) {
            (None, None) => unsafe { System.realloc(block, layout, size) },
            (old, new) if old == new => block,
            _ => unsafe {
                let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                if !moved.is_null() {
                    copy_nonoverlapping(block, moved, size.min(layout.size()));
                    self.dealloc(block, layout);
                }
                moved
            },
        }
    }
}
