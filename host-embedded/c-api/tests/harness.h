// What the tests share. Each defines `configuration` and, unless it is built as a tool, `main`.
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "aego.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define EXPECT(holds) ((holds) ? (void)0 : (printf("line %d: %s (%s)\n", __LINE__, #holds, aego_error(vm)), exit(1)))
#define OK(call) EXPECT((call) == AEGO_OK)
#define REFUSED(call, status, why) EXPECT((call) == (status) && strstr(aego_error(vm), why))

static AegoVm *vm;
static AegoConfig configuration(void);

static inline AegoConfig with_bindings(const AegoBinding *bindings, size_t count) {
    AegoConfig config = aego_default_config();
    config.bindings = bindings;
    config.binding_count = count;
    return config;
}

#ifdef AEGO_TOOLS
int main(int argc, char **argv) {
    AegoConfig config = configuration();
    AegoError error;
    EXPECT(argc == 2 && aego_write_manifest(&config, NULL, &error) == AEGO_MISUSE);
    EXPECT(aego_write_manifest(&config, argv[1], &error) == AEGO_OK || !puts(error.message));
}
#endif

typedef struct {
    char bytes[8192];
    size_t size;
} File;

static inline void read_file(File *into, const char *path) {
    FILE *file = fopen(path, "rb");
    EXPECT(file);
    into->size = fread(into->bytes, 1, sizeof into->bytes, file);
    fclose(file);
}

// Makes `vm` anew, in the same memory.
static inline void load(AegoConfig config, const File *bundle) {
    static char memory[4 << 20];
    AegoError error;
    EXPECT(aego_load(&config, bundle->bytes, bundle->size, memory, sizeof memory, &vm, &error) == AEGO_OK ||
           !puts(error.message));
}

static inline AegoScript script_named(const char *name) {
    AegoScript found;
    OK(aego_find_script(vm, name, &found));
    return found;
}

static inline AegoInstance attach(AegoNode node, const char *script) {
    AegoInstance made;
    OK(aego_attach(vm, node, script_named(script), &made));
    return made;
}

// Calls a method without parameters.
static inline AegoStatus call_on(AegoInstance instance, const char *script, const char *signature, AegoValue *result) {
    AegoMethod found;
    OK(aego_find_method(vm, script_named(script), signature, &found));
    return aego_call(vm, instance, &found, NULL, 0, result);
}

static inline void expect_text(AegoInstance instance, const char *script, const char *signature, const char *text) {
    AegoValue result;
    OK(call_on(instance, script, signature, &result));
    EXPECT(!strcmp(result.as.text.data, text) || !printf("%s gave `%s`\n", signature, result.as.text.data));
}
