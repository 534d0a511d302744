# Molecular dynamics. The apps' files are read by formats/molecules.
add_subdirectory(fields)
add_subdirectory(rdf)
add_subdirectory(rmsf)
