//! Folding as GNU 9.1 does it, a column for each byte. This file is compiled into `uu_fold`.

use std::io::{BufRead, Result, Write};

pub fn fold(mut input: impl BufRead, count_bytes: bool, at_blanks: bool, width: usize, out: &mut impl Write) -> Result<()> {
    let advance = |column: usize, byte: u8| match byte {
        _ if count_bytes => column + 1,
        b'\x08' => column.saturating_sub(1),
        b'\r' => 0,
        b'\t' => column + 8 - column % 8,
        _ => column + 1,
    };
    let (mut line, mut column) = (Vec::new(), 0);
    loop {
        let block = input.fill_buf()?;
        if block.is_empty() {
            return out.write_all(&line);
        }
        let mut rest = block;
        while let Some(&byte) = rest.first() {
            let fitting = &rest[..rest.len().min(width.saturating_sub(column))];
            let plain = fitting.iter().position(|&byte| byte < b' ').unwrap_or(fitting.len());
            if plain > 0 {
                line.extend_from_slice(&rest[..plain]);
                (column, rest) = (column + plain, &rest[plain..]);
            } else if byte == b'\n' {
                line.push(b'\n');
                out.write_all(&line)?;
                line.clear();
                (column, rest) = (0, &rest[1..]);
            } else if advance(column, byte) <= width || line.is_empty() {
                line.push(byte);
                (column, rest) = (advance(column, byte), &rest[1..]);
            } else {
                let blank = line.iter().rposition(|&byte| at_blanks && matches!(byte, b' ' | b'\t'));
                let end = blank.map_or(line.len(), |at| at + 1);
                out.write_all(&line[..end])?;
                out.write_all(b"\n")?;
                line.drain(..end);
                column = line.iter().fold(0, |column, &byte| advance(column, byte));
            }
        }
        if !at_blanks && line.len() > block.len() {
            out.write_all(&line[..line.len() - 1])?; // a long line need not be held
            line.drain(..line.len() - 1);
        }
        let used = block.len();
        input.consume(used);
    }
}
