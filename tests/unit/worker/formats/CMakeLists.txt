trainyard_tests(SOURCES formats_test.cc LINKS z)
