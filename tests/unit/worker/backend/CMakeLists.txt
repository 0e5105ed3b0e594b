trainyard_tests(SOURCES arithmetic_test.cc)
