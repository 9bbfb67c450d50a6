# Builds and runs the examples and the tests of the C API:
#   cmake -S host-embedded/c-api -B target/c-api && cmake --build target/c-api && ctest --test-dir target/c-api
cmake_minimum_required(VERSION 3.20)
project(aego_examples C CXX)
enable_testing()

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers)
include_directories(include)

option(AEGO_SANITIZE "Build the C side with the address and undefined-behaviour sanitizers")
if(AEGO_SANITIZE)
    add_compile_options(-g -fsanitize=address,undefined -fno-sanitize-recover=all)
    add_link_options(-fsanitize=address,undefined)
endif()

get_filename_component(root "${CMAKE_CURRENT_SOURCE_DIR}/../.." ABSOLUTE)
set(CARGO_TARGET_DIR "${root}/target" CACHE PATH "Where cargo builds")
set(aego "${CARGO_TARGET_DIR}/debug/aego")
set(tools_library "${CARGO_TARGET_DIR}/debug/libaego_c.a")
set(shipping_library "${CARGO_TARGET_DIR}/shipping/libaego_c.a")

add_custom_target(rust
    COMMAND cargo build -q --target-dir "${CARGO_TARGET_DIR}" -p aego -p aego-c
    COMMAND cargo build -q --target-dir "${CARGO_TARGET_DIR}" -p aego-c
        --no-default-features --features math --profile shipping
    BYPRODUCTS "${aego}" "${tools_library}" "${shipping_library}"
    WORKING_DIRECTORY "${root}")

# Builds SOURCE twice. With AEGO_TOOLS it writes its bindings' manifest, for which the scripts are
# compiled. Without, it links the library that needs no allocator.
function(aego_build name source)
    add_executable(${name}_tools ${source})
    target_compile_definitions(${name}_tools PRIVATE AEGO_TOOLS)
    target_link_libraries(${name}_tools "${tools_library}" pthread dl m)
    add_executable(${name} ${source})
    target_link_libraries(${name} "${shipping_library}")
    add_dependencies(${name}_tools rust)
    add_dependencies(${name} rust)

    add_custom_command(OUTPUT ${name}.manifest COMMAND ${name}_tools ${name}.manifest DEPENDS ${name}_tools)
    set(bundles)
    foreach(script ${ARGN})
        get_filename_component(stem ${script} NAME_WE)
        list(APPEND bundles ${stem}.aeb)
        add_custom_command(OUTPUT ${stem}.aeb
            COMMAND "${aego}" build "${CMAKE_CURRENT_SOURCE_DIR}/${script}" --manifest ${name}.manifest -o ${stem}.aeb
            DEPENDS ${script} ${name}.manifest "${aego}")
    endforeach()
    add_custom_target(${name}_bundles ALL DEPENDS ${bundles})
    set(bundles ${bundles} PARENT_SCOPE)
endfunction()

# The same, and runs it on its bundles as a test.
function(aego_program name source)
    aego_build(${name} ${source} ${ARGN})
    add_test(NAME ${name} COMMAND ${name} ${bundles})
endfunction()

aego_program(door examples/door.c examples/door.aes)
aego_program(arena examples/arena.cpp examples/arena.aes)
aego_program(api tests/api.c tests/probe.aes tests/probe_changed.aes)
aego_program(guards tests/guards.c tests/guards.aes)
aego_program(saves tests/saves.c tests/hero.aes tests/hero_later.aes)
aego_program(slices tests/slices.c tests/slices.aes)

# The API's test again, on a library with its scripts built in. Optimising it would only take time.
set(native_library "${CMAKE_CURRENT_BINARY_DIR}/native/shipping/libaego_c.a")
add_custom_target(rust_native
    COMMAND "${aego}" build "${CMAKE_CURRENT_SOURCE_DIR}/tests/probe.aes" --emit rust
        --manifest "${CMAKE_CURRENT_BINARY_DIR}/api.manifest" -o "${CMAKE_CURRENT_BINARY_DIR}/probe.rs"
    COMMAND "${CMAKE_COMMAND}" -E env "AEGO_NATIVE=${CMAKE_CURRENT_BINARY_DIR}/probe.rs" CARGO_PROFILE_SHIPPING_OPT_LEVEL=0
        cargo build -q --target-dir "${CMAKE_CURRENT_BINARY_DIR}/native" -p aego-c
        --no-default-features --features math,native --profile shipping
    BYPRODUCTS "${native_library}"
    WORKING_DIRECTORY "${root}")
add_dependencies(rust_native api_bundles)
add_executable(api_native tests/api.c)
target_compile_definitions(api_native PRIVATE AEGO_NATIVE)
target_link_libraries(api_native "${native_library}")
add_dependencies(api_native rust_native)
add_test(NAME api_native COMMAND api_native probe.aeb probe_changed.aeb)

# `cmake --build DIR --target bench` times the C API against the Rust API.
set(twin_library "${CARGO_TARGET_DIR}/shipping/examples/${CMAKE_SHARED_LIBRARY_PREFIX}twin${CMAKE_SHARED_LIBRARY_SUFFIX}")
add_custom_target(rust_twin
    COMMAND cargo build -q --target-dir "${CARGO_TARGET_DIR}" -p aego-c --example twin
        --no-default-features --features math --profile shipping
    BYPRODUCTS "${twin_library}"
    WORKING_DIRECTORY "${root}")
aego_build(boundary bench/boundary.c bench/boundary.aes)
set_target_properties(boundary PROPERTIES EXCLUDE_FROM_ALL ON)
target_compile_options(boundary PRIVATE -O2)
target_link_libraries(boundary "${twin_library}")
add_dependencies(boundary rust_twin boundary_bundles)
add_custom_target(bench COMMAND boundary boundary.aeb)

set_tests_properties(door PROPERTIES PASS_REGULAR_EXPRESSION
    "^opening front\nfront is open after 30 frames\nfront has been opened 1 time\n$")
set_tests_properties(arena PROPERTIES PASS_REGULAR_EXPRESSION
    "^Orc has 15 left\nOrc has 0 left\nengine: 30 gold dropped\nrewound\nOrc has 14 left\n$")
