# Libraries that take the place of a GPU's driver: see standin.h.
function(add_standin target file)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE m)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} PREFIX "" SUFFIX "")
endfunction()

add_standin(standin_cuda libcuda.so.1 cuda.c gpu.c twins.c)
add_standin(standin_nvml libnvidia-ml.so.1 nvml.c)
add_standin(standin_hip libamdhip64.so hip.c gpu.c twins.c)
target_compile_definitions(standin_hip PRIVATE STANDIN_HIP)
