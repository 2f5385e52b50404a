# The scripts put a recent glslang in build/vulkan, where they can.
find_program(NNRT_GLSLANG glslangValidator NO_CACHE
  HINTS ${PROJECT_SOURCE_DIR}/build/vulkan/bin)
find_path(NNRT_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h)
if(NOT NNRT_GLSLANG OR NOT NNRT_VULKAN_INCLUDE_DIR)
  message(WARNING "The Vulkan driver is left out: it needs glslang-tools and "
    "libvulkan-dev. Set NNRT_WITH_VULKAN=OFF if that is as intended.")
  return()
endif()

# The nodes of Linux's own drivers, and of NVIDIA's, Arm's, Qualcomm's,
# Imagination's and WSL's.
nnrt_add_driver(nnrt_vulkan HARDWARE /dev/dri/renderD* /dev/nvidia[0-9]*
  /dev/mali* /dev/kgsl* /dev/pvr* /dev/dxg)
nnrt_precompile_headers(nnrt_vulkan)
nnrt_add_sources(nnrt_vulkan device/gpu)
target_compile_definitions(nnrt_vulkan PRIVATE VK_NO_PROTOTYPES)
target_include_directories(nnrt_vulkan SYSTEM PRIVATE ${NNRT_VULKAN_INCLUDE_DIR})
target_link_libraries(nnrt_vulkan PRIVATE nnrt_internal)

# A name is a shader and, after a dash, the macro that turns a feature on.
set(shaders attention elementwise few_queries few_queries-SUBGROUPS few_rows
  few_rows-SUBGROUPS gather lines lines-SUBGROUPS product scalar window)
set(folder ${CMAKE_CURRENT_SOURCE_DIR}/shaders)
set(generated ${PROJECT_BINARY_DIR}/generated/device/gpu)
set(compile ${NNRT_GLSLANG} -V -g0 --quiet --target-env vulkan1.1)
execute_process(COMMAND ${NNRT_GLSLANG} --version OUTPUT_VARIABLE version)
string(REGEX MATCH "Glslang Version: [0-9]+:([0-9.]+)" version "${version}")
if(CMAKE_MATCH_1 VERSION_GREATER_EQUAL 13)
  list(APPEND shaders matrix_attention-MATRICES product-MATRICES)
  target_compile_definitions(nnrt_vulkan PRIVATE NNRT_HAS_MATRICES)
else()
  message(STATUS "Cooperative matrices are left out: they need glslang 13.")
endif()

set(arrays "")
foreach(shader IN LISTS shaders)
  string(REGEX MATCH "^([a-z_]+)-?(.*)" whole ${shader})
  set(source ${folder}/${CMAKE_MATCH_1}.comp)
  list(TRANSFORM CMAKE_MATCH_2 PREPEND -D OUTPUT_VARIABLE definition)
  string(MAKE_C_IDENTIFIER ${shader} name)
  set(words ${generated}/${name}.h)
  add_custom_command(OUTPUT ${words}
    COMMAND ${compile} ${definition} -x -o ${words} --depfile ${words}.d ${source}
    DEPENDS ${source}
    DEPFILE ${words}.d)
  target_sources(nnrt_vulkan PRIVATE ${words})
  string(APPEND arrays
    "inline constexpr unsigned ${name}[] = {\n#include \"${name}.h\"\n};\n")
endforeach()
file(CONFIGURE OUTPUT ${generated}/spirv.h
  CONTENT "namespace nnrt::gpu::spirv {\n${arrays}}\n")
