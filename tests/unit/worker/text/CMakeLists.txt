trainyard_tests(SOURCES text_test.cc)
