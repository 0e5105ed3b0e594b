trainyard_tests(SOURCES files_test.cc loader_test.cc LINKS z)
