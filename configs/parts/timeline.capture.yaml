sinks:
  trace:            {type: trace_viewer, inputs: [timeline]}
  step_trace_time:  {type: step_trace_time_viewer, inputs: [step_times]}
  dataset:          {type: dataset_viewer, inputs: [ranges]}
  operator_details: {type: operator_details_viewer, inputs: [shapes]}
