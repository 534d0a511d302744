# traygrid_embed(TARGET NAME FILE) compiles FILE's bytes into TARGET. To read them, declare
#   namespace traygrid::embedded { std::string_view NAME(); }
# A zero byte follows the view's end.
#
# traygrid_embed_folder(TARGET NAME FOLDER PATTERN...) does so for the files under FOLDER that match:
#   namespace traygrid::embedded { std::optional<std::string_view> NAME(std::string_view relative_path); }

if(CMAKE_SCRIPT_MODE_FILE)
  function(declare_bytes file result)
    file(READ ${file} bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    set(${result} "alignas(16) static constexpr char bytes[] = \"${bytes}\";" PARENT_SCOPE)
  endfunction()

  if(IS_DIRECTORY ${INPUT})
    set(code "std::optional<std::string_view> ${NAME}(std::string_view path) {\n")
    foreach(file IN LISTS FILES)
      declare_bytes(${INPUT}/${file} bytes)
      string(APPEND code "  if (path == \"${file}\") { ${bytes} return std::string_view(bytes, sizeof bytes - 1); }\n")
    endforeach()
    string(APPEND code "  return std::nullopt;\n}")
  else()
    declare_bytes(${INPUT} bytes)
    set(code "std::string_view ${NAME}() {\n  ${bytes}\n  return {bytes, sizeof bytes - 1};\n}")
  endif()
  file(WRITE ${OUTPUT} "#include <optional>\n#include <string_view>\nnamespace traygrid::embedded {\n${code}\n}\n")
  return()
endif()

# If `input` is a folder, the further arguments name the files in it.
function(traygrid_embed target name input)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.cpp)
  list(TRANSFORM ARGN PREPEND ${input}/ OUTPUT_VARIABLE files)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DINPUT=${input} "-DFILES=${ARGN}" -DOUTPUT=${output}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${input} ${files} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()

function(traygrid_embed_folder target name folder)
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE files RELATIVE ${folder} CONFIGURE_DEPENDS ${patterns})
  traygrid_embed(${target} ${name} ${folder} ${files})
endfunction()
