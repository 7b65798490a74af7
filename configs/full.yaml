# The default: everything of `mindspore` and `cluster`, MindInsight's tables, and a trace for each
# of the top findings.
extends: [mindspore, cluster]

transforms:
  evidence:         {type: evidence_plan, inputs: [diagnosis]}
  evidence_packets: {type: perfetto_encoder, inputs: {plan: evidence, events: timeline}}

sinks:
  evidence_files: {type: perfetto_writer, inputs: {plan: evidence, chunks: evidence_packets}}
  report:         {inputs: {digests: digest, analysis: diagnosis, evidence: evidence_files}}

  aicore_detail:   {type: aicore_detail_viewer, inputs: [kernels]}
  aicore_type:     {type: aicore_type_viewer, inputs: [op_statistics]}
  aicpu:           {type: aicpu_viewer, inputs: [kernels]}
  framework:       {type: framework_viewer, inputs: [kernels]}
  output_timeline: {type: output_timeline_viewer, inputs: [kernels]}
  step_trace:      {type: step_trace_viewer, inputs: {iterations: iterations, kernels: kernels}}
