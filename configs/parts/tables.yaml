readers:
  kernels:              {type: op_summary_reader}
  op_statistics:        {type: op_statistic_reader}
  iterations:           {type: step_trace_reader}
  recorded_steps:       {type: step_trace_time_reader}
  pool_events:          {type: memory_usage_reader}
  recorded_allocations: {type: operator_memory_reader}
  memory_samples:       {type: memory_record_reader}
transforms:
  allocations:
    type: allocation_pairing
    inputs: {recorded: recorded_allocations, events: pool_events}
