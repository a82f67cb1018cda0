//! Cuts a word's context into the fields of one output line.

use super::{Occurrence, Options, Words, is_space, unescape};
use uucore::error::{UResult, UUsageError};

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Plain,
    Roff,
    Tex,
}

pub struct Layout<'a> {
    words: &'a Words,
    format: Format,
    macro_name: &'a [u8],
    flag: Vec<u8>,
    gap: isize,
    half: isize,
    before_width: isize,
    after_width: isize,
    /// How far left of a word its context can matter.
    reach: usize,
    reference_width: Option<usize>,
    automatic: bool,
    on_right: bool,
}

pub fn skip(text: &[u8], from: usize, limit: usize) -> usize {
    (from..limit).find(|&at| !is_space(text[at])).unwrap_or(limit.max(from))
}

pub fn skip_back(text: &[u8], from: usize, limit: usize) -> usize {
    (limit..from).rfind(|&at| !is_space(text[at])).map_or(limit.min(from), |at| at + 1)
}

/// A part of the text, and whether more was left out beside it. GNU lets an
/// empty one end before it starts, which moves what follows.
#[derive(Clone, Copy, Default)]
struct Field {
    start: usize,
    end: usize,
    cut: bool,
}

impl Field {
    fn len(self) -> isize {
        self.end as isize - self.start as isize
    }
}

impl<'a> Layout<'a> {
    pub(super) fn new(options: &'a Options, words: &'a Words, longest_word: usize, reference_width: Option<usize>) -> UResult<Self> {
        let format = match options.0.iter().rfind(|option| b"OT=".contains(&option.0)) {
            Some((b'O', _)) => Format::Roff,
            Some((b'T', _)) => Format::Tex,
            Some((_, name)) if !name.is_empty() && b"roff".starts_with(name) => Format::Roff,
            Some((_, name)) if !name.is_empty() && b"tex".starts_with(name) => Format::Tex,
            Some((_, name)) => return Err(UUsageError::new(1, format!("invalid argument '{}' for '--format'", String::from_utf8_lossy(name)))),
            None if options.has(b'G') => Format::Roff,
            None => Format::Plain,
        };
        let (gap, on_right) = (options.size(b'g', 3, "gap width")?, options.has(b'R'));
        let references = reference_width.filter(|_| !on_right).map_or(0, |width| width as isize + gap);
        let half = (options.size(b'w', 72, "line width")? - references).max(0) / 2;
        let flag = unescape(options.value(b'F').unwrap_or(b"/"));
        let flags = 2 * flag.len() as isize;
        Ok(Self {
            before_width: (half - gap - if options.has(b'G') { 0 } else { flags }).max(0),
            after_width: half - flags - isize::from(options.has(b'G')),
            reach: half as usize + longest_word,
            macro_name: options.value(b'M').unwrap_or(b"xx"),
            automatic: options.has(b'A'),
            words, format, flag, gap, half, reference_width, on_right,
        })
    }

    /// Extends a field by whole words while it is at most `width` long.
    fn extend(&self, text: &[u8], mut field: Field, width: isize, limit: usize) -> Field {
        while field.end < limit {
            let end = self.words.step(text, field.end, limit);
            if (Field { end, ..field }).len() > width {
                break;
            }
            field.end = end;
        }
        Field { cut: field.end < limit, end: skip_back(text, field.end, field.start), ..field }
    }

    /// Drops whole words from the start of a field until it is at most `width` long.
    fn shorten(&self, text: &[u8], mut start: usize, end: usize, width: isize) -> usize {
        while start as isize + width < end as isize {
            start = self.words.step(text, start, end);
        }
        start
    }

