# Each capture's own folder: the same work as MindSpore's analysis.
extends: base

sinks:
  trace:                {type: trace_viewer, inputs: [timeline]}
  details:
    type: kernel_details_viewer
    inputs: {kernels: kernels, launches: launches, steps: steps}
  step_trace_time:      {type: step_trace_time_viewer, inputs: [step_times]}
  operator_memory:      {type: operator_memory_viewer, inputs: [allocations]}
  memory_record:        {type: memory_record_viewer, inputs: [memory_samples]}
  communication:        {type: communication_viewer, inputs: {steps: steps, operators: comm_ops}}
  communication_matrix: {type: communication_matrix_viewer, inputs: [comm_picks]}
  dataset:              {type: dataset_viewer, inputs: [ranges]}
  operator_details:     {type: operator_details_viewer, inputs: [shapes]}
  minddata_raw:         {type: minddata_raw_viewer, inputs: [minddata]}
  minddata_files:       {type: minddata_summary_viewer, inputs: [minddata_summary]}
  tables:               {type: carried_tables}
  metadata:             {type: metadata_copier}
  analysed_files:       {type: analysed_copier}
