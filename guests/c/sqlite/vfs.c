// SQLite's operating system, on WASI and the host's whole-file locks. Its own falls back on
// lock directories, which a call that is cut off would leave behind.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "../host.h"
#include "sqlite3.h"

char *realpath(const char *path, char *resolved);
int chmod(const char *path, mode_t mode);

typedef struct {
    sqlite3_file base;
    int fd;
    host_lock held;
    // The index of a write-ahead log. It is not shared, so its user keeps the database to itself.
    void **regions;
    int region_count;
} file;

static int io_error(int otherwise) { return errno == ENOSPC || errno == EFBIG ? SQLITE_FULL : otherwise; }

static int file_close(sqlite3_file *f) { return close(((file *)f)->fd) ? SQLITE_IOERR_CLOSE : SQLITE_OK; }

static int file_read(sqlite3_file *f, void *buffer, int size, sqlite3_int64 offset) {
    ssize_t got = pread(((file *)f)->fd, buffer, size, offset);
    if (got < 0) return SQLITE_IOERR_READ;
    memset((char *)buffer + got, 0, size - got);
    return got < size ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int file_write(sqlite3_file *f, const void *buffer, int size, sqlite3_int64 offset) {
    errno = ENOSPC;  // for a short write
    return pwrite(((file *)f)->fd, buffer, size, offset) == size ? SQLITE_OK : io_error(SQLITE_IOERR_WRITE);
}

static int file_truncate(sqlite3_file *f, sqlite3_int64 size) {
    return ftruncate(((file *)f)->fd, size) ? io_error(SQLITE_IOERR_TRUNCATE) : SQLITE_OK;
}

// Every write has reached the filesystem already.
static int file_sync(sqlite3_file *, int) { return SQLITE_OK; }

static int file_size(sqlite3_file *f, sqlite3_int64 *size) {
    host_stat stat;
    if (host_fd_stat(((file *)f)->fd, &stat)) return SQLITE_IOERR_FSTAT;
    *size = stat.size;
    return SQLITE_OK;
}

static int hold(file *f, host_lock kind) {
    if (kind != f->held && host_fd_lock(f->fd, kind)) return SQLITE_BUSY;
    f->held = kind;
    return SQLITE_OK;
}

// A writer takes the whole file at once, where SQLite's own locks let readers stay until it commits.
static host_lock lock_for(int level) {
    return level == SQLITE_LOCK_NONE ? host_unlocked : level == SQLITE_LOCK_SHARED ? host_shared : host_exclusive;
}

static bool uses_log(file *f) {
    constexpr off_t write_version_at = 18;
    unsigned char version;
    return pread(f->fd, &version, 1, write_version_at) == 1 && version == 2;
}

// A reader of a log never lets go, so it must get the whole file or nothing: two that held it shared would wait for ever.
static int file_lock(sqlite3_file *base, int level) {
    file *f = (file *)base;
    if (lock_for(level) <= f->held) return SQLITE_OK;
    int result = hold(f, lock_for(level));
    if (!result && f->held == host_shared && uses_log(f) && (result = hold(f, host_exclusive))) hold(f, host_unlocked);
    return result;
}

static int file_unlock(sqlite3_file *base, int level) {
    file *f = (file *)base;
    bool keeps = lock_for(level) >= f->held || f->regions || (level == SQLITE_LOCK_SHARED && uses_log(f));
    return keeps ? SQLITE_OK : hold(f, lock_for(level));
}

// Whoever asks holds a lock, so nobody else can be writing.
static int file_reserved(sqlite3_file *, int *reserved) { return *reserved = 0; }

static int file_control(sqlite3_file *, int, void *) { return SQLITE_NOTFOUND; }

static int file_sector(sqlite3_file *) { return 4096; }

static int file_device(sqlite3_file *) { return SQLITE_IOCAP_POWERSAFE_OVERWRITE | SQLITE_IOCAP_SUBPAGE_READ; }

static int index_map(sqlite3_file *base, int region, int size, int, void volatile **address) {
    file *f = (file *)base;
    if (hold(f, host_exclusive)) return SQLITE_BUSY;
    while (f->region_count <= region) {
        void **more = realloc(f->regions, (f->region_count + 1) * sizeof *more);
        if (!more || !((f->regions = more)[f->region_count] = calloc(1, size))) return SQLITE_NOMEM;
        f->region_count++;
    }
    *address = f->regions[region];
    return SQLITE_OK;
}

static int index_lock(sqlite3_file *, int, int, int) { return SQLITE_OK; }

static void index_barrier(sqlite3_file *) {}

static int index_unmap(sqlite3_file *base, int) {
    file *f = (file *)base;
    while (f->region_count) free(f->regions[--f->region_count]);
    free(f->regions);
    f->regions = nullptr;
    return SQLITE_OK;
}

static const sqlite3_io_methods methods = {
    .iVersion = 2, .xClose = file_close, .xRead = file_read, .xWrite = file_write, .xTruncate = file_truncate, .xSync = file_sync,
    .xFileSize = file_size, .xLock = file_lock, .xUnlock = file_unlock, .xCheckReservedLock = file_reserved, .xFileControl = file_control,
    .xSectorSize = file_sector, .xDeviceCharacteristics = file_device,
    .xShmMap = index_map, .xShmLock = index_lock, .xShmBarrier = index_barrier, .xShmUnmap = index_unmap,
};

static int vfs_open(sqlite3_vfs *, sqlite3_filename name, sqlite3_file *base, int flags, int *granted) {
    char temporary[32];
    for (sqlite3_uint64 token; !name || (name == temporary && !access(name, F_OK)); name = temporary) {
        sqlite3_randomness(sizeof token, &token);
        snprintf(temporary, sizeof temporary, "/tmp/etilqs_%llx", token);
    }
    int how = (flags & SQLITE_OPEN_CREATE ? O_CREAT : 0) | (flags & SQLITE_OPEN_EXCLUSIVE ? O_EXCL : 0);
    int fd = flags & SQLITE_OPEN_READWRITE ? open(name, O_RDWR | how, 0666) : -1;
    if (fd < 0 && errno != EISDIR && !(flags & SQLITE_OPEN_EXCLUSIVE)) {
        flags = (flags & ~(SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE)) | SQLITE_OPEN_READONLY;
        fd = open(name, O_RDONLY);
    }
    *(file *)base = (file){.base.pMethods = fd < 0 ? nullptr : &methods, .fd = fd};
    if (fd < 0) return SQLITE_CANTOPEN;
    struct stat database;
    if (flags & SQLITE_OPEN_DELETEONCLOSE) {
        unlink(name);
    } else if (flags & (SQLITE_OPEN_MAIN_JOURNAL | SQLITE_OPEN_WAL) && !stat(sqlite3_filename_database(name), &database)) {
        chmod(name, database.st_mode & 0777);  // a journal is as private as its database
    }
    if (granted) *granted = flags;
    return SQLITE_OK;
}

static int vfs_delete(sqlite3_vfs *, const char *name, int) {
    return !unlink(name) ? SQLITE_OK : errno == ENOENT ? SQLITE_IOERR_DELETE_NOENT : SQLITE_IOERR_DELETE;
}

static int vfs_access(sqlite3_vfs *, const char *name, int question, int *answer) {
    struct stat found;
    *answer = question == SQLITE_ACCESS_EXISTS ? !stat(name, &found) && (!S_ISREG(found.st_mode) || found.st_size) : !access(name, R_OK | W_OK);
    return SQLITE_OK;
}

// A database that is reached through a link must have its journal beside the file itself.
static int vfs_full_name(sqlite3_vfs *, const char *name, int size, char *full) {
    char dir[PATH_MAX] = "";
    if (realpath(name, dir)) name = "";
    else if (*name != '/' && !getcwd(dir, sizeof dir)) return SQLITE_CANTOPEN;
    return snprintf(full, size, "%s%s%s", dir, *dir && *name ? "/" : "", name) < size ? SQLITE_OK : SQLITE_CANTOPEN;
}

static int vfs_random(sqlite3_vfs *, int size, char *bytes) {
    getentropy(bytes, size < 256 ? size : 256);
    return size;
}

static int vfs_sleep(sqlite3_vfs *, int microseconds) {
    usleep(microseconds);
    return microseconds;
}

static int vfs_last_error(sqlite3_vfs *, int, char *) { return errno; }

static int vfs_now(sqlite3_vfs *, sqlite3_int64 *julian_milliseconds) {
    constexpr sqlite3_int64 unix_epoch = 210'866'760'000'000;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *julian_milliseconds = unix_epoch + now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
    return SQLITE_OK;
}

int sqlite3_os_init(void) {
    static sqlite3_vfs vfs = {
        .iVersion = 2, .szOsFile = sizeof(file), .mxPathname = PATH_MAX, .zName = "unix", .xOpen = vfs_open, .xDelete = vfs_delete,
        .xAccess = vfs_access, .xFullPathname = vfs_full_name, .xRandomness = vfs_random, .xSleep = vfs_sleep,
        .xGetLastError = vfs_last_error, .xCurrentTimeInt64 = vfs_now,
    };
    return sqlite3_vfs_register(&vfs, true);
}

int sqlite3_os_end(void) { return SQLITE_OK; }
