find_library(RE2_ARCHIVE libre2.a REQUIRED)
find_library(SSL_ARCHIVE libssl.a REQUIRED)
find_library(CRYPTO_ARCHIVE libcrypto.a REQUIRED)
set(archives ${RE2_ARCHIVE} ${SSL_ARCHIVE} ${CRYPTO_ARCHIVE} Threads::Threads)

trainyard_library(
  SOURCES
    # What to run
    flags.cc launcher_options.cc supervisor_options.cc launch_plan.cc
    # Processes
    attempt.cc graceful_stop.cc oom_counter.cc process_tree.cc processes.cc signals.cc spawn.cc
    # Their output
    console.cc line_buffer.cc log_tail.cc metrics.cc output.cc
    # Why they failed
    diagnosis.cc error_lines.cc torchrun_report.cc
    # Those that mpirun starts
    mpi_processes.cc mpi_ranks.cc mpirun_report.cc unread.cc
    # Why they are silent
    frozen.cc silence.cc
    # The operator
    channel.cc local_link.cc operator_connection.cc poll_schedule.cc report_text.cc supervisor.cc
    # Before and after the ranks
    container_files.cc executable.cc failure_file.cc helper.cc leftovers.cc preparation.cc sender.cc staged_attempt.cc
    # The modes
    chore.cc install.cc launch.cc supervise.cc
  USES common common/http worker/endpoint worker/mpi worker/protocol worker/sagemaker worker/transfer
  LINKS ${archives})
trainyard_embed(trainyard::run pipInstallScript pip_install.py)

trainyard_program(trainyard-run main.cc)
# It runs in the user's image, so it is static. Naming the archives leaves out the shared libraries that other users of
# common need. The linker warns of dlopen and of name look-ups; it loads nothing, and is only given addresses.
get_property(more GLOBAL PROPERTY TRAINYARD_RUN_ARCHIVES)
set_property(TARGET trainyard-run PROPERTY LINK_LIBRARIES
  $<TARGET_FILE:worker_run> $<TARGET_FILE:worker_endpoint> $<TARGET_FILE:worker_transfer> $<TARGET_FILE:worker_mpi>
  $<TARGET_FILE:worker_sagemaker> $<TARGET_FILE:worker_protocol> $<TARGET_FILE:common_http> $<TARGET_FILE:common>
  ${more} ${archives})
set_property(TARGET trainyard-run PROPERTY INSTALL_RPATH "")
add_dependencies(trainyard-run worker_run)
target_link_options(trainyard-run PRIVATE -static -Wl,--gc-sections $<$<CONFIG:Release>:-s>)
