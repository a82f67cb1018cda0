//! POSIX basic regular expressions with GNU's extensions, matched by the host.
//! This file is compiled as `uucore::basic_regex`.

#[link(wasm_import_module = "whelk")]
unsafe extern "C" {
    fn regex_compile(pattern: *const u8, len: usize, message: *mut Message, size: usize) -> u32;
    fn regex_match(handle: u32, text: *const u8, len: usize) -> u32;
}

#[repr(C)]
struct Message(usize, [u8; 200]);

#[derive(Debug)]
pub struct Regex(u32, String);

impl Regex {
    pub fn new(pattern: &str) -> Result<Self, String> {
        let mut message = Message(0, [0; _]);
        match unsafe { regex_compile(pattern.as_ptr(), pattern.len(), &raw mut message, size_of::<Message>()) } {
            0 => Err(String::from_utf8_lossy(&message.1[..message.0]).into()),
            handle => Ok(Self(handle, pattern.into())),
        }
    }

    pub fn is_match(&self, text: &[u8]) -> bool {
        unsafe { regex_match(self.0, text.as_ptr(), text.len()) != 0 }
    }

    pub fn as_str(&self) -> &str {
        &self.1
    }
}
