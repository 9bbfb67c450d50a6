// Every function of the C API, used well and used badly. With AEGO_NATIVE, the scripts are native code.
#include <math.h>

#include "harness.h"

static AegoScript script;
static AegoInstance probe;
static AegoStatus last_fault, status_inside_log;
static char last_message[128], last_said[64], last_logged[128];
static uint32_t last_line;

static AegoMethod method(const char *signature) {
    AegoMethod found;
    OK(aego_find_method(vm, script, signature, &found));
    return found;
}

static AegoStatus call_int(const char *signature, int64_t n, AegoValue *result) {
    AegoMethod found = method(signature);
    AegoValue argument = aego_int(n);
    return aego_call(vm, probe, &found, &argument, 1, result);
}

static AegoStatus shout(AegoCall *call) {
    char text[64];
    snprintf(text, sizeof text, "%s%s", call->args[0].as.text.data, (const char *)call->data);
    return aego_return(call, aego_string(text));
}

static AegoStatus next(AegoCall *call) { return aego_return(call, aego_int(call->args[0].as.integer + 1)); }
static AegoStatus weight(AegoCall *call) { return aego_return(call, aego_int((int64_t)call->args[0].as.key)); }
static AegoStatus armed(AegoCall *call) { return aego_return(call, aego_bool(call->args[0].as.key == 7)); }

static AegoStatus reenter(AegoCall *call) {
    AegoInstance caller;
    AegoNode node;
    OK(aego_caller(vm, &caller, &node));
    EXPECT(caller == probe && node == 7);
    EXPECT(aego_step(vm, 1) == AEGO_BUSY && aego_unload(vm) == AEGO_BUSY);
    int64_t levels = call->args[0].as.integer;
    return levels == 0 ? AEGO_OK : call_int("Nest(levels int) int", levels - 1, &call->result);
}

static AegoStatus misbehave(AegoCall *call) {
    switch (call->args[0].as.integer) {
    case 1: return aego_fail(vm, "no such luck");
    case 2: return aego_fail_dead(vm, "gone");
    case 3: return aego_return(call, aego_float(1));
    case 4: return 77;
    default: return AEGO_OK;
    }
}

// Where the native stack has got to.
static AegoStatus depth(AegoCall *call) {
    return aego_return(call, aego_int((int64_t)(intptr_t)__builtin_frame_address(0)));
}

static AegoStatus on_said(AegoCall *call) {
    snprintf(last_said, sizeof last_said, "%s %g", call->args[0].as.text.data, call->args[1].as.lanes[1]);
    return AEGO_OK;
}

static const int64_t limit = 40;
static const AegoBinding bindings[] = {
    {"module test/host"},
    {"const Limit int", NULL, &limit},
    {"const Title string", NULL, "Проба"},
    {"enum test/host.Mode Slow, Fast = 5, Faster"},
    {"func Shout(text string) string", shout, "!"},
    {"func Next(mode test/host.Mode) test/host.Mode", next},
    {"func Reenter(levels int) int", reenter},
    {"func Misbehave(how int) int", misbehave},
    {"func Depth() int", depth},
    {"nodes"},
    {"func Weight() int", weight},
    {"component test.Weapon", armed},
    {"signal Fired(at Vec2)"},
    {"data test.Stats"},
    {"get Speed float", weight},
    {"asset Sound", NULL, NULL, "A clip."},
    {"event OnHeard(clip AssetRef<Sound>)"},
    {"handler OnSaid(text string, at Vec3)", on_said},
};

static void on_log(void *user, AegoLevel level, AegoText message) {
    (void)user;
    snprintf(last_logged, sizeof last_logged, "%.*s", (int)message.size, message.data);
    if (level == AEGO_LOG_WARN) status_inside_log = aego_remove(vm, probe);
}

static void on_fault(void *user, const AegoFault *fault) {
    (void)user;
    AegoFrame frame;
    last_fault = fault->code;
    snprintf(last_message, sizeof last_message, "%.*s", (int)fault->message.size, fault->message.data);
    OK(aego_fault_frame(fault, 0, &frame));
    last_line = frame.line;
    EXPECT(fault->instance == probe && aego_fault_frame(fault, 1000, &frame) == AEGO_NOT_FOUND);
}

static AegoConfig configuration(void) {
    AegoConfig config = with_bindings(bindings, COUNT(bindings));
    config.capacities.text = 64;
    config.log = on_log;
    config.fault = on_fault;
    return config;
}

