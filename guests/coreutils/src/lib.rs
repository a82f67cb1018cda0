//! What every utility's program is made of. The Makefile writes a one-line
//! `src/bin/NAME.rs` for each, which calls [`main!`].

mod allocator;
mod libc_hooks;

use std::io::Write;
use std::process::ExitCode;

/// Defines `main` for a utility's crate and the crates whose messages it uses.
#[macro_export]
macro_rules! main {
    ($utility:ident $(, $messages:literal)*) => {
        fn main() -> std::process::ExitCode {
            uucore::messages::set_sources(&[$(include_str!(concat!(
                "../../../build/vendor/uu_", $messages, "-0.12.0/locales/en-US.ftl"
            ))),*]);
            $crate::finish($utility::uumain(uucore::args_os()))
        }
    };
}

/// Flushes standard output. Returning from `main` is cheaper for the host than an exit, which unwinds.
pub fn finish(status: i32) -> ExitCode {
    if let Err(err) = std::io::stdout().flush() {
        eprintln!("{}: write error: {}", uucore::util_name(), uucore::error::strip_errno(&err));
        return ExitCode::from(status.max(1) as u8);
    }
    ExitCode::from(status as u8)
}
