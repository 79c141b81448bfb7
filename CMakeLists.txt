cmake_minimum_required(VERSION 3.16)
project(ctuner VERSION 0.1.0 LANGUAGES C)

option(CTUNER_WERROR "Treat warnings as errors" OFF)
option(CTUNER_TESTS "Build the tests' programs and stand-in drivers" OFF)
option(CTUNER_FUZZ "Build the fuzz targets; needs clang" OFF)
set(CTUNER_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_definitions(_GNU_SOURCE CTUNER_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -ffunction-sections -fdata-sections
                    $<$<BOOL:${CTUNER_WERROR}>:-Werror>)
add_link_options(-Wl,--as-needed -Wl,--gc-sections)
if(CTUNER_SANITIZE)
  add_compile_options(-fsanitize=${CTUNER_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${CTUNER_SANITIZE})
endif()
include_directories(${PROJECT_SOURCE_DIR})

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(CORE REQUIRED IMPORTED_TARGET libcjson libxxhash zlib)
pkg_check_modules(BACKENDS REQUIRED IMPORTED_TARGET libffi libpcre2-8)
pkg_check_modules(REPORT REQUIRED IMPORTED_TARGET libarchive)

# A library of each folder's sources but main.c, so that tests can link it.
function(add_layer folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
  list(FILTER sources EXCLUDE REGEX "/${folder}/(main\\.c$|(.*/)?assets/)")
  add_library(${folder} STATIC ${sources})
  target_link_libraries(${folder} PUBLIC ${ARGN})
endfunction()

function(add_program name folder)
  add_executable(${name} ${folder}/main.c)
  target_link_libraries(${name} PRIVATE ${folder})
endfunction()

add_layer(core PkgConfig::CORE m ${CMAKE_DL_LIBS})
add_layer(search core)
# The model's loops are written for the vectoriser, and round alike on any CPU.
target_compile_options(search PRIVATE -O3 -fno-trapping-math -ffp-contract=off)
add_layer(backends core PkgConfig::BACKENDS)
add_layer(runtime search backends)
add_layer(gen search backends)
add_layer(report search backends PkgConfig::REPORT Threads::Threads)
include(cmake/Assets.cmake)

add_program(ctuner-run runtime)
add_program(ctuner-gen gen)
add_program(ctuner report)

include(cmake/Install.cmake)

if(CTUNER_TESTS)
  add_subdirectory(tests)
endif()
if(CTUNER_FUZZ)
  add_subdirectory(fuzz)
endif()
