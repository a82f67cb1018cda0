//! What `std::os::unix` offers and WASI lacks, over the imports of the host's
//! `whelk` module. This file is compiled as `uucore::unix`.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Permissions};
use std::io::{Error, Result};
use std::os::fd::{AsFd, AsRawFd, FromRawFd};
use std::os::wasi::ffi::OsStringExt;
use std::path::Path;

/// Each call returns an errno. wasifs documents them.
pub mod host {
    /// In place of a directory's descriptor: the working directory.
    pub const CWD: i32 = i32::MAX;

    #[link(wasm_import_module = "whelk")]
    unsafe extern "C" {
        pub fn fd_stat(fd: i32, stat: *mut [i64; 15]) -> i32;
        pub fn fd_dup(fd: i32, copy: *mut i32) -> i32;
        pub fn path_stat(fd: i32, follow: u32, path: *const u8, len: usize, stat: *mut [i64; 15]) -> i32;
        pub fn path_chmod(path: *const u8, len: usize, mode: u32) -> i32;
        pub fn path_lchown(path: *const u8, len: usize, uid: u32, gid: u32) -> i32;
        pub fn path_mkfifo(path: *const u8, len: usize, mode: u32) -> i32;
        pub fn path_set_times(follow: u32, path: *const u8, len: usize, times: *const [[i64; 2]; 2]) -> i32;
        pub fn path_access(path: *const u8, len: usize, mode: u32) -> i32;
        pub fn cwd_get(buf: *mut u8, size: usize, len: *mut usize) -> i32;
        pub fn identity_get(uid_gid_umask: *mut [u32; 3]) -> i32;
        pub fn owner_name(group: u32, id: u32, buf: *mut u8, size: usize, len: *mut usize) -> i32;
        pub fn sigpipe_ignore() -> i32;
        pub fn filter_start(script: *const u8, len: usize, file: *const u8, file_len: usize, fd: *mut i32) -> i32;
        pub fn filter_wait(fd: i32, status: *mut i32) -> i32;
    }
}

fn check(errno: i32) -> Result<()> {
    if errno == 0 { Ok(()) } else { Err(Error::from_raw_os_error(errno)) }
}

fn with_path(path: impl AsRef<OsStr>, call: impl FnOnce(*const u8, usize) -> i32) -> Result<()> {
    let bytes = path.as_ref().as_encoded_bytes();
    check(call(bytes.as_ptr(), bytes.len()))
}

fn identity() -> [u32; 3] {
    let mut values = [0; 3];
    unsafe { host::identity_get(&raw mut values) };
    values
}

pub fn uid() -> u32 {
    identity()[0]
}

pub fn gid() -> u32 {
    identity()[1]
}

pub fn umask() -> u32 {
    identity()[2]
}

pub fn access(path: impl AsRef<OsStr>, mode: u32) -> bool {
    with_path(path, |p, n| unsafe { host::path_access(p, n, mode) }).is_ok()
}

pub fn chmod(path: &Path, mode: u32) -> Result<()> {
    std::fs::set_permissions(path, <Permissions as fs::PermissionsExt>::from_mode(mode))
}

/// An id of `None` stays as it is.
pub fn lchown(path: &Path, uid: Option<u32>, gid: u32) -> Result<()> {
    with_path(path, |p, n| unsafe { host::path_lchown(p, n, uid.unwrap_or(u32::MAX), gid) })
}

pub fn mkfifo(path: &Path, mode: u32) -> Result<()> {
    with_path(path, |p, n| unsafe { host::path_mkfifo(p, n, mode) })
}

/// Takes seconds and nanoseconds of access and modification. WASI's own call
/// cannot go back before 1970.
pub fn set_times(path: &Path, times: [(i64, u32); 2], follow: bool) -> Result<()> {
    let times = times.map(|(seconds, nanos)| [seconds, nanos.into()]);
    with_path(path, |p, n| unsafe { host::path_set_times(follow.into(), p, n, &raw const times) })
}

pub fn dup(file: &impl AsFd) -> Result<File> {
    let mut copy = 0;
    check(unsafe { host::fd_dup(file.as_fd().as_raw_fd(), &raw mut copy) })?;
    Ok(unsafe { File::from_raw_fd(copy) })
}

