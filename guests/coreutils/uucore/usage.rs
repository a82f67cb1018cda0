//! Makes clap read options and word its errors as GNU's getopt does. This file
//! is compiled as `uucore::usage`.

use crate::error::{UResult, UUsageError};
use clap::error::{ContextKind, ErrorKind};
use clap::{Command, Error};
use std::error::Error as _;
use std::ffi::OsString;

/// Lets options repeat, and take the next argument whatever it starts with.
pub fn like_getopt(command: Command) -> Command {
    command.args_override_self(true).mut_args(|arg| {
        let needs_value = arg.get_action().takes_values() && arg.get_num_args().is_none_or(|n| n.min_values() == 1 && n.max_values() == 1);
        if needs_value && !arg.is_positional() { arg.allow_hyphen_values(true) } else { arg }
    })
}

/// Prints a usage error and returns the exit status for it.
pub fn report(err: &Error, status: i32) -> i32 {
    let name = crate::util_name();
    eprint!("{name}: {}\nTry '{name} --help' for more information.\n", describe(err));
    if err.kind() == ErrorKind::InvalidValue && status < 125 && !lacks_value(err) { 1 } else { status }
}

fn context(err: &Error, kind: ContextKind) -> String {
    err.get(kind).map(ToString::to_string).unwrap_or_default()
}

fn lacks_value(err: &Error) -> bool {
    context(err, ContextKind::InvalidValue).is_empty()
}

fn describe(err: &Error) -> String {
    let arg = context(err, ContextKind::InvalidArg);
    let value = context(err, ContextKind::InvalidValue);
    let option = arg.split([' ', '=', '[']).next().unwrap_or_default();
    match err.kind() {
        ErrorKind::UnknownArgument if arg.starts_with("--") => format!("unrecognized option '{arg}'"),
        ErrorKind::UnknownArgument => match arg.strip_prefix('-').and_then(|rest| rest.chars().next()) {
            Some(letter) => format!("invalid option -- '{letter}'"),
            None => format!("extra operand '{arg}'"),
        },
        ErrorKind::TooManyValues if arg.starts_with('-') => format!("option '{option}' doesn't allow an argument"),
        ErrorKind::TooManyValues => format!("extra operand '{value}'"),
        ErrorKind::MissingRequiredArgument | ErrorKind::TooFewValues if !arg.starts_with('-') => "missing operand".into(),
        ErrorKind::InvalidValue if lacks_value(err) => match std::env::args_os().last().as_ref().and_then(|last| last.to_str()) {
            Some(last) if last.starts_with('-') && !last.starts_with("--") => {
                format!("option requires an argument -- '{}'", last.chars().last().unwrap_or('-'))
            }
            _ => format!("option '{option}' requires an argument"),
        },
        ErrorKind::InvalidValue | ErrorKind::ValueValidation => {
            let mut message = format!("invalid argument '{value}' for '{option}'");
            if let Some(cause) = err.source() {
                message += &format!(": {cause}");
            }
            let valid = context(err, ContextKind::ValidValue);
            if !valid.is_empty() {
                message += &format!("\nValid arguments are: {valid}");
            }
            message
        }
        _ => {
            let rendered = err.render().to_string();
            let first = rendered.split("\n\n").next().unwrap_or_default();
            first.trim_start_matches("error: ").replace("\n ", "")
        }
    }
}

/// Whether an option takes a value.
#[derive(Clone, Copy, PartialEq)]
pub enum Value {
    None,
    Optional,
    Required,
}

/// Splits arguments into options and operands, for utilities that clap cannot
/// serve. The table has each option's letter and long name. Digits are the
/// value of the option `#`.
pub fn getopt(args: &[OsString], table: &[(u8, &str, Value)]) -> UResult<(Vec<(u8, Vec<u8>)>, Vec<OsString>)> {
    let fail = |message: String| UUsageError::new(1, message);
    let (mut options, mut operands, mut args) = (Vec::new(), Vec::new(), args.iter());
    while let Some(arg) = args.next() {
        match arg.as_encoded_bytes() {
            b"--" => operands.extend(args.by_ref().cloned()),
            [b'-', b'-', long @ ..] => {
                let mut parts = long.splitn(2, |&byte| byte == b'=');
                let (name, value) = (parts.next().unwrap_or_default(), parts.next());
                let mut matching: Vec<_> = table.iter().filter(|entry| entry.1.as_bytes().starts_with(name)).collect();
                if let Some(&exact) = matching.iter().find(|entry| entry.1.len() == name.len()) {
                    matching = vec![exact];
                }
                let value = match (&matching[..], value) {
                    ([], _) => return Err(fail(format!("unrecognized option '{}'", arg.display()))),
                    ([(_, name, Value::None)], Some(_)) => return Err(fail(format!("option '--{name}' doesn't allow an argument"))),
                    ([(_, name, Value::Required)], None) => {
                        args.next().ok_or_else(|| fail(format!("option '--{name}' requires an argument")))?.as_encoded_bytes()
                    }
                    ([_], value) => value.unwrap_or_default(),
                    _ => return Err(fail(format!("option '{}' is ambiguous", arg.display()))),
                };
                options.push((matching[0].0, value.to_vec()));
            }
            [b'-', cluster @ ..] if !cluster.is_empty() => {
                let mut cluster = cluster;
                while let [letter, rest @ ..] = cluster {
                    let digits = cluster.iter().take_while(|byte| byte.is_ascii_digit()).count();
                    let (key, value);
                    (key, value, cluster) = match table.iter().find(|entry| entry.0 == *letter && letter.is_ascii_alphabetic()) {
                        None if digits > 0 && table.iter().any(|entry| entry.0 == b'#') => (b'#', &cluster[..digits], &cluster[digits..]),
                        None => return Err(fail(format!("invalid option -- '{}'", *letter as char))),
                        Some((_, _, Value::None)) => (*letter, &[][..], rest),
                        Some((_, _, Value::Required)) if rest.is_empty() => {
                            let next = args.next().ok_or_else(|| fail(format!("option requires an argument -- '{}'", *letter as char)))?;
                            (*letter, next.as_encoded_bytes(), rest)
                        }
                        Some(_) => (*letter, rest, &[][..]),
                    };
                    options.push((key, value.to_vec()));
                }
            }
            _ => operands.push(arg.clone()),
        }
    }
    Ok((options, operands))
}
