sinks:
  aicore_detail:   {type: aicore_detail_viewer, inputs: [kernels]}
  aicore_type:     {type: aicore_type_viewer, inputs: [op_statistics]}
  aicpu:           {type: aicpu_viewer, inputs: [kernels]}
  framework:       {type: framework_viewer, inputs: [kernels]}
  output_timeline: {type: output_timeline_viewer, inputs: [kernels]}
  step_trace:      {type: step_trace_viewer, inputs: {iterations: iterations, kernels: kernels}}
