trainyard_tests(SOURCES threads_test.cc)
