#pragma once

#include "quickjs.h"

// Adds host.system, which src/host.ts describes.
void add_system(JSContext *ctx, JSValue host);
