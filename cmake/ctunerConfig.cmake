# The CMake package: find_package(ctuner), then
#
#   ctuner_add_tuning(<target> [SPEC <file>] [HEADER <name>]
#                     [OPTIONS <for ctuner-gen>...]
#                     [EXPORT_OPTIONS <for ctuner export>...])
#
# tunes SPEC (default ctuner.json) before <target> is compiled, and lets it
# include HEADER (default tuned.h), which holds the winner's macros.

get_filename_component(_ctuner_bin "${CMAKE_CURRENT_LIST_DIR}/../../../bin"
                       ABSOLUTE)
find_program(CTUNER_EXECUTABLE ctuner HINTS "${_ctuner_bin}")
find_program(CTUNER_GEN_EXECUTABLE ctuner-gen HINTS "${_ctuner_bin}")
find_program(CTUNER_NINJA_EXECUTABLE NAMES ninja ninja-build
             PATHS "${_ctuner_bin}")
unset(_ctuner_bin)
mark_as_advanced(CTUNER_EXECUTABLE CTUNER_GEN_EXECUTABLE
                 CTUNER_NINJA_EXECUTABLE)

if(NOT CTUNER_EXECUTABLE OR NOT CTUNER_GEN_EXECUTABLE
   OR NOT CTUNER_NINJA_EXECUTABLE)
  set(ctuner_FOUND FALSE)
  set(ctuner_NOT_FOUND_MESSAGE "It needs ctuner, ctuner-gen and ninja.")
  return()
endif()

function(ctuner_add_tuning target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SPEC;HEADER"
                        "OPTIONS;EXPORT_OPTIONS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR
            "ctuner_add_tuning: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT TARGET ${target})
    message(FATAL_ERROR "ctuner_add_tuning: '${target}' is no target")
  endif()
  if(NOT arg_SPEC)
    set(arg_SPEC ctuner.json)
  endif()
  if(NOT arg_HEADER)
    set(arg_HEADER tuned.h)
  endif()

  get_filename_component(stem "${arg_HEADER}" NAME_WE)
  set(tuning ${target}-tune-${stem})
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/ctuner/${target}/${stem}")
  get_filename_component(header "${arg_HEADER}" ABSOLUTE
                         BASE_DIR "${folder}/include")
  if(IS_ABSOLUTE "${arg_HEADER}")
    get_filename_component(include "${header}" DIRECTORY)
  else()
    set(include "${folder}/include")
  endif()

  # Always run: only ctuner knows all that a tuning depends on. With nothing to
  # do it is quick, and an unchanged header keeps its time stamp. The terminal
  # also keeps two tunings from running at once under Ninja.
  add_custom_target(${tuning}
    COMMAND "${CTUNER_GEN_EXECUTABLE}" "${arg_SPEC}" -B "${folder}"
            ${arg_OPTIONS}
    COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS
            "${CTUNER_NINJA_EXECUTABLE}" -C "${folder}" -j64
    COMMAND "${CTUNER_EXECUTABLE}" export -B "${folder}" --format header
            -o "${header}" ${arg_EXPORT_OPTIONS}
    BYPRODUCTS "${header}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Tuning ${arg_SPEC}"
    USES_TERMINAL VERBATIM)
  add_dependencies(${target} ${tuning})

  get_target_property(type ${target} TYPE)
  if(type STREQUAL "INTERFACE_LIBRARY")
    target_include_directories(${target} INTERFACE "${include}")
  else()
    target_include_directories(${target} PRIVATE "${include}")
  endif()
endfunction()
