// The Aego Script VM. docs/c-api.md is the guide.

#pragma once

// Written by cbindgen from host-embedded/c-api/src. Do not edit.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The most members of an enum. They are gathered on the native stack.
#define AEGO_MAX_MEMBERS 128

// The most parameters of a binding, method or signal, a receiver included.
#define AEGO_MAX_PARAMS 8

enum AegoLevel
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    AEGO_LOG_DEBUG,
    AEGO_LOG_INFO,
    AEGO_LOG_WARN,
    AEGO_LOG_ERROR,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum AegoLevel AegoLevel;
#else
typedef uint32_t AegoLevel;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

enum AegoInstanceState
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    AEGO_RUNNING,
    AEGO_DISABLED,
    AEGO_FAULTED,
    AEGO_REMOVED,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum AegoInstanceState AegoInstanceState;
#else
typedef uint32_t AegoInstanceState;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Which member of `AegoValue.as` holds a value.
enum AegoKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    AEGO_VOID,
    AEGO_BOOL,
    // `int` and enums.
    AEGO_INT,
    AEGO_FLOAT,
    AEGO_STRING,
    // Vectors, colours, rectangles and transforms.
    AEGO_LANES,
    // Nodes, handles and every sort of reference. 0 is nil.
    AEGO_KEY,
    // A binding's argument, whose items `aego_slice_read` and `aego_slice_write` reach.
    AEGO_SLICE,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum AegoKind AegoKind;
#else
typedef uint32_t AegoKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// One moment of a game, in lent memory, which must not move. It can be filled any number of times.
typedef struct AegoSnapshot AegoSnapshot;

// What the state callback shows its values to. Each is saved, restored or hashed, as the job needs.
typedef struct AegoState AegoState;

// A loaded bundle with all its state. It lies in the memory that was lent, which must not move.
typedef struct AegoVm AegoVm;

// `AEGO_OK`, one of the four statuses after it, or a fault's number, such as 6005 for AES6005.
typedef int32_t AegoStatus;

// A script, by its place in the bundle from 0. A reload makes it stale.
typedef uint32_t AegoScript;

// The kinds of a signature's parameters and result, in a form that C can hold.
typedef struct AegoKinds {
    uint8_t params[AEGO_MAX_PARAMS];
    uint8_t count;
    uint8_t result;
} AegoKinds;

// A method or package function, found once and called many times. After a reload it is refused.
typedef struct AegoMethod {
    uint32_t function;
    uint32_t bundle;
    uint32_t signature;
    struct AegoKinds kinds;
} AegoMethod;

// An instance of a script, and the key of a `ScriptRef` to it. It never names another. 0 is none.
typedef uint64_t AegoInstance;

// UTF-8. In an `AegoValue` from the VM, a NUL follows it.
typedef struct AegoText {
    const char *data;
    size_t size;
} AegoText;

typedef union AegoPayload {
    bool boolean;
    int64_t integer;
    float real;
    struct AegoText text;
    // `Transform2D`: position from 0, rotation at 2, scale from 3. `Transform3D`: from 0, 4 and 8.
    float lanes[12];
    uint64_t key;
    // Of a slice's items.
    size_t count;
} AegoPayload;

typedef struct AegoValue {
    // An `AegoKind`.
    uint32_t kind;
    union AegoPayload as;
} AegoValue;

// How much a VM can hold. Passing one is the fault AES6011, which names it.
typedef struct AegoCapacities {
    uint32_t instances;
    uint32_t coroutines;
    uint32_t connections;
    // Bytes for strings, slices, fields and sleeping coroutines.
    uint32_t heap;
    // How many of those things can exist at once.
    uint32_t objects;
    // Bytes for the registers of the calls in progress.
    uint32_t stack;
    // Calls in progress.
    uint32_t depth;
    // How many bindings a reloaded bundle may use. The first has room for its own.
    uint32_t imports;
    // Bytes for the strings that C is holding: arguments of callbacks in progress, and one result.
    uint32_t text;
} AegoCapacities;

// What a binding's callback is given. The arguments and their strings last until it returns.
typedef struct AegoCall {
    struct AegoVm *vm;
    // From the `AegoConfig`.
    void *user;
    // From the `AegoBinding`.
    const void *data;
    // As declared, after the receiver's key for a member of a type.
    const struct AegoValue *args;
    size_t arg_count;
    // The zero value, until `aego_return` sets it.
    struct AegoValue result;
} AegoCall;

