// Starts QuickJS and hands over to src/runtime.ts, with the natives that src/host.ts describes.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../host.h"
#include "natives.h"

// What is left of the linker's 2 MiB serves the code that runs between two checks.
constexpr size_t stack_size = 1900 << 10;

static const uint8_t runtime[] = {
#embed <runtime.bytecode>
};
static const uint8_t typescript[] = {
#embed <typescript.bytecode>
};

extern char **environ;

static JSValue host;

static JSValue run(JSContext *ctx, const uint8_t *bytecode, size_t size) {
    JSValue code = JS_ReadObject(ctx, bytecode, size, JS_READ_OBJ_BYTECODE);
    return JS_IsException(code) ? code : JS_EvalFunction(ctx, code);
}

// Calls one of the hooks that the runtime has put on the host object, and frees the arguments.
static JSValue hook(JSContext *ctx, const char *name, JSValue first, JSValue second, JSValue third) {
    JSValue function = JS_GetPropertyStr(ctx, host, name);
    JSValue result = JS_Call(ctx, function, host, 3, (JSValue[]){first, second, third});
    for (JSValue *value = (JSValue[]){function, first, second, third}, *end = value + 4; value < end; value++) JS_FreeValue(ctx, *value);
    return result;
}

static JSValue compile(JSContext *ctx, JSValueConst source, const char *name, int flags) {
    size_t size;
    const char *text = JS_IsException(source) ? nullptr : JS_ToCStringLen(ctx, &size, source);
    JSValue result = text ? JS_Eval(ctx, text, size, name, flags) : JS_EXCEPTION;
    JS_FreeCString(ctx, text);
    if (flags & JS_EVAL_TYPE_MODULE && !JS_IsException(result)) {
        JS_FreeValue(ctx, hook(ctx, "describeModule", JS_GetImportMeta(ctx, JS_VALUE_GET_PTR(result)), JS_NewString(ctx, name), JS_UNDEFINED));
    }
    return result;
}

static char *resolve_module(JSContext *ctx, const char *base, const char *name, void *) {
    JSValue found = hook(ctx, "resolveModule", JS_NewString(ctx, name), JS_NewString(ctx, base), JS_UNDEFINED);
    const char *text = JS_IsException(found) ? nullptr : JS_ToCString(ctx, found);
    char *copy = text ? js_strdup(ctx, text) : nullptr;
    JS_FreeCString(ctx, text);
    JS_FreeValue(ctx, found);
    return copy;
}

static JSModuleDef *load_module(JSContext *ctx, const char *name, void *) {
    JSValue source = hook(ctx, "readModule", JS_NewString(ctx, name), JS_UNDEFINED, JS_UNDEFINED);
    JSValue module = compile(ctx, source, name, JS_EVAL_TYPE_MODULE | JS_EVAL_FLAG_COMPILE_ONLY);
    JS_FreeValue(ctx, source);
    JS_FreeValue(ctx, module);  // the context keeps it
    return JS_IsException(module) ? nullptr : JS_VALUE_GET_PTR(module);
}

static void track_rejection(JSContext *ctx, JSValueConst promise, JSValueConst reason, bool handled, void *) {
    JS_FreeValue(ctx, hook(ctx, "trackRejection", JS_DupValue(ctx, promise), JS_DupValue(ctx, reason), JS_NewBool(ctx, handled)));
}

typedef enum { as_script, as_module, only_check } evaluation;

static JSValue evaluate(JSContext *ctx, JSValueConst, int, JSValueConst *argv, int how) {
    const char *name = JS_ToCString(ctx, argv[1]);
    if (!name) return JS_EXCEPTION;
    JSValue code = compile(ctx, argv[0], name, JS_EVAL_FLAG_COMPILE_ONLY | (how == as_module ? JS_EVAL_TYPE_MODULE : JS_EVAL_TYPE_GLOBAL));
    JS_FreeCString(ctx, name);
    if (JS_IsException(code)) return code;
    if (how != only_check) return JS_EvalFunction(ctx, code);
    JS_FreeValue(ctx, code);
    return JS_UNDEFINED;
}

static JSValue run_jobs(JSContext *ctx, JSValueConst, int, JSValueConst *) {
    int status;
    for (JSContext *owner; (status = JS_ExecutePendingJob(JS_GetRuntime(ctx), &owner)) > 0;) {}
    return status < 0 ? JS_EXCEPTION : JS_UNDEFINED;
}

