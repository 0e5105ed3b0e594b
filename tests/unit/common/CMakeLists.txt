trainyard_tests(SOURCES text_test.cc yaml_test.cc)
