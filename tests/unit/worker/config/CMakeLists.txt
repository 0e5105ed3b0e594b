trainyard_tests(SOURCES config_test.cc)
