pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# Each file in unit/ is a cmocka program; each in tools/, a program that the
# Python tests drive.
file(GLOB programs CONFIGURE_DEPENDS unit/*.c tools/*.c)
foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE report gen runtime PkgConfig::CMOCKA)
endforeach()

add_subdirectory(standin)