// One line of a table of bindings. docs/c-api.md lists the declarations.
typedef struct AegoBinding {
    // Such as `module game/door` or `func Open(speed float) bool`.
    const char *declaration;
    // Any status but `AEGO_OK` is a fault in the script that called it; see `aego_fail`.
    AegoStatus (*callback)(struct AegoCall *call);
    // Given to the callback. For a `const`, its `bool`, `int64_t`, `float` or text.
    const void *data;
    // For editors and manuals, or null.
    const char *doc;
} AegoBinding;

// A node of the engine's, by a key that it chooses and never uses again. 0 is nil.
typedef uint64_t AegoNode;

// It and its texts last until the callback returns.
typedef struct AegoFault {
    // Such as 6005, for AES6005.
    AegoStatus code;
    struct AegoText message;
    // The instance that stops, its node and its script's full name; or 0, 0 and empty.
    AegoInstance instance;
    AegoNode node;
    struct AegoText script;
    struct AegoVm *vm;
} AegoFault;

// Begin with `aego_default_config`. Callbacks may be null, and must return: no exception or `longjmp`.
typedef struct AegoConfig {
    struct AegoCapacities capacities;
    // It, its strings and its constants must last as long as the VM, unchanged.
    const struct AegoBinding *bindings;
    size_t binding_count;
    // The work that one call into a script may do, in loop passes and calls.
    uint64_t budget;
    // Bytes of the thread's stack that native scripts may nest in. Deeper calls are interpreted.
    uint32_t native_stack;
    // Of aego/rand.
    uint64_t seed;
    // Given to every callback.
    void *user;
    // Takes aego/log's lines, and a reload's warnings.
    void (*log)(void *user, AegoLevel level, struct AegoText message);
    // A script has faulted, and its instance is about to stop.
    void (*fault)(void *user, const struct AegoFault *fault);
    // Shows the engine's own game state to snapshots and the hash, always in the same order.
    void (*state)(void *user, struct AegoState *state);
} AegoConfig;

// One call on a script's stack.
typedef struct AegoFrame {
    // Without its package; empty for a package function.
    struct AegoText script;
    struct AegoText function;
    struct AegoText file;
    // 0 in a stripped bundle.
    uint32_t line;
} AegoFrame;

// A field of a script, found once and used many times. After a reload it is refused: find it again.
typedef struct AegoField {
    uint32_t member;
    uint32_t bundle;
    uint32_t kind;
} AegoField;

// What an inspector shows. The texts point into the bundle, and are empty where not given.
typedef struct AegoFieldInfo {
    struct AegoField field;
    struct AegoText name;
    // An `AegoKind`. Slices and structs, which C cannot reach, are `AEGO_VOID`.
    uint32_t kind;
    bool exported;
    bool persisted;
    // NaN where not given.
    double min;
    double max;
    double step;
    struct AegoText unit;
    struct AegoText display;
    struct AegoText tip;
    struct AegoText category;
} AegoFieldInfo;

// What a reload did.
typedef struct AegoReload {
    // The number of the code that runs now. The first bundle is 1.
    uint32_t generation;
    // Instances of scripts that changed.
    uint32_t migrated;
    // Values that went back to their defaults.
    uint32_t reset;
    // Coroutines.
    uint32_t cancelled;
    uint32_t disconnected;
    // Faulted instances that run again.
    uint32_t revived;
    // Instances of scripts that are gone.
    uint32_t stopped;
} AegoReload;

// Why a function failed.
typedef struct AegoError {
    AegoStatus status;
    // Ends with a NUL, and is cut short if it is longer.
    char message[120];
} AegoError;

// Turns the node that a field holds into the key that it has in saves, or back. It may give 0, is not
// asked about 0, and cannot use the VM. Null leaves keys as they are.
typedef AegoNode (*AegoNodeMap)(void *user, AegoNode node);

// The key of a script's `Connection`.
typedef uint64_t AegoConnection;

#define AEGO_OK 0

// An argument is null, malformed or of the wrong kind.
#define AEGO_MISUSE 1

// The function cannot be used inside this callback.
#define AEGO_BUSY 2

// Nothing has that name or key.
#define AEGO_NOT_FOUND 3

