# The suites named Ranks* run again as real MPI jobs on this host.

find_program(GNN_MPIRUN mpirun)
set(launch "")
if(GNN_WITH_MPI AND GNN_MPIRUN)
  # Open MPI's settings: containers run as root, and may have fewer cores than ranks.
  set(launch env OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp
    OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo ${GNN_MPIRUN})
endif()
list(JOIN launch " " launch_line)
target_compile_definitions(gnn_test_objects PRIVATE GNN_MPIRUN="${launch_line}")

function(gnn_add_rank_test name ranks program filter)
  if(launch AND TARGET ${program})
    add_test(NAME ${name} COMMAND ${launch} -n ${ranks} $<TARGET_FILE:${program}>
      --gtest_filter=${filter} --gtest_brief=1)
    # Open MPI does not free all that it allocates.
    set_tests_properties(${name} PROPERTIES TIMEOUT 300
      ENVIRONMENT "GNN_JOIN_RANKS=1;ASAN_OPTIONS=detect_leaks=0")
  endif()
endfunction()

# NCCL needs a GPU for each rank, so a real one is tried with one rank.
gnn_add_rank_test(ranks-1 1 gnn-tests "Ranks*")
gnn_add_rank_test(ranks-2 2 gnn-tests "Ranks*/cpu_*")
gnn_add_rank_test(ranks-3 3 gnn-tests "Ranks*/cpu_*")
gnn_add_rank_test(ranks-emulated-gpu 2 gnn-emulated-tests "Ranks*/cuda_*")
gnn_add_rank_test(ranks-4 4 gnn-tests "RanksPartitioned*/cpu_*")
# Each rank has an emulated GPU of its own, so rows travel by NCCL's stand-in.
if(GNN_WITH_NCCL)
  gnn_add_rank_test(ranks-emulated-nccl 3 gnn-emulated-tests
    "RanksOverNccl.*:RanksPartitionedTypes.*/cuda_float32:RanksParts.Exchange*/cuda_*")
endif()
if(TEST ranks-emulated-nccl)
  set_property(TEST ranks-emulated-nccl APPEND PROPERTY ENVIRONMENT GNN_EMULATED_PEERS=1)
endif()
