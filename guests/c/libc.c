// Replaces the parts of wasi-libc that know no working directory, modes or time zones.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "host.h"

static int status(int error) {
    if (error) errno = error;
    return error ? -1 : 0;
}

// The host resolves every path itself.
int __wasilibc_find_relpath_alloc(const char *path, const char **, const char **relative, size_t *, int) {
    *relative = path;
    return host_cwd;
}

char *__wrap_getcwd(char *buffer, size_t size) {
    size_t length;
    if (status(host_cwd_get(buffer, size - 1, &length))) return nullptr;
    buffer[length] = 0;
    return buffer;
}

static int convert(int error, const host_stat *from, struct stat *to) {
    if (error) return status(error);
    *to = (struct stat){
        .st_dev = from->device, .st_ino = from->inode, .st_nlink = from->links, .st_mode = from->mode, .st_uid = from->user,
        .st_gid = from->group, .st_size = from->size, .st_blocks = from->blocks, .st_blksize = 4096,
        .st_atim = {from->times[0][0], from->times[0][1]},
        .st_mtim = {from->times[1][0], from->times[1][1]},
        .st_ctim = {from->times[2][0], from->times[2][1]},
    };
    return 0;
}

int __wrap_fstat(int fd, struct stat *stat) {
    host_stat found;
    return convert(host_fd_stat(fd, &found), &found, stat);
}

int __wrap___wasilibc_nocwd_fstatat(int fd, const char *path, struct stat *stat, int flags) {
    host_stat found;
    return convert(host_path_stat(fd, !(flags & AT_SYMLINK_NOFOLLOW), path, strlen(path), &found), &found, stat);
}

int __wrap_access(const char *path, int mode) {
    int unix_mode = (mode & R_OK ? 4 : 0) | (mode & W_OK ? 2 : 0) | (mode & X_OK ? 1 : 0);
    return status(host_path_access(path, strlen(path), unix_mode));
}

int chmod(const char *path, mode_t mode) { return status(host_path_chmod(path, strlen(path), mode & 07777)); }

char *realpath(const char *path, char *resolved) {
    constexpr int most_links = 40;
    char found[PATH_MAX] = "", rest[2 * PATH_MAX], target[PATH_MAX];
    if (strlen(path) >= PATH_MAX) return status(ENAMETOOLONG), nullptr;
    if (*path != '/' && !__wrap_getcwd(found, sizeof found)) return nullptr;
    if (!strcmp(found, "/")) *found = 0;
    strcpy(rest, path);
    int links = 0;
    for (char *next = rest + strspn(rest, "/"); *next; next += strspn(next, "/")) {
        size_t length = strcspn(next, "/"), parent = strlen(found);
        const char *name = next;
        next += length;
        if (length <= 2 && !strncmp(name, "..", length)) {
            if (length == 2 && parent) *strrchr(found, '/') = 0;
            continue;
        }
        if (parent + 1 + length >= PATH_MAX) return status(ENAMETOOLONG), nullptr;
        strncat(strcat(found, "/"), name, length);
        ssize_t size = readlink(found, target, sizeof target);
        if (size < 0 && errno == EINVAL) continue;
        if (size < 0) return nullptr;
        if (++links > most_links || size + strlen(next) >= sizeof rest) return status(ELOOP), nullptr;
        memmove(rest + size, next, strlen(next) + 1);
        next = memcpy(rest, target, size);
        found[*rest == '/' ? 0 : parent] = 0;
    }
    if (!*found) strcpy(found, "/");
    return resolved ? strcpy(resolved, found) : strdup(found);
}

struct tm *__wrap_localtime_r(const time_t *time, struct tm *fields) {
    int offset = host_zone_offset(*time);
    if (!gmtime_r(&(time_t){*time + offset}, fields)) return nullptr;
    fields->tm_gmtoff = offset;
    return fields;
}

// libc's compares a byte at a time.
int __wrap_memcmp(const unsigned char *a, const unsigned char *b, size_t size) {
    for (uint64_t x, y; size >= 8; a += 8, b += 8, size -= 8) {
        __builtin_memcpy(&x, a, 8);
        __builtin_memcpy(&y, b, 8);
        if (x != y) break;
    }
    for (; size; a++, b++, size--) {
        if (*a != *b) return *a - *b;
    }
    return 0;
}
