// A C++ engine with a component of its own, signals in both directions, and a rewind.
#include <fstream>
#include <iostream>
#include <iterator>
#include <map>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "aego.h"

namespace {

struct Engine {
    std::map<AegoNode, int64_t> armour;

    AegoValue hasArmour(const AegoValue *args) { return aego_bool(armour.count(args[0].as.key) != 0); }
    AegoValue points(const AegoValue *args) { return aego_int(armour.at(args[0].as.key)); }

    AegoValue setPoints(const AegoValue *args) {
        armour.at(args[0].as.key) = args[1].as.integer;
        return {};
    }

    AegoValue onDropped(const AegoValue *args) {
        std::cout << "engine: " << args[0].as.integer << " gold dropped\n";
        return {};
    }
};

// No exception may leave a callback, so it becomes a fault in the script that called.
template <AegoValue (Engine::*method)(const AegoValue *)>
AegoStatus bind(AegoCall *call) noexcept {
    try {
        return aego_return(call, (static_cast<Engine *>(call->user)->*method)(call->args));
    } catch (const std::exception &error) {
        return aego_fail(call->vm, error.what());
    }
}

const AegoBinding bindings[] = {
    {"component game.Armour", bind<&Engine::hasArmour>, nullptr, "What a monster can take."},
    {"get Points int", bind<&Engine::points>},
    {"set Points int", bind<&Engine::setPoints>},
    {"signal Hit(damage int)"},
    {"handler OnDropped(gold int)", bind<&Engine::onDropped>},
};

AegoConfig configFor(Engine &engine) {
    AegoConfig config = aego_default_config();
    config.bindings = bindings;
    config.binding_count = std::size(bindings);
    config.user = &engine;
    config.log = [](void *, AegoLevel, AegoText line) { std::cout << std::string_view(line.data, line.size) << '\n'; };
    config.fault = [](void *, const AegoFault *fault) {
        std::cerr << "AES" << fault->code << ' ' << std::string_view(fault->message.data, fault->message.size) << '\n';
    };
    config.state = [](void *user, AegoState *state) {
        for (auto &[node, points] : static_cast<Engine *>(user)->armour) aego_state_int(state, &points);
    };
    return config;
}

void check(AegoStatus status, const char *message) {
    if (status != AEGO_OK) throw std::runtime_error(message);
}

[[maybe_unused]] void play(Engine &engine, const AegoConfig &config, const std::vector<char> &bundle) {
    AegoError error;
    size_t size;
    check(aego_memory_size(&config, bundle.data(), bundle.size(), &size, &error), error.message);
    std::vector<char> memory(size);
    AegoVm *vm;
    check(aego_load(&config, bundle.data(), bundle.size(), memory.data(), size, &vm, &error), error.message);
    const std::unique_ptr<AegoVm, decltype(&aego_unload)> owner(vm, aego_unload);
    const auto must = [vm](AegoStatus status) { check(status, aego_error(vm)); };

    const AegoNode orc = 7;
    engine.armour[orc] = 20;
    AegoScript script;
    AegoInstance monster;
    AegoField title;
    AegoConnection connection;
    must(aego_find_script(vm, "Monster", &script));
    must(aego_find_field(vm, script, "title", &title));
    must(aego_attach(vm, orc, script, &monster));
    must(aego_set(vm, monster, title, aego_string("Orc")));
    must(aego_connect(vm, monster, "Dropped", "OnDropped", &connection));
    must(aego_step(vm, 1.0f / 60));

    const auto hit = [&](int64_t damage) {
        const AegoValue argument = aego_int(damage);
        must(aego_emit(vm, "game.Armour", "Hit", orc, &argument, 1));
    };
    hit(5);

    must(aego_snapshot_size(vm, &size));
    std::vector<char> kept(size);
    AegoSnapshot *before;
    must(aego_snapshot_init(kept.data(), size, &before));
    must(aego_snapshot_take(vm, before));
    hit(15);
    must(aego_snapshot_restore(vm, before));
    std::cout << "rewound\n";
    hit(1);
}

}  // namespace

int main(int argc, char **argv) try {
    if (argc != 2) throw std::runtime_error("give one file");
    Engine engine;
    const AegoConfig config = configFor(engine);
#ifdef AEGO_TOOLS
    AegoError error;
    check(aego_write_manifest(&config, argv[1], &error), error.message);
#else
    std::ifstream file(argv[1], std::ios::binary);
    play(engine, config, {std::istreambuf_iterator<char>(file), {}});
#endif
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
