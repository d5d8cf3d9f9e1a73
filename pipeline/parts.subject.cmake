gnn_unity_group(gnn_run_objects part_runs
  src/parts/part_inputs.cpp
  src/parts/partition_dataset.cpp
  src/parts/predict_on_parts.cpp
  src/parts/run_on_parts.cpp)
