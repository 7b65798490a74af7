# The readers and transforms that the other built-in pipelines share. It has no sinks, so extend it:
# only the stages that feed your sinks will run.

# A stage of yours replaces these by taking their name. Any other stays beside your namesake, which
# may be older than it; so these lists never grow.
replaceable: [export, ranges, shapes, cpu_ops, msprof, kernels, op_statistics, iterations,
  recorded_steps, pool_events, recorded_allocations, memory_samples, minddata, host, cpu, device,
  launches, scopes, steps, step_times, timeline, allocations, minddata_summary, comm_ops,
  comm_links, comm_picks, digest, diagnosis, findings]

readers:
  export:               {type: msprof_export, decodes_raw: true}

  ranges:               {type: op_range_reader}
  shapes:               {type: record_shapes_reader}
  cpu_ops:              {type: cpu_op_reader}
  msprof:               {type: msprof_timeline_reader}

  torch_operators:      {type: torch_operator_reader}
  torch_queue:          {type: torch_queue_reader}
  torch_frames:         {type: torch_python_reader}
  torch_collections:    {type: torch_gc_reader}
  torch_memory:         {type: torch_memory_reader}

  kernel_rows:          {type: op_summary_reader}
  op_statistics:        {type: op_statistic_reader}
  iterations:           {type: step_trace_reader}
  recorded_steps:       {type: step_trace_time_reader}

  pool_events:          {type: memory_usage_reader}
  recorded_allocations: {type: operator_memory_reader}
  memory_samples:       {type: memory_record_reader, inputs: [db_samples]}

  comm_json:            {type: communication_json_reader}
  comm_matrix_json:     {type: communication_matrix_json_reader}

  minddata:             {type: minddata_reader}

  raw_calls:            {type: raw_call_reader}

  db_strings:           {type: database_string_reader}
  db_runs:              {type: database_run_reader, inputs: [db_strings]}
  db_events:            {type: database_timeline_reader, inputs: {strings: db_strings, runs: db_runs}}
  db_rows:              {type: database_kernel_reader, inputs: {strings: db_strings, runs: db_runs}}
  db_markers:           {type: database_marker_reader}
  db_blocks:            {type: database_block_reader, inputs: [db_strings]}
  db_levels:            {type: database_level_reader, inputs: [db_strings]}
  db_samples:           {type: database_sample_reader, inputs: [db_strings]}
  db_modules:           {type: database_module_reader}
  db_step_times:        {type: database_step_time_reader}
  db_operators:         {type: database_operator_reader}
  db_links:             {type: database_link_reader}

