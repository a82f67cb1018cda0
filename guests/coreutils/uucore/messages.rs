//! The English messages of one utility, read only when asked for. This file is
//! compiled as `uucore::messages`.
//!
//! Every run looks up its whole help text, and few runs need a message with
//! arguments. So plain text is cut straight from the source, and Fluent parses
//! it only for the rest.

use fluent::{FluentArgs, FluentBundle, FluentResource};
use std::cell::{Cell, OnceCell};

thread_local! {
    static SOURCES: Cell<&'static [&'static str]> = const { Cell::new(&[]) };
    static ENTRIES: OnceCell<Vec<(&'static str, &'static str)>> = const { OnceCell::new() };
    static BUNDLE: OnceCell<FluentBundle<FluentResource>> = const { OnceCell::new() };
}

const COMMON: &str = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/locales/en-US.ftl"));
const ERRORS: &str = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/locales/errors/en-US.ftl"));

/// Names the utility's Fluent sources. The first to define a message wins.
pub fn set_sources(sources: &'static [&'static str]) {
    SOURCES.set(sources);
}

pub fn get(id: &str, args: Option<&FluentArgs>) -> String {
    if id == "common-usage" {
        return "Usage".into();
    }
    plain(id).unwrap_or_else(|| formatted(id, args))
}

fn plain(id: &str) -> Option<String> {
    let text = ENTRIES.with(|cell| Some(cell.get_or_init(index).iter().find(|entry| entry.0 == id)?.1))?;
    let text = text.trim_end();
    if text.contains('{') {
        return None;
    }
    let Some((first, rest)) = text.split_once('\n') else {
        return Some(text.trim_start().into());
    };
    let indents = rest.split('\n').filter_map(|line| line.bytes().position(|byte| byte != b' '));
    let indent = indents.min().unwrap_or(0);
    let mut message = String::with_capacity(text.len());
    message.push_str(first.trim_start());
    for line in rest.split('\n') {
        if !message.is_empty() {
            message.push('\n');
        }
        message.push_str(line.get(indent..).unwrap_or(""));
    }
    Some(message)
}

/// Splits the sources into ids and raw values, which run on through indented and empty lines.
fn index() -> Vec<(&'static str, &'static str)> {
    let mut entries = Vec::with_capacity(128);
    for source in SOURCES.get() {
        let mut start = 0;
        let breaks = source.match_indices('\n').map(|(at, _)| at + 1).chain([source.len()]);
        for end in breaks.filter(|&at| !matches!(source.as_bytes().get(at), Some(b' ' | b'\n'))) {
            if let Some((id, value)) = source[start..end].split_once('=') {
                entries.push((id.trim_end(), value));
            }
            start = end;
        }
    }
    entries
}

fn formatted(id: &str, args: Option<&FluentArgs>) -> String {
    BUNDLE.with(|cell| {
        let bundle = cell.get_or_init(bundle);
        match bundle.get_message(id).and_then(|message| message.value()) {
            Some(pattern) => bundle.format_pattern(pattern, args, &mut Vec::new()).into_owned(),
            None => id.into(),
        }
    })
}

fn bundle() -> FluentBundle<FluentResource> {
    let mut bundle = FluentBundle::new(vec!["en-US".parse().expect("a valid language tag")]);
    bundle.set_use_isolating(false);
    for source in [ERRORS, COMMON].iter().chain(SOURCES.get().iter().rev()) {
        let resource = FluentResource::try_new(source.to_string()).unwrap_or_else(|(partial, _)| partial);
        bundle.add_resource_overriding(resource);
    }
    bundle
}
