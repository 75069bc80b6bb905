# This folder stands alone: copy it, and use add_subdirectory, or install it and use find_package.
cmake_minimum_required(VERSION 3.25)
project(ringside-coro VERSION 0.1.0 LANGUAGES CXX)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
set(liburing "liburing>=2.4")
pkg_check_modules(ringside_coro_liburing REQUIRED IMPORTED_TARGET GLOBAL ${liburing})

add_library(ringside-coro STATIC
  src/connection.cpp src/net.cpp src/ring.cpp src/task_group.cpp src/tcp_server.cpp)
add_library(ringside::coro ALIAS ringside-coro)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS include/*.hpp)
target_sources(ringside-coro PUBLIC FILE_SET HEADERS BASE_DIRS include FILES ${headers})
target_compile_features(ringside-coro PUBLIC cxx_std_20)
# In a unity build GCC takes a source for a header, and objects to local types in coroutine frames.
target_compile_options(ringside-coro PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
target_link_libraries(ringside-coro PUBLIC PkgConfig::ringside_coro_liburing Threads::Threads)
set_target_properties(ringside-coro PROPERTIES EXPORT_NAME coro CXX_SCAN_FOR_MODULES OFF)

if(PROJECT_IS_TOP_LEVEL)
  include(GNUInstallDirs)
  set(package ${CMAKE_INSTALL_LIBDIR}/cmake/ringside-coro)
  configure_file(ringside-coro-config.cmake.in ringside-coro-config.cmake @ONLY)
  install(TARGETS ringside-coro EXPORT ringside-coro-targets FILE_SET HEADERS)
  install(EXPORT ringside-coro-targets NAMESPACE ringside:: DESTINATION ${package})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ringside-coro-config.cmake DESTINATION ${package})
endif()
