traygrid_test(base SOURCES table_test.cpp text_test.cpp LIBRARIES traygrid_base)
