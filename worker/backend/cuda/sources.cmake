# tests/emulator compiles the same files.
set(cuda_host_sources convolver.cc cuda_backend.cc graphs.cc matmul.cc memory.cc runtime.cc uploader.cc)
set(cuda_kernel_sources attention.cu attention_general.cu attention_mma_backward.cu attention_mma_forward.cu
                        channels.cu elementwise.cu layer_norm.cu lookup.cu loss.cu optimizer.cu pooling.cu products.cu
                        sums.cu)
list(TRANSFORM cuda_host_sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
list(TRANSFORM cuda_kernel_sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/kernels/)
