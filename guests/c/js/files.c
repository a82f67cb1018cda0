// The filesystem, as one function that JavaScript calls with an operation's name.
#include <dirent.h>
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
#include "natives.h"

char *realpath(const char *path, char *resolved);
int chmod(const char *path, mode_t mode);

constexpr int most_operands = 4;

// Each operand is in the field that suits its type.
typedef struct {
    const char *text;
    double number;
    uint8_t *bytes;
    size_t size;
} operand;

static JSValue number(JSContext *ctx, double value) { return JS_NewNumber(ctx, value < 0 ? -errno : value); }

static JSValue describe(JSContext *ctx, int error, const host_stat *s) {
    if (error) return JS_NewInt32(ctx, -error);
    JSValue list = JS_NewArray(ctx);
    const int64_t fields[] = {s->device, s->inode, s->links, s->mode, s->user, s->group, s->size, s->blocks};
    uint32_t count = 0;
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) JS_SetPropertyUint32(ctx, list, count++, JS_NewInt64(ctx, fields[i]));
    for (int i = 0; i < 3; i++) JS_SetPropertyUint32(ctx, list, count++, JS_NewNumber(ctx, s->times[i][0] * 1e3 + s->times[i][1] / 1e6));
    return list;
}

static JSValue list_directory(JSContext *ctx, const char *path) {
    DIR *dir = opendir(path);
    if (!dir) return number(ctx, -1);
    JSValue names = JS_NewArray(ctx);
    uint32_t count = 0;
    for (struct dirent *entry; (entry = readdir(dir));) {
        if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..")) JS_SetPropertyUint32(ctx, names, count++, JS_NewString(ctx, entry->d_name));
    }
    closedir(dir);
    return names;
}

// how is a mode of fopen, in which x asks for a new file.
static int open_file(const char *path, const char *how) {
    int flags = strchr(how, '+') ? O_RDWR : *how == 'r' ? O_RDONLY : O_WRONLY;
    flags |= (*how == 'w' ? O_CREAT | O_TRUNC : *how == 'a' ? O_CREAT | O_APPEND : 0) | (strchr(how, 'x') ? O_EXCL : 0);
    return open(path, flags, 0666);
}

static struct timespec instant(double milliseconds) {
    int64_t seconds = milliseconds / 1e3;
    return (struct timespec){seconds, (milliseconds - seconds * 1e3) * 1e6};
}

static JSValue perform(JSContext *ctx, const char *name, const operand *o) {
    const char *path = o[0].text, *other = o[1].text;
    int fd = o[0].number;
    char found[PATH_MAX];
    host_stat stat;
#define ON(operation) if (!strcmp(name, operation)) return
    ON("write") number(ctx, o[2].number < 0 ? write(fd, o[1].bytes, o[1].size) : pwrite(fd, o[1].bytes, o[1].size, o[2].number));
    ON("read") number(ctx, o[2].number < 0 ? read(fd, o[1].bytes, o[1].size) : pread(fd, o[1].bytes, o[1].size, o[2].number));
    ON("open") number(ctx, open_file(path, other));
    ON("close") number(ctx, close(fd));
    ON("stat") describe(ctx, host_path_stat(host_cwd, true, path, strlen(path), &stat), &stat);
    ON("lstat") describe(ctx, host_path_stat(host_cwd, false, path, strlen(path), &stat), &stat);
    ON("fstat") describe(ctx, host_fd_stat(fd, &stat), &stat);
    ON("scandir") list_directory(ctx, path);
    ON("access") JS_NewInt32(ctx, -host_path_access(path, strlen(path), o[1].number));
    ON("mkdir") number(ctx, mkdir(path, 0777));
    ON("rmdir") number(ctx, rmdir(path));
    ON("unlink") number(ctx, unlink(path));
    ON("rename") number(ctx, rename(path, other));
    ON("symlink") number(ctx, symlink(path, other));
    ON("link") number(ctx, link(path, other));
    ON("chmod") number(ctx, chmod(path, o[1].number));
    ON("ftruncate") number(ctx, ftruncate(fd, o[1].number));
    ON("utime") number(ctx, utimensat(AT_FDCWD, path, (struct timespec[]){instant(o[1].number), instant(o[2].number)}, 0));
    ON("realpath") realpath(path, found) ? JS_NewString(ctx, found) : number(ctx, -1);
    ON("isatty") JS_NewInt32(ctx, isatty(fd));
    ON("random") number(ctx, getentropy(o[0].bytes, o[0].size));
    ON("sleep") number(ctx, nanosleep((struct timespec[]){instant(o[0].number)}, nullptr));
    if (!strcmp(name, "exit")) _Exit(fd);
    ssize_t size = strcmp(name, "readlink") ? (errno = ENOSYS, -1) : readlink(path, found, sizeof found);
    return size < 0 ? number(ctx, -1) : JS_NewStringLen(ctx, found, size);
}

static JSValue system_call(JSContext *ctx, JSValueConst, int argc, JSValueConst *argv) {
    operand operands[most_operands];
    bool whole = true;
    for (int i = 0; i < most_operands; i++) {
        operand *o = &operands[i];
        *o = (operand){.text = "", .number = -1};
        if (i < argc && JS_IsString(argv[i])) {
            size_t length;
            if (!(o->text = JS_ToCStringLen(ctx, &length, argv[i]))) return JS_EXCEPTION;
            whole = whole && length == strlen(o->text);
        } else if (i < argc && JS_IsNumber(argv[i])) {
            JS_ToFloat64(ctx, &o->number, argv[i]);
        } else if (i < argc && JS_IsObject(argv[i]) && !(o->bytes = JS_GetUint8Array(ctx, &o->size, argv[i]))) {
            return JS_EXCEPTION;
        }
    }
    JSValue result = whole ? perform(ctx, operands[0].text, operands + 1) : JS_NewInt32(ctx, -EINVAL);
    for (int i = 0; i < argc && i < most_operands; i++) {
        if (JS_IsString(argv[i])) JS_FreeCString(ctx, operands[i].text);
    }
    return result;
}

void add_system(JSContext *ctx, JSValue host) { JS_SetPropertyStr(ctx, host, "system", JS_NewCFunction(ctx, system_call, "system", 1)); }
