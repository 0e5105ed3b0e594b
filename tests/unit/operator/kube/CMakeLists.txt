trainyard_tests(SOURCES kubeconfig_test.cc watcher_test.cc work_queue_test.cc)
