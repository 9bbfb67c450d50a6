// A script drives a motor that C owns, and waits for it. Nothing here allocates.
#include <stdio.h>
#include <stdlib.h>

#include "aego.h"

typedef struct {
    uint64_t run;  // The key of the latest run. Earlier ones are over.
    int64_t frames, frames_left;
} Motor;

static AegoStatus motor_run(AegoCall *call) {
    Motor *motor = call->user;
    if (motor->frames_left > 0) return aego_fail(call->vm, "the motor is busy");
    motor->frames = motor->frames_left = call->args[0].as.integer;
    return aego_return(call, aego_key(++motor->run));
}

static AegoStatus run_done(AegoCall *call) {
    const Motor *motor = call->user;
    return aego_return(call, aego_bool(call->args[0].as.key != motor->run || motor->frames_left <= 0));
}

static AegoStatus run_frames(AegoCall *call) {
    const Motor *motor = call->user;
    if (call->args[0].as.key != motor->run) return aego_fail_dead(call->vm, "that run is forgotten");
    return aego_return(call, aego_int(motor->frames - motor->frames_left));
}

static const AegoBinding bindings[] = {
    {"module game/motor", NULL, NULL, "The door's motor."},
    {"func Run(frames int) game/motor.Motion", motor_run, NULL, "Turns for that many frames."},
    {"handle game/motor.Motion"},
    {"await", run_done},
    {"func Frames() int", run_frames, NULL, "How long it has turned."},
};

static void print_line(void *user, AegoLevel level, AegoText message) {
    (void)user;
    fprintf(level == AEGO_LOG_INFO ? stdout : stderr, "%.*s\n", (int)message.size, message.data);
}

static void print_fault(void *user, const AegoFault *fault) {
    (void)user;
    fprintf(stderr, "AES%d %.*s\n", fault->code, (int)fault->message.size, fault->message.data);
    AegoFrame at;
    for (size_t depth = 0; aego_fault_frame(fault, depth, &at) == AEGO_OK; depth++) {
        fprintf(stderr, "  at %.*s:%u\n", (int)at.file.size, at.file.data, (unsigned)at.line);
    }
}

static void check(AegoStatus status, const char *message) {
    if (status == AEGO_OK) return;
    fprintf(stderr, "error %d: %s\n", status, message);
    exit(1);
}

int main(int argc, char **argv) {
    check(argc == 2 ? AEGO_OK : AEGO_MISUSE, "give one file");
    Motor motor = {0};
    AegoError error;
    AegoConfig config = aego_default_config();
    config.capacities = (AegoCapacities){
        .instances = 4, .coroutines = 4, .connections = 4, .heap = 512, .objects = 16,
        .stack = 512, .depth = 16, .text = 128,
    };
    config.bindings = bindings;
    config.binding_count = sizeof bindings / sizeof *bindings;
    config.user = &motor;
    config.log = print_line;
    config.fault = print_fault;

#ifdef AEGO_TOOLS
    check(aego_write_manifest(&config, argv[1], &error), error.message);
#else
    static char bundle[4096], memory[8192];
    FILE *file = fopen(argv[1], "rb");
    check(file ? AEGO_OK : AEGO_NOT_FOUND, "cannot open the bundle");
    size_t bundle_size = fread(bundle, 1, sizeof bundle, file);
    fclose(file);

    AegoVm *vm;
    check(aego_load(&config, bundle, bundle_size, memory, sizeof memory, &vm, &error), error.message);

    AegoScript script;
    AegoInstance door;
    AegoField name, opened;
    check(aego_find_script(vm, "Door", &script), aego_error(vm));
    check(aego_find_field(vm, script, "name", &name), aego_error(vm));
    check(aego_find_field(vm, script, "opened", &opened), aego_error(vm));
    check(aego_attach(vm, 1, script, &door), aego_error(vm));
    check(aego_set(vm, door, name, aego_string("front")), aego_error(vm));

    for (int frame = 0; frame < 60; frame++) {
        check(aego_step(vm, 1.0f / 60), aego_error(vm));
        if (motor.frames_left > 0 && --motor.frames_left == 0) {
            check(aego_complete(vm, "game/motor.Motion", motor.run), aego_error(vm));
        }
    }

    AegoValue count;
    check(aego_get(vm, door, opened, &count), aego_error(vm));
    printf("front has been opened %d time\n", (int)count.as.integer);
    aego_unload(vm);
#endif
    return 0;
}
