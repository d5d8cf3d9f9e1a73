# `cpack` makes one .deb of the installed tree.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The gnn authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "The static libraries, headers and CMake package of gnn, and its command line.")

# dpkg-shlibdeps adds what bin/gnn loads. It cannot see what linking the static libraries needs.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ${GNN_BUILD_PROGRAMS})
set(depends libcurl4-openssl-dev libdnnl-dev libfmt-dev libhdf5-dev libhwy-dev
  libpugixml-dev libssl-dev libutf8proc-dev libzip-dev pkg-config zlib1g-dev)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  string(REGEX MATCH "^[0-9]+" clang_major ${CMAKE_CXX_COMPILER_VERSION})
  list(APPEND depends libomp-${clang_major}-dev)
endif()
if(GNN_REAL_CUDA)
  # NVIDIA's package, or the distribution's.
  set(cuda ${CUDAToolkit_VERSION_MAJOR} ${CUDAToolkit_VERSION_MINOR})
  list(JOIN cuda - in_name)
  list(JOIN cuda . version)
  list(APPEND depends "cuda-toolkit-${in_name} | nvidia-cuda-toolkit (>= ${version})")
endif()
if(GNN_WITH_MPI AND "mpich" IN_LIST GNN_MPI_LIBRARIES)
  list(APPEND depends libmpich-dev)
elseif(GNN_WITH_MPI)
  list(APPEND depends libopenmpi-dev)
endif()
if(GNN_WITH_ONNX)
  list(APPEND depends libonnx-dev libprotobuf-dev)
endif()
if(GNN_WITH_METIS)
  list(APPEND depends libmetis-dev)
endif()
if(GNN_WITH_NCCL)
  list(APPEND depends libnccl-dev)
endif()
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
# Downloads of datasets use HTTPS.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)

include(CPack)
