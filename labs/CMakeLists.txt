cmake_minimum_required(VERSION 3.28)

set(package_json ${CMAKE_CURRENT_SOURCE_DIR}/../package.json)
file(READ ${package_json} package)
string(JSON version GET "${package}" version)
project(ringside VERSION ${version} LANGUAGES CXX)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${package_json})

option(RINGSIDE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
# The prebuilt gRPC and Abseil were compiled with NDEBUG, which changes the layout of their types.
add_compile_definitions(NDEBUG)
if(RINGSIDE_SANITIZE)
  add_compile_options(-Og -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
else()
  add_compile_options(-O2)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(system REQUIRED IMPORTED_TARGET liburing libnghttp2 hdr_histogram asio)
find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(httplib CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(opentelemetry-cpp CONFIG REQUIRED)

add_subdirectory(coro)

add_library(echo-proto STATIC proto/ringside/v1/echo.proto proto/grpc/health/v1/health.proto)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
protobuf_generate(TARGET echo-proto IMPORT_DIRS proto PROTOC_OUT_DIR ${generated})
protobuf_generate(
  OUT_VAR service_sources PROTOS ${CMAKE_CURRENT_SOURCE_DIR}/proto/ringside/v1/echo.proto
  IMPORT_DIRS proto PROTOC_OUT_DIR ${generated} LANGUAGE grpc
  GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
  PLUGIN "protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
target_sources(echo-proto PRIVATE ${service_sources})
target_include_directories(echo-proto SYSTEM PUBLIC ${generated})
target_link_libraries(echo-proto PUBLIC gRPC::grpc++ gRPC::grpc++_reflection)

# A lab is a folder with a lab.json. The folder some-lab defines ringside::labs::some_lab.
file(GLOB manifests CONFIGURE_DEPENDS */lab.json)
foreach(manifest IN LISTS manifests)
  cmake_path(GET manifest PARENT_PATH folder)
  cmake_path(GET folder FILENAME id)
  string(MAKE_C_IDENTIFIER ${id} function)
  file(READ ${manifest} json)
  string(APPEND LAB_DECLARATIONS "void ${function}(const LabRun&);\n")
  string(APPEND LAB_ENTRIES "{\"${id}\", R\"manifest(${json})manifest\", labs::${function}},\n")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(APPEND lab_sources ${sources})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manifest})
endforeach()
configure_file(src/lab/catalogue.cpp.in catalogue.cpp @ONLY)

file(GLOB shared_sources CONFIGURE_DEPENDS
  src/base/*.cpp src/coro_demos/*.cpp src/lab/*.cpp src/load/*.cpp src/measure/*.cpp
  src/servers/*.cpp src/telemetry/*.cpp src/uring/*.cpp)
add_library(ringside OBJECT ${shared_sources} ${lab_sources} ${CMAKE_CURRENT_BINARY_DIR}/catalogue.cpp)
target_include_directories(ringside PUBLIC src)
target_precompile_headers(ringside PRIVATE
  <algorithm> <chrono> <deque> <filesystem> <functional> <map> <memory> <optional> <random> <span>
  <string> <thread> <vector> <fmt/format.h> <fmt/ranges.h> <nlohmann/json.hpp>)
target_compile_definitions(ringside PUBLIC
  ASIO_HAS_IO_URING ASIO_DISABLE_EPOLL RINGSIDE_VERSION="${version}")
target_link_libraries(ringside PUBLIC echo-proto PkgConfig::system fmt::fmt nlohmann_json::nlohmann_json)
target_link_libraries(ringside PUBLIC ringside::coro)
set(otel_parts trace logs metrics otlp_recordable proto_grpc
  otlp_http_exporter otlp_http_metric_exporter otlp_http_log_record_exporter
  otlp_grpc_exporter otlp_grpc_metrics_exporter otlp_grpc_log_record_exporter)
list(TRANSFORM otel_parts PREPEND opentelemetry-cpp::)
target_link_libraries(ringside PUBLIC ${otel_parts})

# Every call by which a TCP server enters the kernel while it echoes. See measure/call_counts.hpp.
set(RINGSIDE_COUNTED_CALLS
  recv send epoll_ctl epoll_wait io_uring_submit io_uring_submit_and_wait
  io_uring_submit_and_wait_timeout __io_uring_get_cqe __io_uring_sqring_wait)
list(TRANSFORM RINGSIDE_COUNTED_CALLS PREPEND "LINKER:--wrap=" OUTPUT_VARIABLE wrap_options)
target_link_options(ringside PUBLIC ${wrap_options} LINKER:--as-needed)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_executable(ringside-lab ${cli_sources})
target_link_libraries(ringside-lab PRIVATE ringside CLI11::CLI11 httplib::httplib)

add_executable(reference-client EXCLUDE_FROM_ALL tests/reference_client.cpp)
target_link_libraries(reference-client PRIVATE ringside)

add_executable(first-server EXCLUDE_FROM_ALL examples/first_server.cpp)
target_link_libraries(first-server PRIVATE PkgConfig::system)

find_package(Catch2 CONFIG REQUIRED)
file(GLOB unit_sources CONFIGURE_DEPENDS tests/unit/*.cpp)
add_executable(unit-tests EXCLUDE_FROM_ALL ${unit_sources})
target_link_libraries(unit-tests PRIVATE ringside Catch2::Catch2WithMain)

# Most of a sanitized build goes on the same headers, so it takes a folder as one unit.
if(RINGSIDE_SANITIZE)
  foreach(source IN LISTS shared_sources cli_sources unit_sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(ringside ringside-lab unit-tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  set_target_properties(ringside-coro PROPERTIES UNITY_BUILD ON)
endif()
