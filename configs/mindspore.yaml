# Each capture's own folder: the same work as MindSpore's analysis, or torch_npu's.
extends: base
replaceable: [trace, details, step_trace_time, operator_memory, memory_record, communication,
  communication_matrix, dataset, operator_details, minddata_raw, minddata_files, tables, metadata,
  analysed_files]

readers:
  db_rows: {all_counters: true}

sinks:
  trace:                {type: trace_writer, inputs: [timeline]}
  details:
    type: kernel_details_writer
    inputs: {kernels: kernels, launches: launches, steps: steps}
  step_trace_time:      {type: step_trace_time_writer, inputs: {steps: steps, times: step_times}}
  operator_memory:
    type: operator_memory_writer
    inputs: {blocks: [torch_blocks, db_blocks], allocations: allocations}
  memory_record:
    type: memory_record_writer
    inputs: {levels: [torch_levels, db_levels], samples: memory_samples}
  communication:        {type: communication_writer, inputs: {steps: steps, operators: comm_ops}}
  communication_matrix:
    type: communication_matrix_writer
    inputs: {steps: steps, picks: comm_picks}
  dataset:              {type: dataset_writer, inputs: [ranges]}
  operator_details:     {type: operator_details_writer, inputs: [shapes]}
  torch_operator_details:
    type: torch_operator_details_writer
    inputs: {operators: torch_operators, launches: launches, device: device}
  minddata_raw:         {type: minddata_raw_writer, inputs: [minddata]}
  minddata_files:       {type: minddata_summary_writer, inputs: [minddata_summary]}
  tables:
    type: carried_tables
    inputs: {tables: [raw_op_table, raw_api_table, db_op_table, db_modules]}
  metadata:             {type: metadata_copier}
  analysed_files:       {type: analysed_copier}
