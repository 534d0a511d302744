# traygrid_embed(TARGET NAME FILE) compiles FILE's bytes into TARGET. To read them, declare
#   namespace traygrid::embedded { std::string_view NAME(); }
# A zero byte follows the view's end.

if(CMAKE_SCRIPT_MODE_FILE)
  file(READ ${INPUT} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  file(WRITE ${OUTPUT} "#include <string_view>
namespace traygrid::embedded {
std::string_view ${NAME}() {
  alignas(16) static constexpr char bytes[] = \"${bytes}\";
  return {bytes, sizeof bytes - 1};
}
}\n")
  return()
endif()

function(traygrid_embed target name file)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DINPUT=${file} -DOUTPUT=${output} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${file} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
