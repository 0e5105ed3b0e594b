trainyard_tests(SOURCES model_test.cc LINKS worker_backend_cpu)
