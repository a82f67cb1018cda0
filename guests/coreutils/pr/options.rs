//! The options of `pr`, several of which take an optional value that clap cannot read.

use std::ffi::OsString;
use uucore::error::{UResult, USimpleError, UUsageError};
use uucore::usage::{Value, getopt};

/// A character that stands for tabs, and the distance between stops.
#[derive(Clone, Copy)]
pub struct Tabs(pub u8, pub usize);

#[derive(Default)]
pub struct Options {
    pub files: Vec<OsString>,
    pub pages: (usize, Option<usize>),
    pub columns: Option<usize>,
    pub across: bool,
    pub merge: bool,
    pub carets: bool,
    pub escapes: bool,
    pub double_space: bool,
    pub date_format: Option<String>,
    pub expand: Option<Tabs>,
    pub tabify: Option<Tabs>,
    pub form_feeds: bool,
    pub title: Option<Vec<u8>>,
    pub join: bool,
    pub length: Option<usize>,
    /// The separator after a line's number, and its digits.
    pub number: Option<Tabs>,
    pub first_number: Option<i64>,
    pub margin: usize,
    pub quiet: bool,
    pub separator: Option<Vec<u8>>,
    /// `-s` was given, and no `-S` after it.
    pub old_separator: bool,
    pub omit_header: bool,
    pub omit_pagination: bool,
    pub width: Option<usize>,
    pub page_width: Option<usize>,
    pub wants_help: bool,
}

const TABLE: &[(u8, &str, Value)] = &[
    (b'+', "pages", Value::Required),
    (b'#', "columns", Value::Required),
    (b'a', "across", Value::None),
    (b'b', "", Value::None),
    (b'c', "show-control-chars", Value::None),
    (b'd', "double-space", Value::None),
    (b'D', "date-format", Value::Required),
    (b'e', "expand-tabs", Value::Optional),
    (b'f', "form-feed", Value::None),
    (b'F', "", Value::None),
    (b'h', "header", Value::Required),
    (b'i', "output-tabs", Value::Optional),
    (b'J', "join-lines", Value::None),
    (b'l', "length", Value::Required),
    (b'm', "merge", Value::None),
    (b'n', "number-lines", Value::Optional),
    (b'N', "first-line-number", Value::Required),
    (b'o', "indent", Value::Required),
    (b'r', "no-file-warnings", Value::None),
    (b's', "separator", Value::Optional),
    (b'S', "sep-string", Value::Optional),
    (b't', "omit-header", Value::None),
    (b'T', "omit-pagination", Value::None),
    (b'v', "show-nonprinting", Value::None),
    (b'w', "width", Value::Required),
    (b'W', "page-width", Value::Required),
    (1, "help", Value::None),
    (1, "version", Value::None),
];

fn number(text: &[u8], least: i32, what: &str) -> UResult<i32> {
    let text = String::from_utf8_lossy(text);
    text.parse().ok().filter(|&n| n >= least).ok_or_else(|| USimpleError::new(1, format!("{what}: '{text}'")))
}

fn count(text: &[u8], least: i32, what: &str) -> UResult<Option<usize>> {
    Ok(Some(number(text, least, what)? as usize))
}

fn tabs(letter: u8, text: &[u8], mut tabs: Tabs) -> UResult<Option<Tabs>> {
    let mut digits = text;
    if let [first, rest @ ..] = text && !first.is_ascii_digit() {
        (tabs.0, digits) = (*first, rest);
    }
    if !digits.is_empty() {
        tabs.1 = number(digits, 1, &format!("'-{}' extra characters or invalid number in the argument", letter as char))? as usize;
    }
    Ok(Some(tabs))
}

fn pages(text: &[u8]) -> UResult<(usize, Option<usize>)> {
    let mut parts = text.splitn(2, |&byte| byte == b':');
    let first = number(parts.next().unwrap_or_default(), 1, "invalid page range")?;
    Ok((first as usize, parts.next().map(|last| count(last, first, "invalid page range")).transpose()?.flatten()))
}

impl Options {
    pub fn parse(args: &[OsString]) -> UResult<Self> {
        let mut options = Self { pages: (1, None), ..Self::default() };
        let (found, operands) = getopt(args, TABLE)?;
        for (letter, value) in found {
            options.set(letter, &value)?;
        }
        for operand in operands {
            match operand.as_encoded_bytes() {
                [b'+', range @ ..] if range.first().is_some_and(u8::is_ascii_digit) => options.pages = pages(range)?,
                _ => options.files.push(operand),
            }
        }
        match (options.merge, options.columns, options.across) {
            (true, Some(_), _) => Err(UUsageError::new(1, "cannot specify number of columns when printing in parallel")),
            (true, _, true) => Err(UUsageError::new(1, "cannot specify both printing across and printing in parallel")),
            _ => Ok(options),
        }
    }

    fn set(&mut self, letter: u8, value: &[u8]) -> UResult<()> {
        match letter {
            b'+' => self.pages = pages(value)?,
            b'#' => self.columns = count(value, 1, "invalid number of columns")?,
            b'a' => self.across = true,
            b'b' => {} // columns are always balanced
            b'c' => self.carets = true,
            b'd' => self.double_space = true,
            b'D' => self.date_format = Some(String::from_utf8_lossy(value).into()),
            b'e' => self.expand = tabs(letter, value, self.expand.unwrap_or(Tabs(b'\t', 8)))?,
            b'f' | b'F' => self.form_feeds = true,
            b'h' => self.title = Some(value.into()),
            b'i' => self.tabify = tabs(letter, value, self.tabify.unwrap_or(Tabs(b'\t', 8)))?,
            b'J' => self.join = true,
            b'l' => self.length = count(value, 1, "'-l PAGE_LENGTH' invalid number of lines")?,
            b'm' => self.merge = true,
            b'n' => self.number = tabs(letter, value, self.number.unwrap_or(Tabs(b'\t', 5)))?,
            b'N' => self.first_number = Some(number(value, i32::MIN, "'-N NUMBER' invalid starting line number")?.into()),
            b'o' => self.margin = number(value, 0, "'-o MARGIN' invalid line offset")? as usize,
            b'r' => self.quiet = true,
            b's' => {
                if !value.is_empty() && (self.separator.is_none() || self.old_separator) {
                    self.separator = Some(value.into());
                }
                self.old_separator = true;
            }
            b'S' => (self.separator, self.old_separator) = (Some(value.into()), false),
            b't' | b'T' => (self.omit_header, self.omit_pagination) = (true, letter == b'T'),
            b'v' => self.escapes = true,
            b'w' => self.width = count(value, 1, "'-w PAGE_WIDTH' invalid number of characters")?,
            b'W' => (self.page_width, self.width) = (count(value, 1, "'-W PAGE_WIDTH' invalid number of characters")?, None),
            _ => self.wants_help = true,
        }
        Ok(())
    }
}
