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

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
set(echo_proto ${CMAKE_CURRENT_SOURCE_DIR}/proto/ringside/v1/echo.proto)
set(health_proto ${CMAKE_CURRENT_SOURCE_DIR}/proto/grpc/health/v1/health.proto)
set(places IMPORT_DIRS proto PROTOC_OUT_DIR ${generated})
protobuf_generate(OUT_VAR echo_messages PROTOS ${echo_proto} ${places})
protobuf_generate(OUT_VAR health_messages PROTOS ${health_proto} ${places})
protobuf_generate(OUT_VAR echo_service PROTOS ${echo_proto} ${places} LANGUAGE grpc
  GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
  PLUGIN "protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")

set(example_proto ${CMAKE_CURRENT_SOURCE_DIR}/examples/grpc_service/users.proto)
set(places IMPORT_DIRS examples/grpc_service PROTOC_OUT_DIR ${generated})
protobuf_generate(OUT_VAR example_messages PROTOS ${example_proto} ${places})
protobuf_generate(OUT_VAR example_service PROTOS ${example_proto} ${places} LANGUAGE grpc
  GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
  PLUGIN "protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
add_custom_target(example-headers DEPENDS ${example_messages} ${example_service})

# A lab is a folder with a lab.json. The folder some-lab defines ringside::labs::some_lab.
file(GLOB manifests CONFIGURE_DEPENDS */lab.json)
foreach(manifest IN LISTS manifests)
  cmake_path(GET manifest PARENT_PATH folder)
  cmake_path(GET folder FILENAME id)
  string(MAKE_C_IDENTIFIER ${id} function)
  file(READ ${manifest} json)
  string(APPEND LAB_DECLARATIONS "void ${function}(const LabRun&);\n")
  set(probe nullptr)
  string(JSON has_probe ERROR_VARIABLE absent GET "${json}" requires probe)
  if(has_probe)
    string(APPEND LAB_DECLARATIONS "void probe_${function}();\n")
    set(probe labs::probe_${function})
  endif()
  string(APPEND LAB_ENTRIES "{\"${id}\", R\"manifest(${json})manifest\", labs::${function}, ${probe}},\n")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(APPEND lab_sources ${sources})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manifest})
endforeach()
configure_file(src/lab/catalogue.cpp.in catalogue.cpp @ONLY)

