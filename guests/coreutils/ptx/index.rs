//! `ptx` with GNU's contexts and layout. This file is compiled into `uu_ptx`.

#[path = "layout.rs"]
mod layout;

use regex::bytes::{Regex, RegexBuilder};
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io::{self, BufWriter, Read, Write};
use std::ops::Range;
use std::os::wasi::ffi::OsStrExt;
use uucore::display::Quotable;
use uucore::error::{FromIo, UResult, USimpleError, UUsageError};
use uucore::usage::{Value, getopt};

const TABLE: &[(u8, &str, Value)] = &[
    (b'A', "auto-reference", Value::None),
    (b'F', "flag-truncation", Value::Required),
    (b'G', "traditional", Value::None),
    (b'M', "macro-name", Value::Required),
    (b'O', "", Value::None),
    (b'R', "right-side-refs", Value::None),
    (b'S', "sentence-regexp", Value::Required),
    (b'T', "", Value::None),
    (b'W', "word-regexp", Value::Required),
    (b'b', "break-file", Value::Required),
    (b'f', "ignore-case", Value::None),
    (b'g', "gap-size", Value::Required),
    (b'i', "ignore-file", Value::Required),
    (b'o', "only-file", Value::Required),
    (b'r', "references", Value::None),
    (b't', "typeset-mode", Value::None),
    (b'w', "width", Value::Required),
    (b'=', "format", Value::Required),
    (1, "help", Value::None),
    (1, "version", Value::None),
];

struct Options(Vec<(u8, Vec<u8>)>);

impl Options {
    fn value(&self, letter: u8) -> Option<&[u8]> {
        self.0.iter().rfind(|option| option.0 == letter).map(|option| &option.1[..])
    }

    fn has(&self, letter: u8) -> bool {
        self.value(letter).is_some()
    }

    fn size(&self, letter: u8, default: isize, what: &str) -> UResult<isize> {
        let Some(text) = self.value(letter).map(String::from_utf8_lossy) else { return Ok(default) };
        let size = text.parse().ok().filter(|size| (1..1 << 28).contains(size));
        size.ok_or_else(|| USimpleError::new(1, format!("invalid {what}: '{text}'")))
    }

    /// Compiles a pattern in the syntax of Emacs. An empty one counts as none.
    fn regex(&self, pattern: Option<&[u8]>) -> UResult<Option<Regex>> {
        let Some(pattern) = pattern.map(unescape).filter(|pattern| !pattern.is_empty()) else { return Ok(None) };
        let built = RegexBuilder::new(&translate(&pattern)).unicode(false).multi_line(true).case_insensitive(self.has(b'f')).build();
        built.map(Some).map_err(|_| USimpleError::new(1, format!("invalid regular expression '{}'", String::from_utf8_lossy(&pattern))))
    }

    fn fold(&self, word: &[u8]) -> Vec<u8> {
        if self.has(b'f') { word.to_ascii_uppercase() } else { word.into() }
    }

    fn word_list(&self, letter: u8) -> UResult<BTreeSet<Vec<u8>>> {
        let text = self.value(letter).map(|name| read(OsStr::from_bytes(name))).transpose()?.unwrap_or_default();
        Ok(text.split(|&byte| byte == b'\n').filter(|word| !word.is_empty()).map(|word| self.fold(word)).collect())
    }
}

fn unescape(text: &[u8]) -> Vec<u8> {
    let (mut out, mut bytes) = (Vec::new(), text.iter().copied().peekable());
    while let Some(byte) = bytes.next() {
        let known = bytes.peek().and_then(|next| b"abfnrtv".iter().position(|letter| letter == next));
        match known.filter(|_| byte == b'\\') {
            Some(index) => out.extend(bytes.next().map(|_| b"\x07\x08\x0c\n\r\t\x0b"[index])),
            None => out.extend([byte].into_iter().chain(bytes.next_if(|_| byte == b'\\'))),
        }
    }
    out
}

