trainyard_tests(SOURCES comm_test.cc)