/// Starts a script in the shell with `$FILE` set, and returns its standard input.
pub fn start_filter(script: &str, file: &OsStr) -> Result<File> {
    let mut fd = 0;
    with_path(file, |p, n| unsafe { host::filter_start(script.as_ptr(), script.len(), p, n, &raw mut fd) })?;
    Ok(unsafe { File::from_raw_fd(fd) })
}

/// Ends the input of a filter and returns its exit status.
pub fn wait_filter(input: &File) -> Result<i32> {
    let mut status = 0;
    check(unsafe { host::filter_wait(input.as_raw_fd(), &raw mut status) })?;
    Ok(status)
}

pub fn major(device: u64) -> u64 {
    device >> 8
}

pub fn minor(device: u64) -> u64 {
    device & 0xff
}

pub mod entries {
    use super::{OsString, OsStringExt, Result, check, host};

    fn name(group: u32, id: u32) -> Result<String> {
        let (mut buf, mut len) = (vec![0; 256], 0);
        check(unsafe { host::owner_name(group, id, buf.as_mut_ptr(), buf.len(), &raw mut len) })?;
        buf.truncate(len);
        Ok(OsString::from_vec(buf).to_string_lossy().into_owned())
    }

    pub fn uid2usr(id: u32) -> Result<String> {
        name(0, id)
    }

    pub fn gid2grp(id: u32) -> Result<String> {
        name(1, id)
    }
}

pub use std::os::fd as io;
pub use std::os::wasi::ffi;

pub mod prelude {
    pub use super::{ffi::*, fs::*, io::*};
}

/// On WASI the standard library wraps libc's `stat` and mode as it does on
/// Unix, but gives no way to read them. The transmutes check the sizes, and
/// the toolchain is pinned.
pub mod fs {
    use std::fs::{FileType, Metadata, Permissions};
    use std::mem::transmute;
    use std::path::Path;

    pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> std::io::Result<()> {
        #[allow(deprecated)]
        std::fs::soft_link(target, link)
    }

    macro_rules! metadata_fields {
        ($($name:ident: $type:ty = $($field:ident).+;)*) => {
            pub trait MetadataExt {
                $(fn $name(&self) -> $type;)*
            }
            impl MetadataExt for Metadata {
                $(fn $name(&self) -> $type {
                    unsafe { transmute::<Metadata, libc::stat>(self.clone()) }.$($field).+ as $type
                })*
            }
        };
    }

    metadata_fields! {
        dev: u64 = st_dev;
        ino: u64 = st_ino;
        mode: u32 = st_mode;
        nlink: u64 = st_nlink;
        uid: u32 = st_uid;
        gid: u32 = st_gid;
        rdev: u64 = st_rdev;
        size: u64 = st_size;
        blksize: u64 = st_blksize;
        blocks: u64 = st_blocks;
        ctime: i64 = st_ctim.tv_sec;
        ctime_nsec: i64 = st_ctim.tv_nsec;
    }

    pub trait PermissionsExt {
        fn mode(&self) -> u32;
        fn set_mode(&mut self, mode: u32);
        fn from_mode(mode: u32) -> Self;
    }

    impl PermissionsExt for Permissions {
        fn mode(&self) -> u32 {
            unsafe { transmute(self.clone()) }
        }

        fn set_mode(&mut self, mode: u32) {
            *self = Self::from_mode(mode);
        }

        fn from_mode(mode: u32) -> Self {
            unsafe { transmute(mode) }
        }
    }

    macro_rules! file_types {
        ($($name:ident = $bits:literal;)*) => {
            pub trait FileTypeExt {
                $(fn $name(&self) -> bool;)*
            }
            impl FileTypeExt for FileType {
                $(fn $name(&self) -> bool {
                    0o170000 & unsafe { transmute::<FileType, u32>(*self) } == $bits
                })*
            }
        };
    }

    file_types! {
        is_fifo = 0o010000;
        is_char_device = 0o020000;
        is_block_device = 0o060000;
        is_socket = 0o140000;
    }
}
