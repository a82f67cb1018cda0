//! Expanding tabs as GNU 9.1 does it, a column for each byte. This file is compiled into `uu_expand`.

use std::arch::wasm32::{u8x16_bitmask, u8x16_lt, u8x16_splat, v128_load};
use std::io::{Result, Write};

/// Where the input stands in its line. It carries over from one file to the next.
#[derive(Default)]
pub struct Position {
    column: usize,
    past_indent: bool,
}

/// Finds the first backspace, tab, newline or lower byte.
fn find_control(text: &[u8]) -> usize {
    let (blocks, tail) = text.as_chunks::<16>();
    for (i, block) in blocks.iter().enumerate() {
        let found = u8x16_bitmask(u8x16_lt(unsafe { v128_load(block.as_ptr().cast()) }, u8x16_splat(b'\n' + 1)));
        if found != 0 {
            return 16 * i + found.trailing_zeros() as usize;
        }
    }
    16 * blocks.len() + tail.iter().position(|&byte| byte <= b'\n').unwrap_or(tail.len())
}

pub fn expand(text: &[u8], at: &mut Position, indent_only: bool, to_stop: impl Fn(usize) -> usize, out: &mut impl Write) -> Result<()> {
    let (mut written, mut next) = (0, 0);
    while next < text.len() {
        let plain = &text[next..next + find_control(&text[next..])];
        at.past_indent |= indent_only && plain.iter().any(|&byte| byte != b' ');
        at.column += plain.len();
        next += plain.len() + 1;
        match text.get(next - 1) {
            Some(b'\n') => *at = Position::default(),
            Some(b'\t') if !at.past_indent => {
                out.write_all(&text[written..next - 1])?;
                written = next;
                let width = to_stop(at.column);
                at.column += width;
                for done in (0..width).step_by(64) {
                    out.write_all(&[b' '; 64][..(width - done).min(64)])?;
                }
            }
            Some(&byte) => {
                at.past_indent |= indent_only;
                at.column = if byte == b'\x08' { at.column.saturating_sub(1) } else { at.column + 1 };
            }
            None => {}
        }
    }
    out.write_all(&text[written..])
}
