# Each .c file here is a libFuzzer program. See fuzz/run.sh.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzers)

file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE report runtime -fsanitize=fuzzer)
endforeach()

target_compile_definitions(core PRIVATE CTUNER_FUZZ)

# A made-up spec must reach no real file.
target_link_options(fuzz_spec PRIVATE -Wl,--wrap=inputs_read)
