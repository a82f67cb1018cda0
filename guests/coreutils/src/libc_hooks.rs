//! Replacements for parts of wasi-libc. build.rs has the linker put each
//! `__wrap_NAME` in place of `NAME`.

use std::ffi::{CStr, c_char, c_int};
use std::ptr::null_mut;
use uucore::unix::host;

unsafe extern "C" {
    fn __errno_location() -> *mut c_int;
    fn __real_strerror_r(errno: c_int, buf: *mut c_char, size: usize) -> c_int;
}

fn status(errno: c_int) -> c_int {
    if errno == 0 {
        return 0;
    }
    unsafe { *__errno_location() = errno };
    -1
}

/// Hands paths to the host untouched. libc would join them to the name of the
/// working directory, which is wrong for "" and once that has been renamed.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wasilibc_find_relpath_alloc(
    path: *const c_char,
    _prefix: *mut *const c_char,
    relative: *mut *const c_char,
    _size: *mut usize,
    _can_realloc: c_int,
) -> c_int {
    unsafe { *relative = path };
    host::CWD
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_getcwd(buf: *mut u8, size: usize) -> *mut u8 {
    let mut len = 0;
    if status(unsafe { host::cwd_get(buf, size.saturating_sub(1), &raw mut len) }) != 0 {
        return null_mut();
    }
    unsafe { *buf.add(len) = 0 };
    buf
}

unsafe fn fill_stat(stat: *mut libc::stat, ask: impl FnOnce(*mut [i64; 15]) -> c_int) -> c_int {
    let mut fields = [0; 15];
    let errno = ask(&raw mut fields);
    let [dev, ino, nlink, mode, uid, gid, rdev, size, blocks, times @ ..] = fields;
    let time = |i: usize| libc::timespec { tv_sec: times[2 * i], tv_nsec: times[2 * i + 1] as _ };
    let stat = unsafe { &mut *stat };
    (stat.st_dev, stat.st_ino, stat.st_nlink, stat.st_rdev) = (dev as _, ino as _, nlink as _, rdev as _);
    (stat.st_mode, stat.st_uid, stat.st_gid) = (mode as _, uid as _, gid as _);
    (stat.st_size, stat.st_blocks, stat.st_blksize) = (size, blocks, 4096);
    (stat.st_atim, stat.st_mtim, stat.st_ctim) = (time(0), time(1), time(2));
    status(errno)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_fstat(fd: c_int, stat: *mut libc::stat) -> c_int {
    unsafe { fill_stat(stat, |fields| host::fd_stat(fd, fields)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap___wasilibc_nocwd_fstatat(fd: c_int, path: *const c_char, stat: *mut libc::stat, flags: c_int) -> c_int {
    let follow = u32::from(flags & libc::AT_SYMLINK_NOFOLLOW == 0);
    unsafe { fill_stat(stat, |fields| host::path_stat(fd, follow, path.cast(), libc::strlen(path), fields)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_chmod(path: *const c_char, mode: u32) -> c_int {
    status(unsafe { host::path_chmod(path.cast(), libc::strlen(path), mode & 0o7777) })
}

/// Uses glibc's words where musl's differ.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_strerror_r(errno: c_int, buf: *mut c_char, size: usize) -> c_int {
    let text: &CStr = match errno {
        libc::EBUSY => c"Device or resource busy",
        libc::EIO => c"Input/output error",
        libc::ELOOP => c"Too many levels of symbolic links",
        libc::EMFILE => c"Too many open files",
        libc::ENAMETOOLONG => c"File name too long",
        libc::ENOMEM => c"Cannot allocate memory",
        libc::ENOTSUP => c"Operation not supported",
        libc::ESPIPE => c"Illegal seek",
        libc::EXDEV => c"Invalid cross-device link",
        _ => return unsafe { __real_strerror_r(errno, buf, size) },
    };
    if text.count_bytes() >= size {
        return libc::ERANGE;
    }
    unsafe { buf.copy_from_nonoverlapping(text.as_ptr(), text.count_bytes() + 1) };
    0
}

/// Compares a word at a time, where libc goes byte by byte.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_memcmp(a: *const u8, b: *const u8, len: usize) -> c_int {
    let mut at = 0;
    while at + 8 <= len {
        let differing = unsafe { a.add(at).cast::<u64>().read_unaligned() ^ b.add(at).cast::<u64>().read_unaligned() };
        if differing != 0 {
            at += differing.trailing_zeros() as usize / 8;
            break;
        }
        at += 8;
    }
    while at < len {
        let difference = unsafe { c_int::from(*a.add(at)) - c_int::from(*b.add(at)) };
        if difference != 0 {
            return difference;
        }
        at += 1;
    }
    0
}
