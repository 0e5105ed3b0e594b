trainyard_tests(SOURCES exchange_test.cc)
