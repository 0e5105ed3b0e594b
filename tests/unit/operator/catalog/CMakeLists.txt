trainyard_tests(SOURCES instance_types_test.cc)