fn translate(pattern: &[u8]) -> String {
    let literal = |byte: u8| format!("\\x{byte:02x}");
    let (mut out, mut rest) = (String::new(), pattern);
    while let [byte, after @ ..] = rest {
        rest = after;
        match (byte, after) {
            (b'\\', [next, after @ ..]) => {
                out += &match next {
                    b'(' | b')' | b'|' => (*next as char).to_string(),
                    b'w' | b'W' | b's' | b'S' | b'b' | b'B' | b'<' | b'>' | b'1'..=b'9' => format!("\\{}", *next as char),
                    _ => literal(*next),
                };
                rest = after;
            }
            (b'[', _) => {
                let negated = usize::from(after.first() == Some(&b'^'));
                let end = after.iter().skip(negated + 1).position(|&byte| byte == b']').map_or(after.len(), |at| at + negated + 1);
                out += &"[^"[..=negated];
                out.extend(after[negated..end].iter().map(|&byte| if byte == b'-' { "-".into() } else { literal(byte) }));
                out += if end < after.len() { "]" } else { "" };
                rest = after.get(end + 1..).unwrap_or_default();
            }
            (b'.' | b'*' | b'+' | b'?' | b'^' | b'$', _) => out.push(*byte as char),
            _ => out += &literal(*byte),
        }
    }
    out
}

fn read(name: &OsStr) -> UResult<Vec<u8>> {
    let mut text = Vec::new();
    let read = if name == "-" { io::stdin().read_to_end(&mut text).map(|_| text) } else { std::fs::read(name) };
    read.map_err_context(|| name.maybe_quote().to_string())
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// What counts as a word.
enum Words {
    Matching(Regex),
    MadeOf(Box<[bool; 256]>),
}

impl Words {
    fn new(options: &Options) -> UResult<Self> {
        if let Some(regex) = options.regex(options.value(b'W'))? {
            return Ok(Self::Matching(regex));
        }
        let breaks = options.value(b'b').map(|name| read(OsStr::from_bytes(name))).transpose()?;
        Ok(Self::MadeOf(Box::new(std::array::from_fn(|byte| match (&breaks, byte as u8) {
            (_, b' ' | b'\t' | b'\n') if options.has(b'G') => false,
            (Some(breaks), byte) => !breaks.contains(&byte),
            (None, byte) => options.has(b'G') || byte.is_ascii_alphabetic(),
        }))))
    }

    fn find(&self, text: &[u8], within: Range<usize>) -> Option<Range<usize>> {
        let (from, text) = (within.start, text.get(within)?);
        let found = match self {
            Self::Matching(regex) => regex.find_iter(text).find(|found| !found.is_empty())?.range(),
            Self::MadeOf(set) => {
                let start = text.iter().position(|&byte| set[byte as usize])?;
                start..start + text[start..].iter().take_while(|&&byte| set[byte as usize]).count()
            }
        };
        Some(from + found.start..from + found.end)
    }

    /// Steps over the word at `from`, or else over one byte.
    fn step(&self, text: &[u8], from: usize, limit: usize) -> usize {
        let starts_here = match self {
            Self::Matching(_) => true,
            Self::MadeOf(set) => text.get(from).is_some_and(|&byte| set[byte as usize]),
        };
        starts_here.then(|| self.find(text, from..limit)).flatten().filter(|word| word.start == from).map_or(from + 1, |word| word.end)
    }
}

struct Occurrence<'a> {
    name: &'a OsStr,
    text: &'a [u8],
    word: Range<usize>,
    context: Range<usize>,
    line: usize,
    /// The first field of the word's line.
    field: Range<usize>,
}

fn first_field(text: &[u8], start: usize) -> Range<usize> {
    start..start + text[start..].iter().take_while(|&&byte| !is_space(byte)).count()
}

