# Embeds the ninja text and every assets folder, for core/base/assets.h.
file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     rules/* core/* backends/* gen/* report/*)
list(FILTER assets INCLUDE REGEX "^rules/|/assets/")
list(APPEND assets build.ninja.in)

set(blobs "")
set(rows "")
set(paths "")
foreach(path ${assets})
  string(MAKE_C_IDENTIFIER "asset_${path}" name)
  string(APPEND blobs "EMBED(${name}, \"${PROJECT_SOURCE_DIR}/${path}\");\n")
  string(APPEND rows "    {\"${path}\", ${name}, ${name}_end},\n")
  list(APPEND paths ${PROJECT_SOURCE_DIR}/${path})
endforeach()

configure_file(cmake/assets.c.in assets.c @ONLY)
set_source_files_properties(${PROJECT_BINARY_DIR}/assets.c
                            PROPERTIES OBJECT_DEPENDS "${paths}")
target_sources(core PRIVATE ${PROJECT_BINARY_DIR}/assets.c)
