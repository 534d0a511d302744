# The vocabulary that every part shares, the kernels included. No network, no SQL, no JSON.
traygrid_library(traygrid_base
  app_description.cpp
  backend.cpp
  decimal_commas.cpp
  params.cpp
  program_folder_linux.cpp
  program_folder_windows.cpp
  records.cpp
  table.cpp
  table_header.cpp
  table_rows.cpp
  text.cpp)
target_link_libraries(traygrid_base PUBLIC fmt::fmt Threads::Threads $<$<PLATFORM_ID:Windows>:${TRAYGRID_WINDOWS_LIBRARIES}/lib/libiconv.dll.a>)
