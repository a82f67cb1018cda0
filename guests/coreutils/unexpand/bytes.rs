//! Turning blanks into tabs as GNU 9.1 does it, a column for each byte. This
//! file is compiled into `uu_unexpand`.

/// Where the input stands in its line. It carries over from one file to the next.
#[derive(Default)]
pub struct Line {
    column: usize,
    /// Spaces since the last tab stop or other character.
    spaces: usize,
    /// One space has just reached a stop. It becomes a tab only if a blank follows.
    lone_space: bool,
    after_text: bool,
    finished: bool,
}

impl Line {
    /// `to_stop` gives the distance from a column to the next tab stop, if there is one.
    pub fn convert(&mut self, text: &[u8], all: bool, to_stop: impl Fn(usize) -> Option<usize>, out: &mut Vec<u8>) {
        for &byte in text {
            if !self.finished && matches!(byte, b' ' | b'\t') {
                match to_stop(self.column) {
                    Some(distance) => {
                        self.blank(byte, distance, out);
                        continue;
                    }
                    None => self.finished = true,
                }
            }
            if self.spaces > 0 || self.lone_space {
                self.flush(out);
            }
            out.push(byte);
            match byte {
                b'\n' => *self = Self::default(),
                _ => {
                    self.column = if byte == b'\x08' { self.column.saturating_sub(1) } else { self.column + 1 };
                    self.after_text = true;
                    self.finished |= !all;
                }
            }
        }
    }

    fn blank(&mut self, byte: u8, distance: usize, out: &mut Vec<u8>) {
        if std::mem::take(&mut self.lone_space) {
            out.push(b'\t');
        }
        let follows_text = std::mem::take(&mut self.after_text);
        self.column += if byte == b'\t' { distance } else { 1 };
        if byte == b' ' && distance > 1 {
            self.spaces += 1;
        } else if byte == b' ' && follows_text {
            self.lone_space = true;
        } else {
            out.push(b'\t');
            self.spaces = 0;
        }
    }

    pub fn flush(&mut self, out: &mut Vec<u8>) {
        for _ in 0..std::mem::take(&mut self.spaces) + usize::from(std::mem::take(&mut self.lone_space)) {
            out.push(b' ');
        }
    }
}