#ifndef AEGO_TOOLS
#ifdef AEGO_NATIVE
static const bool built_in = true;
#else
static const bool built_in = false;
#endif

static File first, second;
static char memory[4 << 20];

static AegoField field(const char *name) {
    AegoField found;
    OK(aego_find_field(vm, script, name, &found));
    return found;
}

static void refused(const AegoConfig *config, size_t bundle_size, size_t memory_size, AegoStatus status, const char *why) {
    AegoError error;
    aego_load(config, first.bytes, bundle_size, memory, memory_size, &vm, &error);
    EXPECT((error.status == status && strstr(error.message, why) && !vm) || !puts(error.message));
}

static bool is_native(void) {
    bool native;
    OK(aego_is_native(vm, &native));
    return native;
}

// A library with native scripts holds their bundle, and interprets any other.
static void test_native(void) {
    AegoConfig config = configuration();
    const void *bytes;
    size_t size;
    EXPECT(aego_native_bundle(&bytes, &size) == (built_in ? AEGO_OK : AEGO_NOT_FOUND));
    load(config, &second);
    EXPECT(!is_native() && built_in == (strstr(last_logged, "interpreted") != NULL));
    if (built_in) {
        EXPECT(aego_native_bundle(NULL, &size) == AEGO_MISUSE);
        EXPECT(size == first.size && !memcmp(bytes, first.bytes, size));
        EXPECT(aego_reload(vm, bytes, size, NULL) == AEGO_OK && is_native());
    }
    OK(aego_unload(vm));
}

static void test_loading(void) {
    AegoConfig config = configuration();
    size_t size;
    OK(aego_memory_size(&config, first.bytes, first.size, &size, NULL));
    refused(NULL, first.size, size, AEGO_MISUSE, "null");
    refused(&config, first.size - 1, size, 6100, "checksum");
    refused(&config, first.size, size - 1, 6011, "too small");

    AegoConfig other = config;
    other.binding_count = 4;
    refused(&other, first.size, size, 6009, "is missing");
    const char *malformed[][2] = {
        {"func F(x)", "name and a type"}, {"func F(x Nothing)", "unknown type `Nothing`"}, {"func F", "parameters"},
        {"get X int", "no declaration here"}, {"const K int", "null"}, {"enum Mode A", "module's"},
        {"enum m.E A = x", "bad number"}, {"func \xff()", "UTF-8"}, {NULL, "null"},
        {"func F(a []string)", "plain values"}, {"func F() [][]int", "plain values"},
        {"const K []int", "a constant is"}, {"event E(a []int)", "take slices"},
        {"func F(a int, b int, c int, d int, e int, f int, g int, h int, i int)", "more than 8"},
    };
    for (size_t i = 0; i < COUNT(malformed); i++) {
        const AegoBinding table[] = {{"module m"}, {malformed[i][0], next}};
        other.bindings = table;
        other.binding_count = 2;
        refused(&other, first.size, size, AEGO_MISUSE, malformed[i][1]);
    }

    memset(memory, 0xa5, sizeof memory);
    OK(aego_load(&config, first.bytes, first.size, memory + 1, size, &vm, NULL));
    AegoText name;
    EXPECT(aego_find_script(vm, "Absent", &script) == AEGO_NOT_FOUND && strstr(aego_error(vm), "Absent"));
    OK(aego_find_script(vm, "Probe", &script));
    OK(aego_script_name(vm, script, &name));
    EXPECT(!memcmp(name.data + name.size - 6, ".Probe", 6) && aego_script_name(vm, 1, &name) == AEGO_NOT_FOUND);
    EXPECT(aego_attach(vm, 7, 9, &probe) == AEGO_NOT_FOUND && aego_attach(vm, 7, script, NULL) == AEGO_MISUSE);
    OK(aego_attach(vm, 7, script, &probe));
    OK(aego_begin_frame(vm) | aego_fixed_update(vm, 0.02f) | aego_update(vm, 0.01f) | aego_resume(vm, 0.01f));
    EXPECT(aego_step(NULL, 1) == AEGO_MISUSE && is_native() == built_in);
}