// A snapshot or a save is damaged, or is of other code or capacities.
#define AEGO_BAD_STATE 4

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// A method that is not a coroutine, by its signature: `Hit(damage int) bool`.
AegoStatus aego_find_method(struct AegoVm *vm,
                            AegoScript script,
                            const char *signature,
                            struct AegoMethod *method);

// A function of the package with that path, such as `game/rules`.
AegoStatus aego_find_function(struct AegoVm *vm,
                              const char *package,
                              const char *signature,
                              struct AegoMethod *method);

// Calls a method of `instance`, or a package function with 0, on a budget of its own. A fault goes to
// the fault callback, stops the instance, and is the status too. `result` may be null; a string there
// lasts until the next call on this VM.
AegoStatus aego_call(struct AegoVm *vm,
                     AegoInstance instance,
                     const struct AegoMethod *method,
                     const struct AegoValue *args,
                     size_t arg_count,
                     struct AegoValue *result);

// Room for a thousand instances and a heap of 1 MiB, with no bindings or callbacks.
struct AegoConfig aego_default_config(void);

// What `aego_return` does for a string: makes a copy of `text` the binding's result.
AegoStatus aego_return_text(struct AegoCall *call, struct AegoText text);

// The call at `depth` on a fault's stack, from 0 for the innermost. `AEGO_NOT_FOUND` past the last.
// Only inside the fault callback.
AegoStatus aego_fault_frame(const struct AegoFault *fault, size_t depth, struct AegoFrame *frame);

// The field of that name, or else of that `@former` name.
AegoStatus aego_find_field(struct AegoVm *vm, AegoScript script, const char *name, struct AegoField *field);

// A script's field by its place from 0. `AEGO_NOT_FOUND` past the last.
AegoStatus aego_field_info(struct AegoVm *vm, AegoScript script, size_t index, struct AegoFieldInfo *info);

// Reads a field of an instance that is not removed. A string lasts until the next call on this VM.
AegoStatus aego_get(struct AegoVm *vm,
                    AegoInstance instance,
                    struct AegoField field,
                    struct AegoValue *value);

AegoStatus aego_set(struct AegoVm *vm, AegoInstance instance, struct AegoField field, struct AegoValue value);

// The message of the last function that failed on this VM. Never null.
const char *aego_error(const struct AegoVm *vm);

// For a binding to return: the fault AES6010, with this message.
AegoStatus aego_fail(struct AegoVm *vm, const char *message);

// For a binding to return: the fault AES6004, for a key that is nil or names something that is gone.
AegoStatus aego_fail_dead(struct AegoVm *vm, const char *message);

// The script of that full name, such as `game.enemy.Patrol`, or else the only one of that short name.
AegoStatus aego_find_script(struct AegoVm *vm, const char *name, AegoScript *script);

// A script's full name, which points into the bundle. `AEGO_NOT_FOUND` past the last script.
AegoStatus aego_script_name(struct AegoVm *vm, AegoScript script, struct AegoText *name);

// Gives `node` an instance with default fields. Its `Ready` runs before the next pass.
AegoStatus aego_attach(struct AegoVm *vm, AegoNode node, AegoScript script, AegoInstance *instance);

// A node's instance of a script, running or not.
AegoStatus aego_find_instance(struct AegoVm *vm, AegoNode node, AegoScript script, AegoInstance *instance);

// Inside a binding, the instance whose method called it, and that one's node. Otherwise both are 0.
AegoStatus aego_caller(struct AegoVm *vm, AegoInstance *instance, AegoNode *node);

// Stops an instance at once and frees it once no script is running. Nothing, if it is gone.
AegoStatus aego_remove(struct AegoVm *vm, AegoInstance instance);

// Removes every instance of a node.
AegoStatus aego_remove_node(struct AegoVm *vm, AegoNode node);

// Disabling ends an instance's coroutines and connections, and keeps its fields. Enabling makes a
// disabled or faulted one run again, without another `Ready`.
AegoStatus aego_set_enabled(struct AegoVm *vm, AegoInstance instance, bool enabled);

AegoStatus aego_instance_state(struct AegoVm *vm, AegoInstance instance, AegoInstanceState *state);

// Swaps in a new bundle between frames, and moves every instance to it. On success the old bundle's
// bytes are free, and scripts, fields and methods must be found again. On failure nothing has changed.
// `report` may be null. A bundle that was read over the running one ends the VM.
AegoStatus aego_reload(struct AegoVm *vm, const void *bundle, size_t bundle_size, struct AegoReload *report);

