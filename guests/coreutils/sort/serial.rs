//! Sorting, merging and checking on one thread and in bounded memory. This
//! file is compiled into `uu_sort`.

use std::cmp::Ordering;
use std::ffi::OsStr;
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::rc::Rc;

use itertools::Itertools;
use uucore::error::{FromIo, UError, UResult, USimpleError};

use crate::chunks::{self, Chunk};
use crate::tmp_dir::TmpDirWrapper;
use crate::{GlobalSettings, Output, SortError, compare_by, open, print_sorted, sort_by};

type Input = Box<dyn Read + Send>;

/// With its index and keys, a run this large fits the default memory limit.
const RUN_BYTES: usize = 15 << 20;
const RUN_LINES: usize = 400_000;
/// A smaller `-S` would only use up descriptors.
const SMALLEST_RUN: usize = 1 << 20;
const BLOCK: usize = 32 << 10;

fn read_failed(err: std::io::Error) -> Box<dyn UError> {
    USimpleError::new(2, format!("read failed: {}", uucore::error::strip_errno(&err)))
}

/// Appends about a block of whole lines, and returns how many.
fn read_block(input: &mut BufReader<Input>, text: &mut Vec<u8>, separator: u8) -> UResult<usize> {
    let start = text.len();
    text.extend_from_slice(input.fill_buf().map_err(read_failed)?);
    input.consume(text.len() - start);
    if text.len() > start && text.last() != Some(&separator) {
        input.read_until(separator, text).map_err(read_failed)?;
        if text.last() != Some(&separator) {
            text.push(separator);
        }
    }
    Ok(memchr::memchr_iter(separator, &text[start..]).count())
}

fn parse(text: Vec<u8>, settings: &GlobalSettings) -> Chunk {
    Chunk::new(text, |text| {
        let mut contents = chunks::parse_into_chunk(text, settings.line_ending.into(), settings);
        if text.is_empty() {
            contents.lines.clear();
        }
        contents
    })
}

fn sorted(text: Vec<u8>, settings: &GlobalSettings) -> Chunk {
    let mut chunk = parse(text, settings);
    chunk.with_dependent_mut(|_, contents| sort_by(&mut contents.lines, settings, &contents.line_data));
    chunk
}

pub fn ext_sort(
    files: &mut impl Iterator<Item = UResult<Input>>,
    settings: &GlobalSettings,
    output: Output,
    tmp_dir: &mut TmpDirWrapper,
) -> UResult<()> {
    let limit = if settings.buffer_size_is_explicit { settings.buffer_size.clamp(SMALLEST_RUN, RUN_BYTES) } else { RUN_BYTES };
    let (mut text, mut lines, mut runs) = (Vec::new(), 0, Vec::new());
    for file in files {
        let mut input = BufReader::with_capacity(BLOCK, file?);
        while let count @ 1.. = read_block(&mut input, &mut text, settings.line_ending.into())? {
            lines += count;
            if text.len() >= limit || lines >= RUN_LINES {
                runs.push(spill(&sorted(std::mem::take(&mut text), settings), settings, tmp_dir)?);
                lines = 0;
            }
        }
    }
    let chunk = sorted(text, settings);
    if !runs.is_empty() {
        runs.push(spill(&chunk, settings, tmp_dir)?);
        drop(chunk);
        return merge(runs, settings, output);
    }
    let same = |a: &_, b: &_| compare_by(a, b, settings, chunk.line_data(), chunk.line_data()).is_eq();
    print_sorted(chunk.lines().iter().dedup_by(|a, b| settings.unique && same(a, b)), settings, output)
}

/// Writes a sorted run to a temporary file, which has no name once it is open.
fn spill(chunk: &Chunk, settings: &GlobalSettings, tmp_dir: &mut TmpDirWrapper) -> UResult<Input> {
    if settings.compress_prog.is_some() {
        return Err(USimpleError::new(2, "--compress-program is not supported"));
    }
    let (file, path) = tmp_dir.next_file()?;
    let run = open(&path)?;
    std::fs::remove_file(&path)?;
    let mut writer = BufWriter::with_capacity(BLOCK, file);
    let separator = [settings.line_ending.into()];
    let written = chunk.lines().iter().try_for_each(|line| writer.write_all(line.line).and_then(|()| writer.write_all(&separator)));
    written.and_then(|()| writer.flush()).map_err_context(|| "write failed".into())?;
    Ok(run)
}

/// One line, with the chunk that holds it.
#[derive(Clone)]
struct Place(Rc<Chunk>, usize);

impl Place {
    fn compare(&self, other: &Self, settings: &GlobalSettings) -> Ordering {
        compare_by(&self.0.lines()[self.1], &other.0.lines()[other.1], settings, self.0.line_data(), other.0.line_data())
    }

    /// The line of `input` after `place`.
    fn next(place: Option<&Self>, input: &mut BufReader<Input>, settings: &GlobalSettings) -> UResult<Option<Self>> {
        if let Some(Self(chunk, index)) = place.filter(|place| place.1 + 1 < place.0.lines().len()) {
            return Ok(Some(Self(chunk.clone(), index + 1)));
        }
        let mut text = Vec::new();
        let count = read_block(input, &mut text, settings.line_ending.into())?;
        Ok((count > 0).then(|| Self(Rc::new(parse(text, settings)), 0)))
    }
}

pub fn merge(files: Vec<Input>, settings: &GlobalSettings, output: Output) -> UResult<()> {
    let mut inputs: Vec<_> = files.into_iter().map(|file| BufReader::with_capacity(BLOCK / 4, file)).collect();
    // The next line of each input, the first to print last.
    let mut heads: Vec<(Place, usize)> = Vec::new();
    let insert = |heads: &mut Vec<(Place, usize)>, place: Option<Place>, input: usize| {
        if let Some(place) = place {
            let at = heads.partition_point(|head| head.0.compare(&place, settings).then(head.1.cmp(&input)).is_gt());
            heads.insert(at, (place, input));
        }
    };
    for (number, input) in inputs.iter_mut().enumerate() {
        insert(&mut heads, Place::next(None, input, settings)?, number);
    }
    let mut writer = output.into_write()?;
    let mut previous: Option<Place> = None;
    while let Some((place, number)) = heads.pop() {
        if !(settings.unique && previous.is_some_and(|previous| previous.compare(&place, settings).is_eq())) {
            place.0.lines()[place.1].write(&mut writer, settings).map_err_context(|| "write failed".into())?;
        }
        insert(&mut heads, Place::next(Some(&place), &mut inputs[number], settings)?, number);
        previous = Some(place);
    }
    writer.flush().map_err_context(|| "write failed".into())
}

pub fn check(path: &OsStr, settings: &GlobalSettings) -> UResult<()> {
    let allowed = if settings.unique { Ordering::Less } else { Ordering::Equal };
    let mut input = BufReader::with_capacity(BLOCK, open(path)?);
    let (mut previous, mut line_number) = (None, 0);
    while let Some(place) = Place::next(previous.as_ref(), &mut input, settings)? {
        line_number += 1;
        if previous.is_some_and(|previous| previous.compare(&place, settings) > allowed) {
            let line = String::from_utf8_lossy(place.0.lines()[place.1].line).into_owned();
            return Err(SortError::Disorder { file: path.to_owned(), line_number, line, silent: settings.check_silent }.into());
        }
        previous = Some(place);
    }
    Ok(())
}