fn contexts(text: &[u8], end: Option<&Regex>) -> UResult<Vec<Range<usize>>> {
    let (mut all, mut start) = (Vec::new(), 0);
    while start < text.len() {
        let found = end.and_then(|end| end.find(&text[start..]));
        if found.is_some_and(|found| found.is_empty()) {
            return Err(USimpleError::new(1, "error: regular expression has a match of length zero"));
        }
        let next = found.map_or(text.len(), |found| start + found.end());
        all.push(start..layout::skip_back(text, next, start));
        start = next;
    }
    Ok(all)
}

/// Adds every word of a file, and returns the length of the longest.
fn scan<'a>(options: &Options, words: &Words, end: Option<&Regex>, name: &'a OsStr, text: &'a [u8], found: &mut Vec<Occurrence<'a>>) -> UResult<usize> {
    let (mut line, mut field, mut counted, mut longest) = (1, first_field(text, 0), 0, 0);
    for mut context in contexts(text, end)? {
        let mut from = context.start;
        while let Some(word) = words.find(text, from..context.end) {
            (from, longest) = (word.end, longest.max(word.len()));
            for at in (counted..word.start).filter(|&at| text[at] == b'\n') {
                (line, field) = (line + 1, first_field(text, at + 1));
            }
            counted = word.start;
            if options.has(b'r') && word.start < field.end {
                continue;
            }
            if options.has(b'r') && field.start == context.start {
                context.start = layout::skip(text, field.end, context.end);
            }
            found.push(Occurrence { name, text, word, context: context.clone(), line, field: field.clone() });
        }
    }
    Ok(longest)
}

/// Returns false, having done nothing, if the arguments ask for help.
pub fn run(args: &[OsString]) -> UResult<bool> {
    let (options, mut names) = getopt(args, TABLE)?;
    let options = Options(options);
    if options.has(1) {
        return Ok(false);
    }
    if let Some(extra) = names.get(2).filter(|_| options.has(b'G')) {
        return Err(UUsageError::new(1, format!("extra operand {}", extra.quote())));
    }
    let output = if options.has(b'G') && names.len() == 2 { names.pop() } else { None };
    if names.is_empty() {
        names.push("-".into());
    }
    let default_end: &[u8] = if options.has(b'G') || options.has(b'r') { b"\n" } else { b"[.?!][]\"')}]*\\($\\|\t\\|  \\)[ \t\n]*" };
    let end = options.regex(options.value(b'S').or(Some(default_end)))?;
    let (words, ignored, only) = (Words::new(&options)?, options.word_list(b'i')?, options.word_list(b'o')?);
    let texts = names.iter().map(|name| read(name)).collect::<UResult<Vec<_>>>()?;
    let (mut found, mut longest) = (Vec::new(), 0);
    for (name, text) in names.iter().zip(&texts) {
        longest = longest.max(scan(&options, &words, end.as_ref(), if name == "-" { "".as_ref() } else { name }, text, &mut found)?);
    }
    let automatic_width = found.iter().map(|word| word.name.len() + word.line.ilog10() as usize + 2).max().unwrap_or(0);
    let key = |word: &Occurrence| options.fold(&word.text[word.word.clone()]);
    found.retain(|word| (ignored.is_empty() || !ignored.contains(&key(word))) && (only.is_empty() || only.contains(&key(word))));
    found.sort_by_cached_key(key);
    let field_width = found.iter().map(|word| word.field.len()).max().unwrap_or(0);
    let reference_width = if options.has(b'A') { Some(automatic_width) } else { options.has(b'r').then_some(field_width) };
    let layout = layout::Layout::new(&options, &words, longest, reference_width)?;
    let mut out: BufWriter<Box<dyn Write>> = BufWriter::new(match output {
        Some(name) => Box::new(std::fs::File::create(&name).map_err_context(|| name.maybe_quote().to_string())?),
        None => Box::new(io::stdout()),
    });
    for word in &found {
        out.write_all(&layout.line(word))?;
    }
    out.flush()?;
    Ok(true)
}
