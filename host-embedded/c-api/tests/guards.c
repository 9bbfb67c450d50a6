// Mistakes that could corrupt memory, and forged bundles and saves.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "harness.h"

static AegoFault kept_fault;
static AegoState *kept_state;
static AegoSnapshot *in_use;
static bool shows_vm;
static int touches, errors;
static int64_t score;
static volatile size_t sink;

// Reads all of every argument, and returns a slice if it should.
static AegoStatus touch(AegoCall *call) {
    touches++;
    for (size_t i = 0; i < call->arg_count; i++) {
        int64_t items[4];
        if (call->args[i].kind == AEGO_STRING) sink = strlen(call->args[i].as.text.data);
        if (call->args[i].kind != AEGO_SLICE) continue;
        size_t count = call->args[i].as.count < 4 ? call->args[i].as.count : 4;
        if (aego_slice_read(call, i, 0, items, count, 8) == AEGO_OK) OK(aego_slice_write(call, i, 0, items, count, 8));
    }
    return call->data ? aego_return_slice(call, call->data, 1, 8) : AEGO_OK;
}

// It takes no notice that its string was refused.
static AegoStatus word(AegoCall *call) {
    char text[200];
    text[sizeof text - 1] = 0;
    EXPECT(aego_return(call, aego_string(memset(text, 'x', sizeof text - 1))) == 6011);
    return AEGO_OK;
}

static const unsigned char odd_bool = 2;
static const AegoBinding bindings[] = {
    {"module test/host"},
    {"const On bool", NULL, &odd_bool},
    {"func Word() string", word},
    {"func Touch(text string, list []int, at Vec3, flag bool) []int", touch, &score},
    {"handler OnRang(text string, list []float)", touch},
};

static void on_log(void *user, AegoLevel level, AegoText message) {
    (void)user, (void)message;
    errors += level == AEGO_LOG_ERROR;
}

static void on_fault(void *user, const AegoFault *fault) {
    (void)user;
    AegoFrame frame;
    kept_fault = *fault;
    for (size_t depth = 0; aego_fault_frame(fault, depth, &frame) == AEGO_OK; depth++) sink = frame.line;
    EXPECT(aego_remove(vm, fault->instance) == AEGO_BUSY && aego_unload(vm) == AEGO_BUSY);
}

static void on_state(void *user, AegoState *state) {
    (void)user;
    const void *bytes;
    size_t size;
    kept_state = state;
    OK(aego_state_int(state, &score));
    EXPECT(aego_step(vm, 1) == AEGO_BUSY && aego_state_float(state, NULL) == AEGO_MISUSE);
    if (in_use) EXPECT(aego_snapshot_export(in_use, &bytes, &size) == AEGO_MISUSE);
    if (shows_vm) REFUSED(aego_state_bytes(state, vm, 64), AEGO_MISUSE, "overlaps");
}

static AegoConfig configuration(void) {
    AegoConfig config = with_bindings(bindings, COUNT(bindings));
    config.capacities = (AegoCapacities){4, 4, 4, .heap = 2048, .objects = 64, .stack = 2048, .depth = 16, .imports = 8, .text = 128};
    config.budget = 1000;
    config.log = on_log;
    config.fault = on_fault;
    config.state = on_state;
    return config;
}

#ifndef AEGO_TOOLS
static File bundle;

// Through an integer, as C cannot convert to a misaligned pointer.
#define ASKEW(pointer) ((void *)((uintptr_t)(pointer) + 1))

static void test_pointers(void) {
    static char memory[1 << 14];
    AegoConfig config = configuration();
    AegoError error;
    EXPECT(aego_load(ASKEW(&config), bundle.bytes, bundle.size, memory, sizeof memory, &vm, &error) == AEGO_MISUSE);
    EXPECT(strstr(error.message, "misaligned"));
    EXPECT(aego_load(&config, bundle.bytes, SIZE_MAX, memory, sizeof memory, &vm, NULL) == AEGO_MISUSE);
    EXPECT(aego_load(&config, bundle.bytes, bundle.size, memory, SIZE_MAX, &vm, NULL) == AEGO_MISUSE);
    memcpy(memory + 100, bundle.bytes, bundle.size);
    EXPECT(aego_load(&config, memory + 100, bundle.size, memory, sizeof memory, &vm, &error) == AEGO_MISUSE);
    EXPECT(strstr(error.message, "overlaps"));
    config.binding_count = SIZE_MAX / 2;
    EXPECT(aego_load(&config, bundle.bytes, bundle.size, memory, sizeof memory, &vm, NULL) == AEGO_MISUSE);

    load(configuration(), &bundle);
    AegoInstance instance = attach(1, "Main"), other[2];
    AegoValue values[2] = {aego_bool(false)};
    AegoField flag;
    EXPECT(aego_step(ASKEW(vm), 1) == AEGO_MISUSE);
    REFUSED(aego_attach(vm, 2, 0, ASKEW(other)), AEGO_MISUSE, "misaligned");
    REFUSED(aego_attach(vm, 0, 0, other), AEGO_MISUSE, "nil");
    REFUSED(call_on(instance, "Main", "Run() string", ASKEW(values)), AEGO_MISUSE, "misaligned");
    EXPECT(touches == 0);
    OK(aego_find_field(vm, 0, "flag", &flag));
    memset(&values[0].as, 2, 1);
    OK(aego_set(vm, instance, flag, values[0]));
    expect_text(instance, "Main", "Run() string", "true true ");

    // A field's parts are only claims.
    for (flag.kind = 0; flag.kind < 300; flag.kind++) {
        EXPECT(aego_get(vm, instance, flag, values) == 6009 || values[0].kind == AEGO_BOOL);
    }
}

