traygrid_library(traygrid_md_system
  cell.cpp
  elements.cpp
  formats/dcd.cpp
  formats/pdb.cpp
  formats/tables.cpp
  formats/text_file.cpp
  formats/xtc.cpp
  formats/xtc_compression.cpp
  frame_packs.cpp
  selection.cpp
  selection_terms.cpp
  system.cpp
  trajectory.cpp)
target_link_libraries(traygrid_md_system PUBLIC traygrid_formats)