static JSValue load_typescript(JSContext *ctx, JSValueConst, int, JSValueConst *) { return run(ctx, typescript, sizeof typescript); }

static JSValue encode(JSContext *ctx, JSValueConst, int, JSValueConst *argv) {
    size_t size;
    const char *text = JS_ToCStringLen(ctx, &size, argv[0]);
    JSValue bytes = text ? JS_NewUint8ArrayCopy(ctx, (const uint8_t *)text, size) : JS_EXCEPTION;
    JS_FreeCString(ctx, text);
    return bytes;
}

static JSValue decode(JSContext *ctx, JSValueConst, int, JSValueConst *argv) {
    size_t size;
    uint8_t *bytes = JS_GetUint8Array(ctx, &size, argv[0]);
    return bytes ? JS_NewStringLen(ctx, (char *)bytes, size) : JS_EXCEPTION;
}

static JSValue clone(JSContext *ctx, JSValueConst, int, JSValueConst *argv) {
    size_t size;
    uint8_t *bytes = JS_WriteObject(ctx, &size, argv[0], JS_WRITE_OBJ_REFERENCE);
    JSValue copy = bytes ? JS_ReadObject(ctx, bytes, size, JS_READ_OBJ_REFERENCE) : JS_EXCEPTION;
    js_free(ctx, bytes);
    return copy;
}

static JSValue inspect_promise(JSContext *ctx, JSValueConst, int, JSValueConst *argv) {
    return JS_NewArrayFrom(ctx, 2, (JSValue[]){JS_NewInt32(ctx, JS_PromiseState(ctx, argv[0])), JS_PromiseResult(ctx, argv[0])});
}

static JSValue ask(JSContext *ctx, JSValueConst, int, JSValueConst *argv) {
    size_t size;
    uint8_t *request = JS_GetUint8Array(ctx, &size, argv[0]);
    char *answer = request ? js_malloc(ctx, 1 + (size = host_request(request, size))) : nullptr;
    if (!answer) return JS_EXCEPTION;
    host_answer(answer);
    JSValue text = JS_NewStringLen(ctx, answer, size);
    js_free(ctx, answer);
    return text;
}

static JSValue strings(JSContext *ctx, char **list) {
    JSValue array = JS_NewArray(ctx);
    for (uint32_t i = 0; list[i]; i++) JS_SetPropertyUint32(ctx, array, i, JS_NewString(ctx, list[i]));
    return array;
}

static const JSCFunctionListEntry natives[] = {
    JS_CFUNC_MAGIC_DEF("runScript", 2, evaluate, as_script), JS_CFUNC_MAGIC_DEF("runModule", 2, evaluate, as_module),
    JS_CFUNC_MAGIC_DEF("checkScript", 2, evaluate, only_check), JS_CFUNC_DEF("runJobs", 0, run_jobs),
    JS_CFUNC_DEF("loadTypeScript", 0, load_typescript), JS_CFUNC_DEF("encode", 1, encode), JS_CFUNC_DEF("decode", 1, decode),
    JS_CFUNC_DEF("clone", 1, clone), JS_CFUNC_DEF("inspectPromise", 1, inspect_promise), JS_CFUNC_DEF("ask", 1, ask),
};

// The runtime ends the program itself, unless it fails to start or to report an error.
int main(int, char **argv) {
    JSRuntime *rt = JS_NewRuntime();
    JSContext *ctx = rt ? JS_NewContext(rt) : nullptr;
    if (!ctx) abort();
    JS_SetMaxStackSize(rt, stack_size);
    JS_SetModuleLoaderFunc(rt, resolve_module, load_module, nullptr);
    JS_SetHostPromiseRejectionTracker(rt, track_rejection, nullptr);
    host = JS_NewObject(ctx);
    JS_SetPropertyFunctionList(ctx, host, natives, sizeof natives / sizeof *natives);
    JS_SetPropertyStr(ctx, host, "args", strings(ctx, argv));
    JS_SetPropertyStr(ctx, host, "environment", strings(ctx, environ));
    add_system(ctx, host);
    JS_DefinePropertyValueStr(ctx, JS_GetGlobalObject(ctx), "__whelk", JS_DupValue(ctx, host), 0);
    run(ctx, runtime, sizeof runtime);
    const char *reason = JS_ToCString(ctx, JS_GetException(ctx));
    fprintf(stderr, "%s: %s\n", argv[0], reason ? reason : "out of memory");
    return 1;
}
