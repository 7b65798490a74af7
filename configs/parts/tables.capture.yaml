sinks:
  details:
    type: kernel_details_viewer
    inputs: {kernels: kernels, launches: launches, steps: steps}
  operator_memory: {type: operator_memory_viewer, inputs: [allocations]}
  memory_record:   {type: memory_record_viewer, inputs: [memory_samples]}
  tables:          {type: carried_tables}
