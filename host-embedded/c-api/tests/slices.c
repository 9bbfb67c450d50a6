// Bindings that read, write and return slices.
#include "harness.h"

static AegoInstance lists;
static int64_t scored;
static const AegoCall *outer;

static AegoStatus double_each(AegoCall *call) {
    int64_t items[3];
    size_t count = call->args[1].as.count;
    EXPECT(call->args[1].kind == AEGO_SLICE && count <= 3);
    OK(aego_slice_read(call, 1, 0, items, count, sizeof *items));
    for (size_t i = 0; i < count; i++) {
        items[i] *= 2;
        OK(aego_slice_write(call, 1, i, &items[i], 1, sizeof *items));
    }
    return aego_return(call, aego_int((int64_t)count));
}

static AegoStatus count_up(AegoCall *call) {
    float items[1000];
    size_t count = (size_t)call->args[0].as.integer;
    for (size_t i = 0; i < count; i++) items[i] = (float)i / 2;
    return aego_return_slice(call, count ? items : NULL, count, sizeof *items);
}

static AegoStatus nothing(AegoCall *call) {
    if (outer) REFUSED(aego_slice_read(outer, 0, 0, NULL, 0, 8), AEGO_MISUSE, "innermost");
    return call->result.kind == AEGO_VOID ? AEGO_OK : AEGO_MISUSE;
}

static AegoStatus turn(AegoCall *call) {
    unsigned char flags[3];
    float packed[2][3], padded[2][4];
    AegoNode node;
    OK(aego_slice_read(call, 0, 0, flags, 3, 1));
    EXPECT(flags[0] == 1 && flags[1] == 0 && flags[2] == 1);
    OK(aego_slice_write(call, 0, 0, (unsigned char[]){0, 0x80}, 2, 1));
    OK(aego_slice_read(call, 1, 0, packed, 2, sizeof *packed));
    OK(aego_slice_read(call, 1, 0, padded, 2, sizeof *padded));
    EXPECT(packed[1][0] == 4 && packed[1][2] == 6 && padded[1][0] == 4 && padded[0][2] == 3);
    OK(aego_slice_write(call, 1, 0, packed[1], 1, sizeof *packed));
    OK(aego_slice_write(call, 1, 1, padded[0], 1, sizeof *padded));
    EXPECT(aego_slice_read(call, 2, 0, &node, 1, sizeof node) == AEGO_OK && node == 7);
    return aego_return_slice(call, (int64_t[]){0, 1}, 2, sizeof(int64_t));
}

// The heap is small, so this collects and moves the slice, which only the call holds.
static AegoStatus survive(AegoCall *call) {
    int64_t last[2];
    outer = call;
    OK(call_on(lists, "Lists", "Litter()", NULL));
    OK(call_on(lists, "Lists", "Empty() string", NULL));
    outer = NULL;
    OK(aego_slice_read(call, 0, 1, last, 2, sizeof *last));
    return aego_return(call, aego_int(last[0] * 10 + last[1]));
}

static AegoStatus on_scored(AegoCall *call) { return aego_slice_read(call, 0, 1, &scored, 1, sizeof scored); }
static AegoStatus echo(AegoCall *call) { return aego_return(call, call->args[0]); }

static AegoStatus abuse(AegoCall *call) {
    int64_t items[3] = {42};
    REFUSED(aego_slice_read(call, 0, 0, items, 1, 8), AEGO_MISUSE, "not a slice");
    REFUSED(aego_slice_read(call, 2, 0, items, 1, 8), AEGO_MISUSE, "not a slice");
    REFUSED(aego_slice_read(call, SIZE_MAX, 0, items, 1, 8), AEGO_MISUSE, "not a slice");
    REFUSED(aego_slice_read(call, 1, 0, items, 1, 4), AEGO_MISUSE, "size of an item");
    REFUSED(aego_slice_read(call, 1, 0, items, 3, 8), AEGO_MISUSE, "end");
    REFUSED(aego_slice_write(call, 1, 2, items, 1, 8), AEGO_MISUSE, "end");
    REFUSED(aego_slice_write(call, 1, SIZE_MAX / 8 + 1, items, 1, 8), AEGO_MISUSE, "end");
    REFUSED(aego_slice_write(call, 1, 1, items, SIZE_MAX, 8), AEGO_MISUSE, "end");
    REFUSED(aego_slice_read(call, 1, 0, NULL, 1, 8), AEGO_MISUSE, "null");
    REFUSED(aego_return_slice(call, items, SIZE_MAX, 8), AEGO_MISUSE, "larger than memory");
    EXPECT(aego_slice_read(NULL, 1, 0, items, 1, 8) == AEGO_MISUSE && items[0] == 42);
    OK(aego_return_slice(call, items, 1, 8));
    REFUSED(aego_remove(vm, lists), AEGO_BUSY, "after aego_return_slice");
    REFUSED(aego_return_slice(call, items, 1, 8), AEGO_BUSY, "after aego_return_slice");
    return AEGO_OK;
}

static const AegoBinding bindings[] = {
    {"module test/host"},
    {"enum test/host.Mode Slow, Fast"},
    {"func Double(label string, list []int) int", double_each},
    {"func Count(n int) []float", count_up},
    {"func Nothing() []int", nothing},
    {"func Turn(flags []bool, points []Vec3, nodes []NodeRef) []test/host.Mode", turn},
    {"func Survive(list []int) int", survive},
    {"func Abuse(n int, list []int) []int", abuse},
    {"func Echo(list []int) []int", echo},
    {"handler OnScored(points []int)", on_scored},
};

static AegoConfig configuration(void) { return with_bindings(bindings, COUNT(bindings)); }

#ifndef AEGO_TOOLS
int main(int argc, char **argv) {
    static File bundle;
    EXPECT(argc == 2);
    read_file(&bundle, argv[1]);
    AegoConfig config = configuration();
    config.capacities.heap = 1024;
    load(config, &bundle);
    lists = attach(7, "Lists");

    expect_text(lists, "Lists", "Ints() string", "3: 2 -4 10000000000");
    expect_text(lists, "Lists", "Empty() string", "0 0 0");
    expect_text(lists, "Lists", "Made() string", "5 1.5 9.5");
    expect_text(lists, "Lists", "Kinds() string", "false true 6 1 true");
    expect_text(lists, "Lists", "Moved() string", "89");
    expect_text(lists, "Lists", "Abuse() string", "42");

    AegoConnection connection;
    OK(aego_connect(vm, lists, "Scored", "OnScored", &connection));
    EXPECT(call_on(lists, "Lists", "Score()", NULL) == AEGO_OK && scored == 20);

    AegoMethod method;
    REFUSED(aego_find_method(vm, script_named("Lists"), "F(list []int)", &method), AEGO_MISUSE, "take slices");
    REFUSED(call_on(lists, "Lists", "Huge()", NULL), 6011, "`heap`");
    OK(aego_set_enabled(vm, lists, true));
    REFUSED(call_on(lists, "Lists", "Forge()", NULL), 6010, "another kind");
}
#endif
