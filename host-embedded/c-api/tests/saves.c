// Saves an instance of one bundle, and loads it into an instance of a later one.
#include "harness.h"

static AegoConfig configuration(void) { return with_bindings(NULL, 0); }

#ifndef AEGO_TOOLS
static File first, later;
static char save[1024], ghost_save[64];
static size_t size, ghost_size;

// The hero's node is 7 in the first run, 1007 in saves, and 9 in the second run.
static AegoNode to_save(void *user, AegoNode node) {
    EXPECT(user == &first && node == 7 && aego_remove_node(vm, node) == AEGO_BUSY);
    return 1007;
}

static AegoNode from_save(void *user, AegoNode node) {
    EXPECT(!user && node == 1007);
    return 9;
}

static uint64_t hash(void) {
    uint64_t found;
    OK(aego_state_hash(vm, &found));
    return found;
}

static void test_saving(void) {
    AegoConfig config = configuration();
    config.user = &first;
    load(config, &first);
    AegoInstance hero = attach(7, "Hero"), ghost = attach(8, "Ghost");
    OK(call_on(hero, "Hero", "Play()", NULL));
    OK(aego_on_save(vm, hero) | aego_on_save(vm, ghost));

    size_t needed;
    REFUSED(aego_save_fields(vm, hero, to_save, NULL, 0, &needed), 6011, "too small");
    memset(save, '-', sizeof save);
    REFUSED(aego_save_fields(vm, hero, to_save, save, needed - 1, &size), 6011, "too small");
    EXPECT(size == needed && save[needed - 1] == '-');
    EXPECT(aego_save_fields(vm, hero, to_save, save, needed, &size) == AEGO_OK && size == needed);
    OK(aego_save_fields(vm, ghost, NULL, ghost_save, sizeof ghost_save, &ghost_size));
    OK(aego_load_fields(vm, ghost, NULL, ghost_save, ghost_size));

    REFUSED(aego_save_fields(vm, hero, NULL, NULL, 9, &needed), AEGO_MISUSE, "null");
    OK(aego_remove(vm, ghost));
    REFUSED(aego_save_fields(vm, ghost, NULL, NULL, 0, &needed), 6004, "removed");
}

static void test_refusals(void) {
    AegoConfig config = configuration();
    config.capacities.heap = 512;
    load(config, &later);
    AegoInstance knight = attach(9, "Knight"), squire = attach(10, "Squire");
    AegoScript script;
    uint64_t before = hash();
    for (size_t at = 0; at < size; at++) {
        EXPECT(aego_load_fields(vm, knight, NULL, save, at) == AEGO_BAD_STATE);
        save[at] ^= 4;
        EXPECT(aego_load_fields(vm, knight, NULL, save, size) == AEGO_BAD_STATE);
        save[at] ^= 4;
    }
    REFUSED(aego_saved_script(vm, later.bytes, later.size, &script), AEGO_BAD_STATE, "not a saved game");
    REFUSED(aego_saved_script(vm, ghost_save, ghost_size, &script), AEGO_NOT_FOUND, "Ghost");
    REFUSED(aego_load_fields(vm, squire, NULL, save, size), 6009, "another script");
    REFUSED(aego_load_fields(vm, 0, NULL, save, size), 6004, "removed");
    // The name and the numbers before the long title would fit.
    REFUSED(aego_load_fields(vm, knight, NULL, save, size), 6011, "`heap`");
    EXPECT(hash() == before);
}

static void test_loading(void) {
    load(configuration(), &later);
    AegoScript script;
    AegoInstance knight, plain;
    EXPECT(aego_saved_script(vm, save, size, &script) == AEGO_OK && script == script_named("Knight"));
    OK(aego_attach(vm, 9, script, &knight) | aego_attach(vm, 1007, script, &plain));
    OK(aego_load_fields(vm, knight, from_save, save, size));
    OK(aego_load_fields(vm, plain, NULL, save, size));
    OK(aego_on_load(vm, knight));
    OK(aego_step(vm, 1));
    const char *shown = "Зоя 5000000000 2 1.5 3 true true true 11 kept 0 1";
    expect_text(knight, "Knight", "Show() string", shown);
    expect_text(plain, "Knight", "Show() string", shown);
    expect_text(knight, "Knight", "Story() string", "ready as Зоя, loaded");
    expect_text(plain, "Knight", "Story() string", "ready as Зоя");
}

int main(int argc, char **argv) {
    EXPECT(argc == 3);
    read_file(&first, argv[1]);
    read_file(&later, argv[2]);
    test_saving();
    test_refusals();
    test_loading();
}
#endif
