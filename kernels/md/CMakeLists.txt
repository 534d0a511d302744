# Molecular dynamics. Each app is a library on top of system/, which reads the files.
add_subdirectory(system)
add_subdirectory(fields)
add_subdirectory(rdf)
add_subdirectory(rmsf)
