trainyard_tests(SOURCES messages_test.cc)
