# Builds and runs the examples and the tests of the C API:
#   cmake -S host-embedded/c-api -B target/c-api && cmake --build target/c-api && ctest --test-dir target/c-api
cmake_minimum_required(VERSION 3.20)
project(aego_examples C CXX)
enable_testing()

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers)
include_directories(include)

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
# compiled. Without, it links the library that needs no allocator, and runs the bundles as a test.
function(aego_program name source)
    add_executable(${name}_tools ${source})
    target_compile_definitions(${name}_tools PRIVATE AEGO_TOOLS)
    target_link_libraries(${name}_tools "${tools_library}" pthread dl m)
    add_executable(${name} ${source})
    target_link_libraries(${name} "${shipping_library}")
    add_dependencies(${name}_tools rust)
    add_dependencies(${name} rust)

    add_custom_command(OUTPUT ${name}.manifest COMMAND ${name}_tools ${name}.manifest DEPENDS ${name}_tools)
    foreach(script ${ARGN})
        get_filename_component(stem ${script} NAME_WE)
        list(APPEND bundles ${stem}.aeb)
        add_custom_command(OUTPUT ${stem}.aeb
            COMMAND "${aego}" build "${CMAKE_CURRENT_SOURCE_DIR}/${script}" --manifest ${name}.manifest -o ${stem}.aeb
            DEPENDS ${script} ${name}.manifest "${aego}")
    endforeach()
    add_custom_target(${name}_bundles ALL DEPENDS ${bundles})
    add_test(NAME ${name} COMMAND ${name} ${bundles})
endfunction()

aego_program(door examples/door.c examples/door.aes)
aego_program(arena examples/arena.cpp examples/arena.aes)
aego_program(api tests/api.c tests/probe.aes tests/probe_changed.aes)

set_tests_properties(door PROPERTIES PASS_REGULAR_EXPRESSION
    "^opening front\nfront is open after 30 frames\nfront has been opened 1 time\n$")
set_tests_properties(arena PROPERTIES PASS_REGULAR_EXPRESSION
    "^Orc has 15 left\nOrc has 0 left\nengine: 30 gold dropped\nrewound\nOrc has 14 left\n$")
