# What `make install`, the .deb and the tarball hold. The tree can be moved.
include(CMakePackageConfigHelpers)

# The tarball's libraries lie here. An RPATH, unlike a RUNPATH, also serves the
# libraries that those load. The build tree has it too: CMake would otherwise
# keep room for it with empty entries, which mean the working folder.
set(programs ctuner ctuner-gen ctuner-run)
set_target_properties(${programs} PROPERTIES
                      BUILD_WITH_INSTALL_RPATH ON
                      INSTALL_RPATH "$ORIGIN/../lib/ctuner"
                      INSTALL_RPATH_USE_LINK_PATH ON)
set_property(TARGET ctuner APPEND PROPERTY
             INSTALL_RPATH "$ORIGIN/../lib/ctuner/report")
foreach(program ${programs})
  target_link_options(${program} PRIVATE -Wl,--disable-new-dtags)
endforeach()
install(TARGETS ${programs} DESTINATION bin)

# All that must be built before an install.
add_custom_target(installable)
add_dependencies(installable ${programs})

# Laid out in the build folder as installed, so that find_package works there.
set(package ${PROJECT_BINARY_DIR}/share/cmake/ctuner)
configure_file(cmake/ctunerConfig.cmake ${package}/ctunerConfig.cmake COPYONLY)
write_basic_package_version_file(${package}/ctunerConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(DIRECTORY ${package} DESTINATION share/cmake)

install(FILES schema/ctuner.schema.json packaging/ctuner.mk
        DESTINATION share/ctuner)
install(DIRECTORY examples DESTINATION share/ctuner USE_SOURCE_PERMISSIONS
        REGEX "/(\\.ctuner|\\.ninja_.*|build\\.ninja|results\\.json)$" EXCLUDE)
install(DIRECTORY docs/ DESTINATION share/doc/ctuner)
foreach(program ctuner ctuner-gen)
  install(FILES packaging/ctuner.bash RENAME ${program}
          DESTINATION share/bash-completion/completions)
endforeach()

function(add_man_page name section summary)
  set(page ${PROJECT_BINARY_DIR}/${name}.${section}.gz)
  add_custom_command(OUTPUT ${page}
    COMMAND sh packaging/man-page.sh ${page} ${summary} ${ARGN}
    DEPENDS packaging/man-page.sh packaging/scdoc.awk ${ARGN}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} VERBATIM)
  add_custom_target(man-${name} ALL DEPENDS ${page})
  add_dependencies(installable man-${name})
  install(FILES ${page} DESTINATION share/man/man${section})
endfunction()

find_program(SCDOC scdoc)
if(SCDOC)
  file(GLOB helps CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
       report/assets/help/*.txt)
  list(FILTER helps EXCLUDE REGEX "/ctuner\\.txt$")
  add_man_page(ctuner 1 "tune compute kernels" docs/commands.md ${helps})
  add_man_page(ctuner-gen 1 "plan a tuning run for ninja" gen/assets/help.txt)
  add_man_page(ctuner.json 5 "the spec of a tuning run" docs/spec.md
               docs/expressions.md)
else()
  message(STATUS "No scdoc, so no man pages")
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The ctuner project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "autotuner for compute kernels")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Compiles every candidate of a C, CUDA, HIP or OpenCL kernel in parallel,
times them, checks their outputs and names a winner.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ninja-build (>= 1.10)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc | c-compiler, libc6-dev, coinor-libcbc3")
set(CPACK_STRIP_FILES ON)
include(CPack)

add_custom_target(deb
  COMMAND ${CMAKE_CPACK_COMMAND} -B packing
  COMMAND sh -c "mkdir -p dist && mv packing/*.deb dist"
  USES_TERMINAL VERBATIM)
add_custom_target(tarball
  COMMAND sh ${PROJECT_SOURCE_DIR}/packaging/tarball.sh . dist
  USES_TERMINAL VERBATIM)
add_dependencies(deb installable)
add_dependencies(tarball installable)
