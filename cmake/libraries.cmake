# The targets that users link, each made of the folders' object libraries.

# gnn_library(<name> OBJECTS <object library>... [USES <library>...])
function(gnn_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "OBJECTS;USES")
  add_library(gnn_${name})
  add_library(gnn::${name} ALIAS gnn_${name})
  gnn_compile_options(gnn_${name})
  set_target_properties(gnn_${name} PROPERTIES EXPORT_NAME ${name} INSTALL_RPATH $ORIGIN
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    INSTALL_RPATH_USE_LINK_PATH ${GNN_REAL_CUDA})
  # A host builds only the libraries that it links.
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT GNN_INSTALL)
    set_target_properties(gnn_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  foreach(objects ${arg_OBJECTS})
    target_sources(gnn_${name} PRIVATE $<TARGET_OBJECTS:${objects}>)
    get_target_property(more ${objects} GNN_LINKS)
    list(APPEND links ${more})
  endforeach()
  list(REMOVE_DUPLICATES links)
  target_link_libraries(gnn_${name} PUBLIC ${arg_USES} PRIVATE ${links})
endfunction()

gnn_library(core OBJECTS
  gnn_tensor_objects gnn_sparse_objects gnn_layers_objects gnn_conv_objects gnn_models_objects
  gnn_data_objects gnn_io_objects gnn_distributed_objects gnn_train_objects)
# All of them, so that <gnn/gnn.h> serves a program that links the core alone.
set(GNN_PUBLIC_HEADERS include gnn/include sparse/include layers/include data/include io/include
  datasets/include distributed/include train/include importer/include pipeline/include)
foreach(folder ${GNN_PUBLIC_HEADERS})
  target_include_directories(gnn_core INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${folder}>)
endforeach()
gnn_library(importer OBJECTS gnn_importer_objects USES gnn::core)
if(GNN_CORE_ONLY)
  return()
endif()

gnn_library(checkpoints OBJECTS gnn_hdf5_objects gnn_checkpoint_objects USES gnn::core)
gnn_library(datasets OBJECTS gnn_table_objects gnn_datasets_objects USES gnn::checkpoints)
gnn_library(distributed OBJECTS gnn_process_group_objects USES gnn::core)
gnn_library(pipeline OBJECTS gnn_pipeline_objects gnn_run_objects USES gnn::datasets gnn::importer)

add_library(gnn_all INTERFACE)
add_library(gnn::gnn ALIAS gnn_all)
set_target_properties(gnn_all PROPERTIES EXPORT_NAME gnn)
target_link_libraries(gnn_all INTERFACE gnn::pipeline gnn::distributed)