    /// Returns what wraps round to the far left, what comes before the word,
    /// the word with what follows it, and what wraps round to the far right.
    fn fields(&self, Occurrence { text, word, context, .. }: &Occurrence) -> [Field; 4] {
        let mut after = self.extend(text, Field { start: word.start, end: word.end, cut: false }, self.after_width, context.end);
        let left = match word.start.checked_sub(self.reach) {
            Some(far) if far > context.start => self.words.step(text, far, word.start),
            _ => context.start,
        };
        let end = skip_back(text, word.start, left);
        let start = self.shorten(text, left, end, self.before_width);
        let mut before = Field { start: skip(text, start, text.len()), end, cut: skip_back(text, start, 0) > context.start };

        let (mut tail, mut head) = (Field::default(), Field::default());
        if let room @ 1.. = self.before_width - before.len() - self.gap {
            let start = skip(text, after.end, text.len());
            tail = self.extend(text, Field { start, end: start, cut: false }, room - 1, context.end);
            tail.cut &= tail.len() > 0;
            after.cut &= tail.len() <= 0;
        }
        if let room @ 1.. = self.after_width - after.len() - self.gap {
            let end = skip_back(text, before.start, 0);
            let start = self.shorten(text, left, end, room);
            head = Field { start: skip(text, start, end), end, cut: end > start && start > context.start };
            before.cut &= end <= start;
        }
        [tail, before, after, head]
    }

    fn escape(&self, text: &[u8]) -> Vec<u8> {
        let mut out = Vec::with_capacity(text.len());
        for &byte in text {
            match (self.format, byte) {
                _ if is_space(byte) => out.push(b' '),
                (Format::Roff, b'"') => out.extend(b"\"\""),
                (Format::Tex, b'$' | b'%' | b'&' | b'#' | b'_') => out.extend([b'\\', byte]),
                (Format::Tex, b'{' | b'}') => out.extend([b'$', b'\\', byte, b'$']),
                (Format::Tex, b'\\') => out.extend(b"\\backslash{}"),
                _ => out.push(byte),
            }
        }
        out
    }

    pub(super) fn line(&self, word: &Occurrence) -> Vec<u8> {
        let fields = self.fields(word);
        let show = |start: usize, end: usize| self.escape(word.text.get(start..end).unwrap_or_default());
        let reference = match self.reference_width {
            Some(_) if self.automatic => self.escape(&[word.name.as_encoded_bytes(), format!(":{}", word.line).as_bytes()].concat()),
            Some(_) => show(word.field.start, word.field.end),
            None => Vec::new(),
        };
        let mut parts = fields.map(|field| show(field.start, field.end)).to_vec();
        if self.format == Format::Tex {
            let key_end = self.words.step(word.text, fields[2].start, fields[2].end);
            parts.splice(2..3, [show(fields[2].start, key_end), show(key_end, fields[2].end)]);
        } else {
            for (index, part) in parts.iter_mut().enumerate().filter(|(index, _)| fields[*index].cut) {
                let at = if index % 2 == 0 { part.len() } else { 0 };
                part.splice(at..at, self.flag.iter().copied());
            }
        }
        if self.format == Format::Plain {
            return self.plain(&parts, fields[1].len().min(0), reference);
        }
        parts.extend(self.reference_width.map(|_| reference));
        match self.format {
            Format::Tex => [b"\\", self.macro_name, b" {", &parts.join(&b"}{"[..]), b"}\n"].concat(),
            _ => [b".", self.macro_name, b" \"", &parts.join(&b"\" \""[..]), b"\"\n"].concat(),
        }
    }

    fn plain(&self, parts: &[Vec<u8>], overlap: isize, reference: Vec<u8>) -> Vec<u8> {
        let [tail, before, after, head] = parts else { unreachable!() };
        let pad = |out: &mut Vec<u8>, width: isize, used: usize| out.resize(out.len() + (width - used as isize).max(0) as usize, b' ');
        let mut out = Vec::with_capacity(128);
        if !self.on_right {
            out.extend(&reference);
            out.extend(self.automatic.then_some(b':'));
            let used = out.len();
            pad(&mut out, self.reference_width.unwrap_or(0) as isize + self.gap, used);
        }
        out.extend(tail);
        pad(&mut out, self.half - self.gap - overlap, tail.len() + before.len());
        out.extend(before);
        pad(&mut out, self.gap, 0);
        out.extend(after);
        let right_reference = self.on_right && self.reference_width.is_some();
        if !head.is_empty() || right_reference {
            pad(&mut out, self.half, after.len() + head.len());
            out.extend(head);
        }
        if right_reference {
            pad(&mut out, self.gap, 0);
            out.extend(reference);
        }
        out.push(b'\n');
        out
    }
}