file(GLOB shared_sources CONFIGURE_DEPENDS
  src/base/*.cpp src/check/*.cpp src/coro_demos/*.cpp src/load/*.cpp src/servers/*.cpp
  src/telemetry/*.cpp src/uring/*.cpp src/measure/call_counts.cpp)
list(FILTER shared_sources EXCLUDE REGEX "/src/base/output\\.cpp$")
add_library(ringside OBJECT
  ${shared_sources} ${lab_sources} ${echo_messages} ${echo_service} ${health_messages})
target_include_directories(ringside PUBLIC src)
target_include_directories(ringside SYSTEM PUBLIC ${generated})
target_precompile_headers(ringside PRIVATE
  <algorithm> <chrono> <deque> <filesystem> <functional> <map> <memory> <optional> <random> <span>
  <string> <thread> <vector> <fmt/format.h> <fmt/ranges.h> <nlohmann/json.hpp>)
target_compile_definitions(ringside PUBLIC
  ASIO_HAS_IO_URING ASIO_DISABLE_EPOLL RINGSIDE_VERSION="${version}")
target_link_libraries(ringside PUBLIC PkgConfig::system fmt::fmt nlohmann_json::nlohmann_json)
target_link_libraries(ringside PUBLIC gRPC::grpc++ gRPC::grpc++_reflection ringside::coro)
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

# The command line, and what runs between slices, are never measured, and optimising them would take
# a minute. They are an archive so as to be linked last: of two copies of an inline function the
# linker keeps the first, and the servers must get the optimised one.
file(GLOB unmeasured_sources CONFIGURE_DEPENDS
  src/base/output.cpp src/cli/*.cpp src/lab/*.cpp src/measure/*.cpp)
list(REMOVE_ITEM unmeasured_sources ${shared_sources})
set(catalogue ${CMAKE_CURRENT_BINARY_DIR}/catalogue.cpp)
add_library(ringside-unmeasured STATIC ${unmeasured_sources} ${catalogue})
target_compile_options(ringside-unmeasured PRIVATE -Og)
target_link_libraries(ringside-unmeasured PRIVATE $<COMPILE_ONLY:ringside> CLI11::CLI11 httplib::httplib)

add_executable(ringside-lab)
target_link_libraries(ringside-lab PRIVATE ringside ringside-unmeasured)

add_executable(reference-client EXCLUDE_FROM_ALL tests/reference_client.cpp)
target_link_libraries(reference-client PRIVATE ringside ringside-unmeasured)

# The examples, the exercises and the compiler's driver are built elsewhere. This is for clang-tidy.
file(GLOB example_sources CONFIGURE_DEPENDS
  examples/*.cpp examples/*/*.cpp exercises/*/*.cpp image/*.cpp)
add_library(examples OBJECT EXCLUDE_FROM_ALL ${example_sources})
target_link_libraries(examples PRIVATE $<COMPILE_ONLY:ringside>)
target_include_directories(examples PRIVATE exercises)
add_dependencies(ringside-lab example-headers)

find_package(Catch2 CONFIG REQUIRED)
file(GLOB unit_sources CONFIGURE_DEPENDS tests/unit/*.cpp)
add_executable(unit-tests EXCLUDE_FROM_ALL ${unit_sources})
target_link_libraries(unit-tests PRIVATE ringside Catch2::Catch2WithMain ringside-unmeasured)
target_compile_definitions(unit-tests PRIVATE
  RINGSIDE_STANDARD_COLUMNS="${CMAKE_CURRENT_SOURCE_DIR}/columns.json")

# Most of the compiler's time goes on the headers of gRPC, OpenTelemetry and JSON, so the sources
# that share them are compiled as one unit. A source that is in none, such as a new lab's, is
# compiled alone, and its names need not differ from any other's.
# A source that two units list goes into the later one.
function(unit name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "GENERATED")
  file(GLOB sources ${arg_UNPARSED_ARGUMENTS})
  set_source_files_properties(${sources} ${arg_GENERATED} PROPERTIES UNITY_GROUP ${name})
endfunction()

unit(base src/base/*.cpp src/check/*.cpp src/load/*.cpp src/uring/*.cpp)
unit(cli src/cli/*.cpp)
unit(coro_demos src/coro_demos/*.cpp)
unit(echo_labs bpf-coroutines/*.cpp coroutines/*.cpp grpc-models/*.cpp poll-matrix/*.cpp
  seccomp-gate/*.cpp service/*.cpp three-servers/*.cpp uring-ladder/*.cpp)
unit(network_labs accept-backlog/*.cpp network-path/*.cpp reuseport/*.cpp tcp-tuning/*.cpp)
unit(workload_labs cpu-limit/*.cpp file-io/*.cpp)
unit(measure src/base/output.cpp src/lab/*.cpp src/measure/*.cpp GENERATED ${catalogue})
unit(tcp_servers src/servers/epoll*.cpp src/servers/handler.cpp src/servers/outside.cpp
  src/servers/send_queue.cpp src/servers/uring*.cpp)
unit(telemetry src/telemetry/*.cpp src/servers/serve_telemetry.cpp GENERATED ${health_messages})
unit(grpc src/servers/grpc*.cpp src/servers/span_counter.cpp src/telemetry/rpc_interceptor.cpp
  GENERATED ${echo_messages} ${echo_service})
unit(unit_tests tests/unit/*.cpp)
set_target_properties(ringside ringside-unmeasured unit-tests
  PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_target_properties(ringside-coro PROPERTIES UNITY_BUILD ON)
