# Each .c file here is a libFuzzer program. See fuzz/run.sh.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzers)

# What a target needs beyond core, so that one alone is quick to build.
set(layer_frame runtime)
set(layer_spec backends)
set(layer_results report)
set(layer_archive report)
set(layer_records report)

file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE ${layer_${name}} core
                        -fsanitize=fuzzer)
endforeach()

target_compile_definitions(core PRIVATE CTUNER_FUZZ)

# A made-up spec or record must reach no real file.
target_link_options(fuzz_spec PRIVATE -Wl,--wrap=inputs_read)
target_link_options(fuzz_records PRIVATE -Wl,--wrap=file_hash)
