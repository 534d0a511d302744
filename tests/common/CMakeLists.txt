add_subdirectory(base)
traygrid_test(common SOURCES protocol_test.cpp text_test.cpp LIBRARIES traygrid_protocol)
