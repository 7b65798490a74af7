# Add `extends: full` to get tracemill's usual results as well.
plugins: [build/my_plugin.so]
readers:
  kernels: {type: op_summary_reader}
transforms:
  core_times: {type: my_plugin, inputs: [kernels]}
sinks:
  core_table: {type: csv, inputs: [core_times], scope: job, file: my_plugin.csv}