static void test_fields(void) {
    AegoValue value;
    AegoFieldInfo info;
    OK(aego_field_info(vm, script, 0, &info));
    EXPECT(info.exported && info.kind == AEGO_INT && info.min == 1 && info.max == 9 && isnan(info.step));
    OK(aego_set(vm, probe, info.field, aego_int(8)) | aego_get(vm, probe, field("level"), &value));
    EXPECT(value.kind == AEGO_INT && value.as.integer == 8);
    EXPECT(aego_set(vm, probe, info.field, aego_float(1)) == AEGO_MISUSE);
    EXPECT(aego_get(vm, 0, info.field, &value) == 6004 && aego_field_info(vm, script, 4, &info) == AEGO_NOT_FOUND);
    EXPECT(aego_get(vm, probe, field("list"), &value) == 6009 && aego_set(vm, probe, field("list"), aego_int(1)) == 6009);

    const float pose[12] = {1, 2, 3, 0, 0, 0, 0, 1, 4, 5, 6};
    OK(aego_set(vm, probe, field("pose"), aego_lanes(pose, 11)) | aego_get(vm, probe, field("pose"), &value));
    EXPECT(!memcmp(value.as.lanes, pose, sizeof pose));

    EXPECT(aego_set(vm, probe, field("name"), aego_string("\xc3")) == AEGO_MISUSE);
    OK(aego_set(vm, probe, field("name"), aego_string("世界")) | aego_collect(vm));
    OK(aego_get(vm, probe, field("name"), &value));
    EXPECT(!strcmp(value.as.text.data, "世界"));
    char long_text[65] = {0};
    OK(aego_set(vm, probe, field("name"), aego_string(memset(long_text, 'x', 64))));
    EXPECT(aego_get(vm, probe, field("name"), &value) == 6011 && strstr(aego_error(vm), "`text`"));
}

static void test_calls(void) {
    AegoConnection connection;
    EXPECT(aego_connect(vm, probe, "Said", "Absent", &connection) == AEGO_NOT_FOUND);
    OK(aego_connect(vm, probe, "Said", "OnSaid", &connection));
    AegoMethod echo = method("Echo(text string, flag bool, at Vec3, x float) string"), other;
    AegoValue result, args[] = {aego_string("hey"), aego_bool(true), aego_lanes((float[]){1, 2, 3}, 3), aego_float(1.5f)};
    OK(aego_call(vm, probe, &echo, args, 4, &result));
    EXPECT(!strcmp(result.as.text.data, "hey! true 4") && !strcmp(last_said, "hey 2"));
    OK(aego_disconnect(vm, connection));
    args[0] = result;
    OK(aego_call(vm, probe, &echo, args, 4, &result));
    EXPECT(!strcmp(result.as.text.data, "hey! true 4! true 4") && !strcmp(last_said, "hey 2"));
    EXPECT(aego_call(vm, probe, &echo, args, 3, NULL) == AEGO_MISUSE && aego_call(vm, probe, &echo, NULL, 4, NULL) == AEGO_MISUSE);
    EXPECT(aego_find_method(vm, script, "Echo(text string)", &other) == 6009);

    other = method("Constants() string");
    OK(aego_call(vm, probe, &other, NULL, 0, &result));
    EXPECT(!strcmp(result.as.text.data, "Проба 40 6"));
    other = method("Armed() bool");
    EXPECT(aego_call(vm, probe, &other, NULL, 0, &result) == AEGO_OK && result.as.boolean);
    EXPECT(call_int("Nest(levels int) int", 2, &result) == AEGO_OK && result.as.integer == 3);
    // In an optimised build, a dispatcher that has lost its tail calls sinks with every instruction.
    EXPECT(call_int("Sink(passes int) int", 1000, &result) == AEGO_OK && llabs(result.as.integer) < 1000);
    OK(aego_find_function(vm, "game/probe", "Twice(n int) int", &other));
    args[0] = aego_int(21);
    EXPECT(aego_call(vm, 0, &other, args, 1, &result) == AEGO_OK && result.as.integer == 42);

    EXPECT(aego_emit(vm, "test.Weapon", "Fired", 7, args, 1) == AEGO_MISUSE);
    EXPECT(aego_emit(vm, "test.Stats", "Fired", 7, args, 1) == AEGO_NOT_FOUND);
    EXPECT(aego_end_signals(vm, "test.Weapon", 7) == AEGO_OK && aego_complete(vm, "test.Absent", 1) == AEGO_NOT_FOUND);
}

