// What the host's module "whelk" adds to WASI. A function returns an errno unless it says otherwise.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define HOST(name) __attribute__((import_module("whelk"), import_name(#name))) int32_t host_##name

// The descriptor that stands for the working directory.
constexpr int32_t host_cwd = INT32_MAX;

typedef struct {
    int64_t device, inode, links, mode, user, group, represents, size, blocks, times[3][2];
} host_stat;

typedef enum : int32_t { host_unlocked, host_shared, host_exclusive } host_lock;

HOST(cwd_get)(char *buffer, size_t size, size_t *length);
HOST(fd_lock)(int fd, host_lock kind);
HOST(fd_stat)(int fd, host_stat *stat);
HOST(path_access)(const char *path, size_t length, int mode);
HOST(path_chmod)(const char *path, size_t length, int mode);
HOST(path_stat)(int fd, int follow, const char *path, size_t length, host_stat *stat);
// The seconds by which the zone of $TZ is ahead of UTC at a time.
HOST(zone_offset)(int64_t time);
// Sends the extension a request, and returns the size of its answer, which host_answer then stores.
HOST(request)(const void *request, size_t size);
HOST(answer)(void *buffer);