AegoStatus aego_state_int(struct AegoState *state, int64_t *value);

AegoStatus aego_state_float(struct AegoState *state, float *value);

// A fixed number of bytes. They are hashed as they lie, so byte order and padding show in the hash.
AegoStatus aego_state_bytes(struct AegoState *state, void *bytes, size_t size);

// A hash of everything that decides what happens next. It is the same on every target.
// It is AES6001 if the scripts' values come to far more than the heap that holds them.
AegoStatus aego_state_hash(struct AegoVm *vm, uint64_t *hash);

// The memory that a snapshot would need now. It follows what is in use, not the capacities.
AegoStatus aego_snapshot_size(struct AegoVm *vm, size_t *size);

// Makes an empty snapshot in `memory`, which need not be aligned. It needs no ending.
AegoStatus aego_snapshot_init(void *memory, size_t size, struct AegoSnapshot **snapshot);

// Copies the VM, its random generator and what the state callback shows.
AegoStatus aego_snapshot_take(struct AegoVm *vm, struct AegoSnapshot *into);

// Goes back to a snapshot of this VM, or of another with the same bundle and capacities.
AegoStatus aego_snapshot_restore(struct AegoVm *vm, const struct AegoSnapshot *from);

// A snapshot's bytes with a checksum, to store or send. They last until it is filled again.
AegoStatus aego_snapshot_export(struct AegoSnapshot *snapshot, const void **bytes, size_t *size);

// Restores exported bytes that may be damaged or forged, after checking them. The present state is kept
// in `undo` meanwhile, which must not be the snapshot that holds `bytes`, and is put back on any error.
AegoStatus aego_snapshot_import(struct AegoVm *vm, const void *bytes, size_t size, struct AegoSnapshot *undo);

// Writes the file that `aego build --manifest` and editors read. Only in a library with the feature
// `manifest`. `error` may be null.
AegoStatus aego_write_manifest(const struct AegoConfig *config, const char *path, struct AegoError *error);

// The bundle that was built in with its native code, for `aego_load`. `AEGO_NOT_FOUND` in a library
// without the feature `native`.
AegoStatus aego_native_bundle(const void **bundle, size_t *bundle_size);

// Whether scripts run as native code: only while the loaded bundle equals the one that was built in.
AegoStatus aego_is_native(struct AegoVm *vm, bool *native);

// Runs an instance's `OnSave`, if it has one and is running. A fault goes to the fault callback.
AegoStatus aego_on_save(struct AegoVm *vm, AegoInstance instance);

// Writes an instance's `@persist` fields, and sets `size` to the bytes that they take. If those pass
// `capacity`, which may be 0, the status is 6011 and `size` is set all the same.
AegoStatus aego_save_fields(struct AegoVm *vm,
                            AegoInstance instance,
                            AegoNodeMap map,
                            void *bytes,
                            size_t capacity,
                            size_t *size);

// The script to attach for a save: the one that has the saved name, or has it as `@former`.
AegoStatus aego_saved_script(struct AegoVm *vm, const void *bytes, size_t size, AegoScript *script);

// Sets an instance's `@persist` fields from a save of this code or of earlier code. Those that the save
// lacks keep their values. On failure nothing has changed.
AegoStatus aego_load_fields(struct AegoVm *vm,
                            AegoInstance instance,
                            AegoNodeMap map,
                            const void *bytes,
                            size_t size);

// Runs every `Ready` that is due, so load the fields of all instances first. Then runs this instance's
// `OnLoad`, if it has one and is running. A fault goes to the fault callback.
AegoStatus aego_on_load(struct AegoVm *vm, AegoInstance instance);

// Runs the handlers of a `signal` of the component or handle type `owner`, for the one with that key.
// A component's key is its node's. The handlers' faults go to the fault callback.
AegoStatus aego_emit(struct AegoVm *vm,
                     const char *owner,
                     const char *signal,
                     uint64_t key,
                     const struct AegoValue *args,
                     size_t arg_count);

// Ends the connections to all signals of a component that is gone, or a handle that has finished.
AegoStatus aego_end_signals(struct AegoVm *vm, const char *owner, uint64_t key);

