# The default: everything of `mindspore` and `cluster`, MindInsight's tables, and a trace for each
# of the top findings.
extends: [mindspore, cluster]
replaceable: [evidence, evidence_packets, evidence_files, aicore_detail, aicore_type, aicpu,
  framework, output_timeline, step_trace]

transforms:
  evidence:         {type: evidence_plan, inputs: [assessment]}
  evidence_packets: {type: perfetto_encoder, inputs: {plan: evidence, events: timeline}}

sinks:
  evidence_files: {type: perfetto_writer, inputs: {plan: evidence, chunks: evidence_packets}}
  report:         {inputs: {digests: digest, analysis: assessment, evidence: evidence_files}}

  aicore_detail:   {type: aicore_detail_writer, inputs: [kernels]}
  aicore_type:     {type: aicore_type_writer, inputs: [op_statistics, raw_statistics, db_statistics]}
  aicpu:           {type: aicpu_writer, inputs: [kernels]}
  framework:       {type: framework_writer, inputs: [kernels]}
  output_timeline: {type: output_timeline_writer, inputs: [kernels]}
  step_trace:      {type: step_trace_writer, inputs: {iterations: iterations, kernels: kernels}}