static void test_kept_pointers(void) {
    AegoFrame frame;
    uint64_t hash;
    EXPECT(call_on(attach(2, "Main"), "Main", "Crash() int", NULL) == 6005);
    REFUSED(aego_fault_frame(&kept_fault, 0, &frame), AEGO_MISUSE, "only for its callback");
    shows_vm = true;
    OK(aego_state_hash(vm, &hash));
    shows_vm = false;
    REFUSED(aego_state_int(kept_state, &score), AEGO_MISUSE, "only for its callback");
}

static void test_snapshots(void) {
    static uint64_t memory[2][1024];
    AegoSnapshot *snapshot, *undo;
    AegoConnection connection;
    load(configuration(), &bundle);
    AegoInstance instance = attach(1, "Main");
    OK(aego_connect(vm, instance, "Rang", "OnRang", &connection));
    OK(aego_snapshot_init(memory[0], sizeof memory[0], &snapshot));
    in_use = snapshot;
    OK(aego_snapshot_take(vm, snapshot));
    OK(aego_snapshot_restore(vm, snapshot));
    in_use = NULL;
    memcpy(memory[1], memory[0], sizeof memory[0]);
    REFUSED(aego_snapshot_restore(vm, (AegoSnapshot *)memory[1]), AEGO_MISUSE, "moved");
    OK(aego_snapshot_init(memory[1], sizeof memory[1], &undo));
    REFUSED(aego_snapshot_import(vm, &memory[1][100], 200, undo), AEGO_MISUSE, "undo");

    // In this table, the connection's number is that of a function with more parameters.
    const AegoBinding shuffled[] = {bindings[0], bindings[1], bindings[2], bindings[4], bindings[3]};
    AegoConfig config = configuration();
    config.bindings = shuffled;
    load(config, &bundle);
    OK(aego_snapshot_restore(vm, snapshot));
    touches = errors = 0;
    EXPECT(call_on(instance, "Main", "Run() string", NULL) == AEGO_OK && touches == 1 && errors == 1);
}

static void test_overwritten_bundle(void) {
    static File running;
    running = bundle;
    load(configuration(), &running);
    OK(aego_reload(vm, running.bytes, running.size, NULL));
    REFUSED(aego_reload(vm, vm, 64, NULL), AEGO_MISUSE, "overlaps");
    running.bytes[running.size / 2] ^= 1;
    REFUSED(aego_reload(vm, running.bytes, running.size, NULL), AEGO_MISUSE, "overwritten");
    EXPECT(aego_step(vm, 1) == AEGO_MISUSE);
}

static uint64_t draw(void) {
    static uint64_t state = 1;
    return (state = state * 6364136223846793005u + 1442695040888963407u) >> 33;
}

// Changes a few bytes of a bundle or a save, and mends the XXH64 in its 16-byte header.
static void forge(unsigned char *bytes, size_t size) {
    for (uint64_t left = 1 + draw() % 3; left > 0; left--) {
        bytes[16 + draw() % (size - 16)] = (unsigned char)(draw() % 2 ? draw() : draw() % 26);
    }
    uint64_t checksum = XXH64(bytes + 16, size - 16, 0);
    for (int i = 0; i < 8; i++) bytes[8 + i] = (unsigned char)(checksum >> 8 * i);
}

// Uses all that a bundle tells C. Any status will do; the process must live.
static void exercise(const File *save) {
    AegoInstance instance;
    AegoFieldInfo info;
    AegoValue value;
    AegoMethod method;
    AegoConnection connection;
    char out[512];
    size_t size;
    if (aego_attach(vm, 1, 0, &instance) != AEGO_OK) return;
    aego_connect(vm, instance, "Rang", "OnRang", &connection);
    aego_load_fields(vm, instance, NULL, save->bytes, save->size);
    aego_on_load(vm, instance);
    if (aego_find_method(vm, 0, "Run() string", &method) == AEGO_OK) aego_call(vm, instance, &method, NULL, 0, &value);
    for (size_t index = 0; aego_field_info(vm, 0, index, &info) == AEGO_OK; index++) {
        if (aego_get(vm, instance, info.field, &value) == AEGO_OK) aego_set(vm, instance, info.field, value);
    }
    aego_save_fields(vm, instance, NULL, out, sizeof out, &size);
    OK(aego_collect(vm) | aego_step(vm, 1));
}

static void test_forgeries(int rounds) {
    static File save, forged;
    static char memory[1 << 14];
    AegoConfig config = configuration();
    int loaded = 0, applied = 0;
    load(config, &bundle);
    OK(aego_save_fields(vm, attach(1, "Main"), NULL, save.bytes, sizeof save.bytes, &save.size));
    for (int round = 0; round < rounds; round++) {
        forged = bundle;
        forge((unsigned char *)forged.bytes, forged.size);
        if (aego_load(&config, forged.bytes, forged.size, memory, sizeof memory, &vm, NULL) == AEGO_OK) {
            loaded++;
            exercise(&save);
        }
        forged = save;
        forge((unsigned char *)forged.bytes, forged.size);
        load(config, &bundle);
        applied += aego_load_fields(vm, attach(2, "Main"), NULL, forged.bytes, forged.size) == AEGO_OK;
        exercise(&forged);
    }
    printf("of %d forgeries each, %d bundles loaded and %d saves applied\n", rounds, loaded, applied);
    EXPECT(loaded > rounds / 10 && applied > rounds / 10);
}

int main(int argc, char **argv) {
    EXPECT(argc >= 2);
    read_file(&bundle, argv[1]);
    test_pointers();
    test_kept_pointers();
    test_snapshots();
    test_overwritten_bundle();
    test_forgeries(argc > 2 ? atoi(argv[2]) : 5000);
}
#endif
