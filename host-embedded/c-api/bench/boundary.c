// Times crossing between a host and its scripts through the C API, and through the Rust API in twin.rs.
#define _POSIX_C_SOURCE 199309L
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "aego.h"

static AegoStatus mix(AegoCall *call) {
    return aego_return(call, aego_int(call->args[0].as.integer ^ call->args[1].as.integer));
}

static const AegoBinding bindings[] = {{"module bench/host"}, {"func Mix(a int, b int) int", mix}};

static AegoConfig configuration(void) {
    AegoConfig config = aego_default_config();
    config.bindings = bindings;
    config.binding_count = sizeof bindings / sizeof *bindings;
    return config;
}

#ifdef AEGO_TOOLS
int main(int argc, char **argv) {
    AegoConfig config = configuration();
    return argc != 2 || aego_write_manifest(&config, argv[1], NULL);
}
#else
static AegoVm *vm;

#define OK(call) ((call) == AEGO_OK ? (void)0 : (printf("%s: %s\n", #call, aego_error(vm)), exit(1)))

enum { PASSES = 10000, ROUNDS = 1000 };

// Each crosses `passes` times, and gives a sum that its twin must match.
typedef int64_t Work(int64_t passes);
Work twin_bound_calls, twin_script_calls, twin_reads, twin_writes;
void twin_load(const char *bundle, size_t size);

static AegoInstance instance;
static AegoMethod calls, echo;
static AegoField level;

static int64_t call(const AegoMethod *method, int64_t n) {
    AegoValue argument = aego_int(n), result;
    OK(aego_call(vm, instance, method, &argument, 1, &result));
    return result.as.integer;
}

static int64_t bound_calls(int64_t passes) { return call(&calls, passes); }

static int64_t script_calls(int64_t passes) {
    int64_t sum = 0;
    for (int64_t i = 0; i < passes; i++) sum += call(&echo, i);
    return sum;
}

static int64_t reads(int64_t passes) {
    int64_t sum = 0;
    for (int64_t i = 0; i < passes; i++) {
        AegoValue value;
        OK(aego_get(vm, instance, level, &value));
        sum += value.as.integer;
    }
    return sum;
}

static int64_t writes(int64_t passes) {
    for (int64_t i = 0; i < passes; i++) OK(aego_set(vm, instance, level, aego_int(i)));
    return reads(1);
}

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int rising(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// The two take turns, so that both meet the same noise.
static void compare(const char *name, Work *in_c, Work *in_rust) {
    static double times[2][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        int64_t sums[2];
        for (int side = 0; side < 2; side++) {
            double start = nanoseconds();
            sums[side] = (side ? in_rust : in_c)(PASSES);
            times[side][round] = (nanoseconds() - start) / PASSES;
        }
        OK(sums[0] != sums[1]);
    }
    for (int side = 0; side < 2; side++) qsort(times[side], ROUNDS, sizeof(double), rising);
    double c = times[0][ROUNDS / 2], rust = times[1][ROUNDS / 2];
    printf("| %s | %.1f ns | %.1f ns | %.1fx |\n", name, c, rust, c / rust);
}

int main(int argc, char **argv) {
    static char bundle[4096], memory[4 << 20];
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    OK(!file);
    size_t size = fread(bundle, 1, sizeof bundle, file);
    fclose(file);

    AegoConfig config = configuration();
    AegoScript script;
    OK(aego_load(&config, bundle, size, memory, sizeof memory, &vm, NULL));
    OK(aego_find_script(vm, "Main", &script));
    OK(aego_attach(vm, 1, script, &instance));
    OK(aego_find_method(vm, script, "Calls(n int) int", &calls));
    OK(aego_find_method(vm, script, "Echo(n int) int", &echo));
    OK(aego_find_field(vm, script, "level", &level));
    twin_load(bundle, size);

    puts("| | C | Rust | Ratio |\n|---|---|---|---|");
    compare("A script calls a binding", bound_calls, twin_bound_calls);
    compare("The host calls a script", script_calls, twin_script_calls);
    compare("Setting a field", writes, twin_writes);
    compare("Getting a field", reads, twin_reads);
}
#endif
