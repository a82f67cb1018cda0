//! `pr` with GNU's layout. This file is compiled into `uu_pr`.

#[path = "options.rs"]
mod options;
#[path = "row.rs"]
mod row;

use options::{Options, Tabs};
use row::Row;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::time::SystemTime;
use uucore::display::Quotable;
use uucore::error::{FromIo, UResult, USimpleError, set_exit_code};
use uucore::time::{FormatSystemTimeFallback, format_system_time};
use uucore::{show, show_error};

const HEADER_LINES: usize = 5;
const TRAILER_LINES: usize = 5;

pub struct Layout {
    options: Options,
    columns: usize,
    rows: usize,
    headers: bool,
    width: usize,
    column_width: usize,
    number_width: usize,
    /// Room for numbers that belongs to no column.
    gutter: usize,
    separator: Vec<u8>,
    truncate: bool,
    expand: bool,
    tabify: Option<Tabs>,
}

impl Layout {
    fn new(options: Options) -> UResult<Self> {
        let length = options.length.unwrap_or(66);
        let headers = !options.omit_header && length > HEADER_LINES + TRAILER_LINES;
        let body = if headers { length - HEADER_LINES - TRAILER_LINES } else { length };
        let columns = if options.merge { options.files.len().max(1) } else { options.columns.unwrap_or(1) };
        let columnar = options.merge || options.columns.is_some();
        let sized = options.width.is_some() || options.page_width.is_some();
        let join = options.join || if columnar { options.old_separator && !sized } else { options.width.is_some() };
        let separator = match options.separator.as_deref() {
            Some(b"\t") if !join => b" ".into(),
            Some(given) => given.into(),
            None if join => b"\t".into(),
            None if options.old_separator => Vec::new(),
            None => b" ".into(),
        };
        let number_width = options.number.map_or(0, |Tabs(after, digits)| digits + if after == b'\t' { 8 - digits % 8 } else { 1 });
        let gutter = if options.merge { number_width } else { 0 };
        let width = options.page_width.or(options.width).unwrap_or(72);
        let column_width = width.saturating_sub((columns - 1).saturating_mul(separator.len()).saturating_add(gutter)) / columns;
        if column_width == 0 {
            return Err(USimpleError::new(1, "page width too narrow"));
        }
        Ok(Self {
            rows: if options.double_space { (body / 2).max(1) } else { body },
            truncate: !join && (columns > 1 || sized),
            expand: options.expand.is_some() || (columns > 1 && separator != b"\t"),
            tabify: options.tabify.or((columns > 1).then_some(Tabs(b'\t', 8))),
            options, columns, headers, width, column_width, number_width, gutter, separator,
        })
    }
}

struct Source {
    input: Box<dyn BufRead>,
    modified: SystemTime,
    /// The last page was full, so a form feed right after it adds none.
    was_full: bool,
}

/// The lines that a source gives to one page.
#[derive(Default)]
struct Lines {
    lines: Vec<Vec<u8>>,
    fed: bool,
}

impl Source {
    fn open(name: &OsStr) -> io::Result<Self> {
        if name == "-" {
            return Ok(Self { input: Box::new(BufReader::new(io::stdin())), modified: SystemTime::now(), was_full: false });
        }
        let file = File::open(name)?;
        Ok(Self { modified: file.metadata()?.modified()?, input: Box::new(BufReader::new(file)), was_full: false })
    }

    fn skip(&mut self, byte: u8) -> io::Result<bool> {
        let found = self.input.fill_buf()?.first() == Some(&byte);
        self.input.consume(found.into());
        Ok(found)
    }

    fn page(&mut self, most: usize) -> io::Result<Lines> {
        if self.was_full && self.skip(b'\x0c')? {
            self.skip(b'\n')?;
        }
        let (mut page, mut line) = (Lines::default(), Vec::new());
        while page.lines.len() < most && !page.fed {
            let block = self.input.fill_buf()?;
            let length = memchr::memchr2(b'\n', b'\x0c', block).unwrap_or(block.len());
            let (end, exhausted) = (block.get(length).copied(), block.is_empty());
            line.extend_from_slice(&block[..length]);
            self.input.consume(length + usize::from(end.is_some()));
            page.fed = end == Some(b'\x0c');
            if end == Some(b'\n') || ((page.fed || exhausted) && !line.is_empty()) {
                page.lines.push(std::mem::take(&mut line));
            }
            if exhausted {
                break;
            }
        }
        if page.fed {
            self.skip(b'\n')?;
        }
        self.was_full = !page.fed;
        Ok(page)
    }
}

