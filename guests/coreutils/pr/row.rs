//! Lays out one row of a page.

use super::Layout;
use super::options::Tabs;

pub struct Row<'a> {
    layout: &'a Layout,
    out: &'a mut Vec<u8>,
    position: usize,
    /// Held back, so that they can become tabs or be dropped at the end of the row.
    spaces: usize,
}

fn next_stop(position: usize, width: usize) -> usize {
    position + width - position % width
}

impl<'a> Row<'a> {
    pub fn new(layout: &'a Layout, out: &'a mut Vec<u8>) -> Self {
        Self { layout, out, position: 0, spaces: 0 }
    }

    /// Moves to the start of a column, past the separator before it.
    pub fn begin_column(&mut self, column: usize) {
        let layout = self.layout;
        let goal = match column {
            0 => layout.options.margin,
            _ if layout.truncate => layout.options.margin + layout.gutter + column * (layout.column_width + layout.separator.len()) - layout.separator.len(),
            _ => 0,
        };
        if goal > 0 {
            self.spaces = goal.saturating_sub(self.position);
        }
        for &byte in if column > 0 { &layout.separator[..] } else { &[] } {
            if byte == b' ' {
                self.spaces += 1;
            } else {
                self.flush();
                self.out.push(byte);
                self.position += 1;
            }
        }
        self.flush();
    }

    fn flush(&mut self) {
        let goal = self.position + std::mem::take(&mut self.spaces);
        if let Some(Tabs(tab, width)) = self.layout.tabify {
            while goal - self.position > 1 && next_stop(self.position, width) <= goal {
                self.out.push(tab);
                self.position = next_stop(self.position, width);
            }
        }
        for _ in self.position..goal {
            self.out.push(b' ');
        }
        self.position = goal;
    }

    #[inline]
    fn put(&mut self, byte: u8) {
        if byte == b' ' && self.layout.tabify.is_some() {
            self.spaces += 1;
            return;
        }
        if self.spaces > 0 {
            self.flush();
        }
        self.out.push(byte);
        match byte {
            b' '..=b'~' => self.position += 1,
            b'\x08' => self.position = self.position.saturating_sub(1),
            _ => {}
        }
    }

    fn put_all(&mut self, text: &[u8]) {
        text.iter().for_each(|&byte| self.put(byte));
    }

    pub fn number(&mut self, number: i64, Tabs(separator, digits): Tabs) {
        let text = format!("{number:digits$}");
        self.put_all(&text.as_bytes()[text.len() - digits..]);
        if separator == b'\t' && self.layout.columns > 1 {
            (digits..self.layout.number_width).for_each(|_| self.put(b' '));
            return;
        }
        self.put(separator);
        if separator == b'\t' {
            self.position = next_stop(self.position, self.layout.tabify.map_or(8, |tabs| tabs.1));
        }
    }

    /// Prints a line, of whose column `used` is already taken. Returns its width.
    pub fn text(&mut self, line: &[u8], mut used: usize) -> usize {
        let layout = self.layout;
        let Tabs(tab, tab_width) = layout.options.expand.unwrap_or(Tabs(b'\t', 8));
        for &byte in line {
            let is_tab = byte == tab || byte == b'\t';
            let printable = matches!(byte, b' '..=b'~');
            let caret = layout.options.carets && !layout.options.escapes && byte < 0x80;
            let end = match byte {
                _ if is_tab => next_stop(used, if byte == tab { tab_width } else { 8 }),
                _ if printable => used + 1,
                _ if caret => used + 2,
                _ if layout.options.carets || layout.options.escapes => used + 4,
                b'\x08' if used == 0 => continue,
                b'\x08' => used - 1,
                _ => used,
            };
            if layout.truncate && end > layout.column_width {
                break;
            }
            match byte {
                _ if is_tab && layout.expand => (used..end).for_each(|_| self.put(b' ')),
                _ if is_tab || printable || end <= used => self.put(byte),
                _ if caret => self.put_all(&[b'^', byte ^ 0x40]),
                _ => self.put_all(format!("\\{byte:03o}").as_bytes()),
            }
            used = end;
        }
        used
    }

    /// Without truncation, GNU counts tab stops as if each column that runs down began the row.
    pub fn restart_at(&mut self, position: usize) {
        if self.spaces == 0 {
            self.position = position;
        }
    }
}
