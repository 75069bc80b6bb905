# Clang and the lowering make coroutines.o and embedded.cpp, and g++ does the rest.
cmake_minimum_required(VERSION 3.28)
project(ringside-bpf LANGUAGES CXX)

set(CLANG "" CACHE FILEPATH "The pinned clang")
set(CLANG_HOST_FLAGS "" CACHE STRING "What makes clang read the same headers as the C++ compiler")
set(PYTHON "" CACHE FILEPATH "The Python that runs the lowering")
string(REGEX REPLACE "g\\+\\+$" "c++filt" demangler ${CMAKE_CXX_COMPILER})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(warnings -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
add_compile_options(-O2 -fvisibility=hidden ${warnings})
find_path(liburing_headers liburing/io_uring.h REQUIRED)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(shared ${here}/../../src)
set(lowered ${CMAKE_CURRENT_BINARY_DIR}/lowered)
file(GLOB_RECURSE inputs CONFIGURE_DEPENDS
  *.hpp kernel/*.c ../lowering/*.py ../lowering/glue/* ${shared}/base/fd.hpp)
add_custom_command(
  OUTPUT ${lowered}/coroutines.o ${lowered}/embedded.cpp
  COMMAND ${PYTHON} -B -E -m lowering --out ${lowered} --clang ${CLANG} --demangler ${demangler}
          --per-side ${here}/kernel/per_side.c --programs ${here}/kernel/by_hand.c
          ${here}/coroutines.cpp -- ${CLANG_HOST_FLAGS} -I${shared} -fvisibility=hidden ${warnings}
  WORKING_DIRECTORY ${here}/..
  DEPENDS coroutines.cpp ${inputs}
  COMMENT "Lowering the coroutines"
  VERBATIM)

add_library(runtime OBJECT
  experiments.cpp loader.cpp proofs.cpp ring.cpp rows.cpp scheduler.cpp ${lowered}/embedded.cpp)
target_include_directories(runtime PUBLIC . ${shared} ${liburing_headers})
target_link_libraries(runtime INTERFACE ${lowered}/coroutines.o)

add_library(library MODULE)
target_link_libraries(library PRIVATE runtime)
target_link_options(library PRIVATE LINKER:--no-undefined)
set_target_properties(library PROPERTIES OUTPUT_NAME ringside-bpf)

add_executable(ringside-bpf main.cpp)
target_link_libraries(ringside-bpf PRIVATE runtime)
target_link_options(ringside-bpf PRIVATE -static-libstdc++ -static-libgcc)