/// Returns false, having done nothing, if the arguments ask for help.
pub fn run(args: &[OsString]) -> UResult<bool> {
    let mut options = Options::parse(args)?;
    if options.wants_help {
        return Ok(false);
    }
    if options.files.is_empty() {
        options.files.push("-".into());
    }
    let quiet = options.quiet;
    let open = |name: &OsStr| match Source::open(name) {
        Ok(source) => return Some(source),
        Err(_) if quiet => {
            set_exit_code(1);
            None
        }
        Err(err) => {
            show!(err.map_err_context(|| name.maybe_quote().to_string()));
            None
        }
    };
    if options.merge {
        let mut sources = Vec::new();
        options.files.retain(|name| open(name).map(|source| sources.push(source)).is_some());
        print(&Layout::new(options)?, &mut sources, b"", SystemTime::now())?;
        return Ok(true);
    }
    let layout = Layout::new(options)?;
    for name in &layout.options.files {
        if let Some(source) = open(name) {
            let (title, date) = (if name == "-" { b"" } else { name.as_encoded_bytes() }, source.modified);
            print(&layout, &mut [source], title, date).map_err_context(|| name.maybe_quote().to_string())?;
        }
    }
    Ok(true)
}

fn print(layout: &Layout, sources: &mut [Source], name: &[u8], modified: SystemTime) -> io::Result<()> {
    let options = &layout.options;
    let mut date = Vec::new();
    if layout.headers {
        let format = options.date_format.as_deref().unwrap_or("%Y-%m-%d %H:%M");
        format_system_time(&mut date, modified, format, FormatSystemTimeFallback::Integer).map_err(|err| io::Error::other(err.to_string()))?;
    }
    let most = if options.merge { layout.rows } else { layout.rows.saturating_mul(layout.columns) };
    let (first, last) = options.pages;
    let (mut number, mut out) = (1, Vec::new());
    for page_number in 1..=last.unwrap_or(usize::MAX) {
        let page = sources.iter_mut().map(|source| source.page(most)).collect::<io::Result<Vec<_>>>()?;
        if page.iter().all(|part| part.lines.is_empty() && !part.fed) {
            if page_number <= first && first > 1 {
                show_error!("starting page number {first} exceeds page count {}", (page_number - 1).max(1));
            }
            break;
        }
        if page_number == first {
            number = options.first_number.unwrap_or(number);
        }
        if page_number >= first {
            out.clear();
            if layout.headers {
                header(layout, &date, options.title.as_deref().unwrap_or(name), page_number, &mut out);
            }
            body(layout, &page, number, &mut out);
            io::stdout().write_all(&out)?;
        }
        number += page.iter().map(|part| part.lines.len()).max().unwrap_or(0) as i64;
    }
    Ok(())
}

fn header(layout: &Layout, date: &[u8], title: &[u8], number: usize, out: &mut Vec<u8>) {
    let page = format!("Page {number}");
    let width = |text| String::from_utf8_lossy(text).chars().count();
    let spare = layout.width.saturating_sub(width(date) + width(title) + page.len());
    let gap = |size: usize| vec![b' '; size];
    let (left, right) = (gap((spare / 2).max(1)), gap((spare - spare / 2).max(1)));
    let margin = gap(layout.options.margin);
    out.extend([&margin[..], b"\n\n", &margin, date, &left, title, &right, page.as_bytes(), b"\n\n\n"].concat());
}

/// Finds the line of a page that goes in a cell, and its place among the page's lines.
fn cell<'a>(layout: &Layout, page: &'a [Lines], row: usize, column: usize) -> Option<(&'a [u8], usize)> {
    if layout.options.merge {
        return Some((page[column].lines.get(row).map_or(&[], Vec::as_slice), row));
    }
    let lines = &page[0].lines;
    let (short, long) = (lines.len() / layout.columns, lines.len() % layout.columns);
    if row >= short + usize::from(column < long) {
        return None;
    }
    let index = if layout.options.across { row * layout.columns + column } else { column * short + column.min(long) + row };
    Some((&lines[index], index))
}

fn body(layout: &Layout, page: &[Lines], first_number: i64, out: &mut Vec<u8>) {
    let options = &layout.options;
    let longest = page.iter().map(|part| part.lines.len()).max().unwrap_or(0);
    let rows = if options.merge { longest } else { longest.div_ceil(layout.columns) };
    let spacing = if options.double_space { 2 } else { 1 };
    let runs_down = !options.merge && !options.across && layout.columns > 1;
    for index in 0..rows {
        let mut row = Row::new(layout, out);
        for column in 0..layout.columns {
            let Some((line, place)) = cell(layout, page, index, column) else { break };
            row.begin_column(column);
            if let Some(style) = options.number.filter(|_| !options.merge || column == 0) {
                row.number(first_number + place as i64, style);
            }
            let width = row.text(line, if layout.truncate && !options.merge { layout.number_width } else { 0 });
            if runs_down && !layout.truncate {
                row.restart_at(width + if column == 0 { options.margin } else { 0 });
            }
        }
        out.push(b'\n');
        let ends_page = index + 1 == rows && (runs_down || options.across && longest % layout.columns != 0);
        if options.double_space && (layout.headers || !ends_page) {
            out.push(b'\n');
        }
    }
    if layout.headers && options.form_feeds {
        out.extend(if rows == 0 { &b"\n\x0c"[..] } else { b"\x0c" });
    } else if layout.headers {
        out.resize(out.len() + (layout.rows - rows) * spacing + TRAILER_LINES, b'\n');
    } else if !options.omit_pagination && page.iter().any(|part| part.fed) {
        out.push(b'\x0c');
    }
}
