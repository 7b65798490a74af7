transforms:
  evidence:         {type: evidence_plan, inputs: [diagnosis]}
  evidence_packets: {type: perfetto_encoder, inputs: {plan: evidence, events: timeline}}
sinks:
  evidence_files: {type: perfetto_writer, inputs: {plan: evidence, chunks: evidence_packets}}
  report: {inputs: {digests: digest, analysis: diagnosis, evidence: evidence_files}}