transforms:
  # Database captures
  db_kernels:        {type: kernel_waits, inputs: [db_rows]}
  db_tasks:          {type: database_tasks, inputs: [db_runs]}
  db_overlap:        {type: overlap_analysis, inputs: [db_tasks], sort_index: 30, computing_first: false}
  db_statistics:     {type: operator_statistics, inputs: {tasks: db_tasks}}
  db_op_table:       {type: op_statistic_table, inputs: [db_tasks], device_column: false}
  db_communication:  {type: database_communication, inputs: [db_runs]}
  db_task_operators: {type: run_operators, inputs: [db_communication]}
  db_task_links:     {type: run_links, inputs: [db_communication]}

  # Raw captures
  raw_runs:          {type: raw_run_reader, inputs: [raw_calls]}
  raw_events:        {type: raw_timeline, inputs: {runs: raw_runs, calls: raw_calls}}
  raw_rows:          {type: raw_kernels, inputs: [raw_runs]}
  raw_kernels:       {type: kernel_waits, inputs: [raw_rows]}
  raw_tasks:         {type: raw_tasks, inputs: [raw_runs]}
  raw_overlap:       {type: overlap_analysis, inputs: [raw_tasks]}
  raw_statistics:    {type: operator_statistics, inputs: {tasks: raw_tasks}}
  raw_op_table:      {type: op_statistic_table, inputs: [raw_tasks]}
  raw_api_table:     {type: raw_api_statistic, inputs: [raw_calls]}
  raw_communication: {type: raw_communication, inputs: [raw_runs]}
  raw_operators:     {type: run_operators, inputs: [raw_communication]}
  raw_links:         {type: run_links, inputs: [raw_communication]}

  # The timeline and its steps
  torch_layers:
    type: torch_timeline
    inputs:
      operators: torch_operators
      queue: torch_queue
      frames: torch_frames
      collections: torch_collections
  host:     {type: framework_timeline, inputs: {events: torch_layers, ranges: ranges}}
  cpu:      {type: cpu_op_timeline, inputs: [cpu_ops]}
  device:
    type: msprof_timeline
    inputs: {events: [msprof, raw_events, raw_overlap, db_events, db_overlap]}
  launches: {type: launch_linker, inputs: {host: host, device: device}}
  scopes:   {type: scope_timeline, inputs: {cpu: cpu, device: device, launches: launches}}
  steps:
    type: step_windows
    inputs: {host: [host, db_markers], device: device, launches: launches}
  step_times:
    type: step_breakdown
    inputs: {recorded: [recorded_steps, db_step_times], device: device, steps: steps}
  clipped_step_times: {type: clipped_step_breakdown, inputs: {device: device, steps: steps}}
  timeline:
    type: timeline_assembler
    inputs: {layers: [device, host, cpu, scopes], launches: launches, steps: steps}

  kernels:
    type: kernel_steps
    inputs: {steps: steps, launches: launches, kernels: [kernel_rows, raw_kernels, db_kernels]}

  # Memory and the input pipeline
  torch_blocks:
    type: torch_memory_blocks
    inputs: {operators: torch_operators, queue: torch_queue, events: torch_memory}
  torch_levels: {type: torch_memory_levels, inputs: {samples: memory_samples, events: torch_memory}}
  torch_allocations: {type: torch_allocations, inputs: [torch_blocks, db_blocks]}
  torch_samples: {type: torch_memory_samples, inputs: [torch_levels, db_levels]}
  allocations:
    type: allocation_pairing
    inputs: {recorded: [recorded_allocations, torch_allocations], events: pool_events}
  minddata_summary: {type: minddata_summary, inputs: [minddata]}

  # Communication
  comm_ops:
    type: communication_steps
    inputs:
      operators: [comm_json, raw_operators, db_operators, db_task_operators]
      times: [recorded_steps, db_step_times]
      steps: steps
  comm_links:
    type: link_steps
    inputs:
      links: [comm_matrix_json, raw_links, db_links, db_task_links]
      times: [recorded_steps, db_step_times]
      steps: steps
      operators: comm_ops
  comm_picks: {type: link_picks, inputs: [comm_links]}
  comm_groups: {type: communication_groups, inputs: {operators: comm_ops, links: comm_links}}

  # For the verdict alone: the compatible files keep the profiler's steps
  passes:
    type: step_inference
    inputs:
      events: [host, device]
      launches: launches
      steps: steps
      kernels: kernels
      step_times: step_times
      iterations: iterations
  idle:
    type: idle_attribution
    inputs: {events: [host, cpu, device], launches: launches, kernels: kernels}

  # The job
  digest:
    type: digest
    inputs:
      kernels: kernels
      host: host
      device: device
      allocations: allocations
      memory: [memory_samples, torch_samples]
      launches: launches
      steps: steps
      step_times: [clipped_step_times, step_times]
      communication: comm_ops
      links: comm_links
      minddata: minddata_summary
      passes: passes
      idle: idle
  diagnosis:  {type: diagnosis, inputs: {groups: comm_groups, digests: digest}}
  efficiency: {type: efficiency, inputs: {analysis: diagnosis, digests: digest}}
  operator_efficiency: {type: operator_efficiency, inputs: {analysis: efficiency, digests: digest}}

  # The rules on kernels
  memory_bound: {type: memory_bound, inputs: {analysis: efficiency, digests: digest}}
  slow_matrix:  {type: slow_matrix, inputs: {analysis: efficiency, operators: operator_efficiency}}
  conversion:   {type: conversion, inputs: {analysis: efficiency, operators: operator_efficiency}}
  aicpu_rule:   {type: aicpu, inputs: {analysis: efficiency, operators: operator_efficiency}}

  # The rules on the host, communication and the pipeline
  host_gaps:             {type: host_gaps, inputs: [diagnosis]}
  exposed_communication: {type: exposed_communication, inputs: [diagnosis]}
  small_messages:        {type: small_messages, inputs: [diagnosis]}
  pipeline_bubble:       {type: pipeline_bubble, inputs: [diagnosis]}

  assessment:
    type: assessment
    inputs:
      analysis: efficiency
      opportunities: [memory_bound, slow_matrix, conversion, aicpu_rule, host_gaps,
                      exposed_communication, small_messages, pipeline_bubble]
  findings:   {type: findings, inputs: [assessment]}
