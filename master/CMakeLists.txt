find_package(SQLite3 3.40 REQUIRED)
find_package(PostgreSQL 14 REQUIRED)
find_package(CURL 7.77 REQUIRED)
find_package(LibArchive REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)

add_subdirectory(scheduler)

file(GLOB_RECURSE store_sources CONFIGURE_DEPENDS store/*.cpp)
list(FILTER store_sources EXCLUDE REGEX "/make_empty_database\\.cpp$")
traygrid_library(traygrid_store ${store_sources})
traygrid_embed(traygrid_store schema_0008_grid ${PROJECT_SOURCE_DIR}/schema/0008_grid.sql)
traygrid_embed(traygrid_store schema_0009_integrity ${PROJECT_SOURCE_DIR}/schema/0009_integrity.sql)
traygrid_embed(traygrid_store schema_postgresql_0008_grid ${PROJECT_SOURCE_DIR}/schema/postgresql/0008_grid.sql)
traygrid_embed(traygrid_store schema_postgresql_0009_integrity
  ${PROJECT_SOURCE_DIR}/schema/postgresql/0009_integrity.sql)
target_link_libraries(traygrid_store
  PUBLIC traygrid_scheduler traygrid_release PRIVATE ICU::uc PostgreSQL::PostgreSQL SQLite::SQLite3)

add_executable(make-empty-database store/make_empty_database.cpp)
target_link_libraries(make-empty-database PRIVATE SQLite::SQLite3)
set_target_properties(make-empty-database PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
file(GLOB schema_scripts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schema/*.sql)
add_custom_command(
  OUTPUT empty.db
  COMMAND $<TARGET_FILE:make-empty-database> empty.db ${schema_scripts}
  DEPENDS make-empty-database ${schema_scripts}
  VERBATIM)

file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "^(scheduler/|store/|main\\.cpp)")
traygrid_library(traygrid_master ${sources})
traygrid_embed(traygrid_master empty_database ${CMAKE_CURRENT_BINARY_DIR}/empty.db)
traygrid_embed(traygrid_master join_script ${PROJECT_SOURCE_DIR}/deploy/join.sh)
traygrid_embed(traygrid_master api_description ${PROJECT_SOURCE_DIR}/schema/openapi.yaml)
traygrid_embed_folder(traygrid_master page_file ${CMAKE_CURRENT_SOURCE_DIR}/web *.html *.css *.js *.svg)
target_link_libraries(traygrid_master
  PUBLIC traygrid_store traygrid_client
  PRIVATE CURL::libcurl ICU::uc LibArchive::LibArchive OpenSSL::SSL pugixml::pugixml PkgConfig::zlib)

traygrid_program(traygrid-master traygrid_master main.cpp)
target_link_libraries(traygrid-master PRIVATE traygrid_command_line)