// Resumes, in the next frame, the coroutines that wait for a handle. Its `await` must give true by now.
AegoStatus aego_complete(struct AegoVm *vm, const char *owner, uint64_t key);

// Connects a script's signal to the `handler` of that name among the bindings.
AegoStatus aego_connect(struct AegoVm *vm,
                        AegoInstance source,
                        const char *signal,
                        const char *handler,
                        AegoConnection *connection);

// Nothing, if it has ended.
AegoStatus aego_disconnect(struct AegoVm *vm, AegoConnection connection);

// Copies `count` items, from the one at `first`, out of the slice `call->args[arg]`. `item_size` is the
// `sizeof` one of `items`, and is checked.
AegoStatus aego_slice_read(const struct AegoCall *call,
                           size_t arg,
                           size_t first,
                           void *items,
                           size_t count,
                           size_t item_size);

// Copies items into the slice, where the script sees them. It cannot grow.
AegoStatus aego_slice_write(const struct AegoCall *call,
                            size_t arg,
                            size_t first,
                            const void *items,
                            size_t count,
                            size_t item_size);

// Makes a copy of `items` the binding's result. It must be the binding's last use of the VM.
AegoStatus aego_return_slice(struct AegoCall *call, const void *items, size_t count, size_t item_size);

// Points at `text` without copying it. Null is the empty string.
struct AegoValue aego_string(const char *text);

// Copies up to 12 lanes; the rest are 0.
struct AegoValue aego_lanes(const float *lanes, size_t count);

// The bytes that `aego_load` needs, at any address. `error` may be null.
AegoStatus aego_memory_size(const struct AegoConfig *config,
                            const void *bundle,
                            size_t bundle_size,
                            size_t *size,
                            struct AegoError *error);

// Verifies a bundle, links it to the bindings, and makes a VM in `memory`. The bundle runs in place, so
// both must last until `aego_unload`. Neither need be aligned. `error` may be null.
AegoStatus aego_load(const struct AegoConfig *config,
                     const void *bundle,
                     size_t bundle_size,
                     void *memory,
                     size_t memory_size,
                     struct AegoVm **vm,
                     struct AegoError *error);

// Ends a VM. Its memory and its bundle are the caller's again.
AegoStatus aego_unload(struct AegoVm *vm);

// One frame of `dt` seconds with one fixed step. Faults go to the fault callback and are no error here.
AegoStatus aego_step(struct AegoVm *vm, float dt);

// In place of `aego_step`: this, `aego_fixed_update` for each fixed step, `aego_update`, `aego_resume`.
AegoStatus aego_begin_frame(struct AegoVm *vm);

// Runs every `FixedUpdate`, then the coroutines whose `fixed` wait is over.
AegoStatus aego_fixed_update(struct AegoVm *vm, float dt);

// Runs every `Update`.
AegoStatus aego_update(struct AegoVm *vm, float dt);

// Moves the coroutines' clock on, and resumes those that are due.
AegoStatus aego_resume(struct AegoVm *vm, float dt);

// Collects garbage now, which puts the next automatic collection off.
AegoStatus aego_collect(struct AegoVm *vm);

// The most that has been used of each capacity. `heap` and `objects` include garbage.
AegoStatus aego_usage(struct AegoVm *vm, struct AegoCapacities *peak);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

// These are inline, as a call of one would cost more than a call of a binding.
static inline AegoValue aego_bool(bool boolean) {
    AegoValue value;
    value.kind = AEGO_BOOL, value.as.boolean = boolean;
    return value;
}

static inline AegoValue aego_int(int64_t integer) {
    AegoValue value;
    value.kind = AEGO_INT, value.as.integer = integer;
    return value;
}

static inline AegoValue aego_float(float real) {
    AegoValue value;
    value.kind = AEGO_FLOAT, value.as.real = real;
    return value;
}

static inline AegoValue aego_key(uint64_t key) {
    AegoValue value;
    value.kind = AEGO_KEY, value.as.key = key;
    return value;
}

// Sets a binding's result, copying a string at once: `return aego_return(call, aego_int(3));`
static inline AegoStatus aego_return(AegoCall *call, AegoValue value) {
    if (!call) return AEGO_MISUSE;
    if (value.kind == AEGO_STRING) return aego_return_text(call, value.as.text);
    call->result = value;
    return AEGO_OK;
}