static void test_faults(void) {
    const struct {
        AegoStatus code;
        const char *message;
    } expected[] = {{6006, "division"}, {6010, "no such luck"}, {6004, "gone"}, {6010, "another kind"}, {6010, "failed"}};
    for (size_t how = 0; how < COUNT(expected); how++) {
        AegoInstanceState state;
        EXPECT(call_int("Break(how int) int", (int64_t)how, NULL) == expected[how].code);
        EXPECT(last_fault == expected[how].code && strstr(last_message, expected[how].message) && last_line == 43);
        EXPECT(aego_instance_state(vm, probe, &state) == AEGO_OK && state == AEGO_FAULTED);
        OK(aego_set_enabled(vm, probe, true));
    }
    EXPECT(status_inside_log == AEGO_BUSY);
    EXPECT(call_int("Nest(levels int) int", 1000, NULL) != AEGO_OK && strstr(last_message, "too deeply"));
    OK(aego_set_enabled(vm, probe, true));
}

static void test_snapshots(void) {
    static char buffers[2][1 << 16], sent[1 << 16];
    AegoSnapshot *kept, *undo;
    AegoMethod roll = method("Roll() int");
    AegoValue rolled, again;
    uint64_t before, after;
    size_t size;
    const void *bytes;
    OK(aego_snapshot_size(vm, &size));
    EXPECT(aego_snapshot_init(buffers[0], 1, &kept) == AEGO_MISUSE);
    EXPECT(aego_snapshot_init(buffers[0], size - 1, &kept) == AEGO_OK && aego_snapshot_take(vm, kept) == 6011);
    OK(aego_snapshot_init(buffers[0] + 1, size, &kept) | aego_snapshot_init(buffers[1], sizeof buffers[1], &undo));
    EXPECT(aego_snapshot_restore(vm, kept) == AEGO_BAD_STATE);
    OK(aego_snapshot_take(vm, kept));
    OK(aego_state_hash(vm, &before));
    OK(aego_call(vm, probe, &roll, NULL, 0, &rolled));
    EXPECT(aego_state_hash(vm, &after) == AEGO_OK && after != before);

    OK(aego_snapshot_export(kept, &bytes, &size));
    EXPECT(aego_snapshot_import(vm, bytes, size, kept) == AEGO_MISUSE);
    memcpy(sent, bytes, size);
    EXPECT(aego_snapshot_import(vm, sent, size - 1, undo) == AEGO_BAD_STATE);
    OK(aego_snapshot_import(vm, sent, size, undo));
    EXPECT(aego_state_hash(vm, &after) == AEGO_OK && after == before);
    EXPECT(aego_call(vm, probe, &roll, NULL, 0, &again) == AEGO_OK && again.as.integer == rolled.as.integer);
}

static void test_reload(void) {
    AegoReload report;
    AegoValue value;
    AegoField stale = field("level");
    EXPECT(aego_reload(vm, second.bytes, second.size - 1, &report) == 6100);
    OK(aego_reload(vm, second.bytes, second.size, &report));
    memset(&first, 0, sizeof first);
    EXPECT(!is_native() && built_in == (strstr(last_logged, "interpreted") != NULL));
    EXPECT(report.generation == 2 && report.migrated == 1 && aego_get(vm, probe, stale, &value) == 6009);
    OK(aego_find_script(vm, "Probe", &script));
    AegoMethod sum = method("Sum() int");
    EXPECT(aego_call(vm, probe, &sum, NULL, 0, &value) == AEGO_OK && value.as.integer == 12);
}

static void test_ending(void) {
    AegoCapacities peak;
    AegoInstance found;
    EXPECT(aego_usage(vm, &peak) == AEGO_OK && peak.instances == 1 && peak.connections == 1 && peak.text > 20);
    EXPECT(aego_find_instance(vm, 7, script, &found) == AEGO_OK && found == probe);
    EXPECT(aego_remove_node(vm, 7) == AEGO_OK && aego_find_instance(vm, 7, script, &found) == AEGO_NOT_FOUND);
    OK(aego_unload(vm));
    EXPECT(aego_step(vm, 1) == AEGO_MISUSE && aego_unload(vm) == AEGO_MISUSE);
}

int main(int argc, char **argv) {
    EXPECT(argc == 3);
    read_file(&first, argv[1]);
    read_file(&second, argv[2]);
    test_native();
    test_loading();
    test_fields();
    test_calls();
    test_faults();
    test_snapshots();
    test_reload();
    test_ending();
}
#endif
